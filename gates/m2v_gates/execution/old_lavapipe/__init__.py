"""Keeps the faults of old lavapipes, such as Debian 12's, from being blamed on a module.

workarounds  rewrites that avoid three miscompilations, for a second run after a wrong value
loop_cap     whether a launch has more iterations than the driver runs
tables       moves large constant tables to buffers, since they take minutes to compile
editing      a function's values and loops, edits to its code, and a new entry function
"""
