"""A model of what NVIDIA's compiler finds in a module's integer code.

That compiler is built on LLVM. So the module's control flow and integer instructions are rewritten
as scalar LLVM IR, and optimized. Every other instruction becomes a call that LLVM cannot see into.
That includes minima, maxima and bit fields, in which the driver was seen to find no idiom.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

import llvmlite.binding as llvm

from metal2vulkan import disassemble

_MISHANDLED: Final = re.compile(
    r"call .*@llvm\.("
    r"[us](?:add|sub)\.(?:sat|with\.overflow)\.i(?:8|16|64)"
    r"|[us]cmp"
    r"|[us]mul\.with\.overflow)"
)
_BINARY: Final = {
    **{"IAdd": "add", "ISub": "sub", "IMul": "mul", "UDiv": "udiv", "SDiv": "sdiv", "UMod": "urem"},
    **{"BitwiseAnd": "and", "BitwiseOr": "or", "BitwiseXor": "xor"},
    **{"LogicalAnd": "and", "LogicalOr": "or", "LogicalNotEqual": "xor"},
    **{"IEqual": "icmp eq", "INotEqual": "icmp ne", "LogicalEqual": "icmp eq"},
    **{
        f"{sign}{order}Than{equal}": f"icmp {sign.lower()}{order[0].lower()}{'e' if equal else 't'}"
        for sign in "US"
        for order in ("Less", "Greater")
        for equal in ("", "Equal")
    },
}
_SHIFTS: Final = {
    "ShiftLeftLogical": "shl",
    "ShiftRightLogical": "lshr",
    "ShiftRightArithmetic": "ashr",
}
_UNARY: Final = {"Not": "xor {} -1, {}", "LogicalNot": "xor {} -1, {}", "SNegate": "sub {} 0, {}"}
_WIDTHS: Final = (1, 8, 16, 32, 64)


class _Shape(NamedTuple):
    """A SPIR-V type. One that is no integer, bool or vector of those is a single word."""

    bits: int = 32
    lanes: int = 1
    is_integer: bool = False


def find_idioms(spirv: bytes) -> set[str]:
    """The names of the mishandled intrinsics that LLVM makes of a module's code."""
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    tuning = llvm.create_pipeline_tuning_options(2)
    tuning.loop_vectorization = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, tuning)
    module = llvm.parse_assembly(_Writer(spirv).text(), llvm.create_context())
    builder.getModulePassManager().run(module, builder)
    return set(_MISHANDLED.findall(str(module)))


