"""Measures the translated maths functions against NumPy: `python -m devtools.accuracy --help`."""
