"""Puts a random kernel together: a graph, the work in its blocks, and a launch.

Each thread folds its path and all that it computes into a digest, which also steers its branches,
and stores the digest when it returns. In a kernel with barriers or lockstep, an outer graph is
steered by a value that a whole threadgroup or simdgroup shares, around an inner graph in which
threads diverge.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from random import Random
from typing import Final, TypeAlias

from m2v_gates.generator import accesses, graphs, lanes
from m2v_gates.generator.arithmetic import compute, random_type
from m2v_gates.generator.lanes import SlotPhase
from m2v_gates.generator.lockstep import LANES, LockstepArray
from m2v_gates.generator.module import (
    CONSTANT,
    DEVICE,
    THREAD,
    THREADGROUP,
    built_in,
    module_text,
)
from m2v_gates.generator.objects import TOO_MANY_ROOTS, Objects
from m2v_gates.generator.writer import I1, I32, BlockText, BoundedPointer, IntType, IntValue, Writer


class KernelStyle(StrEnum):
    """What a kernel mainly exercises."""

    Flow = "flow"
    Memory = "memory"
    Simdgroup = "simdgroup"
    Barrier = "barrier"
    SimdgroupBarrier = "simdgroup barrier"
    Lockstep = "lockstep"


_WEIGHTS: Final = {
    KernelStyle.Flow: 21,
    KernelStyle.Memory: 13,
    KernelStyle.Simdgroup: 4,
    KernelStyle.Barrier: 4,
    KernelStyle.SimdgroupBarrier: 2,
    KernelStyle.Lockstep: 6,
}
"""How often each style is chosen."""
_BARRIER_STYLES: Final = (KernelStyle.Barrier, KernelStyle.SimdgroupBarrier)
_NESTED_STYLES: Final = (*_BARRIER_STYLES, KernelStyle.Lockstep)
"""Those with an outer graph, which a threadgroup or a simdgroup follows together."""
_RETURN_ODDS: Final = {
    KernelStyle.Barrier: 0.75,
    KernelStyle.SimdgroupBarrier: 0.4,
    KernelStyle.Lockstep: 0.15,
}
"""The share of a style's kernels in which threads return while others go on to meet."""
_SIMD_ODDS: Final = {
    KernelStyle.Simdgroup: 1,
    KernelStyle.Barrier: 0.2,
    KernelStyle.SimdgroupBarrier: 1,
    KernelStyle.Lockstep: 0.3,
}
"""The share that call simdgroup functions."""
_SIZES: Final = {
    KernelStyle.Simdgroup: (32, 40, 64),
    KernelStyle.Barrier: (5, 12, 20, 40, 64, 70),
    KernelStyle.SimdgroupBarrier: (32, 64),
    KernelStyle.Lockstep: (32, 32, 48, 64),
}
"""Of a threadgroup."""
_FUEL: Final = 6
"""How many branches with a back edge a thread may pass before it must go forward."""
_BUILT_INS: Final = {
    "thread": "thread_position_in_grid",
    "local": "thread_index_in_threadgroup",
    "group": "threadgroup_position_in_grid",
}
_LOCAL: Final = IntValue(I32, "%local")
_FINAL: Final = "%final"
_ACCESSES: Final = (
    *(accesses.load, accesses.store) * 4,
    *(accesses.select, accesses.compare, accesses.copy) * 2,
    *(accesses.fill, accesses.atomic, accesses.through_integer),
)

Action: TypeAlias = Callable[[], None]


@dataclass(frozen=True)
class Generated:
    text: str
    sidecar: str
    traits: frozenset[str]
    """Its style, and any of `irreducible`, `early return` and `shared buffer`."""


def generate(seed: int, number: int) -> Generated:
    """Kernel `number` of `seed`, with a sidecar that launches it."""
    return _KernelBuilder(Random(f"{seed}/{number}")).generated(
        f"m2v-gates fuzz, seed {seed}, {number}"
    )


