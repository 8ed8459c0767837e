"""The inputs that an address, a value or a branch came from in one attempt."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final

from m2v_gates.inputs.cells import POINTER, Cell
from m2v_gates.inputs.learning.attempts import PlanAttempt
from m2v_gates.inputs.learning.discovery import cells_of, field_at
from m2v_gates.reference.runtime.memory import Space
from m2v_gates.reference.signature import BUFFER_ROLES
from m2v_gates.reference.tracing.flow import FlowBlock, FlowNode
from m2v_gates.reference.tracing.recording import AccessSpan
from m2v_gates.reference.tracing.slicing import causes

_ENTRIES: Final = 64
_NAMED: Final = 3


@dataclass(frozen=True)
class Suspect:
    """A cell, or a function constant by its name."""

    place: Cell | str
    element: str
    numbers: tuple[float, ...]
    """Its value, or the first entries of a table."""
    used: int
    """How many entries of a table lie up to the last that was loaded."""
    distance: int
    """As `Cause.distance`."""
    label: str
    """For a message."""

    @property
    def is_table(self) -> bool:
        return len(self.numbers) > 1


@dataclass
class Suspects:
    inputs: list[Suspect] = field(default_factory=list)
    """The nearest first."""
    has_grid: bool = False
    """Whether a thread's position or the grid's size is among the causes."""
    comparisons: list[FlowNode] = field(default_factory=list)
    """The integer comparisons that the values are directly computed from."""

    def __str__(self) -> str:
        nearest = (s for s in self.inputs if s.distance == self.inputs[0].distance)
        labels = list(dict.fromkeys(suspect.label for suspect in nearest))
        more = [f"{len(labels) - _NAMED} more"] if len(labels) > _NAMED else []
        return ", ".join([*labels[:_NAMED], *more]) or "the grid" * self.has_grid


def suspects_of(
    attempt: PlanAttempt, values: Iterable[FlowNode], guarded: Iterable[FlowBlock] = ()
) -> Suspects:
    """The inputs behind these values, and behind the branches that let these blocks run."""
    kernel, trace = attempt.kernel, attempt.trace
    signature = kernel.signature
    built_ins = {
        kernel.flow.parameters[a.index] for a in signature.inputs if a.role not in BUFFER_ROLES
    }
    found = Suspects()
    inputs: dict[Cell | str, Suspect] = {}
    for node, distance, lane in causes(trace, values, guarded):
        found.has_grid |= node in built_ins
        if node.opcode == "icmp" and not distance:
            found.comparisons.append(node)
        for span in trace.spans.get(node, ()):
            if not (span.access.loads and span.access.type):
                continue
            if span.object in attempt.keys:
                for cell in cells_of(attempt, span, lane):
                    if cell.element != POINTER and cell not in inputs:
                        inputs[cell] = _cell_suspect(attempt, cell, span, distance)
            elif attempt.spaces[span.object] is Space.Constant and not span.step:
                # The static initializers may have computed this global from any constant.
                for constant in signature.constants:
                    value = attempt.launch.constants[constant.index]
                    first = float(value[0] if isinstance(value, tuple) else value)
                    name, element = constant.name, constant.element
                    suspect = Suspect(name, element, (first,), 1, distance, f"`{name}`")
                    inputs.setdefault(name, suspect)
    found.inputs = [suspect for suspect in inputs.values() if suspect.numbers]
    return found


def _cell_suspect(attempt: PlanAttempt, cell: Cell, span: AccessSpan, distance: int) -> Suspect:
    key = attempt.keys[span.object]
    argument = attempt.maker.arguments[key]
    member = field_at(argument, cell.start)
    label = ".".join(filter(None, (argument.name, member.name if member else "")))
    slot, *pointers = cell.path
    unnamed = f"{'what a pointer in ' * bool(pointers)}buffer {slot}{' leads to' * bool(pointers)}"
    return Suspect(
        cell,
        cell.element,
        tuple(cell.read(attempt.launch.buffers[key].data, _ENTRIES).tolist()),
        max(0, span.high - cell.start) // cell.step + 1 if cell.step else 1,
        distance,
        f"`{label}`" if label else unnamed,
    )
