"""Runs the static initializer, applies function constants and drops what they turn off."""
