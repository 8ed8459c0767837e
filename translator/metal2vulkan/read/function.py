"""Reads one function. It relies on LLVM having verified and printed the text."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Final

from metal2vulkan.errors import LimitError, UnsupportedError
from metal2vulkan.ir import types
from metal2vulkan.ir.types import I1, I32, VOID, Kind, Type
from metal2vulkan.ir.values import (
    INDIRECT,
    Block,
    Const,
    Function,
    Instr,
    Param,
    Value,
    bits_of,
    reverse_postorder,
)
from metal2vulkan.limits import MAX_INSTRUCTIONS
from metal2vulkan.read.constants import ConstantReader, element_pointer
from metal2vulkan.read.metadata import Metadata
from metal2vulkan.read.text import fields

_LABEL: Final = re.compile(r"label %([^ ,]+)")
_CALLEE: Final = re.compile(r" ([@%][^ (]+)\(")
_ALIGN: Final = re.compile(r" align (\d+)")
_DEBUG_RECORD: Final = re.compile(r"\n    #dbg_.*")
_FAST_MATH: Final = {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}
_NO_EFFECT: Final = (
    "@llvm.invariant.",
    "@llvm.lifetime.",
    "@llvm.assume",
    "@llvm.experimental.noalias.",
    "@llvm.dbg.",
)


@lru_cache(maxsize=256)
def _mask(text: str, count: int) -> tuple[int, ...]:
    if text[0] == "<":
        lanes = [lane[4:] for lane in text[1:-1].split(", ")]
    else:
        lanes = ["0" if text == "zeroinitializer" else text.rstrip(")").rpartition(" ")[2]] * count
    return tuple(int(lane) if lane.isdigit() else -1 for lane in lanes)


@lru_cache(maxsize=256)
def _flags(text: str) -> frozenset[str]:
    return frozenset(_FAST_MATH.intersection(text.split(" ")))


class FunctionReader:
    def __init__(self, constants: ConstantReader, metadata: Metadata) -> None:
        self.constants = constants
        self.types = constants.types
        self.metadata = metadata
        self.locals: dict[str, Value] = {}

    def read(self, definition: str) -> Function:
        """`definition` runs from after `define` to before the closing brace."""
        header, _, body = definition.partition("\n")
        callee = _CALLEE.search(" " + header)
        assert callee is not None
        name = self.constants.strings.name(callee[1])
        if body.count("\n  ") > MAX_INSTRUCTIONS:
            raise LimitError("too many instructions", f"{name} has more than {MAX_INSTRUCTIONS}")
        params = self._params(header[callee.end() - 1 :])
        if "\n    " in body or "\n  ]" in body:  # One line for each switch.
            body = _DEBUG_RECORD.sub("", "\n" + body)[1:]
            body = body.replace("\n    ", ", ").replace("\n  ]", ", ]")
        labels, lines = self._blocks(body)
        order = reverse_postorder(next(iter(lines)))
        phis: list[tuple[Instr, list[str]]] = []
        for block in order:
            self._fill(block, lines[block], phis)
        reachable = set(order)
        for phi, incoming in phis:
            sources: dict[Block, Value] = {}
            for pair in incoming:
                value, _, label = pair.rpartition(", %")
                predecessor = labels.get(label, order[0])
                if predecessor in reachable:
                    sources[predecessor] = self._untyped(phi.type, value)
            phi.args = list(sources.values())
            phi.detail = list(sources)
        return Function(name, params, self.types[header[: callee.start()]], order)

    def _params(self, text: str) -> list[Param]:
        depth = 1
        for bracket in re.finditer(r"[()]", text):
            depth += 1 if bracket[0] == "(" else -1
            if depth == 0:
                text = text[: bracket.start()]
                break
        params: list[Param] = []
        unaliased = self.constants.strings.token("air-buffer-no-alias")
        for field in fields(text) if text else []:
            described, _, name = field.rpartition(" ")
            words = described.split(" ")
            may_alias = "noalias" not in words and unaliased not in words
            params.append(Param(self.types[described], len(params), may_alias))
            self.locals[name] = params[-1]
        return params

    def _blocks(self, body: str) -> tuple[dict[str, Block], dict[Block, list[str]]]:
        labels: dict[str, Block] = {}
        lines: dict[Block, list[str]] = {}
        for text in body.split("\n\n"):
            label, *statements = ("\n" + text if text[0] == " " else text).split("\n  ")
            block = labels[label.partition(":")[0]] = Block()
            lines[block] = statements
        for block, statements in lines.items():
            block.successors = [labels[label] for label in _LABEL.findall(statements[-1])]
        return labels, lines

    def _fill(self, block: Block, lines: list[str], phis: list[tuple[Instr, list[str]]]) -> None:
        named = self.locals
        body = block.body
        for line in lines[:-1]:
            line = line.partition(", !")[0]
            name = ""
            if line[0] == "%":
                name, _, line = line.partition(" = ")
            op, _, rest = line.partition(" ")
            if op == "phi":
                start = rest.index(" [ ")
                phi = named[name] = Instr(op, self.types[rest[:start]], [])
                phis.append((phi, rest[start + 3 : -2].split(" ], [ ")))
                block.phis.append(phi)
                continue
            reader = _READERS.get(op)
            if reader is None:
                raise UnsupportedError(f"unsupported instruction {op}")
            result = reader(self, op, rest)
            if type(result) is Instr:
                if result.op == "copy":
                    named[name] = result.args[0]
                else:
                    named[name] = result
                    body.append(result)
        block.end = self._terminator(lines[-1])

    def _terminator(self, line: str) -> Instr:
        line, _, attached = line.partition(", !")
        op, _, rest = line.partition(" ")
        if op == "br":
            loop = attached.partition("llvm.loop ")[2].partition(",")[0]
            args = [] if rest.startswith("label") else [self._operand(fields(rest)[0])]
            return Instr(op, VOID, args, self.metadata.unrolling(loop) if loop else None)
        if op == "switch":
            selector, _, *cases = fields(rest.replace(" [, ", ", ").removesuffix(", ]"))
            values = [bits_of(self.constants[case]) for case in cases[::2]]
            return Instr(op, VOID, [self._operand(selector)], values)
        if op in ("ret", "unreachable"):
            return Instr("ret", VOID, [] if rest in ("", "void") else [self._operand(rest)])
        raise UnsupportedError(f"unsupported instruction {line.rpartition(' = ')[2].split()[0]}")

    def _operand(self, text: str) -> Value:
        """Flags, a type, attributes and a value."""
        return self.locals.get(text[text.rfind(" ") + 1 :]) or self.constants[text]

    def _untyped(self, type: Type, text: str) -> Value:
        return self.locals.get(text) or self.constants.of_type(type, text)

    def _binary(self, op: str, rest: str) -> Instr:
        first, second = fields(rest)
        a = self._operand(first)
        flags = _flags(first.partition("%")[0]) if op[0] == "f" else None
        return Instr(op, a.type, [a, self._untyped(a.type, second)], flags)

    def _negate(self, op: str, rest: str) -> Instr:
        a = self._operand(rest)
        return Instr(op, a.type, [a], _flags(rest.partition("%")[0]))

    def _compare(self, op: str, rest: str) -> Instr:
        predicate, _, rest = rest.partition(" ")
        while predicate in _FAST_MATH or predicate == "samesign":
            predicate, _, rest = rest.partition(" ")
        first, second = fields(rest)
        a = self._operand(first)
        type = types.vector(I1, a.type.count) if a.type.kind is Kind.Vector else I1
        return Instr(op, type, [a, self._untyped(a.type, second)], predicate)

    def _cast(self, op: str, rest: str) -> Instr:
        source, _, target = rest.rpartition(" to ")
        value = self._operand(source)
        type = self.types[target]
        return Instr("copy" if type is value.type else op, type, [value])

    def _freeze(self, op: str, rest: str) -> Instr:
        """Undef is lowered as one fixed value anyway."""
        return Instr("copy", VOID, [self._operand(rest)])

    def _listed(self, op: str, rest: str) -> Instr:
        args = [self._operand(field) for field in fields(rest)]
        type = args[1 if op == "select" else 0].type
        return Instr(op, type.element if op == "extractelement" else type, args)

    def _shuffle(self, op: str, rest: str) -> Instr:
        vectors, _, mask = rest.rpartition(" x i32> ")
        vectors, _, count = vectors.rpartition(", <")
        args = [self._operand(field) for field in fields(vectors)]
        type = self.types.vector(args[0].type.element, int(count))
        return Instr(op, type, args, _mask(mask, type.count))

    def _member(self, op: str, rest: str) -> Instr:
        parts = fields(rest)
        operands = 1 if op == "extractvalue" else 2
        args = [self._operand(field) for field in parts[:operands]]
        path = [int(index) for index in parts[operands:]]
        type = args[0].type
        if op == "extractvalue":
            for index in path:
                type = type.member(index)[0]
        return Instr(op, type, args, path)

    def _element_pointer(self, op: str, rest: str) -> Instr:
        source, base, *indices = fields(rest)
        operand = self._operand
        return element_pointer(self.types[source], operand(base), [operand(i) for i in indices])

    def _access(self, op: str, rest: str) -> Instr:
        if rest.startswith("atomic "):
            raise UnsupportedError(f"unsupported instruction {op} atomic")
        first, address, align = fields(rest)
        if op == "load":
            return Instr(op, self.types[first], [self._operand(address)], int(align[6:]))
        return Instr(op, VOID, [self._operand(first), self._operand(address)], int(align[6:]))

    def _alloca(self, op: str, rest: str) -> Instr:
        first, *others = fields(rest)
        content = self.types[first]
        if others and others[0][0] == "i":
            count = bits_of(self._operand(others[0]))
            if count is None:
                raise UnsupportedError("alloca of a size that is not constant")
            content = types.array(content, count)
        return Instr(op, types.pointer(types.THREAD), [], content)

    def _call(self, op: str, rest: str) -> Instr | None:
        callee = _CALLEE.search(rest)
        if callee is None:
            raise UnsupportedError("inline assembly, or a call of a constant expression")
        if callee[1].startswith(_NO_EFFECT):
            return None
        listed = rest[callee.end() : rest.rindex(")")]
        parts = fields(listed) if listed else []
        args = [self._operand(field) for field in parts]
        if callee[1].startswith(("@llvm.memcpy", "@llvm.memmove", "@llvm.memset")):
            stated = [_ALIGN.search(part) for part in parts[:2]]
            args[3:] = [Const(I32, int(align[1]) if align else 1) for align in stated]
        name = INDIRECT if callee[1][0] == "%" else self.constants.strings.name(callee[1])
        return Instr("call", self.types[rest[: callee.start()]], args, name)


_READERS: Final[dict[str, Callable[[FunctionReader, str, str], Instr | None]]] = {
    op: reader
    for ops, reader in (
        ("add sub mul udiv sdiv urem srem shl lshr ashr and or xor", FunctionReader._binary),
        ("fadd fsub fmul fdiv frem", FunctionReader._binary),
        ("fneg", FunctionReader._negate),
        ("icmp fcmp", FunctionReader._compare),
        ("trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp", FunctionReader._cast),
        ("bitcast ptrtoint inttoptr addrspacecast", FunctionReader._cast),
        ("freeze", FunctionReader._freeze),
        ("select extractelement insertelement", FunctionReader._listed),
        ("shufflevector", FunctionReader._shuffle),
        ("extractvalue insertvalue", FunctionReader._member),
        ("getelementptr", FunctionReader._element_pointer),
        ("load store", FunctionReader._access),
        ("alloca", FunctionReader._alloca),
        ("call tail musttail notail", FunctionReader._call),
    )
    for op in ops.split()
}
