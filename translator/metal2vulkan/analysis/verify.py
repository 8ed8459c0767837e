"""Checks the rules of the IR, which stand at the top of `metal2vulkan.ir`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final, get_args

from metal2vulkan.analysis.dominance import Dominance
from metal2vulkan.ir import ops
from metal2vulkan.ir.function import Block, Function, reverse_postorder
from metal2vulkan.ir.intrinsics.lookup import find_callee
from metal2vulkan.ir.ops import Instr, Phi
from metal2vulkan.ir.printer import Printer
from metal2vulkan.ir.tree import Code, Fork, Goto, Guard, Item, Leave, Repeat, Tree
from metal2vulkan.ir.types import I1, THREAD, VOID, Kind, Type, pointer
from metal2vulkan.ir.values import Param, Value

_NOT_IN_BODIES: Final = {Phi, *get_args(ops.Terminator)}
_INT: Final = (Kind.Int,)
_FLOAT: Final = (Kind.Float, Kind.BFloat)
_POINTER: Final = (Kind.Pointer,)
_CONVERSIONS: Final[dict[type[Instr], tuple[tuple[Kind, ...], tuple[Kind, ...]]]] = {
    ops.Extend: (_INT, _INT),
    ops.Trunc: (_INT, _INT),
    ops.FloatResize: (_FLOAT, _FLOAT),
    ops.IntToFloat: (_INT, _FLOAT),
    ops.FloatToInt: (_FLOAT, _INT),
    ops.PtrToInt: (_POINTER, _INT),
    ops.IntToPtr: (_INT, _POINTER),
    ops.AddrSpaceCast: (_POINTER, _POINTER),
}
"""The kinds of the operand's lanes, and of the result's."""


def verify(function: Function) -> list[str]:
    """A message for each rule that `function` breaks."""
    if function.blocks != reverse_postorder(function.blocks[0]):
        return ["the blocks are not the reachable ones in reverse postorder"]
    faults = [*_shape_faults(function)] or [*_dominance_faults(function), *_type_faults(function)]
    if not faults:
        return []
    printer = Printer(function)
    return [f"{fault}: {printer.instruction(instr)}" for fault, instr in faults]


def _shape_faults(function: Function) -> Iterator[tuple[str, Instr]]:
    """Phis and terminators that do not fit the graph, and instructions in the wrong place."""
    predecessors: dict[Block, set[Block]] = {block: set() for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            predecessors[successor].add(block)
    for block in function.blocks:
        for phi in block.phis:
            one_each = len(phi.args) == len(phi.sources) == len(predecessors[block])
            if not one_each or set(phi.sources) != predecessors[block]:
                yield "a phi does not have one value for each predecessor", phi
        for instr in block.body:
            if type(instr) in _NOT_IN_BODIES:
                yield "a phi or a terminator stands in a block's body", instr
        if len(block.successors) != _successor_count(block.end):
            yield f"a terminator does not fit its {len(block.successors)} successors", block.end
    seen = set()
    for instr in function.instructions():
        if instr in seen:
            yield "an instruction stands in two places", instr
        seen.add(instr)


def _successor_count(end: ops.Terminator) -> int:
    if isinstance(end, ops.Switch):
        return 1 + len(end.cases)
    return 1 + len(end.args) if isinstance(end, ops.Branch) else 0


def _dominance_faults(function: Function) -> Iterator[tuple[str, Instr]]:
    dominance = Dominance(function.successor_numbers())
    numbers = {block: n for n, block in enumerate(function.blocks)}
    # A place is a block's number and a position in it. Parameters come before all.
    places: dict[Value, tuple[int, int]] = dict.fromkeys(function.params, (0, -1))
    for block, number in numbers.items():
        for position, instr in enumerate((*block.phis, *block.body, block.end)):
            places[instr] = number, position
    for user in function.instructions():
        for n, arg in enumerate(user.args):
            if arg not in places:
                if isinstance(arg, (Instr, Param)):
                    yield f"operand {n} is not defined in this function", user
                continue
            home, defined_at = places[arg]
            use, used_at = places[user.sources[n].end if type(user) is Phi else user]
            if not (defined_at < used_at if home == use else dominance.dominates(home, use)):
                yield f"the definition of operand {n} does not dominate its use", user


def _type_faults(function: Function) -> Iterator[tuple[str, Instr]]:
    for instr in function.instructions():
        types = [arg.type for arg in instr.args]
        if VOID in types or not _is_well_typed(instr, types, function.result):
            yield f"wrong types ({', '.join(map(str, types))})", instr


def _lanes(type: Type) -> int | None:
    """None for a scalar, which is not a vector of one."""
    return type.count if type.kind is Kind.Vector else None


def _is_condition(type: Type, subject: Type) -> bool:
    """Whether `type` has an `i1` for each lane of `subject`."""
    return type.scalar is I1 and _lanes(type) == _lanes(subject)


def _is_path(type: Type, path: Iterable[int]) -> bool:
    for index in path:
        if type.kind not in (Kind.Struct, Kind.Array) or not 0 <= index < type.count:
            return False
        type = type.member(index)[0]
    return True


def _is_well_typed(instr: Instr, types: list[Type], returned: Type) -> bool:
    """`types` are those of the operands, and `returned` is the function's."""
    result = instr.type
    match instr, types:  # The commonest come first.
        case ops.IntBinary(), [a, b]:
            return a is b is result and a.scalar.kind in _INT
        case ops.GetElementPtr(scales=scales), [base, *indices]:
            fits = len(indices) == len(scales) and all(index.kind in _INT for index in indices)
            return fits and base.is_pointer and result is base
        case ops.Load(), [address]:
            return address.is_pointer and result is not VOID
        case ops.Store(), [_, address]:
            return address.is_pointer and result is VOID
        case ops.Phi(), _:
            return all(type is result for type in types)
        case ops.Branch(), _:
            return types in ([], [I1])
        case ops.FloatBinary(), [a, b]:
            return a is b is result and a.scalar.kind in _FLOAT
        case ops.FNeg(), [a]:
            return a is result and a.scalar.kind in _FLOAT
        case ops.IntCompare(), [a, b]:
            return a is b and a.scalar.kind in _INT + _POINTER and _is_condition(result, a)
        case ops.FloatCompare(), [a, b]:
            return a is b and a.scalar.kind in _FLOAT and _is_condition(result, a)
        case ops.Bitcast(), [a]:
            return a.bits == result.bits > 0 and a.holds_pointer == result.holds_pointer
        case _, [a] if type(instr) in _CONVERSIONS:
            return _is_conversion(instr, a)
        case ops.Select(), [condition, a, b]:
            return a is b is result and (condition is I1 or _is_condition(condition, a))
        case ops.ExtractElement(), [vector, index]:
            return vector.kind is Kind.Vector and result is vector.element and index.kind in _INT
        case ops.InsertElement(), [vector, lane, index]:
            fits = vector.kind is Kind.Vector and lane is vector.element
            return fits and result is vector and index.kind in _INT
        case ops.ShuffleVector(mask=mask), [a, b]:
            fits = a is b and a.kind is Kind.Vector and all(-1 <= n < 2 * a.count for n in mask)
            return fits and result.scalar is a.scalar and _lanes(result) == len(mask)
        case ops.ExtractValue(path=path), [whole]:
            return _is_path(whole, path) and result is whole.at(path)
        case ops.InsertValue(path=path), [whole, member]:
            return _is_path(whole, path) and member is whole.at(path) and result is whole
        case ops.Alloca(), [] | [_]:
            return result is pointer(THREAD) and all(count.kind in _INT for count in types)
        case ops.Call(callee=callee), _:
            return find_callee(callee.symbol, result, tuple(types)) == callee
        case ops.Switch(), [selector]:
            return selector.kind in _INT
        case ops.Return(), _:
            return types in ([], [returned])
        case ops.IsDefined(), []:
            return result is I1
        case (ops.SpecConstant(), []) | (ops.UnknownCall(), _):
            return True
    return False


