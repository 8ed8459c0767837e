"""Folds constants and drops the branches that they decide."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable
from typing import Any, Final

from metal2vulkan.analysis.cycles import find_cycles
from metal2vulkan.ir.types import BFLOAT, VOID, Kind, Type
from metal2vulkan.ir.values import (
    Block,
    Const,
    Function,
    Instr,
    Value,
    bits_of,
    reverse_postorder,
    signed,
)

_ARITHMETIC: Final[dict[str, Callable[[int, int], int]]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_RELATIONS: Final[dict[str, Callable[[Any, Any], bool]]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}


def fold(function: Function, replaced: dict[Value, Value]) -> bool:
    """Applies `replaced`, and adds to it what becomes constant. Says whether a branch went.

    %c = icmp ne 0, 0
    br %c -> b1, b2       ->      br -> b2
    """
    # Where a loop has several entrances, a block may be reached only from one further on.
    numbers = {block: n for n, block in enumerate(function.blocks)}
    cycles, _ = find_cycles([[numbers[s] for s in block.successors] for block in function.blocks])
    irreducible = any(len(cycle.entries) > 1 for cycle in cycles.values())
    pruned = False
    while True:
        known = len(replaced)
        changed = _sweep(function, replaced, function.blocks[: None if irreducible else 1])
        pruned |= changed
        if not changed and len(replaced) == known:
            return pruned


def resolve(value: Value, replaced: dict[Value, Value]) -> Value:
    while value in replaced:
        value = replaced[value]
    return value


def _sweep(function: Function, replaced: dict[Value, Value], starts: list[Block]) -> bool:
    reached: dict[Block, set[Block]] = {block: set() for block in starts}
    ahead = set(function.blocks)
    changed = False
    for block in function.blocks:
        if block not in reached:
            ahead.remove(block)
            continue
        for phi in block.phis:
            pairs = [
                (resolve(arg, replaced), source)
                for arg, source in zip(phi.args, phi.detail, strict=True)
                if source in reached[block] or source in ahead
            ]
            phi.args, phi.detail = [arg for arg, _ in pairs], [source for _, source in pairs]
        ahead.remove(block)
        block.phis = [phi for phi in block.phis if _stays(phi, _only_value(phi), replaced)]
        body = []
        for instr in (*block.body, block.end):
            if not replaced.keys().isdisjoint(instr.args):
                instr.args = [resolve(arg, replaced) for arg in instr.args]
            constant = Const in map(type, instr.args[:2])
            if _stays(instr, _evaluate(instr) if constant else None, replaced):
                body.append(instr)
        block.body = body[:-1]
        changed |= _decide(block)
        for successor in block.successors:
            reached.setdefault(successor, set()).add(block)
    if changed:
        function.blocks = reverse_postorder(function.blocks[0])
    return changed


def _stays(instr: Instr, value: Value | None, replaced: dict[Value, Value]) -> bool:
    if value is not None:
        replaced[instr] = value
    return instr not in replaced


def _only_value(phi: Instr) -> Value | None:
    first, *others = (arg for arg in phi.args if arg is not phi)
    bits = bits_of(first)
    same = all(arg is first or (bits is not None and bits_of(arg) == bits) for arg in others)
    return first if same else None


def _decide(block: Block) -> bool:
    end = block.end
    bits = bits_of(end.args[0]) if end.args and end.op != "ret" else None
    if bits is None:
        return False
    cases = [0] if end.op == "br" else end.detail
    taken = cases.index(bits) + 1 if bits in cases else 0
    dropped = set(block.successors) - {block.successors[taken]}
    for phi in (phi for successor in dropped for phi in successor.phis if block in phi.detail):
        del phi.args[phi.detail.index(block)]
        phi.detail.remove(block)
    block.end = Instr("br", VOID, [], end.detail if end.op == "br" else None)
    block.successors = [block.successors[taken]]
    return True


def _evaluate(instr: Instr) -> Value | None:
    """What decides branches and slots: scalar integer operations, and comparisons."""
    op, args, type = instr.op, instr.args, instr.type
    a = bits_of(args[0])
    b = bits_of(args[-1])
    if op == "select":
        return None if a is None else args[1 if a else 2]
    if op == "extractelement":
        known = isinstance(args[0], Const) and b is not None and b < args[0].type.count
        return args[0].member(b or 0) if known and isinstance(args[0], Const) else None
    if type.kind is not Kind.Int:
        return None
    mask = (1 << type.bits) - 1
    if (op == "and" and 0 in (a, b)) or (op == "or" and mask in (a, b)):
        return Const(type, 0 if op == "and" else mask)
    if a is None or b is None:
        return None
    result = _compute(instr, a, b)
    return None if result is None else Const(type, result & mask)


def _compute(instr: Instr, a: int, b: int) -> int | None:
    op, source = instr.op, instr.args[0].type
    if op in _ARITHMETIC:
        return _ARITHMETIC[op](a, b)
    if op in ("zext", "trunc"):
        return a
    if op == "call":
        normalizes = instr.detail.startswith("air.normalize_function_constant_predicate")
        return int(a != 0) if normalizes else None
    if op == "fcmp":
        x, y = _number(a, source), _number(b, source)
        relation = _RELATIONS.get(instr.detail[1:])
        return int(relation(x, y)) if relation and x == x and y == y else None
    if op in ("sext", "ashr", "sdiv", "srem") or (op == "icmp" and instr.detail[0] == "s"):
        a, b = signed(a, source.bits), signed(b, source.bits)
    if op == "sext":
        return a
    if op == "icmp":
        return int(_RELATIONS[instr.detail[-2:]](a, b))
    if op in ("shl", "lshr", "ashr") and 0 <= b < source.bits:
        return a << b if op == "shl" else a >> b
    if op in ("udiv", "sdiv", "urem", "srem") and b:
        quotient = abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)
        return quotient if op.endswith("div") else a - quotient * b
    return None


def _number(bits: int, type: Type) -> float:
    """A single-precision denormal gives NaN, so that the device decides whether it is zero."""
    if type is BFLOAT:
        bits, size = bits << 16, 4
    else:
        size = type.size
    if size == 4 and 0 < bits & 0x7FFFFFFF < 0x800000:
        return float("nan")
    number: float = struct.unpack({2: ">e", 4: ">f", 8: ">d"}[size], bits.to_bytes(size))[0]
    return number
