"""Numbers specialization ids from 0, for compilers that refuse the contract's large ones."""

from __future__ import annotations

from metal2vulkan.contract import DENSE_ID_NOTE
from metal2vulkan.legalize.declarations import Declared
from metal2vulkan.spirv.names import Decoration
from metal2vulkan.spv.module import ModuleTree


def number_densely(module: ModuleTree, declared: Declared) -> None:
    """Renumbers the declared specialization constants, in the order of their contract ids.

    Decorate %flag SpecId 7           ->        Decorate %flag SpecId 0
    Decorate %width SpecId 65536                Decorate %width SpecId 1

    `module.specializations` keeps its keys. A note in the module gives each contract id, so that
    `specialize_function_constants` can still tell the constants apart.
    """
    ids = sorted(id for id, node in module.specializations.items() if node in declared)
    for dense, id in enumerate(ids):
        node = module.specializations[id]
        module.decorations[node] = tuple(
            (Decoration.SpecId, dense) if each[0] == Decoration.SpecId else each
            for each in module.decorations[node]
        )
        module.notes.append(DENSE_ID_NOTE.format(dense, id))
