"""Each simdgroup, quad, matrix, atomic, barrier and copy intrinsic, in each type and operand form,
validates in every simd mode, and computes under `emulate` what the reference does."""

import re
from itertools import product

import pytest

from m2v_gates.generator.checking import check
from m2v_gates.generator.kernels import Generated
from m2v_gates.generator.module import DEVICE, THREADGROUP, buffer, built_in, module_text
from metal2vulkan.options import Tier

LLVM = {"f16": "half", "bf16": "bfloat", "f32": "float"}
INTEGERS = [f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32)]
SCALARS = [(element, 1) for element in (*INTEGERS, *LLVM)]
VECTORS = [("u8", 2), ("u8", 4), ("i16", 3), ("u32", 2), ("f16", 4), ("f32", 3), ("f32", 4)]
POINTERS = {DEVICE: "ptr addrspace(1)", THREADGROUP: "ptr addrspace(3)"}
ROW = 1024
"""Bytes for one result of every thread."""
CALL = re.compile(r"call (.+?) @(\S+)\((.*)\)")
OPERAND_TYPE = re.compile(r"(?:^|, )(<\d+ x \w+>|ptr addrspace\(\d\)|\w+) (?:<[^>]*>|[^,]+)")


class Kernel:
    """Calls intrinsics on the input `%x`, and stores each result in a row of the output."""

    def __init__(self, element, lanes=1, style="small"):
        self.element, self.style = element, style
        scalar = LLVM.get(element, f"i{element[1:]}")
        self.type = scalar if lanes == 1 else f"<{lanes} x {scalar}>"
        name = f"v{lanes}" * (lanes > 1) + (element if element in LLVM else scalar)
        self.suffix = name if element in LLVM else f"{element[0].replace('i', 's')}.{name}"
        self.lines, self.rows = ["%next = add i32 %i, 32"], 0
        self.x, self.y = (self.load(self.type, "%in", index) for index in ("%i", "%next"))

    def let(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def at(self, type, base, index, space=DEVICE):
        pointer = POINTERS[space]
        return f"{pointer} {self.let(f'getelementptr {type}, {pointer} {base}, i32 {index}')}"

    def load(self, type, base, index, space=DEVICE):
        return f"{type} {self.let(f'load {type}, {self.at(type, base, index, space)}')}"

    def call(self, type, name, *operands):
        text = f"call {type} @air.{name}({', '.join(operands)})"
        if type == "void":
            return self.lines.append(text)
        return f"{type} {self.let(text)}"

    def row(self):
        self.rows += 1
        return self.at("i8", "%out", ROW * (self.rows - 1))

    def keep(self, value):
        if value.startswith("i1 "):
            value = f"i8 {self.let(f'zext {value} to i8')}"
        place = self.at(value.rpartition(" ")[0], self.row().split()[-1], "%i")
        self.lines.append(f"store {value}, {place}")

    def barrier(self):
        self.call("void", "wg.barrier", "i32 3", "i32 1")

    def generated(self):
        declarations = {
            f"declare {call[1]} @{call[2]}({', '.join(OPERAND_TYPE.findall(call[3]))})": None
            for call in map(CALL.search, self.lines)
            if call
        }
        parameters = (
            buffer("out", 0, DEVICE, writable=True),
            buffer("in", 1, DEVICE, writable=False),
            buffer("shared", 0, THREADGROUP, writable=True),
            built_in("i", "thread_position_in_grid"),
        )
        sidecar = f"""[[run]]
            threadgroup = 32
            threadgroup_bytes.0 = {ROW}
            buffers.0 = {{ type = "u8", count = {ROW * self.rows} }}
            buffers.1 = {{ type = "{self.element}", count = 256, random = "{self.style}" }}"""
        text = module_text(parameters, [*self.lines, "ret void"], declarations)
        return Generated(text, sidecar, frozenset())


@pytest.fixture
def holds(translate):
    def holds(kernel, tiers=tuple(Tier)):
        generated = kernel.generated()
        for mode in ("native", "cluster32"):
            translate(generated.text.encode(), simd=mode)
        verdict = check(generated, {"device": "cpu", "simd": "emulate"}, tiers)
        assert verdict.status == "match", verdict

    return holds


@pytest.mark.parametrize(("element", "lanes"), SCALARS + VECTORS)
def test_reductions_and_prefixes(holds, element, lanes):
    k = Kernel(element, lanes, "odd")
    prefixes = [f"prefix_{a}clusive_{b}" for a in ("in", "ex") for b in ("sum", "product")]
    bitwise = () if element in LLVM else ("and", "or", "xor")
    for group in ("simd", "quad"):
        for name in ("sum", "product", "min", "max", *prefixes, *bitwise):
            k.keep(k.call(k.type, f"{group}_{name}.{k.suffix}", k.x))
    holds(k, [Tier.Primary])


@pytest.mark.parametrize(("element", "lanes"), SCALARS + VECTORS)
def test_shuffles_and_broadcasts(holds, element, lanes):
    k = Kernel(element, lanes, "bits")
    for group, width in (("simd", 32), ("quad", 4)):
        lane = k.let(f"and i32 {k.let('xor i32 %i, 30')}, {width - 1}")
        mirror = k.let(f"trunc i32 {lane} to i16")
        forms = [("shuffle", f"i16 {mirror}"), ("broadcast", "i16 2"), ("broadcast_first",)]
        forms += [
            (f"shuffle_{n}", "i16 3") for n in ("xor", "up", "down", "rotate_up", "rotate_down")
        ]
        for side, modulo in (("up", width), ("up", width // 2), ("down", width // 2)):
            forms.append((f"shuffle_and_fill_{side}", k.y, "i16 1", f"i16 {modulo}"))
        for name, *more in forms:
            k.keep(k.call(k.type, f"{group}_{name}.{k.suffix}", k.x, *more))
    holds(k, [Tier.Primary])


@pytest.mark.parametrize(("group", "votes"), [("simd", "i64"), ("quad", "i16")])
def test_votes(holds, group, votes):
    k = Kernel("u8")
    for limit in (0, 3, 7):
        test = f"i1 {k.let(f'icmp ugt {k.x}, {limit}')}"
        k.keep(ballot := k.call(votes, f"{group}_ballot.{votes}", test))
        for which in ("all", "any"):
            k.keep(k.call("i1", f"{group}_{which}", test))
            k.keep(k.call("i1", f"{group}_vote_{which}.{votes}", ballot))
    k.keep(k.call(votes, f"{group}_active_threads_mask.{votes}"))
    k.keep(k.call("i1", f"{group}_is_first"))
    k.keep(k.call("i16", "get_simdgroup_size.i16"))
    holds(k)


def matrix(element):
    return f"<64 x {LLVM[element]}>"


def keep_cells(k, value):
    type = value.rpartition(" ")[0]
    cells = k.let(f"shufflevector {value}, {type} poison, <2 x i32> <i32 0, i32 1>")
    k.keep(f"{type.replace('64', '2')} {cells}")


@pytest.mark.parametrize("element", LLVM)
@pytest.mark.parametrize(
    "form",
    [
        ("i64 8", "<2 x i64> zeroinitializer", "i1 false"),
        ("i64 10", "<2 x i64> <i64 2, i64 1>", "i1 true"),
        ("<2 x i64> <i64 8, i64 8>", "<2 x i64> <i64 9, i64 1>", "<2 x i64> <i64 1, i64 2>"),
    ],
    ids=["plain", "transposed", "strided"],
)
def test_matrix_loads_and_stores(holds, element, form):
    k, type = Kernel(element, style="plain"), matrix(element)

    def name(operation, space):
        return f"simdgroup_matrix_8x8_{operation}.v64{element}.p{space}{element}"

    shared = f"{POINTERS[THREADGROUP]} %shared"
    value = k.call(type, name("load", DEVICE), f"{POINTERS[DEVICE]} %in", *form)
    keep_cells(k, value)
    k.call("void", name("store", THREADGROUP), value, shared, *form)
    k.barrier()
    value = k.call(type, name("load", THREADGROUP), shared, *form)
    k.call("void", name("store", DEVICE), value, k.row(), *form)
    for kind in ("filled", "diag"):
        initializer = f"simdgroup_matrix_8x8_init_{kind}.v64{element}.{element}"
        keep_cells(k, k.call(type, initializer, k.load(k.type, "%in", 5)))
    holds(k)


@pytest.mark.parametrize("result", LLVM)
def test_matrix_products(holds, result):
    k = Kernel("f32", 2, "coarse")

    def operand(element, cells):
        if element != "f32":
            narrow = f"<2 x {LLVM[element]}>"
            cells = f"{narrow} {k.let(f'fptrunc {cells} to {narrow}')}"
        mask = ", ".join(["i32 0", "i32 1", *["i32 poison"] * 62])
        type = cells.rpartition(" ")[0]
        wide = k.let(f"shufflevector {cells}, {type} poison, <64 x i32> <{mask}>")
        return f"{matrix(element)} {wide}"

    for a, b in product(LLVM, LLVM) if result == "f32" else [(result, result)]:
        factors, types = (operand(a, k.x), operand(b, k.y)), f"v64{result}.v64{a}.v64{b}"
        name = f"simdgroup_matrix_8x8_multiply_accumulate.{types}.v64{result}"
        keep_cells(k, k.call(matrix(result), name, *factors, operand(result, k.y)))
    keep_cells(k, k.call(matrix(result), f"simdgroup_matrix_8x8_multiply.{types}", *factors))
    holds(k, [Tier.Primary])


@pytest.mark.parametrize("element", ["i32", "u32", "f32"])
@pytest.mark.parametrize("space", POINTERS)
@pytest.mark.parametrize(
    "tail", [(), ("i1 true",), ("i32 0", "i1 true")], ids=["AIR 1.8", "AIR 2.0", "AIR 2.9"]
)
def test_atomics(holds, element, space, tail):
    k = Kernel(element, style="bits")
    where, scope = ("global", "i32 2") if space == DEVICE else ("local", "i32 1")
    cell = k.at(k.type, k.row().split()[-1] if space == DEVICE else "%shared", "%i", space)
    plain = k.suffix.rpartition(".")[2]

    def atomic(name, *operands, type=k.type):
        return k.call(type, f"atomic.{where}.{name}", cell, *operands, "i32 0", scope, *tail)

    for name in (
        ("add", "sub") if element in LLVM else ("add", "sub", "min", "max", "and", "or", "xor")
    ):
        atomic(f"store.{plain}", k.x, type="void")
        k.keep(atomic(f"{name}.{k.suffix}", k.y))
        k.keep(atomic(f"load.{plain}"))
    k.keep(atomic(f"xchg.{plain}", k.x))
    k.lines += [f"%expected = alloca {k.type}", f"store {k.y}, ptr %expected"]
    for _ in ("fails", "succeeds"):
        k.keep(atomic(f"cmpxchg.weak.{plain}", "ptr %expected", k.y, "i32 0"))
        k.keep(atomic(f"load.{plain}"))
    holds(k)


@pytest.mark.parametrize("name", ["wg.barrier", "simdgroup.barrier"])
@pytest.mark.parametrize("order", [(), ("i32 5",)], ids=["AIR 2.6", "AIR 2.9"])
def test_barriers_and_fences(holds, name, order):
    k = Kernel("u32", style="bits")
    mine, other = k.at("i32", "%shared", "%i", THREADGROUP), k.let("xor i32 %i, 29")
    value = k.x
    for flags, scope in product((2, 3, 6), (1, 4)):
        k.lines.append(f"store {value}, {mine}")
        k.call("void", name, f"i32 {flags}", *order, f"i32 {scope if name[0] == 's' else 1}")
        k.keep(value := k.load("i32", "%shared", other, THREADGROUP))
        k.call("void", "atomic.fence", f"i32 {flags}", "i32 5", f"i32 {scope}")
        k.call("void", name, "i32 0", *order, "i32 1")
    holds(k)


@pytest.mark.parametrize(("element", "lanes"), [("u8", 1), ("u16", 1), ("u32", 1), ("u32", 4)])
def test_async_copies(holds, element, lanes):
    k = Kernel(element, lanes, "bits")
    size = f"i64 {int(element[1:]) // 8 * lanes}"
    shared, source = f"{POINTERS[THREADGROUP]} %shared", f"{POINTERS[DEVICE]} %in"
    k.lines.append("%events = alloca ptr")

    def copy(form, *operands):
        event = k.call("ptr", f"simdgroup_async_copy_{form}", size, size, *operands)
        k.lines.append(f"store {event}, ptr %events")
        k.call("void", "wait_simdgroup_events", "i32 1", "ptr %events")
        k.barrier()

    def pair(x, y):
        return f"<2 x i64> <i64 {x}, i64 {y}>"

    copy("1d.p3i8.p1i8", shared, source, "i64 40")
    copy("1d.p1i8.p3i8", k.row(), shared, "i64 39")
    tile = (shared, "i64 8", "i64 1", pair(7, 5))
    for clamp in ("i32 0", "i32 1"):
        copy("2d.p3i8.p1i8", *tile, source, "i64 12", "i64 2", pair(5, 4), pair(-1, 1), clamp)
        copy("2d.p1i8.p3i8", k.row(), "i64 9", "i64 1", pair(7, 5), *tile, pair(0, 0), "i32 0")
    k.keep(k.call("i1", "is_null_simdgroup_event", k.call("ptr", "get_null_simdgroup_event")))
    holds(k)
