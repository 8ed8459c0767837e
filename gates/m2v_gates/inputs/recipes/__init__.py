"""Launches for families of kernels whose parameters have to agree with each other.

A launch need not mean anything: buffers are as long as the kernel turns out to need, and any launch
without a race or undefined behaviour is evidence. So a recipe gives only what decides which blocks
run and what keeps stores apart.
"""

from m2v_gates.inputs.recipes import attention, matmul, quantized, rows, signals, splatting
from m2v_gates.inputs.recipes.book import RECIPES

__all__ = ["RECIPES", "attention", "matmul", "quantized", "rows", "signals", "splatting"]