@dataclass(frozen=True)
class _BranchState:
    """What a thread carries from block to block, besides its digest."""

    fuel: IntValue
    """What is left of `_FUEL`."""
    shared_fuel: IntValue
    """The same for the outer graph."""
    shared: IntValue
    """The digest of the outer graph."""


@dataclass(frozen=True)
class _PendingPhi:
    """A phi whose incoming values are made once all blocks are written."""

    node: int
    target: IntValue | BoundedPointer
    source: Callable[[int], IntValue | BoundedPointer]
    """Gives the incoming value, while the writer is at the end of that predecessor."""


class _KernelBuilder:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.style = rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()))[0]
        self.graph, self.outer, self.converged = self._graph()
        self.irreducible_nodes = graphs.irreducible_nodes(self.graph)
        self.w = w = Writer(rng, BlockText([], [], IntValue(I32, "%thread"), "%n0"))
        self.traits = {self.style.value, *["irreducible"] * bool(self.irreducible_nodes)}
        self.returns_early = rng.random() < _RETURN_ODDS.get(self.style, 0)
        self.has_simd_functions = rng.random() < _SIMD_ODDS.get(self.style, 0)
        self.has_final_block = self.returns_early and rng.random() < 0.5
        """Whether returns share a block, as they do in a compiler's output."""
        self.final_edges: list[str] = []
        """The incoming values of that block's digest."""
        self.slots: lanes.BarrierExchange | None = None
        self.built_ins = dict(_BUILT_INS)
        size = rng.choice(_SIZES.get(self.style, (5, 12, 20)))
        self.objects = Objects(w, size, 2 * size)
        self.results = self.objects.bind(4 * self.objects.threads)
        self.blocks = {0: w.block}
        self.branch_states: dict[int, _BranchState] = {}
        self.ends: dict[int, str] = {}
        self.phis: list[_PendingPhi] = []
        self.windows: list[BoundedPointer] = []
        self.actions: list[Action] = [partial(compute, w)]
        """What any block may hold."""
        self.uniform_actions: list[Action] = []
        """What only a block that all threads reach together may hold."""
        self.common_array: LockstepArray | None = None
        """For the blocks that all the lanes of a simdgroup reach together."""
        self.own_arrays: dict[int, LockstepArray] = {}
        """For other blocks. Each has its own, since nothing orders it with the blocks beside it."""

    def _graph(self) -> tuple[graphs.Graph, set[int], set[int]]:
        """The graph, its nodes that branch on the shared digest, and its nodes that all threads
        reach together."""
        rng = self.rng
        irreducible = rng.random() < 0.3
        if self.style not in _NESTED_STYLES:
            size = rng.randint(4, 13 if self.style is KernelStyle.Flow else 6)
            return graphs.random_graph(rng, size, irreducible=irreducible), set(), set()
        # Nothing says which lanes are in lockstep in an irreducible cycle.
        irreducible &= self.style is not KernelStyle.Lockstep
        outer = graphs.random_graph(rng, 4, irreducible=irreducible)
        inner = graphs.random_graph(rng, 4, irreducible=rng.random() < 0.2, returns=False)
        first = rng.randint(1, 2)
        graph = graphs.nest(outer, first, inner)
        steered = set(range(len(graph))) - set(range(first, first + len(inner) - 1))
        return graph, steered, steered | {first}

    def generated(self, title: str) -> Generated:
        self._set_up()
        dominated = graphs.dominated(self.graph)
        dominators = [
            [n for n, nodes in enumerate(dominated) if m in nodes] for m in range(len(dominated))
        ]
        for node in sorted(range(len(dominators)), key=lambda node: len(dominators[node])):
            if node:
                immediate = max(set(dominators[node]) - {node}, key=lambda n: len(dominators[n]))
                self._start_block(node, immediate)
            self._fill_block(node)
            self.ends[node] = self._terminator(node)
        phis = [(phi.node, self._phi_text(phi)) for phi in self.phis]
        body = []
        for node in [0, *self.rng.sample(range(1, len(dominators)), len(dominators) - 1)]:
            lines = [text for n, text in phis if n == node] + self.blocks[node].lines
            body += [f"n{node}:", *lines, self.ends[node]]
        body = [line if line.endswith(":") else f"  {line}" for line in body + self._final_block()]
        objects = self.objects
        parameters = [*objects.parameters, *(built_in(*item) for item in self.built_ins.items())]
        run = ("[[run]]", f"threadgroup = {objects.threadgroup}", "threadgroups = 2")
        return Generated(
            f"; {title}\n{module_text(parameters, body, self.w.declarations)}",
            "\n".join((*run, *objects.settings, "")),
            frozenset(self.traits),
        )

    def _set_up(self) -> None:
        w, rng = self.w, self.rng
        w.block.digest = w.scrambled(w.binary("add", w.block.digest, rng.getrandbits(32)))
        shared = IntValue(I32, "%group")
        if self.style is KernelStyle.SimdgroupBarrier:
            shared = w.binary("lshr", IntValue(I32, "%thread"), 5)
        if self.style is KernelStyle.Lockstep:
            shared = w.binary("add", w.binary("shl", shared, 1), w.binary("lshr", _LOCAL, 5))
            self._set_up_lockstep()
        if self.outer:
            shared = w.scrambled(w.binary("add", shared, rng.getrandbits(32)))
        if self.style in _BARRIER_STYLES:
            self.slots = lanes.BarrierExchange(
                self.objects,
                simdgroup=self.style is KernelStyle.SimdgroupBarrier,
                returns_early=self.returns_early,
            )
            self.uniform_actions.append(partial(self.slots.exchange, self._may_return))
        if self.style is KernelStyle.SimdgroupBarrier and not self.returns_early:
            self.uniform_actions.append(partial(lanes.whole_simdgroup_operation, w))
        self.branch_states[0] = _BranchState(
            IntValue(I32, str(_FUEL)), IntValue(I32, str(_FUEL)), shared
        )
        if self.style is KernelStyle.Memory or rng.random() < 0.15:
            self._set_up_memory()

    def _set_up_lockstep(self) -> None:
        w, rng = self.w, self.rng
        lane = _LOCAL if self.objects.threadgroup == LANES else w.binary("and", _LOCAL, LANES - 1)
        if rng.random() < 0.3:
            self.built_ins["lane"] = "thread_index_in_simdgroup"
            lane = IntValue(I32, "%lane")
        self.common_array = LockstepArray(self.objects, lane)
        self.uniform_actions.append(self.common_array.exchange)
        for node in sorted(set(range(len(self.graph))) - self.converged):
            if not self._is_ambiguous(node) and rng.random() < 0.4:
                self.own_arrays[node] = LockstepArray(self.objects, lane)

    def _set_up_memory(self) -> None:
        w, rng, objects = self.w, self.rng, self.objects
        spaces = [rng.choice((DEVICE, DEVICE, THREADGROUP, THREAD))] * rng.randint(1, 2)
        self.windows = [objects.window(space, writable=True) for space in spaces]
        shares_a_buffer = rng.random() < 0.25
        for space in [rng.choice((DEVICE, CONSTANT))] * rng.randint(0, 2):
            # Comparing buffers takes device addresses, and a pointer that may be either one of
            # those or into a table is refused.
            self.windows.append(objects.window(space, writable=False, tables=not shares_a_buffer))
        if rng.random() < 0.05:
            self.windows.append(objects.indirect())
        if shares_a_buffer:
            self._set_up_shared_buffer()
        w.block.pointers += self.windows
        if self.style is KernelStyle.Memory and rng.random() < 0.06:
            space = rng.choice((DEVICE, THREADGROUP))
            many = [objects.window(space, writable=True) for _ in range(TOO_MANY_ROOTS)]
            w.block.pointers.append(many[0])
            self.windows.append(many[0])
            accesses.merge(w, replace(many[0], root=None), many)
        self.actions += [partial(access, w) for access in _ACCESSES]
        if rng.random() < 0.2:
            self.actions += [accesses.PointerArray(w).use] * 6

    def _set_up_shared_buffer(self) -> None:
        rng = self.rng
        space, writable = rng.choice((*[(DEVICE, True)] * 4, (DEVICE, False), (CONSTANT, False)))
        pair = self.objects.windows_in_one_buffer(space, writable=writable)
        self.windows += pair
        self.traits.add("shared buffer")
        if rng.random() < 0.6:
            accesses.compare_windows(self.w, pair)
            self.actions += [partial(accesses.compare_windows, self.w, pair)] * 2

    def _start_block(self, node: int, dominator: int) -> None:
        """Starts a block with the values of its immediate dominator, and with its phis."""
        w, rng, parent = self.w, self.rng, self.blocks[dominator]
        w.block = BlockText([*parent.values], [*parent.pointers], parent.digest, f"%n{node}")
        self.blocks[node] = w.block
        self.branch_states[node] = self.branch_states[dominator]
        if len(self._predecessors(node)) == 1 and rng.random() < 0.8:
            return

        def phi(type: IntType, source: Callable[[int], IntValue]) -> IntValue:
            self.phis.append(_PendingPhi(node, target := IntValue(type, w.fresh()), source))
            return target

        w.block.digest = phi(I32, lambda _: w.block.digest)
        states = self.branch_states
        states[node] = replace(states[node], fuel=phi(I32, lambda before: states[before].fuel))
        if self.outer:
            states[node] = replace(
                states[node],
                shared_fuel=phi(I32, lambda before: states[before].shared_fuel),
                shared=phi(I32, lambda before: states[before].shared),
            )
        if rng.random() < 0.4:
            type = IntType(1) if rng.random() < 0.2 else random_type(rng)
            for merged in [phi(type, lambda _: w.operand(type)) for _ in range(rng.randint(1, 2))]:
                w.observe(merged)
        if self.windows and rng.random() < 0.6:
            wanted = replace(accesses.random_guarantees(w), name=w.fresh())
            self.phis.append(
                _PendingPhi(node, wanted, lambda _: accesses.pointer_meeting(w, wanted))
            )
            accesses.merge(w, wanted, [wanted])

    def _predecessors(self, node: int) -> list[int]:
        """The source of each edge to `node`. A switch may have several."""
        return [n for n, targets in enumerate(self.graph) for target in targets if target == node]

    def _phi_text(self, phi: _PendingPhi) -> str:
        incoming = {}
        for before in dict.fromkeys(self._predecessors(phi.node)):
            self.w.block = self.blocks[before]
            incoming[before] = f"[ {phi.source(before).name}, {self.w.block.label} ]"
        listed = ", ".join(incoming[before] for before in self._predecessors(phi.node))
        return f"{phi.target.name} = phi {phi.target.type} {listed}"

    def _fill_block(self, node: int) -> None:
        w, rng = self.w, self.rng
        is_last = node == len(self.graph) - 1
        if node in self.own_arrays:
            self.own_arrays[node].exchange()
        if len(self.graph[node]) == 1 and rng.random() < 0.3:
            return  # An empty block.
        self._may_return()
        if node in self.converged and (is_last or rng.random() < 0.6):
            rng.choice(self.uniform_actions)()
        if self.has_simd_functions and rng.random() < 0.5:
            is_ambiguous = self._is_ambiguous(node)
            (lanes.any_lanes_operation if is_ambiguous else lanes.active_lanes_operation)(w)
        count = rng.randint(1, 2) if self.style is KernelStyle.Memory else int(rng.random() < 0.2)
        for _ in range(count):
            rng.choice(self.actions)()
        w.block.digest = w.scrambled(w.binary("xor", w.block.digest, rng.getrandbits(32)))

    def _is_ambiguous(self, node: int) -> bool:
        """Whether it is in or before an irreducible cycle, where nothing says which lanes meet."""
        return bool(self.irreducible_nodes & graphs.reachable(self.graph, [node]))

    def _may_return(self, phase: SlotPhase = SlotPhase.Storing) -> None:
        """Perhaps lets some threads return here, though others have yet to meet."""
        w = self.w
        if not self.returns_early or self.rng.random() >= 0.2:
            return
        self.traits.add("early return")
        is_shared = self.has_final_block and phase is SlotPhase.Storing
        terminator = f"br label {_FINAL}" if is_shared else "ret void"
        with w.only_if(lanes.leaving_threads(w), leaves_by=terminator):
            if self.slots and self.rng.random() < 0.6:
                self.slots.last_access(phase)
            self._finish(is_shared)

    def _finish(self, in_final_block: bool) -> None:
        """Writes a thread's last work, or notes that the final block will do it."""
        w = self.w
        if in_final_block:
            self.final_edges.append(f"[ {w.block.digest.name}, {w.block.label} ]")
            return
        for window in self.windows:
            if window.space in (THREAD, THREADGROUP):
                accesses.observe_window(w, window)
        place = self.objects.element(self.results, DEVICE, 4, IntValue(I32, "%thread"))
        w.do(f"store {w.block.digest}, {place}, align 4")

    def _final_block(self) -> list[str]:
        """The lines of the one block that early and other returns go through, if there is one."""
        if not self.final_edges:
            return []
        w = self.w
        w.block = BlockText([], [], IntValue(I32, w.fresh()), _FINAL, [f"{_FINAL[1:]}:"])
        w.do(f"{w.block.digest.name} = phi i32 {', '.join(self.final_edges)}")
        if self.slots and self.rng.random() < 0.6:
            self.slots.last_access(SlotPhase.Storing)
        self._finish(in_final_block=False)
        return [*w.block.lines, "ret void"]

    def _terminator(self, node: int) -> str:
        """Writes what decides a block's branch, and gives the branch."""
        w, rng, targets = self.w, self.rng, self.graph[node]
        if not targets:
            if self.common_array:
                self.common_array.observe_cell()
            self._finish(self.has_final_block)
            return f"br label {_FINAL}" if self.has_final_block else "ret void"
        labels = [f"label %n{target}" for target in targets]
        if len(targets) == 1:
            return f"br {labels[0]}"
        state, is_outer = self.branch_states[node], node in self.outer
        source = w.block.digest
        if is_outer:
            source = w.scrambled(w.binary("xor", state.shared, 1 + node))
            state = replace(state, shared=source)
        choice = w.condition(source) if len(targets) == 2 else w.below(len(targets), source)
        if min(targets) <= node:
            fuel = w.binary("sub", state.shared_fuel if is_outer else state.fuel, 1)
            state = replace(state, shared_fuel=fuel) if is_outer else replace(state, fuel=fuel)
            left = w.value(I1, f"icmp sge {fuel}, 0")
            choice = w.value(choice.type, f"select {left}, {choice}, {choice.type} 0")
        self.branch_states[node] = state
        if len(targets) == 2:
            if rng.random() < 0.5:
                return f"br {w.binary('xor', choice, 1)}, {labels[0]}, {labels[1]}"
            return f"br {choice}, {labels[1]}, {labels[0]}"
        step = rng.choice((1, 1, -1, -27))
        key = w.binary("mul", w.resize(choice, rng.choice((8, 16, 32, 32, 64, 9, 40))), step)
        cases = (f"{key.type} {n * step}, {label}" for n, label in enumerate(labels) if n)
        return f"switch {key}, {labels[0]} [ {' '.join(cases)} ]"
