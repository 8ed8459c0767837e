"""What kernels are run on: launches written in TOML, and launches made from a signature."""
