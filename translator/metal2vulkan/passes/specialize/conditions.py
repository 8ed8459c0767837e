"""Turns what the static initializer computes into formulas, and formulas into straight code."""

from __future__ import annotations

import re
from functools import reduce
from typing import Final

from metal2vulkan.analysis.unconditional import blocks_that_run_once
from metal2vulkan.contract import defined_id, lane_id
from metal2vulkan.ir import ops
from metal2vulkan.ir.function import Block
from metal2vulkan.ir.intrinsics.table import NORMALIZE_PREDICATE
from metal2vulkan.ir.ops import Instr, IntOp, Relation
from metal2vulkan.ir.shader import Shader
from metal2vulkan.ir.types import BFLOAT, CONSTANT, DOUBLE, FLOAT, HALF, I1, I32, Kind, integer
from metal2vulkan.ir.values import Const, Global, Value, bits_of
from metal2vulkan.passes.specialize.formulas import Formulas, Term
from metal2vulkan.reflect import ConditionOp

_UNSIGNED: Final = {
    IntOp.Add: ConditionOp.Add,
    IntOp.Sub: ConditionOp.Sub,
    IntOp.Mul: ConditionOp.Mul,
    IntOp.UDiv: ConditionOp.Div,
    IntOp.URem: ConditionOp.Rem,
    IntOp.Shl: ConditionOp.Shl,
    IntOp.LShr: ConditionOp.Shr,
    IntOp.And: ConditionOp.And,
    IntOp.Or: ConditionOp.Or,
    IntOp.Xor: ConditionOp.Xor,
}
_SIGNED: Final = {
    IntOp.SDiv: ConditionOp.Div,
    IntOp.SRem: ConditionOp.Rem,
    IntOp.AShr: ConditionOp.Shr,
}
_INT_OPS: Final = {op: int_op for int_op, op in _UNSIGNED.items()}
_INFINITIES: Final = {HALF: 0x7C00, BFLOAT: 0x7F80, FLOAT: 0xFF << 23, DOUBLE: 0x7FF << 52}
_EXTREME: Final = re.compile(r"air\.(min|max)\.[su]|llvm\.[su](min|max)")
_SIGNED_CALLS: Final = ("air.min.s", "air.max.s", "llvm.smin", "llvm.smax")


class NoFormula(Exception):
    """The value depends on a loop, on float arithmetic, or on what is known only at run time."""


