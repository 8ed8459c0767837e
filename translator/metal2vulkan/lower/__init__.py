"""Turns the IR into structured SPIR-V instructions."""
