"""SPIR-V itself: its numbers, its binary form and its text."""
