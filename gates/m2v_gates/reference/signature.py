"""An entry point's arguments and function constants, as its metadata describes them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Final

from m2v_gates.reference.air import Item, MetadataSymbol, PrintedModule, source_name
from m2v_gates.reference.launch import LaunchError
from m2v_gates.reference.scalars import DTYPES, element_of

STAGES: Final = ("kernel", "vertex", "fragment")
BUFFER_ROLES: Final = (
    *("buffer", "indirect_buffer"),
    *("instance_acceleration_structure", "primitive_acceleration_structure"),
)
THREADGROUP: Final = 3


@dataclass(frozen=True)
class BufferField:
    """The scalars of one member, or of a whole element if it is not a struct."""

    name: str
    element: str
    offsets: tuple[int, ...]
    indirect: EntryArgument | None = None
    """In an argument buffer, what this pointer or handle leads to."""


@dataclass(frozen=True)
class EntryArgument:
    """An input, or an output, whose `index` is its place among the outputs."""

    index: int
    role: str
    """Without `air.`."""
    type: str
    """LLVM's."""
    items: tuple[Item, ...]
    """All that follows the role."""
    predicate: MetadataSymbol | None
    """The global that says whether an optional argument is there."""

    def get(self, key: str, default: Any = None) -> Any:
        """The item after `air.KEY`."""
        key = f"air.{key}"
        return self.items[self.items.index(key) + 1] if key in self.items else default

    @property
    def name(self) -> str:
        return str(self.get("arg_name", ""))

    @property
    def type_name(self) -> str:
        return str(self.get("arg_type_name", ""))

    @cached_property
    def space(self) -> int:
        match = re.search(r"addrspace\((\d+)\)", self.type)
        return int(match[1] if match else self.get("address_space", 1))

    @property
    def writable(self) -> bool:
        return "air.read_write" in self.items or "air.write" in self.items

    @property
    def element_size(self) -> int:
        return int(self.get("arg_type_size") or self.get("buffer_size") or 4)

    @cached_property
    def fields(self) -> list[BufferField]:
        if members := self.get("struct_type_info"):
            return list(_members(members))
        return [_field("", self.type_name, self.element_size)]


@dataclass(frozen=True)
class DeclaredConstant:
    index: int
    name: str
    element: str
    lanes: int
    variable: str


@dataclass(frozen=True)
class Signature:
    function: str
    stage: str
    inputs: tuple[EntryArgument, ...]
    outputs: tuple[EntryArgument, ...]
    constants: tuple[DeclaredConstant, ...]
    max_threads: int | None

    @property
    def buffers(self) -> list[EntryArgument]:
        """Device and constant ones."""
        return [a for a in self.inputs if a.role in BUFFER_ROLES and a.space != THREADGROUP]


def read_signature(module: PrintedModule, entry: str | None) -> Signature:
    nodes: list[tuple[str, Any]] = [(s, node) for s in STAGES for node in module.node(f"!air.{s}")]
    found = [(s, node) for s, node in nodes if entry in (None, source_name(node[0].name))]
    if len(found) != 1:
        names = ", ".join(source_name(node[0].name) for _, node in nodes) or "none"
        raise LaunchError(f"name one entry point; the module has: {names}")
    stage, (function, outputs, inputs, *extras) = found[0]
    parameters = module.functions[function.name].parameters
    limits = [extra[1] for extra in extras if extra and extra[0] == "air.max_work_group_size"]
    return Signature(
        function.name,
        stage,
        tuple(_argument(node[0], parameters[node[0]][0], node[1:]) for node in inputs or ()),
        tuple(_argument(index, "", node) for index, node in enumerate(outputs or ())),
        tuple(_constants(module)),
        limits[0] if limits else None,
    )


def _argument(index: int, type: str, items: Any) -> EntryArgument:
    predicate = None
    if items[0] == "air.function_constant":
        predicate = items[1][0] if isinstance(items[1], tuple) else items[1]
        items = items[2:]
    return EntryArgument(index, items[0].removeprefix("air."), type, items[1:], predicate)


def _constants(module: PrintedModule) -> Iterator[DeclaredConstant]:
    nodes: Any = module.node("!air.function_constants")
    for symbol, type_name, name, index, *_ in nodes:
        if isinstance(symbol, MetadataSymbol):
            lanes = int(type_name[-1]) if type_name[-1].isdecimal() else 1
            bits = re.sub(r".* x |\D", "", module.variables[symbol.name].type)
            yield DeclaredConstant(
                index, name, element_of(type_name) or f"u{bits}", lanes, symbol.name
            )


def _field(name: str, type_name: str, size: int) -> BufferField:
    element = element_of(type_name) or {2: "u16", 4: "u32", 8: "u64"}.get(size, "u8")
    offsets = range(0, size, DTYPES[element].itemsize)
    padded = type_name.endswith("3") and len(offsets) % 4 == 0 and element_of(type_name)
    return BufferField(
        name, element, tuple(o for n, o in enumerate(offsets) if not padded or n % 4 < 3)
    )


def _members(items: Any) -> Iterator[BufferField]:
    items = list(items)
    while items:
        inner = None
        if items[0] == "air.struct_type_info":
            inner, items = items[1], items[2:]
        (offset, size, length, type_name, name), items = items[:5], items[5:]
        indirect = None
        while items and isinstance(items[0], str) and items[0] != "air.struct_type_info":
            if items[0] == "air.indirect_argument" and isinstance(items[1], tuple):
                indirect = _argument(0, "", items[1][1:])
            items = items[2:]
        if indirect and indirect.role != "indirect_constant":
            fields = [BufferField(name, "u64", (0,), indirect)]
        else:
            fields = list(_members(inner)) if inner else [_field(name, type_name, size)]
        starts = [offset + size * n for n in range(length or 1)]
        for field in fields:
            yield replace(field, offsets=tuple(s + o for s in starts for o in field.offsets))