def _is_conversion(instr: Instr, source: Type) -> bool:
    result = instr.type
    sources, results = _CONVERSIONS[type(instr)]
    if isinstance(instr, ops.Extend) and result.bits <= source.bits:
        return False
    if isinstance(instr, ops.Trunc) and result.bits >= source.bits:
        return False
    fits = source.scalar.kind in sources and result.scalar.kind in results
    return fits and _lanes(source) == _lanes(result)


def verify_tree(function: Function, tree: Tree) -> list[str]:
    """A message for each rule of `metal2vulkan.ir.tree` that `tree` breaks."""
    placed: set[Block] = set()
    faults = []

    def visit(items: list[Item], in_loop: bool) -> None:
        for item in items:
            tests_label = isinstance(item, Guard) or (
                isinstance(item, Fork) and isinstance(item.test, int)
            )
            if tests_label and not tree.reads_label:
                faults.append("the label is tested, but never set")
            match item:
                case Code(block):
                    if block in placed:
                        faults.append(f"block {block.name!r} stands in two places")
                    placed.add(block)
                case Fork(test, then, otherwise):
                    if isinstance(test, Block) and test not in placed:
                        faults.append(f"block {test.name!r} is branched on before it has run")
                    visit(then, in_loop)
                    visit(otherwise, in_loop)
                case Guard(_, body):
                    visit(body, in_loop)
                case Repeat(body):
                    visit(body, True)
                case Goto(label) if not 0 <= label <= len(function.blocks):
                    faults.append(f"no block has the label {label}")
                case Leave() if not in_loop:
                    faults.append("a break stands outside every loop")

    visit(tree.body, False)
    if placed != set(function.blocks):
        faults.append("the tree does not hold exactly the function's blocks")
    return faults