class Conditions:
    """The formulas of one shader's values. It must not be asked again once the blocks change."""

    def __init__(self, shader: Shader) -> None:
        function = shader.function
        self.formulas = Formulas()
        self._declared = {constant.number: constant for constant in shader.constants.values()}
        self._predecessors = function.predecessors()
        self._unconditional = blocks_that_run_once(function.blocks)
        self._order = {block: n for n, block in enumerate(function.blocks)}
        self._block_of = {i: block for block in function.blocks for i in (*block.phis, *block.body)}
        self._users: dict[Value, list[Instr]] = {}
        for instr in self._block_of:
            for arg in instr.args:
                if isinstance(arg, Global):
                    self._users.setdefault(arg, []).append(instr)
        self._terms: dict[tuple[Value, int], Term] = {}
        self._reached: dict[Block, Term] = {}
        self._leaves: dict[Term, tuple[Instr, int]] = {}
        """The instruction and the lane behind each specialization constant."""

    def is_set(self, content: Value) -> Term:
        """Whether the static initializer leaves something other than 0 in a global. `content` is
        that value, or the global if it is still in memory."""
        held = self._held(content, None, 0) if isinstance(content, Global) else self.of(content)
        return self.formulas.is_set(held)

    def of(self, value: Value, lane: int = 0) -> Term:
        """The bits of one lane of a value."""
        if (value, lane) not in self._terms:
            scalar = value.type.scalar
            if scalar.kind not in (Kind.Int, Kind.Float) or scalar.bits > 64:
                raise NoFormula
            self._terms[value, lane] = self._compute(value, lane, scalar.bits)
        return self._terms[value, lane]

    def _compute(self, value: Value, lane: int, bits: int) -> Term:
        f = self.formulas
        args = value.args if isinstance(value, Instr) else []
        match value:
            case Const() if value.type.kind is Kind.Vector:
                return self.of(value.member(lane))
            case Const():
                return f.number(bits, bits_of(value) or 0)
            case ops.SpecConstant():
                is_bool = self._declared[value.index].type_name.startswith("bool")
                leaf = self._leaf(value, lane, lane_id(value.index, lane), 1 if is_bool else bits)
                return f.resize(leaf, bits)
            case ops.IsDefined():
                return self._leaf(value, 0, defined_id(value.index), 1)
            case ops.Load(args=[Global() as variable]):
                return self._held(variable, value, lane)
            case ops.Phi():
                return self._merged(value, lane)
            case ops.ExtractElement() if (index := bits_of(args[1])) in range(args[0].type.count):
                return self.of(args[0], index or 0)
            case ops.InsertElement() if (index := bits_of(args[2])) is not None:
                return self.of(args[1]) if index == lane else self.of(args[0], lane)
            case ops.ShuffleVector():
                which, index = divmod(max(value.mask[lane], 0), args[0].type.count)
                return self.of(args[which], index)
            case ops.Call() if value.callee.intrinsic.name in ("air.all", "air.any"):
                join = f.both if value.callee.intrinsic.name == "air.all" else f.either
                return reduce(join, (self.of(args[0], n) for n in range(args[0].type.count)))
            case Instr() if args and all(a.type.count in (1, value.type.count) for a in args):
                lanes = [self.of(arg, lane % arg.type.count) for arg in args]
                return self._elementwise(value, lanes, bits)
        raise NoFormula

    def _elementwise(self, instr: Instr, args: list[Term], bits: int) -> Term:
        f = self.formulas
        match instr:
            case ops.IntBinary(op=op) if op in _SIGNED:
                return f.signed_binary(_SIGNED[op], *args)
            case ops.IntBinary(op=op):
                return f.binary(_UNSIGNED[op], *args)
            case ops.IntCompare():
                return self._compare(instr.relation, args[0], args[1], instr.signed)
            case ops.FloatCompare(relation=Relation() as relation):
                infinity = _INFINITIES[instr.args[0].type.scalar]
                (left, nan), (right, other_nan) = (f.float_order(arg, infinity) for arg in args)
                ordered = self._compare(relation, left, right, True)
                return f.select(f.either(nan, other_nan), f.number(1, instr.if_unordered), ordered)
            case ops.Select():
                return f.select(*args)
            case ops.Extend():
                return f.resize(args[0], bits, instr.signed)
            case ops.Trunc():
                return f.resize(args[0], bits)
            case ops.Bitcast() if f.bits(args[0]) == bits:
                return args[0]
            case ops.Call() if instr.callee.intrinsic.name == NORMALIZE_PREDICATE:
                return f.resize(f.is_set(args[0]), bits)
            case ops.Call() if found := _EXTREME.fullmatch(name := instr.callee.intrinsic.name):
                left, right = args
                is_less = f.less(left, right, name in _SIGNED_CALLS)
                is_least = "min" in found.groups()
                return f.select(is_less, *((left, right) if is_least else (right, left)))
        raise NoFormula

    def _compare(self, relation: Relation, left: Term, right: Term, signed: bool) -> Term:
        f = self.formulas
        if relation in (Relation.Equal, Relation.NotEqual):
            test = f.equal(left, right)
        elif relation in (Relation.Less, Relation.GreaterEqual):
            test = f.less(left, right, signed)
        else:
            test = f.less(right, left, signed)
        is_strict = relation in (Relation.Equal, Relation.Less, Relation.Greater)
        return test if is_strict else f.negate(test)

    def _leaf(self, instr: Instr, lane: int, spec_id: int, bits: int) -> Term:
        leaf = self.formulas.step(ConditionOp.Specialization, bits, spec_id)
        self._leaves[leaf] = instr, lane
        return leaf

    def _held(self, variable: Global, load: Instr | None, lane: int) -> Term:
        """What a global holds at `load`, or else in the end."""
        users = self._users.get(variable, [])
        accessed = (u.args[0].type if isinstance(u, ops.Store) else u.type for u in users)
        is_plain = all(isinstance(user, ops.Load | ops.Store) for user in users)
        is_whole = all(type is variable.content for type in accessed)
        if not (variable.type.space == CONSTANT and variable.initializer and is_plain and is_whole):
            raise NoFormula
        stores = [user for user in users if isinstance(user, ops.Store)]
        reached = {store: self._is_reached(self._block_of[store]) for store in stores}
        held = self.of(variable.initializer, lane)
        for user in users[: users.index(load)] if load else users:
            if isinstance(user, ops.Store):
                held = self.formulas.select(reached[user], self.of(user.args[0], lane), held)
        return held

    def _merged(self, phi: ops.Phi, lane: int) -> Term:
        block = self._block_of[phi]
        entries = [self._is_entered(source, block) for source in phi.sources]
        merged = self.of(phi.args[0], lane)
        for entered, arg in zip(entries[1:], phi.args[1:], strict=True):
            merged = self.formulas.select(entered, self.of(arg, lane), merged)
        return merged

    def _is_reached(self, block: Block) -> Term:
        f = self.formulas
        if block in self._unconditional:
            return f.true
        if block not in self._reached:
            entries = (self._is_entered(source, block) for source in self._predecessors[block])
            self._reached[block] = reduce(f.either, entries, f.false)
        return self._reached[block]

    def _is_entered(self, source: Block, block: Block) -> Term:
        if self._order[source] >= self._order[block]:
            raise NoFormula
        return self.formulas.both(self._is_reached(source), self.jumps(source, block))

    def jumps(self, source: Block, target: Block) -> Term:
        """Whether a thread that is in `source` goes on to `target`."""
        f, end = self.formulas, source.end
        if not end.args:
            return f.true
        test = self.of(end.args[0])
        cases = end.cases if isinstance(end, ops.Switch) else [0]  # A branch is a switch on false.
        default, *others = (f.number(1, to is target) for to in source.successors)
        for case, goes in zip(cases, others, strict=True):
            default = f.select(f.equal(test, f.like(test, case)), goes, default)
        return default

    def code_for(self, terms: list[Term]) -> tuple[list[Instr], list[Value]]:
        """Instructions that compute these terms and need no others, and the value of each term."""
        code: list[Instr] = []
        values: dict[Term, Value] = {}
        for term in self.formulas.needed(*terms):
            step = self.formulas.steps[term]
            if step.op is ConditionOp.Number:
                values[term] = Const(integer(step.bits), step.operands[0])
                continue
            if step.op is ConditionOp.Specialization:
                code += _read_lane(*self._leaves[term], step.bits)
            else:
                code.append(_instruction(step.op, step.bits, [values[n] for n in step.operands]))
            values[term] = code[-1]
        return code, [values[term] for term in terms]


def _read_lane(source: Instr, lane: int, bits: int) -> list[Instr]:
    """Reads one lane of a function constant, as an integer of `bits` bits."""
    code = [source.with_operands(source.type, [])]
    scalar = source.type.scalar
    if source.type.kind is Kind.Vector:
        code.append(ops.ExtractElement(scalar, [code[-1], Const(I32, lane)]))
    if scalar.kind is Kind.Float:
        code.append(ops.Bitcast(integer(bits), [code[-1]]))
    elif scalar.bits > bits:
        code.append(ops.Trunc(integer(bits), [code[-1]]))
    return code


def _instruction(op: ConditionOp, bits: int, args: list[Value]) -> Instr:
    type = integer(bits)
    if op is ConditionOp.Select:
        return ops.Select(type, args)
    if op is ConditionOp.Resize:
        return ops.Trunc(type, args) if bits < args[0].type.bits else ops.Extend(type, args, False)
    if op in _INT_OPS:
        return ops.IntBinary(_INT_OPS[op], *args)
    relation = Relation.Equal if op is ConditionOp.Equal else Relation.Less
    return ops.IntCompare(I1, args, relation, False)
