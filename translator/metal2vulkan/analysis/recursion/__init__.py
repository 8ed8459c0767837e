"""Finds out which calls of recursive functions can be reached, and so how deep they can go.

shapes    what is worked out once for each function: its loops, and the values that matter
walk      follows every path into every call, with the facts of `analysis.ranges`
"""
