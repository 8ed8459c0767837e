"""Launches for families of kernels whose parameters have to agree with each other.

A launch need not compute anything meaningful: buffers are as long as the kernel turns out to need,
and any launch without a race or undefined behaviour is evidence. So a recipe gives only the values
that decide which blocks run, and those that keep threads from storing to the same place.

Importing a module of this package registers its recipes.
"""

from m2v_gates.inputs.recipes import attention, ggml, matmul, quantized, rows, signals, splatting
from m2v_gates.inputs.recipes.registry import RECIPES

__all__ = ["RECIPES", "attention", "ggml", "matmul", "quantized", "rows", "signals", "splatting"]
