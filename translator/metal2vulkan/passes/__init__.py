"""Passes from IR to IR, one rule each. `host.pipeline` runs them."""
