"""Gives each object on the stack its size, where that has become constant.

    alloca i8, i64 32      ->      alloca [32 x i8]

The size of a tensor comes from a call, and that of an array may come from a function constant.
"""

from __future__ import annotations

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.function import Function
from metal2vulkan.ir.ops import Alloca
from metal2vulkan.ir.types import array
from metal2vulkan.ir.values import bits_of


def size_allocas(function: Function) -> None:
    for block in function.blocks:
        for instr in block.body:
            if type(instr) is Alloca and instr.args:
                count = bits_of(instr.args[0])
                if count is None:
                    raise UnsupportedError("alloca of a size that is not constant")
                instr.content, instr.args = array(instr.content, count), []
