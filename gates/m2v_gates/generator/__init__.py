"""Seeded random kernels, whose results in the reference and on Vulkan must agree in every tier."""
