"""Measures speed and memory against the project's targets."""
