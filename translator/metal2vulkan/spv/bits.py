"""Regroups bits between types, little end first."""

from __future__ import annotations

from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import U32, Node, Ty, vec


def repack(b: Builder, parts: list[Node], scalar: Ty) -> list[Node]:
    """The bits of `parts`, which are scalars of one type, as scalars of another."""
    have, want = parts[0].type.bits, scalar.bits
    if have == want:
        return [b.bitcast(part, scalar) for part in parts]
    if max(have, want) > 4 * min(have, want):  # No vector has eight lanes.
        return repack(b, repack(b, parts, U32), scalar)
    if have > want:
        ty = vec(scalar, have // want)
        return [lane for part in parts for lane in b.lanes(b.bitcast(part, ty))]
    group = want // have
    groups = (parts[at : at + group] for at in range(0, len(parts), group))
    return [b.bitcast(b.vector(lanes), scalar) for lanes in groups]


def join(b: Builder, parts: list[Node], ty: Ty) -> Node:
    if len(parts) <= 4:
        return b.bitcast(b.vector(parts), ty)
    return b.vector(repack(b, parts, ty.scalar))


def split(b: Builder, value: Node, scalar: Ty) -> list[Node]:
    count = value.type.size // scalar.size
    if count <= 4:
        return b.lanes(b.bitcast(value, vec(scalar, count)))
    return repack(b, b.lanes(value), scalar)
