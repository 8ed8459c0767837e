"""Runs AIR on the CPU with Metal's semantics. It shares no code with the translator."""
