"""Without the `ArrayDynamicIndexing` and `ArrayNonUniformIndexing` features of its kind, an array
of images or samplers takes only constant indices."""

from __future__ import annotations

from metal2vulkan.legalize.features import needs_of
from metal2vulkan.legalize.rewriting import give_result, replace_statements
from metal2vulkan.spirv.names import Op, StorageClass
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import HANDLE_TYPES, NOTHING, Constant, Node, Ty, operands_of
from metal2vulkan.target import Target


def index_by_constants(module: ModuleTree, target: Target) -> bool:
    """Copies each access for every element that it may name. Says whether there was any.

    %t = Load textures[%i]          if %i < 1: %r = ImageFetch (Load textures[0])
    %r = ImageFetch %t        ->    else:      %r = ImageFetch (Load textures[1])

    Lowering has given such a sample its gradients, so it may stand in a branch. An array whose
    length the host chooses is left as it is.
    """
    lengths = {
        element: length
        for need, element in module.needs
        if element and (length := _length(element))
        if (feature := needs_of(need, target).feature) and not target.has(feature)
    }
    if lengths:
        b = Builder(module)
        replace_statements(b, module.body, _Search(b, lengths).replace)
    return bool(lengths)


def _length(node: Node) -> int | None:
    """Of the array of descriptors that `node` points into, if it does and the length is fixed."""
    if node.op != Op.AccessChain or node.type.args[0] != StorageClass.UniformConstant:
        return None
    array = operands_of(node)[0].type.args[1]
    assert isinstance(array, Ty)
    length = array.args[-1]
    return length.bits if isinstance(length, Constant) else None


def _is_handle(operand: Node) -> bool:
    return operand.type.op in HANDLE_TYPES and operand.op != Op.Variable


class _Search:
    def __init__(self, b: Builder, lengths: dict[Node, int]) -> None:
        self.b = b
        self.lengths = lengths
        """For each pointer whose index must become a constant: the length of its array."""

    def _elements(self, node: Node) -> list[Node]:
        """Those of `lengths` that the operands of `node` come from."""
        if node in self.lengths:
            return [node]
        handles = filter(_is_handle, operands_of(node))
        return [element for handle in handles for element in self._elements(handle)]

    def _copy(self, node: Node, chosen: dict[Node, int]) -> Node:
        """`node` and the handles that it takes from `lengths`, with the `chosen` indices."""
        b = self.b
        varying = [arg for arg in operands_of(node) if _is_handle(arg) and self._elements(arg)]
        args = [
            self._copy(arg, chosen) if isinstance(arg, Node) and arg in varying else arg
            for arg in node.args
        ]
        if node in chosen:
            args[-1] = b.u32(chosen[node])
        copy = b.op(node.op, node.type, *args)
        copy.live = node.live
        return copy

    def _access(self, node: Node, elements: list[Node], chosen: dict[Node, int]) -> Node:
        """The result of `node`, with a constant for each index of `elements`."""
        b = self.b
        if not elements:
            copy = self._copy(node, chosen)
            return b.u32(0) if node.type is NOTHING else copy
        element, *others = elements
        index, among = operands_of(element)[-1], range(self.lengths[element])

        def at(number: int) -> Node:
            return self._access(node, others, chosen | {element: number})

        if node.op != Op.ImageQueryLod:
            return b.pick(index, among, at)
        result = at(0)  # It takes derivatives, so the whole quad must make each query.
        for number in among[1:]:
            result = b.select(b.compare(Op.IEqual, index, number), at(number), result)
        return result

    def replace(self, node: Node) -> None:
        if node.type.op not in HANDLE_TYPES and (elements := self._elements(node)):
            result = self._access(node, elements, {})
            if node.type is not NOTHING:
                give_result(self.b, node, result)
