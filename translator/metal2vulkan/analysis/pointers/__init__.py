"""Which objects each pointer may point into. `solver.find_pointer_roots` is the way in."""
