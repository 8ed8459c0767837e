"""Finds launches for a kernel by learning from those that fail. It reads no name.

climbing   the search: which attempt to go on from, which to keep, and when to stop
repairs    the plans to try after an attempt, by what went wrong in it
moves      the changes that those plans are made of: other values, other grids
suspects   the cells, constants and built-ins that an address or a branch came from
discovery  the pointers, types and parameters that loads reveal and the metadata hides
attempts   one traced run of a plan
"""
