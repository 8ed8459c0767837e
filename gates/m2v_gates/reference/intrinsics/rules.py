"""Connects a call, by its name and types, to a native function on plain numbers."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Final, TypeAlias

from m2v_gates.reference.runtime import taint
from m2v_gates.reference.runtime.floats import FORMATS, compared, operand, outcome
from m2v_gates.reference.runtime.native import (
    INT,
    REAL,
    WIDE,
    NativeArray,
    NativeFunction,
    NativeSource,
    NativeValue,
    Source,
    compiled,
    literal,
)
from m2v_gates.reference.runtime.state import RunFault, halt
from m2v_gates.reference.syntax import UnknownFormError, VectorShape, as_bits, split

INTS: Final = NativeArray[int]("i8", 64)
REALS: Final = NativeArray[float]("f8", 64)
"""With `INTS`, the operands of a `flat` rule and then its results.

Their lanes are numbered one after another, and each is at its number in the array of its type: the
operands `(float2, ptr)` are `REALS[0]`, `REALS[1]` and `INTS[2]`.
Other threads overwrite both arrays during an `exchange`.
"""

UNSUPPORTED: Final[list[str]] = []
"""What has no rule, or a rule refuses, as `RunFault.Unsupported` numbers it."""

_WIDE_BITS: Final = 255
"""The widest integer that a `Wide` holds, whether it is signed or not."""
_SUFFIX: Final = r"(?:\.(?:[su]|v?\d*(?:b?f|i)\d+|p\d\w*))*"
"""The types at the end of a name, as in `air.max.s.v4i32`."""


@dataclass(frozen=True)
class CallSignature:
    """The name and LLVM types of a call. An instruction is named `op.` and its opcode."""

    name: str
    result: str
    operands: tuple[str, ...]
    relaxed: bool = False
    """It carries fast-math flags."""

    @property
    def signed(self) -> bool:
        """Whether the name marks its integers as signed, as `air.max.s.i32` does."""
        return "s" in self.name.split(".")[1:-1]

    @property
    def fast(self) -> bool:
        """Whether it names the fast variant of a function, as `air.fast_sin.f32` does."""
        return any(part.startswith("fast_") for part in self.name.split(".")[1:])


Constants: TypeAlias = Mapping[str, float]
"""Values for the parameters of a rule's function that are fixed for a call, by name."""
Derive: TypeAlias = Callable[[CallSignature, re.Match[str]], Constants]


@dataclass(frozen=True)
class IntrinsicRule:
    """The arguments of one `@rule`, and the function under it."""

    pattern: re.Pattern[str]
    source: NativeSource
    flat: bool
    raw: bool
    converges: bool
    internal: bool
    compares: bool
    derive: Derive | None
    constants: Constants


@dataclass(frozen=True)
class ResolvedCall:
    """The function that a call is replaced with. `converges` says that it waits for other lanes."""

    function: NativeFunction
    converges: bool


_RULES: Final[list[IntrinsicRule]] = []
_numbers: Final = itertools.count()


def rule(
    pattern: str,
    *,
    flat: bool = False,
    raw: bool = False,
    converges: bool = False,
    internal: bool = False,
    compares: bool = False,
    derive: Derive | None = None,
    **constants: float,
) -> Callable[[Source], Source]:
    """Makes a native function the meaning of every call whose name, without its types, matches.

        @rule(r"air[.]hadd", up=0)
        @inline
        def average(x: Wide, y: Wide, up: int) -> Wide: ...

    The function is called once for each lane of a vector. Its parameters take the call's operands
    in order, and operands left over are dropped. A parameter that has the name of a constant takes
    that instead. The constants are those given here, those that `derive` returns, and:

        fmt      the float format of the result, or else of the first float operand
        bits     the width of the result if it is an integer, or else of the first operand
        lanes    of the first operand
        signed   whether the name has `.s.`; it also says how integer operands are extended
        fast     whether the name has `.fast_`
        relaxed  `fast`, or the call has fast-math flags

    Five options change how it is called:

        flat       once for the whole call, with operands and results in `INTS` and `REALS`
        raw        with floats as their bits, so that none is flushed or rounded
        converges  it waits for other lanes, through `exchange` or `barrier`
        internal   its result is the reference's own record, which no `taint` may replace
        compares   it may flush a denormal operand that arithmetic keeps, or the reverse

    A pointer arrives as an `int` that is no real address. Store through it with `store_bits`, and
    load with `bits_at(read(...))`, all from `runtime.memory`.
    """

    def register(source: Source) -> Source:
        regex = re.compile(f"(?:{pattern}){_SUFFIX}")
        options = flat, raw, converges, internal, compares
        _RULES.append(IntrinsicRule(regex, source, *options, derive, constants))
        return source

    return register


