"""What a static check is given, and what it yields."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from m2v_gates.measure.static_checks.air import AirFacts
from m2v_gates.measure.static_checks.contract import DEFAULT_SUBGROUP_SIZE
from m2v_gates.measure.static_checks.module import ModuleFacts
from m2v_gates.reference.signature import EntryArgument
from metal2vulkan.options import TransformOptions
from metal2vulkan.reflect import ShaderReflection


class StaticFault(NamedTuple):
    cause: str
    """What it shares with every other of its kind."""
    detail: str


@dataclass(frozen=True)
class Inspected:
    """One translation: what went in, and what came out."""

    air: AirFacts
    options: TransformOptions
    module: ModuleFacts
    reflection: ShaderReflection | None
    """None for an outside translator."""

    @property
    def default_subgroup_size(self) -> int:
        """What the contract gives its specialization constant: the profile's greatest size."""
        sizes = self.options.target.subgroup_sizes
        return sizes[1] if sizes else DEFAULT_SUBGROUP_SIZE

    @property
    def bakes(self) -> bool:
        """Whether a function constant is given, which can remove any call and optional argument."""
        return any(
            constant.number in dict(self.options.constants) for constant in self.air.constants
        )

    @property
    def sharing(self) -> dict[int | None, int]:
        """The slot of each parameter that the reflection says shares one, by its index."""
        listed = self.reflection.alternatives if self.reflection else ()
        return {each.param_index: each.slot for each in listed if each.param_index is not None}

    def is_optional(self, argument: EntryArgument) -> bool | None:
        """Whether the host can still turn an argument on and off.

        None where only running the AIR's static initializer would tell.
        """
        baked = dict(self.options.constants)
        if argument.predicate is None or all(c.number in baked for c in self.air.constants):
            return False
        return True if not self.bakes and self.air.is_computed(argument.predicate) else None

    def is_there(self, argument: EntryArgument) -> bool:
        """Whether an argument must be declared, since no given constant can have removed it."""
        return argument.predicate is None or self.is_optional(argument) is True


def wrong_fields(record: object, where: str, **expected: object) -> Iterator[StaticFault]:
    """Compare fields of a part of the reflection with what they should be."""
    for name, value in expected.items():
        if (actual := getattr(record, name)) != value:
            detail = f"it is {_shown(actual)}, and should be {_shown(value)}"
            yield StaticFault(f"wrong {name} in the reflection", _placed(where, detail))


def wrong_optional(
    subject: Inspected, record: object, argument: EntryArgument
) -> Iterator[StaticFault]:
    if (optional := subject.is_optional(argument)) is not None:
        yield from wrong_fields(record, argument.name, optional=optional)


def wrong_in_module(
    what: str, where: str, actual: object, expected: object
) -> Iterator[StaticFault]:
    if actual != expected:
        detail = f"it is {_shown(actual)}, and should be {_shown(expected)}"
        yield StaticFault(f"wrong {what} in the module", _placed(where, detail))


def wrong_members(
    what: str, holder: str, actual: Iterable[str], needed: Iterable[str], allowed: Collection[str]
) -> Iterator[StaticFault]:
    """Check that `actual` has all that is `needed`, and besides only what is `allowed`."""
    actual, needed = set(actual), set(needed)
    for name in sorted(needed - actual):
        yield StaticFault(f"the {holder} lacks {what}", name)
    for name in sorted(actual - needed - set(allowed)):
        yield StaticFault(f"the {holder} has {what} without cause", name)


def _placed(where: str, detail: str) -> str:
    return f"{where}: {detail}" if where else detail


def _shown(value: object) -> str:
    if isinstance(value, set | frozenset):
        return " ".join(sorted(map(str, value))) or "none"
    return "none" if value is None else str(value)
