"""Runs a quantized llama block on llama.cpp's kernels: `python -m devtools.ggml --help`.

block       the block as a graph of ggml operations, and a run of prefill and decode
model       the same block in plain NumPy, which knows nothing of kernels or layouts
graph       allocates each operation's result, runs its kernel, and checks it
host        chooses an operation's kernel, arguments and grid, as ggml's Metal backend does
operations  each operation in NumPy, with a bound on the error of a right kernel
backend     translates kernels, and runs them on a driver or in the strict executor
tensors     ggml's tensors: strided views of a few large buffers
formats     the element types, and the blocks of the quantized ones
"""
