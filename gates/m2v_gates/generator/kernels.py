"""Puts a random kernel together: a graph, the work in its blocks, and a launch.

Each thread folds its path and all that it computes into a digest, which also steers its branches,
and stores the digest when it returns. In a kernel with barriers, an outer graph is steered by a
value that a whole threadgroup or simdgroup shares, around an inner graph in which threads diverge.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Final, TypeAlias

from m2v_gates.generator import accesses, graphs, lanes
from m2v_gates.generator.arithmetic import compute, random_type
from m2v_gates.generator.module import (
    CONSTANT,
    DEVICE,
    THREAD,
    THREADGROUP,
    built_in,
    module_text,
)
from m2v_gates.generator.objects import CROWD, Objects
from m2v_gates.generator.writer import I1, I32, Block, Pointer, Type, Value, Writer

_FUEL: Final = 6
"""How often a thread may take an edge that leads back."""
_STYLES: Final = {"flow": 21, "memory": 13, "simdgroup": 4, "barrier": 1, "simdgroup barrier": 1}
_BUILT_INS: Final = {
    "thread": "thread_position_in_grid",
    "local": "thread_index_in_threadgroup",
    "group": "threadgroup_position_in_grid",
}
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
    """Its style, and `irreducible` if its graph is."""


def generate(seed: int, number: int) -> Generated:
    return _Kernel(Random(f"{seed}/{number}")).generated(f"m2v-gates fuzz, seed {seed}, {number}")


@dataclass(frozen=True)
class _Steering:
    """What a thread carries from block to block, besides its digest."""

    fuel: Value
    shared_fuel: Value
    shared: Value
    """The digest of the outer graph."""


@dataclass(frozen=True)
class _Phi:
    node: int
    target: Value | Pointer
    source: Callable[[int], Value | Pointer]
    """Gives the incoming value, while the writer is at the end of that predecessor."""


class _Kernel:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.style = rng.choices(list(_STYLES), list(_STYLES.values()))[0]
        self.graph, self.outer, self.together = self._graph()
        self.tangled = graphs.tangled(self.graph)
        self.w = w = Writer(rng, Block([], [], Value(I32, "%thread")))
        sizes = {"simdgroup barrier": (32, 64), "simdgroup": (32, 40, 64)}
        size = rng.choice(sizes.get(self.style, (5, 12, 20)))
        self.objects = Objects(w, size, 2 * size)
        self.results = self.objects.bind(4 * self.objects.threads)
        self.blocks = {0: w.block}
        self.steering: dict[int, _Steering] = {}
        self.ends: dict[int, str] = {}
        self.phis: list[_Phi] = []
        self.windows: list[Pointer] = []
        self.anywhere: list[Action] = [partial(compute, w)]
        self.in_step: list[Action] = []

    def _graph(self) -> tuple[graphs.Graph, set[int], set[int]]:
        """Also the nodes that branch on the shared digest, and those that no thread skips."""
        rng = self.rng
        irreducible = rng.random() < 0.3
        if "barrier" not in self.style:
            size = rng.randint(4, 13 if self.style == "flow" else 6)
            return graphs.random_graph(rng, size, irreducible=irreducible), set(), set()
        outer = graphs.random_graph(rng, 4, irreducible=irreducible)
        inner = graphs.random_graph(rng, 4, irreducible=rng.random() < 0.2, returns=False)
        first = rng.randint(1, 2)
        graph = graphs.nest(outer, first, inner)
        steered = set(range(len(graph))) - set(range(first, first + len(inner) - 1))
        return graph, steered, steered | {first}

    def generated(self, title: str) -> Generated:
        self._set_up()
        below = graphs.dominated(self.graph)
        above = [[n for n, nodes in enumerate(below) if m in nodes] for m in range(len(below))]
        for node in sorted(range(len(above)), key=lambda node: len(above[node])):
            if node:
                self._enter(node, max(set(above[node]) - {node}, key=lambda n: len(above[n])))
            self._work(node)
            self.ends[node] = self._leave(node)
        phis = [(phi.node, self._phi_text(phi)) for phi in self.phis]
        body = []
        for node in [0, *self.rng.sample(range(1, len(above)), len(above) - 1)]:
            lines = [text for n, text in phis if n == node] + self.blocks[node].lines
            body += [f"n{node}:", *(f"  {line}" for line in (*lines, self.ends[node]))]
        objects = self.objects
        parameters = [*objects.parameters, *(built_in(*item) for item in _BUILT_INS.items())]
        run = ("[[run]]", f"threadgroup = {objects.threadgroup}", "threadgroups = 2")
        return Generated(
            f"; {title}\n{module_text(parameters, body, self.w.declarations)}",
            "\n".join((*run, *objects.settings, "")),
            frozenset([self.style, *["irreducible"] * bool(self.tangled)]),
        )

    def _set_up(self) -> None:
        w, rng = self.w, self.rng
        w.block.digest = w.stirred(w.binary("add", w.block.digest, rng.getrandbits(32)))
        shared = Value(I32, "%group")
        if self.style == "simdgroup barrier":
            shared = w.binary("lshr", Value(I32, "%thread"), 5)
        if self.outer:
            shared = w.stirred(w.binary("add", shared, rng.getrandbits(32)))
            mailbox = lanes.Mailbox(self.objects, simdgroup=self.style == "simdgroup barrier")
            self.in_step.append(mailbox.exchange)
        if self.style == "simdgroup barrier":
            self.in_step.append(partial(lanes.among_all, w))
        self.steering[0] = _Steering(Value(I32, str(_FUEL)), Value(I32, str(_FUEL)), shared)
        if self.style == "memory" or rng.random() < 0.15:
            self._set_up_memory()

    def _set_up_memory(self) -> None:
        w, rng, objects = self.w, self.rng, self.objects
        spaces = [rng.choice((DEVICE, DEVICE, THREADGROUP, THREAD))] * rng.randint(1, 2)
        self.windows = [objects.window(space, writable=True) for space in spaces]
        for space in [rng.choice((DEVICE, CONSTANT))] * rng.randint(0, 2):
            self.windows.append(objects.window(space, writable=False))
        if rng.random() < 0.05:
            self.windows.append(objects.indirect())
        w.block.pointers += self.windows
        if self.style == "memory" and rng.random() < 0.06:
            space = rng.choice((DEVICE, THREADGROUP))
            crowd = [objects.window(space, writable=True) for _ in range(CROWD)]
            w.block.pointers.append(crowd[0])
            self.windows.append(crowd[0])
            accesses.merge(w, replace(crowd[0], root=None), crowd)
        self.anywhere += [partial(access, w) for access in _ACCESSES]
        if rng.random() < 0.2:
            self.anywhere += [accesses.Shelf(w).use] * 6

    def _enter(self, node: int, dominator: int) -> None:
        w, rng, parent = self.w, self.rng, self.blocks[dominator]
        w.block = self.blocks[node] = Block([*parent.values], [*parent.pointers], parent.digest)
        self.steering[node] = self.steering[dominator]
        if len(self._predecessors(node)) == 1 and rng.random() < 0.8:
            return

        def phi(type: Type, source: Callable[[int], Value]) -> Value:
            self.phis.append(_Phi(node, target := Value(type, w.fresh()), source))
            return target

        def carried(name: str) -> Value:
            return phi(I32, lambda before: getattr(self.steering[before], name))

        w.block.digest = phi(I32, lambda _: w.block.digest)
        names = ("fuel", "shared_fuel", "shared") if self.outer else ("fuel",)
        self.steering[node] = replace(self.steering[node], **{n: carried(n) for n in names})
        if rng.random() < 0.4:
            type = Type(1) if rng.random() < 0.2 else random_type(rng)
            for merged in [phi(type, lambda _: w.operand(type)) for _ in range(rng.randint(1, 2))]:
                w.observe(merged)
        if self.windows and rng.random() < 0.6:
            shape = replace(accesses.random_shape(w), name=w.fresh())
            self.phis.append(_Phi(node, shape, lambda _: accesses.fitting(w, shape)))
            accesses.merge(w, shape, [shape])

    def _predecessors(self, node: int) -> list[int]:
        """One for each edge."""
        return [n for n, targets in enumerate(self.graph) for target in targets if target == node]

    def _phi_text(self, phi: _Phi) -> str:
        incoming = {}
        for before in dict.fromkeys(self._predecessors(phi.node)):
            self.w.block = self.blocks[before]
            incoming[before] = f"[ {phi.source(before).name}, %n{before} ]"
        listed = ", ".join(incoming[before] for before in self._predecessors(phi.node))
        return f"{phi.target.name} = phi {phi.target.type} {listed}"

    def _work(self, node: int) -> None:
        w, rng = self.w, self.rng
        if len(self.graph[node]) == 1 and rng.random() < 0.3:
            return  # An empty block.
        if node in self.together and rng.random() < 0.6:
            rng.choice(self.in_step)()
        if self.style.startswith("simdgroup") and rng.random() < 0.5:
            ambiguous = self.tangled & graphs.reachable(self.graph, [node])
            (lanes.among_any if ambiguous else lanes.among_active)(w)
        for _ in range(rng.randint(1, 2) if self.style == "memory" else rng.random() < 0.2):
            rng.choice(self.anywhere)()
        w.block.digest = w.stirred(w.binary("xor", w.block.digest, rng.getrandbits(32)))

    def _leave(self, node: int) -> str:
        w, rng, targets = self.w, self.rng, self.graph[node]
        if not targets:
            return self._return()
        labels = [f"label %n{target}" for target in targets]
        if len(targets) == 1:
            return f"br {labels[0]}"
        steering = self.steering[node]
        source, tank = w.block.digest, "fuel"
        if node in self.outer:
            source, tank = w.stirred(w.binary("xor", steering.shared, 1 + node)), "shared_fuel"
            steering = replace(steering, shared=source)
        choice = w.condition(source) if len(targets) == 2 else w.below(len(targets), source)
        if min(targets) <= node:
            fuel = w.binary("sub", getattr(steering, tank), 1)
            steering = replace(steering, **{tank: fuel})
            left = w.value(I1, f"icmp sge {fuel}, 0")
            choice = w.value(choice.type, f"select {left}, {choice}, {choice.type} 0")
        self.steering[node] = steering
        if len(targets) == 2:
            if rng.random() < 0.5:
                return f"br {w.binary('xor', choice, 1)}, {labels[0]}, {labels[1]}"
            return f"br {choice}, {labels[1]}, {labels[0]}"
        step = rng.choice((1, 1, -1, -27))
        key = w.binary("mul", w.resize(choice, rng.choice((8, 16, 32, 32, 64, 9, 40))), step)
        cases = (f"{key.type} {n * step}, {label}" for n, label in enumerate(labels) if n)
        return f"switch {key}, {labels[0]} [ {' '.join(cases)} ]"

    def _return(self) -> str:
        w = self.w
        for window in self.windows:
            if window.space in (THREAD, THREADGROUP):
                accesses.observe_window(w, window)
        place = self.objects.element(self.results, DEVICE, 4, Value(I32, "%thread"))
        w.do(f"store {w.block.digest}, {place}, align 4")
        return "ret void"
