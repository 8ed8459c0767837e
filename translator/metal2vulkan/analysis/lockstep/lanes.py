"""How a value differs from lane to lane: not at all, by a known function, or in an unknown way."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property
from typing import Final, TypeAlias

from metal2vulkan.analysis.evaluate import evaluate_each
from metal2vulkan.analysis.lockstep.flow import Flow, Split
from metal2vulkan.analysis.ordering import accessed
from metal2vulkan.analysis.pointers.facts import PointerFacts, Span
from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.ir import ops
from metal2vulkan.ir.function import Block, Function
from metal2vulkan.ir.types import THREAD, Kind
from metal2vulkan.ir.values import Value, bits_of
from metal2vulkan.meta import EntryPoint

Table: TypeAlias = tuple[int, ...]
"""The bits of a value in each thread of the largest threadgroup."""

MAX_THREADS: Final = 1024
LOCAL_POSITION: Final = "air.thread_position_in_threadgroup"
GRID_POSITION: Final = "air.thread_position_in_grid"
_INDICES: Final = {
    LOCAL_POSITION: (1, MAX_THREADS),
    "air.thread_index_in_threadgroup": (1, MAX_THREADS),
    "air.thread_index_in_simdgroup": (1, SIMD_WIDTH),
    "air.thread_index_in_quadgroup": (1, 4),
    "air.simdgroup_index_in_threadgroup": (SIMD_WIDTH, MAX_THREADS),
    "air.quadgroup_index_in_threadgroup": (4, MAX_THREADS),
}
"""The divisor and the modulus that give each built-in from a thread's number."""
_POSITIONS: Final = {GRID_POSITION, *_INDICES}
_QUOTIENTS: Final = (ops.IntOp.UDiv, ops.IntOp.SDiv, ops.IntOp.LShr, ops.IntOp.AShr)
_MAX_DEPTH: Final = 40
"""How many instructions back a value is followed."""


class Among(Enum):
    """Which threads must agree on a value for it to be uniform."""

    Lanes = auto()
    """Those of one simdgroup."""
    Simdgroups = auto()
    """Those that are the same lane, each in another simdgroup."""
    Threads = auto()
    """All of the threadgroup."""


_VARYING_POSITIONS: Final = {
    Among.Lanes: _POSITIONS - {"air.simdgroup_index_in_threadgroup"},
    Among.Simdgroups: _POSITIONS
    - {"air.thread_index_in_simdgroup", "air.thread_index_in_quadgroup"},
    Among.Threads: _POSITIONS,
}


