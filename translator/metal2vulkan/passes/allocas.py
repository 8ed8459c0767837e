"""Gives each object on the stack its size, where that has become constant.

    alloca i8, i64 32      ->      alloca [32 x i8]

The size of a tensor comes from a call, and that of an array may come from a function constant.
"""

from __future__ import annotations

from metal2vulkan.analysis.deciding import Deciders
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.function import Function
from metal2vulkan.ir.ops import Alloca
from metal2vulkan.ir.types import array
from metal2vulkan.ir.values import bits_of


def size_allocas(function: Function, deciders: Deciders) -> None:
    sized = [i for block in function.blocks for i in block.body if type(i) is Alloca and i.args]
    if unknown := [instr for instr in sized if bits_of(instr.args[0]) is None]:
        error = UnsupportedError("alloca of a size that is not constant")
        raise deciders.blame_operands(error, unknown)
    for instr in sized:
        instr.content, instr.args = array(instr.content, bits_of(instr.args[0]) or 0), []
