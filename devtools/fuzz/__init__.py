"""Feeds the product damaged input: blindly in `mutate`, guided by coverage in `__main__`."""
