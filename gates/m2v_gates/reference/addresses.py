"""Finds the buffer arguments whose addresses an entry point compares, subtracts or combines.

    %p = getelementptr float, ptr addrspace(1) %a, i64 %i
    %e = icmp eq ptr addrspace(1) %p, %b                    relates `a` and `b`

What such a function computes depends on how the host binds its buffers. The analysis follows
addresses through every instruction, through calls and through memory, and ignores the order of
instructions. So it may name a pair that is never related, but misses none.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations, product
from typing import Final, NamedTuple, TypeAlias

from m2v_gates.reference.air import PrintedModule
from m2v_gates.reference.syntax import NAME, closing, split

_EXPOSES_ADDRESS: Final = re.compile(
    r"ptrtoint (?:<\d+ x )?ptr addrspace\([12]\)"
    r"|icmp [a-z ]+ (?:<\d+ x )?ptr addrspace\([12]\)>? %[^,]*, %"
)
_LOCAL: Final = re.compile(f"%{NAME}")
_CALLEE: Final = re.compile(rf"call [^@]*@({NAME})\(")
_HOLDS_POINTER: Final = re.compile(r"ptr addrspace\([12]\)|%")
_RELATING: Final = frozenset({"icmp", "sub", "add", "xor", "and", "or", "udiv", "urem"})

_Place: TypeAlias = tuple[str, str]
"""A function, and a value in it."""
_MEMORY: Final[_Place] = ("", "memory")
_RESULT: Final = "result"


class AddressOrigin(NamedTuple):
    """Where an address comes from."""

    parameter: int
    is_loaded: bool = False
    """It is not the parameter itself, but a pointer that the parameter's buffer holds."""


RelatedPair: TypeAlias = tuple[AddressOrigin, AddressOrigin]


def related_origins(
    module: PrintedModule, entry: str, parameters: Iterable[int]
) -> list[RelatedPair]:
    """The pairs, among these parameters and the pointers in their buffers, that are related."""
    if not _EXPOSES_ADDRESS.search(module.printed):
        return []
    flow = _AddressFlow(module)
    names = module.functions[entry].parameters
    flow.spread({(entry, names[index][1]): AddressOrigin(index) for index in parameters})
    pairs = {
        (min(a, b), max(a, b))
        for operands in flow.relations
        for left, right in combinations(operands, 2)
        for a, b in product(flow.origins[left], flow.origins[right])
        if a != b or a.is_loaded
    }
    return sorted(pairs)


class _AddressFlow:
    """Which values may hold which addresses."""

    def __init__(self, module: PrintedModule) -> None:
        self.origins: defaultdict[_Place, set[AddressOrigin]] = defaultdict(set)
        self.relations: list[list[_Place]] = []
        """The operands of each instruction that relates its operands."""
        self._users: defaultdict[_Place, list[_Place]] = defaultdict(list)
        self._loads: defaultdict[_Place, list[_Place]] = defaultdict(list)
        """For each pointer, the pointers that are loaded through it."""
        self._module = module
        for name, function in module.functions.items():
            for line in function.text.splitlines():
                self._read(name, line)

    def _read(self, function: str, line: str) -> None:
        def places(text: str) -> list[_Place]:
            return [(function, name) for name in _LOCAL.findall(text)]

        name, _, instruction = line.rpartition(" = ")
        result, opcode = (function, name), instruction.partition(" ")[0]
        call = _CALLEE.search(instruction)
        if opcode == "load":
            type, pointer, *_ = split(instruction)
            if _HOLDS_POINTER.search(type) or "i64" in type:
                self._connect([_MEMORY], result)
            for place in places(pointer) if _HOLDS_POINTER.search(type) else ():
                self._loads[place].append(result)
        elif opcode == "store":
            self._connect(places(split(instruction)[0]), _MEMORY)
        elif opcode == "ret":
            self._connect(places(instruction), (function, _RESULT))
        elif call and (callee := self._module.functions[call[1]]).blocks:
            given = split(instruction[call.end() : closing(instruction, call.end() - 1) - 1])
            for argument, (_, parameter) in zip(given, callee.parameters, strict=False):
                self._connect(places(argument), (call[1], parameter))
            self._connect([(call[1], _RESULT)], result)
        elif name and not (call and "ptr" in instruction[call.end() :]):
            # An intrinsic that takes a pointer gives what is in memory, and not an address.
            if opcode in _RELATING or call:
                self.relations.append(places(instruction))
            if opcode != "icmp":
                self._connect(places(instruction), result)

    def _connect(self, sources: list[_Place], target: _Place) -> None:
        for source in sources:
            self._users[source].append(target)

    def spread(self, seeds: dict[_Place, AddressOrigin]) -> None:
        """Fills `origins` with everything that follows from the seeds."""
        work = list(seeds.items())
        while work:
            place, origin = work.pop()
            if origin not in self.origins[place]:
                self.origins[place].add(origin)
                work += [(user, origin) for user in self._users[place]]
                work += [(user, origin._replace(is_loaded=True)) for user in self._loads[place]]
