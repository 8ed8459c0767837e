"""Applies the function constants, and drops what they turn off. `run.specialize` is the way in."""
