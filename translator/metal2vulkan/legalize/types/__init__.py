"""Passes that compute with 32-bit types in place of those that the device lacks."""
