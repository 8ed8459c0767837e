"""Which values a scalar may have on a path through the code. `analysis.recursion` asks.

Every answer is a superset: a value that is left out cannot occur.

    sets          a set of bit patterns, and its orders as integers and as floats
    integers      what integer operations make of such sets
    floats        the same for floats, with NaN, rounding and flushed denormals
    terms         expressions, which are one object wherever they compute the same
    operations    the values of a term from those of its operands, and the reverse
    paths         what the branches on the way say about terms
    memory        the terms that are stored in a thread's variables and in globals
"""
