"""Sets the alignment of loads and stores to what their offsets prove."""

from __future__ import annotations

from metal2vulkan.analysis.pointers.facts import PointerFacts
from metal2vulkan.ir.function import Function
from metal2vulkan.ir.ops import Load, Store


def settle_alignments(function: Function, pointers: PointerFacts) -> None:
    """Lets an access use wider cells than the AIR's own alignment would.

        %p = getelementptr @tile + %i * 16
        %v = load %p, align 4        ->        %v = load %p, align 16

    Accesses to buffers stay as they are, since a buffer may start at any byte. In threadgroup
    memory a claim that the offset does not prove is lowered: see `PointerFacts.alignment`.
    """
    for block in function.blocks:
        for instr in block.body:
            if type(instr) is Load or type(instr) is Store:
                instr.align = pointers.alignment(instr.args[-1], instr.align)