class LaneValues:
    def __init__(
        self,
        function: Function,
        pointers: PointerFacts,
        entry: EntryPoint,
        among: Among = Among.Lanes,
    ) -> None:
        self.flow = Flow(function)
        self.pointers = pointers
        self.roles: dict[Value, str] = {
            function.params[argument.position]: argument.role for argument in entry.inputs
        }
        self.threads = range(min(entry.max_threads or MAX_THREADS, MAX_THREADS))
        self.axes: dict[Value, set[int]] = {param: set() for param in self.roles}
        """The axes of each vector parameter that the function reads."""
        self.users: dict[Value, list[ops.Instr]] = {}
        for instr in function.instructions():
            for arg in instr.args:
                self.users.setdefault(arg, []).append(instr)
        for param, axes in self.axes.items():
            for user in self.users.get(param, ()) if param.type.kind is Kind.Vector else ():
                axis = bits_of(user.args[1]) if type(user) is ops.ExtractElement else None
                axes.update(range(param.type.count) if axis is None else (axis,))
        self.splits: dict[Block, Split] = {}
        """For each block whose branch may part the lanes of a simdgroup."""
        self.uneven: set[Block] = set()
        """The blocks that lanes may enter by different edges, or a different number of times."""
        self._varying = self._find_varying(among)
        self._tables: dict[Value, Table | None] = {}

    def _find_varying(self, among: Among) -> set[Value]:
        branches = {block.end: block for block in self.flow.blocks if len(block.successors) > 1}
        pending = [param for param, role in self.roles.items() if role in _VARYING_POSITIONS[among]]
        sources = set(filter(_is_per_thread, self.flow.block_of))
        # Every simdgroup gets the same from these, given the same operands and active lanes.
        exchanges = set(filter(_is_exchange, sources)) if among is Among.Simdgroups else set()
        pending += (
            value for value in self.flow.block_of if value in sources and value not in exchanges
        )
        varying: set[Value] = set()
        while pending:
            if (value := pending.pop()) not in varying:
                varying.add(value)
                pending += self.users.get(value, ())
                if isinstance(value, ops.Branch | ops.Switch) and value in branches:
                    split = self.splits[branches[value]] = self.flow.split(branches[value])
                    for block in (split.joins | split.repeating) - self.uneven:
                        self.uneven.add(block)
                        pending += block.phis
                    for block in split.apart if exchanges else ():
                        pending += filter(exchanges.__contains__, block.body)
        return varying

    def is_uniform(self, value: Value) -> bool:
        """Whether the lanes of a simdgroup that compute it together all get the same."""
        return value not in self._varying

    def is_tiled(self, value: Value) -> bool:
        """Whether it is worked out from a thread's row and column, and from no data of its own."""
        return value in self._tiled

    @cached_property
    def _tiled(self) -> set[Value]:
        from_data = self._following(filter(_reads_data, self._varying))
        return self._following(filter(self._is_row, self._varying)) - from_data

    def _is_row(self, value: Value) -> bool:
        """Whether it is a thread's Y or Z, a quotient, or a product with a run-time size."""
        if built_in := self.built_in(value):
            return built_in[1] > 0
        if type(value) is not ops.IntBinary:
            return False
        is_product = value.op is ops.IntOp.Mul and all(bits_of(a) is None for a in value.args)
        return (is_product or value.op in _QUOTIENTS) and not self.table(value)

    def _following(self, values: Iterable[Value]) -> set[Value]:
        """These, and all that is computed from them."""
        pending = list(values)
        found: set[Value] = set()
        while pending:
            if (value := pending.pop()) not in found:
                found.add(value)
                pending += self.users.get(value, ())
                if type(value) is ops.Store:  # What a thread keeps in its own memory comes back.
                    pending += (root.source for root in self._private(value) if root.source)
        return found

    def _private(self, store: ops.Store) -> Iterable[Root]:
        return (r for r in self.pointers.of(store.args[1]).roots if r.kind is RootKind.Thread)

    def only_origin(self, pointer: Value) -> Value | None:
        """The one value that a pointer is a copy of, through merges and a thread's own memory."""
        seen: set[Value] = set()
        origins: set[Value] = set()
        pending = [pointer]
        while pending and len(origins) < 2:
            if (value := pending.pop()) not in seen:
                seen.add(value)
                if type(value) is ops.Phi:
                    pending += value.args
                elif type(value) is ops.Load and (stored := self._stored(value)):
                    pending += stored
                else:
                    origins.add(value)
        return origins.pop() if len(origins) == 1 and pointer not in origins else None

    def _stored(self, load: ops.Load) -> list[Value]:
        """The values that a load of a pointer from thread memory may give; none if unknown."""
        place, targets = self.pointers.of(load.args[0]), self.pointers.of(load).roots
        if load.args[0].type.space != THREAD:
            return []
        found = []
        for instr, pointer in self._writes_to_thread_memory:
            written = self.pointers.of(pointer)
            if written.roots.isdisjoint(place.roots):
                continue
            if type(instr) is not ops.Store:
                return []
            stored = self.pointers.fact(value := instr.args[0])
            if stored and any(root.number for root in stored.roots & targets):
                span = Span(written.stride, written.offset, value.type.size)
                if span.overlaps(Span(place.stride, place.offset, load.type.size)):
                    found.append(value)
        return found

    @cached_property
    def _writes_to_thread_memory(self) -> list[tuple[ops.Instr, Value]]:
        return [
            (instr, pointer)
            for block in self.flow.blocks
            for instr in block.body
            for pointer, writes in accessed(instr)
            if writes and pointer.type.space == THREAD
        ]

    def built_in(self, value: Value) -> tuple[Value, int] | None:
        """The parameter that `value` is, or is one axis of, with that axis."""
        if value in self.roles and value.type.kind is Kind.Int:
            return value, 0
        if type(value) is ops.ExtractElement and value.args[0] in self.roles:
            axis = bits_of(value.args[1])
            return None if axis is None else (value.args[0], axis)
        return None

    def role_in_row(self, value: Value) -> str | None:
        """The role of a built-in along X. A kernel that reads no other axis of it is taken to run
        in one row: further rows would only do the same again."""
        param, axis = self.built_in(value) or (value, 1)
        return self.roles[param] if axis == 0 and self.axes[param] <= {0} else None

    def table(self, value: Value, depth: int = _MAX_DEPTH) -> Table | None:
        """The table of an integer that depends on nothing but the thread's number."""
        if value not in self._tables:
            self._tables[value] = self._tabulate(value, depth) if depth else None
        return self._tables[value]

    def _tabulate(self, value: Value, depth: int) -> Table | None:
        if value.type.kind is not Kind.Int:
            return None
        if (bits := bits_of(value)) is not None:
            return (bits,) * len(self.threads)
        if (role := self.role_in_row(value)) in _INDICES:
            divisor, modulus = _INDICES[role or ""]
            return tuple([thread // divisor % modulus for thread in self.threads])
        if not isinstance(value, ops.IntArithmetic | ops.Select):
            return None
        if not all(self.table(arg, depth - 1) for arg in value.args):
            return None
        operands = [self._tables[arg] or () for arg in value.args]
        if isinstance(value, ops.Select):
            return tuple([a if test else b for test, a, b in zip(*operands, strict=True)])
        results = evaluate_each(value, operands[0], operands[-1])
        return None if results is None else tuple(results)


def _is_per_thread(value: Value) -> bool:
    """Whether it may differ between lanes though its operands do not."""
    if type(value) is ops.Load:
        return value.args[0].type.space == THREAD
    return type(value) is ops.Call and _reads_data(value)


def _is_exchange(value: Value) -> bool:
    """Whether it is a simdgroup function that reads no memory."""
    if type(value) is not ops.Call:
        return False
    effects = value.callee.effects
    return effects.lanes and not effects.accesses and effects.transfer is None


def _reads_data(value: Value) -> bool:
    if type(value) is ops.Load:
        return value.args[0].type.space != THREAD
    if type(value) is ops.Call:
        effects = value.callee.effects
        return effects.lanes or bool(effects.accesses) or bool(effects.texels)
    return False
