"""Runs a kernel so that a failure can be traced to the inputs behind it.

slicing    which loads and arguments a value, or the choice of a path, came from in one run
recording  `TracedKernel`, which records where each access went and what each comparison saw
flow       the instructions as a graph: what each uses, and which branches decide whether it runs
layouts    the size of a type, and where its scalars lie

Only the search for inputs uses this. No verdict rests on it.
"""
