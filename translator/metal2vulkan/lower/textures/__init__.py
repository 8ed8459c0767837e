"""Textures, samplers and the other things that a shader holds by a handle."""
