"""Inputs for vertex functions, fragment functions, and kernels that have textures."""
