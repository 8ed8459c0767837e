"""Tells vectors of 64 floats from simdgroup matrices, which AIR gives the same type.

In a module that calls a matrix function, the reader takes every `<64 x T>` for a matrix, of which a
lane holds only elements 0 and 1. Mojo uses the type for ordinary vectors too.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache

from metal2vulkan.ir import ops, types
from metal2vulkan.ir.function import Function
from metal2vulkan.ir.intrinsics.lookup import find_callee
from metal2vulkan.ir.intrinsics.rows import Family
from metal2vulkan.ir.ops import Instr
from metal2vulkan.ir.types import MATRIX_CELLS, Kind, Type
from metal2vulkan.ir.values import Const, Value, bits_of


def restore_plain_vectors(function: Function) -> None:
    """Gives all 64 elements back to the values that are not used as matrices.

        %m = call matrix @multiply(%a, %b)           %m = call matrix @multiply(%a, %b)
        %v = phi matrix [splat 1.0], [%w]      ->    %v = phi vector [splat 1.0], [%w]
        %x = extractelement %v, 41                   %x = extractelement %v, 41

    Values that flow into each other, directly or through a stack slot of their type, are decided
    together. They stay matrices if one meets a matrix function and none names a later element.
    Where both happen, they are converted at the function. Lowering refuses a use of the later
    elements of its result.
    """
    instrs = [instr for block in function.blocks for instr in (*block.phis, *block.body)]
    if not any(i.type.holds_matrix or (i.args and i.args[0].type.holds_matrix) for i in instrs):
        return
    plain: set[Instr] = set()
    for group in _groups(instrs):
        if not any(map(_is_matrix_function, group)) or any(map(_names_later_element, group)):
            plain.update(group)
    if plain:
        _retype(function, plain)


def _is_matrix_function(instr: Instr) -> bool:
    return type(instr) is ops.Call and instr.callee.intrinsic.family is Family.Matrix


def _names_later_element(instr: Instr) -> bool:
    """Whether it reads, writes or moves an element that no lane of a matrix holds."""
    if isinstance(instr, ops.ExtractElement | ops.InsertElement):
        return (bits_of(instr.args[-1]) or 0) >= MATRIX_CELLS
    if isinstance(instr, ops.ShuffleVector) and instr.args[0].type.is_matrix:
        picks = (pick % instr.args[0].type.count if pick > 0 else 0 for pick in instr.mask)
        return any(
            pick >= MATRIX_CELLS and (pick != lane or not instr.type.is_matrix)
            for lane, pick in enumerate(picks)
        )
    return False


def _groups(instrs: list[Instr]) -> Iterator[list[Instr]]:
    """The instructions that give or take the type, in groups that pass such values on."""
    neighbours: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
    for instr in instrs:
        operands = [arg for arg in instr.args if arg.type.holds_matrix]
        if operands or instr.type.holds_matrix:
            linked = [*(arg for arg in operands if isinstance(arg, Instr)), *_stack_slots(instr)]
            neighbours[instr] += linked
            for other in linked:
                neighbours[other].append(instr)
    seen: set[Hashable] = set()
    for start in neighbours:
        group = [] if start in seen else [start]
        seen.add(start)
        for member in group:
            found = dict.fromkeys(other for other in neighbours[member] if other not in seen)
            seen.update(found)
            group += found
        yield [member for member in group if isinstance(member, Instr)]


def _stack_slots(instr: Instr) -> Iterator[Hashable]:
    """The members of stack variables that a load or a store accesses as their declared type."""
    if not isinstance(instr, ops.Load | ops.Store):
        return
    type = instr.type if isinstance(instr, ops.Load) else instr.args[0].type
    pending, seen = [(instr.args[-1], 0)], set()
    while pending:
        pointer, offset = pending.pop()
        if pointer in seen:
            continue
        seen.add(pointer)
        if isinstance(pointer, ops.GetElementPtr):
            pending.append((pointer.args[0], offset + pointer.offset))
        elif isinstance(pointer, ops.Phi | ops.Select):
            pending += ((arg, offset) for arg in pointer.args)
        elif isinstance(pointer, ops.Alloca):
            fields = (pointer.content.field_at(offset + at) for at in _matrix_offsets(type))
            yield from ((pointer, path) for path, field in fields if field.is_matrix)


def _matrix_offsets(type: Type) -> Iterator[int]:
    """Where the matrices of a value start. One element of an array stands for all."""
    if type.is_matrix:
        yield 0
    elif type.holds_matrix:
        for member, start in map(type.member, range(len(type.members) or 1)):
            yield from (start + at for at in _matrix_offsets(member))


def _retype(function: Function, plain: set[Instr]) -> None:
    results: dict[Value, Value] = {}
    """For each matrix function among `plain`, its result as a vector."""
    for block in function.blocks:
        for phi in plain.intersection(block.phis):
            phi.type, phi.args = _as_vectors(phi.type), list(map(_operand, phi.args))
        body: list[Instr] = []
        for instr in block.body:
            if instr not in plain:
                body.append(instr)
            elif _is_matrix_function(instr):
                body += _with_conversions(instr, results)
            else:
                instr.type, instr.args = _as_vectors(instr.type), list(map(_operand, instr.args))
                body.append(instr)
        block.body = body
    conversions = set(results.values())
    for instr in function.instructions():
        if instr not in conversions and not results.keys().isdisjoint(instr.args):
            instr.args = [results.get(arg, arg) for arg in instr.args]
    calls = (instr for instr in plain if isinstance(instr, ops.UnknownCall))
    for call in calls:
        _look_up_again(function, call)


def _look_up_again(function: Function, call: ops.UnknownCall) -> None:
    """Finds the intrinsics that take vectors but no matrices, such as reductions."""
    if callee := find_callee(call.symbol or "", call.type, tuple(a.type for a in call.args)):
        known = ops.Call(call.type, call.args, callee)
        body = next(block.body for block in function.blocks if call in block.body)
        body.insert(body.index(call), known)
        function.replace({call: known})


def _with_conversions(call: Instr, results: dict[Value, Value]) -> Iterator[Instr]:
    """A matrix function, between conversions from and to vectors."""
    for n, arg in enumerate(call.args):
        if isinstance(arg, Instr) and _as_vectors(arg.type).count == 64 and not arg.type.is_pointer:
            call.args[n] = conversion = _converted(arg, types.matrix(arg.type.element))
            yield conversion
    yield call
    if call.type.is_matrix:
        results[call] = conversion = _converted(call, _as_vectors(call.type))
        yield conversion


def _converted(value: Value, type: Type) -> Instr:
    return ops.ShuffleVector(type, [value, value], tuple(range(type.count)))


def _operand(value: Value) -> Value:
    """A constant with vectors for its matrices. Any other operand gets its type by itself."""
    if not isinstance(value, Const) or not value.type.holds_matrix:
        return value
    members = tuple(map(_operand, value.value)) if isinstance(value.value, tuple) else value.value
    return Const(_as_vectors(value.type), members)


@cache
def _as_vectors(type: Type) -> Type:
    if not type.holds_matrix:
        return type
    if type.kind is Kind.Struct:
        return types.struct(tuple(map(_as_vectors, type.members)), type.align == 1)
    if type.kind is Kind.Array:
        return types.array(_as_vectors(type.element), type.count)
    return types.vector(type.element, type.count)
