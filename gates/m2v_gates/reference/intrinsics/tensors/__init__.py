"""Metal 4's tensors, and the operations of MetalPerformancePrimitives on them.

Imports point down this list:

    operations   `matmul2d` and `convolution2d`, each as one product of two matrices
    cooperative  the tensors whose cells are spread over the threads of an operation
    products     the operands and the sums of a product
    layouts      which thread holds which cell
    views        tensors in memory: those that a shader builds, and those that the host binds
    elements     the types of a tensor's elements

`first_release` respells the calls of macOS 26.0.
"""

from m2v_gates.reference.intrinsics.tensors import cooperative, operations, views

__all__ = ["cooperative", "operations", "views"]
