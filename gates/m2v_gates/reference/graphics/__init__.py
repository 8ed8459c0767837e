"""Textures, samplers, and vertex and fragment functions, with Metal's semantics."""
