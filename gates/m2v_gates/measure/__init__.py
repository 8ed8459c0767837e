"""Measuring cases: translate, check, repeat and execute them. Nothing here reads a baseline."""
