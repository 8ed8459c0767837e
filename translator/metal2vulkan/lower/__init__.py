"""Turns the IR into a SPIR-V tree, in one tier. `run.lower` is the way in."""
