"""Kernels that take tensors as ggml does: untyped bytes, and a scalar for each size and stride.

tensors   the scalars of a tensor, and bytes that suit any element type
products  products of matrices, and gathers of their rows
layers    everything else

Some of these kernels compare two pointers, to learn whether a tensor is absent. The recipes leave
it present, since `inputs/sharing.py` binds one buffer to both pointers in further launches.
"""
