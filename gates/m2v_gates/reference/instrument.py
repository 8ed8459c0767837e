"""Adds the runtime's checks to a module. Control flow, integers and addresses stay LLVM's own.

%v = load float, ptr addrspace(1) %p    ->    %h = call @read(%p, 4, 4)
%w = fadd float %v, %v                        %v = load float, ptr %h
                                              %w = call @fadd(%v, %v)
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

from m2v_gates.reference import air
from m2v_gates.reference.convergence import LoopEnd, reverse_postorder, schedule
from m2v_gates.reference.intrinsics.rules import CallSignature, ResolvedCall, resolve
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.runtime import memory, state, threads
from m2v_gates.reference.runtime.floats import FORMATS
from m2v_gates.reference.runtime.memory import Space
from m2v_gates.reference.runtime.native import NativeFunction, compiled
from m2v_gates.reference.syntax import NAME, VectorShape, as_bits, closing, split, take_type

SLOT_BYTES: Final = 32
"""Of each argument, and of each member of the result."""

_GLOBAL: Final = re.compile(f"@({NAME})")
_LABEL: Final = re.compile(f"label %({NAME})")
_CALLEE: Final = re.compile(rf"call [^@]*@({NAME})\(")
_FLAGS: Final = re.compile(r"(?:(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc|volatile) )*")
_UNDEFINED: Final = re.compile(r"(?<= )(?:undef|poison)(?![-\w.$])")
_HINTS: Final = re.compile(r"llvm\.(?:lifetime|assume|dbg|experimental\.noalias|invariant)")
_FLOAT_CASTS: Final = ("fpext", "fptrunc", "sitofp", "uitofp", "fptosi", "fptoui")
_CHECKED: Final = ("udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr")
_TRAITS: Final[dict[str, str | tuple[str, ...]]] = {
    "barrier": "air.wg.barrier",
    "simdgroup": ("air.simd", "air.quad"),
    "matrix": "air.simdgroup_matrix",
    "atomic": "air.atomic",
}


@dataclass(frozen=True)
class StaticObject:
    name: str
    space: Space
    type: str


def _unsupported(what: str) -> Inconclusive:
    return Inconclusive(Reason.Unsupported, what)


def _sizeof(type: str) -> str:
    return f"ptrtoint (ptr getelementptr ({type}, ptr null, i32 1) to i64)"


class Instrumented:
    """A module that defines `m2v.initialize`, `m2v.main` and the table `m2v.objects`."""

    def __init__(self, module: air.PrintedModule, entry: str) -> None:
        self.module = module
        self.objects = [StaticObject("a null or wild pointer", Space.Constant, "{}")]
        """Globals and allocas, by number."""
        self.callees: dict[NativeFunction, None] = {}
        self.blocks = 1
        """Block 0 stands for those of the static initializers."""
        self.comparisons = 0
        self._pointers: dict[str, str] = {}
        self._converging: set[str] = set()
        self._site = 0
        self._count = 0
        self._junk: dict[str, str] = {}
        self._natives: set[str] = set()
        for name, variable in module.variables.items():
            if not name.startswith("llvm."):
                space = Space.Threadgroup if variable.space == 3 else Space.Constant
                pointer = self._object(name, space, variable.type)
                self._pointers[name] = (
                    f"inttoptr (i64 {pointer} to ptr addrspace({variable.space}))"
                )
        constructors = module.variables.get("llvm.global_ctors")
        self.initializers = _GLOBAL.findall(constructors.initializer) if constructors else []
        calls = {
            name: _CALLEE.findall("\n".join(line for b in f.blocks.values() for line in b))
            for name, f in module.functions.items()
        }
        reached = reverse_postorder(calls, entry)
        self.traits = frozenset(
            trait for trait, start in _TRAITS.items() if any(n.startswith(start) for n in reached)
        )
        order = reverse_postorder(calls, entry, *self.initializers)[::-1]
        if any(order.index(c) >= n for n, name in enumerate(order) for c in calls[name]):
            raise _unsupported("recursion")
        lines = list(module.types)
        for name in order:
            if module.functions[name].blocks:
                lines += self._function(name, name in reached)
        lines += self._main(entry)
        lines += [
            "define void @m2v.initialize() {",
            *(f"call void @{n}()" for n in self.initializers),
        ]
        lines += ["ret void", "}", *self._table(), *self._natives]
        lines += [f"declare {function.header}" for function in self.callees]
        self.text = as_bits("\n".join(lines))

    def _object(self, name: str, space: Space, type: str) -> int:
        self.objects.append(StaticObject(name, space, type))
        return memory.pointer_to(len(self.objects) - 1)

    def _table(self) -> list[str]:
        """For each object its size, and the address of its initial bytes or zero."""
        lines, cells = [], []
        for number, item in enumerate(self.objects):
            variable = self.module.variables.get(item.name)
            address = "0"
            if variable and variable.initializer not in ("", "undef", "poison"):
                value = self._relocate(variable.initializer)
                lines.append(f"@m2v.initial.{number} = internal constant {item.type} {value}")
                address = f"ptrtoint (ptr @m2v.initial.{number} to i64)"
            cells += [f"i64 {_sizeof(item.type)}", f"i64 {address}"]
        return [*lines, f"@m2v.objects = constant [{len(cells)} x i64] [{', '.join(cells)}]"]

    def _main(self, entry: str) -> list[str]:
        function = self.module.functions[entry]
        lines = ["define void @m2v.main(ptr %arguments, ptr addrspace(1) %result) {"]
        for n, (type, _) in enumerate(function.parameters):
            lines.append(f"%at{n} = getelementptr i8, ptr %arguments, i64 {n * SLOT_BYTES}")
            load = [f"load {type}, ptr %at{n}, align 1"]
            if type[0] in "[%{":
                # An aggregate may not fit, so its slot holds a pointer to it.
                lines.append(f"%in{n} = load ptr, ptr %at{n}")
                load = self._instruction("load", f"{type}, ptr %in{n}, align 1", False)
            lines += [*load[:-1], f"%a{n} = {load[-1]}"]
        arguments = ", ".join(f"{type} %a{n}" for n, (type, _) in enumerate(function.parameters))
        call = f"call {function.result} @{entry}({arguments})"
        lines.append(call if function.result == "void" else f"%r = {call}")
        self.results = result_members(self.module, function.result)
        for n, type in enumerate(self.results):
            value = f"%r{n}" if type != function.result else "%r"
            if type != function.result:
                lines.append(f"{value} = extractvalue {function.result} %r, {n}")
            lines.append(
                f"%to{n} = getelementptr i8, ptr addrspace(1) %result, i64 {n * SLOT_BYTES}"
            )
            lines += self._store(f"{type} {value}, ptr addrspace(1) %to{n}, align 1")
        return [*lines, "ret void", "}"]

    def _relocate(self, text: str) -> str:
        return _GLOBAL.sub(lambda match: self._pointers.get(match[1], match[0]), text)

    def _fresh(self) -> str:
        self._count += 1
        return f"%m2v.{self._count}"

    def _next_site(self) -> int:
        self._site += threads.SITE_STEP
        return self._site

    def _runtime(self, source: Callable[..., Any], *arguments: str, result: str = "") -> str:
        """Pointers are passed as they are: the CPU has them in the same registers as integers."""
        function = compiled(source)
        self.callees[function] = None
        return f'call {result or function.result} @"{function.symbol}"({", ".join(arguments)})'

    def _halt(self, fault: state.RunFault) -> str:
        return self._runtime(state.halt, f"i64 {fault:d}", "i64 0", "i64 0")

    def _function(self, name: str, counted: bool) -> list[str]:
        function = self.module.functions[name]
        successors = {label: _LABEL.findall(lines[-1]) for label, lines in function.blocks.items()}
        self._junk = {}
        done: dict[str, list[str]] = {}
        waiting: set[str] = set()
        for step in schedule(successors, next(iter(successors))):
            if isinstance(step, LoopEnd):
                if waiting & step.blocks:
                    sources = [b for b, to in successors.items() for s in to if s == step.header]
                    self._join_at_header(done[step.header], sources, step.blocks)
                continue
            site = self._site
            done[step] = self._block(function.blocks[step], self.blocks if counted else 0)
            self.blocks += counted
            if self._site != site:
                waiting.add(step)
                self._converging.add(name)
        parameters = ", ".join(f"{type} {value}" for type, value in function.parameters)
        lines = [f"define internal {function.result} @{name}({parameters}) nounwind {{"]
        bodies = {
            label: done.get(label) or self._block(block, 0)
            for label, block in function.blocks.items()
        }
        for number, (label, body) in enumerate(bodies.items()):
            lines.append(f"{label}:")
            if number == 0:
                junk = f"ptr inttoptr (i64 {memory.POISON.address} to ptr)"
                lines += [f"{v} = load {type}, {junk}, align 1" for type, v in self._junk.items()]
            lines += body
        return [*lines, "}"]

    def _join_at_header(self, lines: list[str], sources: list[str], loop: frozenset[str]) -> None:
        site, phi = self._next_site(), self._fresh()
        incoming = ", ".join(f"[ {site if b in loop else 0}, %{b} ]" for b in sources)
        first = next(n for n, line in enumerate(lines) if " = phi " not in line)
        lines[first:first] = [
            f"{phi} = phi i64 {incoming}",
            self._runtime(threads.join, f"i64 {phi}"),
        ]

    def _block(self, instructions: list[str], number: int) -> list[str]:
        lines = []
        entered = False
        for line in instructions:
            target, _, text = line.partition(" = ") if line[0] == "%" else ("", "", line)
            opcode, _, text = text.removeprefix("tail ").removeprefix("notail ").partition(" ")
            if opcode != "phi" and not entered:
                lines.append(self._runtime(threads.enter_block, f"i64 {number}"))
                entered = True
            flags = _FLAGS.match(text)
            assert flags
            text = self._relocate(text[flags.end() :]) if "@" in text else text[flags.end() :]
            if ("undef" in text or "poison" in text) and _UNDEFINED.search(text):
                text = self._define(opcode, text)
            new = self._instruction(opcode, text, bool(flags[0]))
            if target and new:
                new[-1] = f"{target} = {new[-1]}"
            lines += new
        return lines

    def _define(self, opcode: str, text: str) -> str:
        """Put a value that changes from run to run in the place of `undef` and `poison`."""

        def junk(type: str) -> str:
            return self._junk.setdefault(type, self._fresh())

        type = take_type(text)[0] if opcode != "call" else ""
        if opcode == "phi":
            return re.sub(r"\[ (?:undef|poison),", lambda _: f"[ {junk(type)},", text)
        if opcode == "call":
            return text
        parts = split(text)
        for number, part in enumerate(parts):
            head, _, value = part.rpartition(" ")
            if value in ("undef", "poison"):
                parts[number] = f"{head} {junk(head.removeprefix('exact ') or type)}"
        if opcode == "shufflevector" and parts[1].endswith(self._junk.get(type, "\0")):
            parts[2] = re.sub("i32 (?:undef|poison)", f"i32 {VectorShape.of(type).lanes}", parts[2])
        return ", ".join(parts)

    def _instruction(self, opcode: str, text: str, relaxed: bool) -> list[str]:
        match opcode:
            case "load":
                type, pointer, align = self._access(text)
                host = self._fresh()
                read = self._runtime(memory.read, pointer, _size(type), align, result="ptr")
                return [f"{host} = {read}", f"load {type}, ptr {host}, align 1"]
            case "store":
                return self._store(text)
            case "call":
                return self._call(text, relaxed)
            case "alloca":
                type, *rest = split(text)
                if rest and rest[0].startswith("i"):
                    type = f"[{int(rest[0].split()[1])} x {type}]"
                pointer = str(self._object(f"a variable of type {type}", Space.Thread, type))
                return [f"inttoptr i64 {pointer} to ptr"]
            case "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fneg":
                type, values = take_type(text)
                return self._operation(opcode, type, type, split(values), relaxed)
            case "fcmp":
                predicate, _, text = text.partition(" ")
                type, values = take_type(text)
                result = re.sub(r"half|b?float", "i1", type)
                return self._operation(f"fcmp.{predicate}", result, type, split(values), relaxed)
            case _ if opcode in _FLOAT_CASTS:
                source, _, result = text.removeprefix("nneg ").rpartition(" to ")
                type, value = take_type(source)
                return self._operation(opcode, result, type, [value], relaxed)
            case _ if opcode in _CHECKED:
                type, values = take_type(re.sub("^(?:nuw |nsw |exact )*", "", text))
                left, right = split(values)
                bits = VectorShape.of(type).bits
                safe = range(1, 1 << 64) if opcode[1:] in ("div", "rem") else range(bits)
                if bits <= 64 and not (right.isdecimal() and int(right) in safe):
                    return self._operation(opcode, type, type, [left, right], False)
            case "extractelement" | "insertelement" if text.rpartition(" ")[2][0] == "%":
                return self._pick_lane(opcode, text)
            case "icmp":
                return [*self._observe(text), f"{opcode} {text}"]
            case "unreachable":
                return [self._halt(state.RunFault.Unreachable), opcode]
            case "atomicrmw" | "cmpxchg" | "invoke" | "indirectbr" | "musttail" | "va_arg":
                raise _unsupported(f"the instruction {opcode}")
        return [f"{opcode} {text}"]

    def _access(self, text: str) -> tuple[str, str, str]:
        if text.startswith("atomic "):
            raise _unsupported("LLVM's own atomic loads and stores")
        first, pointer, align = split(text)
        return first, pointer, f"i64 {min(int(align.removeprefix('align ')), 16)}"

    def _store(self, text: str) -> list[str]:
        value, pointer, align = self._access(text)
        type = take_type(value)[0]
        if not pointer.startswith("ptr addrspace"):
            host = self._fresh()
            own = self._runtime(memory.own, pointer, _size(type), align, result="ptr")
            return [f"{host} = {own}", f"store {value}, ptr {host}, align 1"]
        flags = FORMATS.get(type.strip(">]").rpartition(" ")[2], 0) << memory.FORMAT_SHIFT
        keep_padding = [self._runtime(memory.stage, pointer, _size(type))]
        return [
            *(keep_padding if "%" in type or "{" in type or "x <3" in type else []),
            f"store {value}, ptr inttoptr (i64 {memory.STAGE.address} to ptr), align 1",
            self._runtime(memory.commit, pointer, _size(type), align, f"i64 {flags}"),
        ]

    def _observe(self, text: str) -> list[str]:
        predicate, _, text = text.removeprefix("samesign ").partition(" ")
        type, values = take_type(text)
        if type not in ("i8", "i16", "i32", "i64"):
            return []
        name = "op.observe.u" if predicate[0] == "u" else f"op.observe.s.{type}"
        left, right = split(values)
        self.comparisons += 1
        arguments = f"{type} {left}, {type} {right}, i64 {self.comparisons - 1}"
        return self._invoke(resolve(CallSignature(name, "void", (type, type, "i64"))), arguments)

    def _pick_lane(self, opcode: str, text: str) -> list[str]:
        *operands, index = split(text)
        wide, lane = self._fresh(), self._fresh()
        count = VectorShape.of(take_type(text)[0]).lanes
        return [
            f"{wide} = {'bitcast' if index.startswith('i64') else 'zext'} {index} to i64",
            f"{lane} = {self._runtime(memory.check_index, f'i64 {wide}', f'i64 {count}')}",
            f"{opcode} {', '.join(operands)}, i64 {lane}",
        ]

    def _operation(
        self, name: str, result: str, type: str, values: list[str], relaxed: bool
    ) -> list[str]:
        intrinsic = resolve(CallSignature(f"op.{name}", result, (type,) * len(values), relaxed))
        return self._invoke(intrinsic, ", ".join(f"{type} {value}" for value in values))

    def _invoke(self, intrinsic: ResolvedCall, arguments: str) -> list[str]:
        function = intrinsic.function
        self.callees[function] = None
        call = f'call {function.result} @"{function.symbol}"({arguments})'
        if not intrinsic.converges:
            return [call]
        site = f"ptr inttoptr (i64 {state.S.address_of('site')} to ptr)"
        return [f"store i64 {self._next_site()}, {site}", call]

    def _call_function(self, name: str, arguments: list[str]) -> list[str]:
        lines = []
        for number, argument in enumerate(arguments):
            if (start := argument.find("byval(")) >= 0:
                end = closing(argument, start)
                type, source = argument[start + len("byval(") : end - 1], argument[:start]
                pointer = self._object(f"an argument of type {type}", Space.Thread, type)
                operands = f"i64 {pointer}", source + argument[end:], _size(type)
                lines.append(self._runtime(memory.copy, *operands))
                arguments[number] = f"ptr inttoptr (i64 {pointer} to ptr)"
        if name in self._converging:
            lines.append(self._runtime(threads.join, f"i64 {self._next_site()}"))
        result = self.module.functions[name].result
        return [*lines, f"call {result} @{name}({', '.join(arguments)})"]

    def _call(self, text: str, relaxed: bool) -> list[str]:
        match = _CALLEE.match(f"call {text}")
        if not match:
            raise _unsupported("a call through a pointer")
        name, callee = match[1], self.module.functions[match[1]]
        start = match.end() - len("call (")
        arguments = text[start + 1 : closing(text, start) - 1]
        types = tuple(type for type, _ in callee.parameters)
        if callee.blocks:
            return self._call_function(name, split(re.sub(r"\b(?:sign|zero)ext ", "", arguments)))
        if _HINTS.match(name):
            return [] if callee.result == "void" else [f"freeze {callee.result} zeroinitializer"]
        if name in ("llvm.trap", "llvm.debugtrap"):
            return [self._halt(state.RunFault.Unreachable)]
        if name.startswith("llvm.") and not re.search(
            "half|float|ptr", str((callee.result, types))
        ):
            self._natives.add(f"declare {callee.result} @{name}({', '.join(types)})")
            return [f"call {callee.result} @{name}({arguments})"]
        return self._invoke(resolve(CallSignature(name, callee.result, types, relaxed)), arguments)


def result_members(module: air.PrintedModule, type: str) -> list[str]:
    """The types of an entry point's outputs."""
    for line in module.types:
        name, _, body = line.partition(" = type ")
        type = body if name == type else type
    if match := re.fullmatch(r"<?\{(.*)\}>?", type):
        return split(match[1])
    return [] if type == "void" else [type]


def _size(type: str) -> str:
    """The bytes that a load or a store touches."""
    if type[0] in "%{[" or type.startswith("<{"):
        return f"i64 {_sizeof(type)}"
    shape = VectorShape.of(type)
    return f"i64 {(shape.bits * shape.lanes + 7) // 8}"
