"""Erases pointers: each becomes a root object and a byte offset."""
