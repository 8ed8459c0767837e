"""Finds the float expressions that a compiler may regroup, and passes their terms along.

    %s = fadd fast half %x, %y    ->    %terms.s = call @terms.fadd(%x, %y, 0, 0)
                                        %s = call @regrouped.fadd(%x, %y, %terms.s)
    %p = fmul fast half %s, %k          %terms.p = call @terms.fmul(%s, %k, %terms.s, 0)
                                        %p = call @regrouped.fmul(%s, %k, %terms.p)

LLVM allows a rewrite only if every instruction in it has the flag, here `reassoc` or `fast`. So an
expression consists of such instructions, and of the moves between them. It ends at a conversion, a
call or a store. `intrinsics.regrouping` says what the terms are.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from m2v_gates.reference.air import PrintedFunction
from m2v_gates.reference.instrument.emitter import CheckEmitter
from m2v_gates.reference.intrinsics.rules import CallSignature, resolve
from m2v_gates.reference.syntax import NAME, split, take_type

_FLOAT: Final = r"(?:half|b?float|<\d+ x (?:half|b?float)>)"
_FLAGS: Final = r"(?:(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) )*"
_REASSOCIATES: Final = r"(?=(?:\w+ )*(?:fast|reassoc) )" + _FLAGS
_OPERATION: Final = re.compile(
    rf"%{NAME} = (?:(?P<opcode>fadd|fsub|fmul|fdiv) {_REASSOCIATES}{_FLOAT} "
    rf"|(?:(?:no)?tail )?call {_REASSOCIATES}(?:noundef )?{_FLOAT} "
    r"@(?:air\.(?:fast_)?|llvm\.)(?:fma|fmuladd|mad)\.)"
)
_MOVE: Final = re.compile(
    rf"%{NAME} = (?:(?:phi|fneg|shufflevector) {_FLAGS}{_FLOAT} "
    rf"|select {_FLAGS}[^,]*, {_FLOAT} "
    rf"|(?:extract|insert)element {_FLOAT} .* \d+$)"
)
_VALUE: Final = re.compile(rf"%{NAME}")
_INCOMING: Final = re.compile(rf"\[ (.*?), (%{NAME}) \]")
_NO_TERMS: Final = "zeroinitializer"


@dataclass(frozen=True)
class Regrouping:
    """The values of one function that belong to an expression of two operations or more."""

    operations: Mapping[str, str]
    """Of each that is computed: `fadd`, `fsub`, `fmul`, `fdiv` or `fma`."""
    moves: frozenset[str]
    """Those that pass the result of one operation on to another."""

    @staticmethod
    def of(function: PrintedFunction) -> Regrouping:
        operations: dict[str, str] = {}
        operands: dict[str, list[str]] = {}
        users: defaultdict[str, list[str]] = defaultdict(list)
        text = function.text
        for line in text.split("\n") if "fast " in text or "reassoc " in text else ():
            if (match := _OPERATION.match(line)) or _MOVE.match(line):
                name, *values = _VALUE.findall(line)
                operands[name] = values
                for value in values:
                    users[value].append(name)
                if match:
                    operations[name] = match["opcode"] or "fma"
        moves = operands.keys() - operations.keys()
        after, before = _reached(operations, users, moves), _reached(operations, operands, moves)
        joined = after | before
        return Regrouping(
            {name: opcode for name, opcode in operations.items() if name in joined},
            frozenset(after & before & moves),
        )

    def rewrite_operation(self, emitter: CheckEmitter, name: str, operands: str) -> list[str]:
        """Works out the terms of one of `operations`, and then its result."""
        opcode = self.operations[name]
        type, rest = take_type(operands.removeprefix("noundef "))
        if opcode == "fma":
            arguments = split(rest[rest.index("(") + 1 : rest.rindex(")")])
            values = [take_type(text)[1].removeprefix("noundef ") for text in arguments]
        else:
            values = split(rest)
        terms_type = _terms_type(type)
        given = [(type, value) for value in values]

        def call(rule: str, result: str, terms: list[str]) -> str:
            typed = [*given, *((terms_type, value) for value in terms)]
            signature = CallSignature(rule, result, tuple(t for t, _ in typed), relaxed=True)
            return emitter.call(resolve(signature).function, *map(" ".join, typed))

        terms = call(f"op.terms.{opcode}", terms_type, [self._terms(value) for value in values])
        result = call(f"op.regrouped.{opcode}", type, [self._terms(name)])
        return [f"{self._terms(name)} = {terms}", result]

    def move_terms(self, name: str, opcode: str, operands: str) -> str:
        """The line that does to the terms what one of `moves` does to the values."""
        type, rest = take_type(operands)
        if opcode == "phi":
            edges = (f"[ {self._terms(v)}, {block} ]" for v, block in _INCOMING.findall(rest))
            return f"{self._terms(name)} = phi {_terms_type(type)} {', '.join(edges)}"
        parts = []
        for part in split(operands):
            type, value = take_type(part)
            is_float = re.fullmatch(_FLOAT, type)
            parts.append(f"{_terms_type(type)} {self._terms(value)}" if is_float else part)
        # Terms have no sign. `freeze` is LLVM's copy.
        return f"{self._terms(name)} = {opcode.replace('fneg', 'freeze')} {', '.join(parts)}"

    def _terms(self, value: str) -> str:
        is_tracked = value in self.operations or value in self.moves
        return f"%m2v.terms.{value[1:]}" if is_tracked else _NO_TERMS


def _terms_type(type: str) -> str:
    return re.sub("half|b?float", "i64", type)


def _reached(
    starts: Iterable[str], edges: Mapping[str, Sequence[str]], through: set[str]
) -> set[str]:
    """What one edge or more lead to from `starts`, by way of `through` alone."""
    reached: set[str] = set()
    work = list(starts)
    while work:
        fresh = set(edges.get(work.pop(), ())) - reached
        reached |= fresh
        work += fresh & through
    return reached
