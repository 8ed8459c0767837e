"""Fits a shader to its target: chooses the simd mode, and refuses what the device cannot run."""
