"""Encodes a legalized module as bytes."""