class _Writer:
    def __init__(self, spirv: bytes) -> None:
        self.lines = [line.split() for line in disassemble(spirv).splitlines() if "Op" in line]
        self.shapes: dict[str, _Shape] = {}
        """Of each type, and of each value."""
        self.constants: dict[str, list[str]] = {}
        self.locals: set[str] = set()

    def text(self) -> str:
        start = next(n for n, words in enumerate(self.lines) if "OpFunction" in words)
        for number, words in enumerate(self.lines):
            if words[1:2] == ["="]:
                self._declare(words[0], words[2].removeprefix("Op"), words[3:], number > start)
        code = (line for words in self.lines[start + 1 :] for line in self._statement(words))
        pure = "memory(none) nounwind willreturn speculatable"
        return "\n".join(
            [
                'target datalayout = "n16:32:64"',
                *(f"declare i{bits} @effect{bits}(...)" for bits in _WIDTHS),
                *(f"declare i{bits} @pure{bits}(...) {pure}" for bits in _WIDTHS),
                "define void @main() {",
                *code,
                "}",
            ]
        )

    def _declare(self, id: str, op: str, rest: list[str], is_local: bool) -> None:
        if op in ("TypeInt", "TypeBool"):
            self.shapes[id] = _Shape(int(rest[0]) if rest else 1, is_integer=True)
        elif op == "TypeVector" and self.shapes[rest[0]].is_integer:
            self.shapes[id] = self.shapes[rest[0]]._replace(lanes=int(rest[1]))
        elif op.startswith("Type") or not rest or rest[0] not in self.shapes:
            self.shapes[id] = _Shape()
        else:
            self.shapes[id] = shape = self.shapes[rest[0]]
            if is_local:
                self.locals.add(id)
            elif op == "ConstantComposite" and shape.is_integer:
                self.constants[id] = [self._value(part, 0) for part in rest[1:]]
            elif op.startswith("Constant") and shape.is_integer:
                number = rest[1] if op == "Constant" else str(int(op == "ConstantTrue"))
                self.constants[id] = [number] * shape.lanes

    def _value(self, id: str, lane: int) -> str:
        """A lane of a value, or the value if it has only one."""
        lane %= self.shapes[id].lanes
        if id in self.locals:
            return f"%v{id[1:]}.{lane}"
        if id in self.constants:
            return self.constants[id][lane]
        return f"ptrtoint (ptr @main to i{self.shapes[id].bits})"  # a number that is not known

    def _typed(self, id: str, lane: int) -> str:
        return f"i{self.shapes[id].bits} {self._value(id, lane)}"

    def _lanes(self, ids: list[str]) -> list[str]:
        known = [id for id in ids if id in self.shapes]
        return [self._typed(id, lane) for id in known for lane in range(self.shapes[id].lanes)]

    def _statement(self, words: list[str]) -> Iterator[str]:
        match words:
            case [id, "=", "OpLabel"]:
                yield f"b{id[1:]}:"
            case [id, "=", op, _, *args]:
                for lane in range(self.shapes[id].lanes):
                    *before, last = self._instruction(id, op.removeprefix("Op"), args, lane)
                    yield from (*before, f"{self._value(id, lane)} = {last}")
            case ["OpBranch", target]:
                yield f"br label %b{target[1:]}"
            case ["OpBranchConditional", test, yes, no]:
                yield f"br {self._typed(test, 0)}, label %b{yes[1:]}, label %b{no[1:]}"
            case ["OpReturn" | "OpUnreachable" | "OpKill" | "OpTerminateInvocation"]:
                yield "ret void"
            case [op, *args] if op not in ("OpLoopMerge", "OpSelectionMerge", "OpFunctionEnd"):
                yield f"call i32 (...) @effect32({', '.join(self._lanes(args))})"

    def _instruction(self, id: str, op: str, args: list[str], lane: int) -> list[str]:
        """One lane's instruction, after any that it needs."""
        shape = self.shapes[id]
        ty = f"i{shape.bits}"
        if op == "Phi":
            pairs = zip(args[::2], args[1::2], strict=True)
            return [
                f"phi {ty} " + ", ".join(f"[{self._value(v, lane)}, %b{b[1:]}]" for v, b in pairs)
            ]
        if op == "Select":
            return ["select " + ", ".join(self._typed(arg, lane) for arg in args)]
        if op in _BINARY:
            return [f"{_BINARY[op]} {self._typed(args[0], lane)}, {self._value(args[1], lane)}"]
        if op in _UNARY:
            return [_UNARY[op].format(ty, self._value(args[0], lane))]
        if op in _SHIFTS:
            count = f"{self._value(id, lane)}.count"
            return [
                f"{count} = {self._resized(args[1], lane, shape.bits, 'zext')}",
                f"{_SHIFTS[op]} {self._typed(args[0], lane)}, {count}",
            ]
        if op in ("UConvert", "SConvert"):
            return [self._resized(args[0], lane, shape.bits, "zext" if op[0] == "U" else "sext")]
        if shape.is_integer and (moved := self._moved(op, args, lane)):
            return [f"bitcast {moved} to {ty}"]
        kind = "pure" if op == "ExtInst" or op.startswith("Bit") else "effect"
        operands = ", ".join([f"i32 {id[1:]}", f"i32 {lane}", *self._lanes(args)])
        return [f"call {ty} (...) @{kind}{shape.bits}({operands})"]

    def _resized(self, id: str, lane: int, bits: int, widening: str) -> str:
        own = self.shapes[id].bits
        cast = "bitcast" if own == bits else "trunc" if own > bits else widening
        return f"{cast} {self._typed(id, lane)} to i{bits}"

    def _moved(self, op: str, args: list[str], lane: int) -> str | None:
        """The scalar that an instruction on integer vectors only moves to this lane."""
        if op == "CompositeConstruct":
            return self._lanes(args)[lane]
        if op == "CompositeExtract" and self.shapes[args[0]].is_integer:
            return self._typed(args[0], int(args[1]))
        if op == "CompositeInsert":
            return self._typed(args[0] if int(args[2]) == lane else args[1], lane)
        if op == "VectorShuffle":
            sources = self._lanes(args[:2])
            return sources[int(args[2 + lane]) % len(sources)]
        return None
