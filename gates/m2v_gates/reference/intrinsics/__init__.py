"""The meaning of `air.*` calls, and of the LLVM instructions that need more than the CPU's own.

Importing a module of this package registers its rules.
"""

from m2v_gates.reference.intrinsics import (
    atomics,
    convert,
    functions,
    geometry,
    integers,
    maths,
    matrices,
    regrouping,
    simd,
    small_floats,
    tensors,
)

__all__ = [
    "atomics",
    "convert",
    "functions",
    "geometry",
    "integers",
    "maths",
    "matrices",
    "regrouping",
    "simd",
    "small_floats",
    "tensors",
]
