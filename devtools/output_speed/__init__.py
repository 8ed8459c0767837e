"""How fast translated kernels run, against GLSL of the same algorithms."""