def unsupported(what: str) -> int:
    """Numbers something that the reference cannot run, for `halt(RunFault.Unsupported, ...)`."""
    UNSUPPORTED.append(what)
    return len(UNSUPPORTED) - 1


@functools.cache
def resolve(call: CallSignature) -> ResolvedCall:
    """A function with the call's types that runs the first rule that matches its name.

    If there is none, the function halts the run. So an unknown call matters only if it is reached.
    """
    for candidate in _RULES:
        if match := candidate.pattern.fullmatch(call.name):
            try:
                return ResolvedCall(
                    _CallAdapter(call, candidate, match).function, candidate.converges
                )
            except UnknownFormError:
                break  # The name is known, but not with these operands.
    number = unsupported(f"{call.name}({', '.join(call.operands)})")
    arguments = [literal(RunFault.Unsupported), literal(number), literal(0)]
    body = f"{compiled(halt).call(arguments)}\nunreachable"
    return ResolvedCall(_function(call, body, (compiled(halt),)), False)


def _function(
    call: CallSignature, body: str, callees: tuple[NativeFunction, ...]
) -> NativeFunction:
    """A new function with this body, whose parameters `%p0`... are the call's operands."""
    parameters = {f"p{n}": as_bits(type) for n, type in enumerate(call.operands)}
    return NativeFunction(f"m2v.{next(_numbers)}", as_bits(call.result), parameters, body, callees)


