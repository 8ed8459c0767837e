"""Launches for families of kernels whose parameters have to agree with each other.

A launch need not compute anything meaningful: buffers are as long as the kernel turns out to need,
and any launch without a race or undefined behaviour is evidence. So a recipe gives only the values
that decide which blocks run, and those that keep threads from storing to the same place.

following  loads the recipes, and runs those that fit a kernel
built_in/  the recipes for MLX, ggml and msplat, which use only `interface`
interface  all that a recipe may use
"""
