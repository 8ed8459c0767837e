"""Looks for the integer idioms that NVIDIA's compiler gets wrong, with no GPU.

model        finds them in a module, with LLVM's optimizer
expressions  random kernels that are rich in them
"""