class _CallAdapter:
    """Builds `self.function`, which takes a call's operands, runs a rule on them and packs its
    results.

    Raises `UnknownFormError` if the operands do not fit the rule.
    """

    def __init__(self, call: CallSignature, rule: IntrinsicRule, match: re.Match[str]) -> None:
        self.lines: list[str] = []
        self.raw = rule.raw
        self.read = compared if rule.compares else operand
        self.target = compiled(rule.source)
        self.operands = [VectorShape.of(type) for type in call.operands]
        members = split(call.result.strip("{ }")) if call.result != "void" else []
        results = [VectorShape.of(type) for type in members]
        shapes = results + self.operands
        is_wide = WIDE in (self.target.result, *self.target.parameters.values())
        if any(shape.bits > (_WIDE_BITS if is_wide else 64) for shape in shapes):
            raise UnknownFormError("an integer that is wider than the rule's")
        takes_floats = not rule.raw and any(shape.scalar in FORMATS for shape in self.operands)
        self.spreads_taint = takes_floats and not (rule.converges or rule.internal)
        """A rule that waits for other lanes is left out: its result may not use its own operand."""
        self.constants: Constants = {
            "fmt": next((FORMATS[s.scalar] for s in shapes if s.scalar in FORMATS), 0),
            "bits": next((s.bits for s in results if s.scalar[0] == "i"), 0)
            or next((s.bits for s in self.operands), 0),
            "lanes": next((s.lanes for s in self.operands), 0),
            "signed": call.signed,
            "fast": call.fast,
            "relaxed": call.relaxed or call.fast,
            **rule.constants,
            **(rule.derive(call, match) if rule.derive else {}),
        }
        values = self.flat(results) if rule.flat else self.lanewise(results)
        if call.result.startswith("{"):
            whole = NativeValue(as_bits(call.result), "zeroinitializer")
            for number, value in enumerate(values):
                whole = self.emit(whole.type, f"insertvalue {whole}, {value}, {number}")
            values = [whole]
        self.lines.append(f"ret {values[0] if values else 'void'}")
        tainting = taint.start_operation, taint.float_result, taint.integer_result
        callees = (self.target, *map(compiled, (self.read, outcome, *tainting)))
        self.function = _function(call, "\n".join(self.lines), callees)

    def emit(self, type: str, text: str) -> NativeValue:
        """Appends an instruction, and returns its result."""
        name = f"%t{len(self.lines)}"
        self.lines.append(text if type == "void" else f"{name} = {text}")
        return NativeValue(type, name)

    def cast(self, value: NativeValue, type: str, signed: bool = False) -> NativeValue:
        """Extends, truncates or reinterprets a value. It never converts between floats and
        integers."""
        if value.type == type:
            return value
        if REAL in (value.type, type):
            raise UnknownFormError("a float where an integer belongs, or the reverse")
        if value.type.startswith("ptr"):
            operation = "ptrtoint"
        elif type.startswith("ptr"):
            operation = "inttoptr"
        elif "float" in (value.type, type):
            operation = "bitcast"
        elif int(type[1:]) < int(value.type[1:]):
            operation = "trunc"
        else:
            # Beside wider operands an i1 is a flag, and not a signed number.
            flag = value.type == "i1" and any(shape.scalar != "i1" for shape in self.operands)
            operation = "sext" if signed and not flag else "zext"
        return self.emit(type, f"{operation} {value} to {type}")

    def lane(self, number: int, lane: int) -> NativeValue:
        """One lane of an operand as the rule sees it: an integer, or a float as a double."""
        shape = self.operands[number]
        value = NativeValue(as_bits(str(shape)), f"%p{number}")
        if shape.vector:
            value = self.emit(as_bits(shape.scalar), f"extractelement {value}, i32 {lane}")
        value = self.cast(value, f"i{shape.bits}")
        if shape.scalar not in FORMATS or self.raw:
            return value
        arguments = [self.cast(value, INT), literal(FORMATS[shape.scalar])]
        return self.emit(REAL, compiled(self.read).call(arguments))

    def invoke(self, values: list[NativeValue]) -> NativeValue:
        """Calls the rule's function with its constants, and these values for the rest."""
        arguments = []
        for name, type in self.target.parameters.items():
            if name not in self.constants and not values:
                raise UnknownFormError("too few operands")
            value = literal(self.constants[name]) if name in self.constants else values.pop(0)
            arguments.append(self.cast(value, type, bool(self.constants["signed"])))
        return self.emit(self.target.result, self.target.call(arguments))

    def start_operation(self) -> None:
        if self.spreads_taint:
            self.emit("void", compiled(taint.start_operation).call([]))

    def tainted(self, result: NativeValue) -> NativeValue:
        """A result, replaced if an operand since `start_operation` was tainted."""
        if not self.spreads_taint or result.type not in (REAL, INT):
            return result
        replace = compiled(taint.float_result if result.type == REAL else taint.integer_result)
        return self.emit(result.type, replace.call([result]))

    def gather(self, shape: VectorShape, lanes: list[NativeValue]) -> NativeValue:
        """Packs the result of each lane into a value of the call's type, rounding floats."""
        whole = NativeValue(as_bits(str(shape)), "zeroinitializer")
        for number, value in enumerate(lanes):
            if shape.scalar in FORMATS and not self.raw:
                options = literal(FORMATS[shape.scalar]), literal(self.constants["relaxed"])
                value = self.emit(INT, compiled(outcome).call([self.cast(value, REAL), *options]))
            value = self.cast(self.cast(value, f"i{shape.bits}"), as_bits(shape.scalar))
            if not shape.vector:
                return value
            whole = self.emit(whole.type, f"insertelement {whole}, {value}, i32 {number}")
        return whole

    def lanewise(self, results: list[VectorShape]) -> list[NativeValue]:
        """Calls the rule for each lane, and returns the members of the call's result."""
        wanted = len(self.target.parameters.keys() - self.constants.keys())
        lanes = []
        for lane in range(results[0].lanes if results else 1):
            self.start_operation()
            values = [self.lane(n, lane) for n in range(min(wanted, len(self.operands)))]
            lanes.append(self.tainted(self.invoke(values)))
        return [self.gather(shape, lanes) for shape in results]

    def flat(self, results: list[VectorShape]) -> list[NativeValue]:
        """Calls the rule once, through `INTS` and `REALS`. Returns the result's members."""
        cells = itertools.count()

        def cell(shape: VectorShape) -> tuple[str, str]:
            table = REALS if shape.scalar in FORMATS and not self.raw else INTS
            return table.cell, f"ptr inttoptr (i64 {table.address + 8 * next(cells)} to ptr)"

        self.start_operation()
        for number, shape in enumerate(self.operands):
            for lane in range(_used_lanes(shape)):
                type, pointer = cell(shape)
                value = self.cast(self.lane(number, lane), type, bool(self.constants["signed"]))
                self.lines.append(f"store {value}, {pointer}")
        self.invoke([])
        cells = itertools.count()
        values = []
        for shape in results:
            places = [cell(shape) for _ in range(_used_lanes(shape))]
            lanes = [self.tainted(self.emit(t, f"load {t}, {p}")) for t, p in places]
            values.append(self.gather(shape, lanes))
        return values


def _used_lanes(shape: VectorShape) -> int:
    """How many elements of a vector matter. Of the 64 of a simdgroup matrix, a thread uses two."""
    return 2 if shape.lanes == 64 else shape.lanes
