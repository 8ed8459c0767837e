"""Writes kernels that call the tensor functions as Apple's compiler does, and runs them."""

from typing import NamedTuple

import numpy as np

from m2v_gates.runner import Launch, run_kernel
from metal2vulkan import TransformOptions, run_cascade

DEVICE = "ptr addrspace(1)"
TYPES = {
    "f32": ("float", 0x10000020, np.float32),
    "f16": ("half", 0x10000010, np.float16),
    "b16": ("bfloat", 0x90000010 - (1 << 32), np.uint16),
    "i8": ("i8", 0x20000008, np.int8),
    "ui8": ("i8", 8, np.uint8),
    "i32": ("i32", 0x20000020, np.int32),
}
MATMUL = "__tensorops_impl_matmul2d_op_"
LEFT, RIGHT, DESTINATION = range(3)


def encoded(numbers, type):
    if type == "b16":
        return (np.asarray(numbers, np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return np.ascontiguousarray(numbers, TYPES[type][2])


def decoded(array, type):
    return (array.astype(np.uint32) << 16).view(np.float32) if type == "b16" else array


def small(seed, *shape, low=-3):
    """Integers whose products and sums are exact in every type that is tested."""
    return np.random.default_rng(seed).integers(low, 4, shape)


class Air:
    """A kernel with buffers `%b0`... and its position `%t`. Operands come with their types."""

    def __init__(self, buffers=3, role="buffer"):
        self.buffers, self.role = buffers, role
        self.lines, self.outside = [], {}

    def op(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def call(self, result, name, *operands):
        operands = [f"i32 {o}" if isinstance(o, int) else o for o in operands]
        types = ", ".join(operand.rpartition(" ")[0] for operand in operands)
        self.outside[name] = f"declare {result} @{name}({types})"
        text = f"call {result} @{name}({', '.join(operands)})"
        return self.lines.append(text) if result == "void" else self.op(text)

    def integers(self, *values):
        array = self.op(f"alloca [{len(values)} x i32]")
        for n, value in enumerate(values):
            self.lines.append(f"store i32 {value}, ptr {self.at('i32', array, n)}")
        return f"ptr {array}"

    def at(self, type, base, index, pointer="ptr"):
        return self.op(f"getelementptr {type}, {pointer} {base}, i32 {index}")

    def threads(self, simdgroups):
        return "i32 " + self.op(
            f"mul i32 {self.call('i32', 'air.get_simdgroup_size.i32')}, {simdgroups}"
        )

    def new_view(self, rank):
        size = self.call("i16", "air.get_descriptor_size_tensor", f"i16 {rank}", "i16 4")
        return "ptr " + self.op(f"alloca i8, i64 {self.op(f'zext i16 {size} to i64')}")

    def view(self, data, extents, strides=None):
        strides = strides or np.cumprod([1, *extents[:-1]])
        view, space = self.new_view(len(extents)), "local" if "(3)" in data else "global"
        shape = self.integers(*extents), self.integers(*strides)
        name = f"air.init_strided_private_tensor.i32.{space}"
        self.call("void", name, view, f"i16 {len(extents)}", data, *shape, "i8 0")
        return view

    def slice(self, old, origin, extents):
        view, place = self.new_view(len(origin)), (self.integers(*origin), self.integers(*extents))
        name = "air.slice_private_tensor_private_tensor.s.i32"
        self.call("void", name, view, old, f"i16 {len(origin)}", *place)
        return view

    def descriptor(self, type, fields, size):
        """A copy on the stack of a constant global."""
        name = f"@descriptor{len(self.outside)}"
        self.outside[name] = f"{name} = internal constant {type} {{ {fields} }}"
        copy = "ptr " + self.op(f"alloca {type}")
        self.call("void", "llvm.memcpy.p0.p0.i64", copy, f"ptr {name}", f"i64 {size}", "i1 0")
        return copy

    def each(self, count, body):
        """Calls `body` with the `i16` counter of a loop."""
        label = f"l{len(self.lines)}"
        self.lines += [f"br label %{label}.in", f"{label}.in:", f"br label %{label}", f"{label}:"]
        self.lines.append(f"%{label}.i = phi i16 [0, %{label}.in], [%{label}.n, %{label}.end]")
        body(f"i16 %{label}.i")
        self.lines += [f"br label %{label}.end", f"{label}.end:"]
        self.lines.append(f"%{label}.n = add i16 %{label}.i, 1")
        more = self.op(f"icmp ult i16 %{label}.n, {count}")
        self.lines += [f"br i1 {more}, label %{label}, label %{label}.out", f"{label}.out:"]

    def when(self, condition, body):
        label = f"w{len(self.lines)}"
        self.lines += [f"br i1 {condition}, label %{label}, label %{label}.out", f"{label}:"]
        body()
        self.lines += [f"br label %{label}.out", f"{label}.out:"]

    @property
    def text(self):
        params = [f'{DEVICE} "air-buffer-no-alias" %b{n}' for n in range(self.buffers)]
        roles = [self.role] * self.buffers if isinstance(self.role, str) else self.role
        nodes = [
            f'!{{i32 {n}, !"air.{role}", !"air.location_index", i32 {n}, i32 1, !"air.read_write"}}'
            for n, role in enumerate(roles)
        ]
        nodes.append(f'!{{i32 {self.buffers}, !"air.thread_position_in_grid"}}')
        return "\n".join(
            [
                *self.outside.values(),
                f"define void @k({', '.join(params)}, i32 %t) {{\nentry:",
                *self.lines,
                "ret void\n}\n!air.kernel = !{!0}",
                f"!0 = !{{ptr @k, !{{}}, !{{{', '.join(nodes)}}}}}\n",
            ]
        )

    def translate(self, **options):
        cascade = run_cascade(self.text.encode(), None, TransformOptions(**options), isolate=False)
        translation = cascade.unwrap()
        return translation.spirv, translation.reflection

    def run(self, buffers, threads=32, launch=None, **options):
        spirv, reflection = self.translate(**{"simd": "emulate", **options})
        given = Launch(dict(enumerate(buffers)), groups=1, local_size=threads, **(launch or {}))
        result = run_kernel(spirv, reflection, given, device="cpu")
        assert not result.overruns
        return result.buffers


class Product(NamedTuple):
    """One `matmul2d` of a kernel."""

    air: Air
    sizes: tuple
    types: tuple = ("f32", "f32", "f32")
    transposes: tuple = (0, 0)
    mode: int = 0
    simdgroups: int = 1
    is_first_release: bool = False

    @property
    def fields(self):
        flags = [f"i8 {flag}" for flag in (*self.transposes, 1)]
        return [*(f"i32 {size}" for size in self.sizes), *flags, f"i32 {self.mode}"]

    @property
    def codes(self):
        return [TYPES[type][1] for type in self.types]

    @property
    def threads(self):
        return self.air.threads(self.simdgroups)

    def call(self, result, name, role, *operands):
        if self.is_first_release:
            name = f"{MATMUL}cooperative_destination_{'tensor_' * (name != 'data_size')}{name}"
            return self.air.call(result, name, *self.fields, *operands)
        name = f"{MATMUL}cooperative_tensor_{name}"
        return self.air.call(result, name, role, *self.fields, *operands)

    def tensor(self, role):
        size = self.call("i64", "data_size", role, *self.codes, self.threads)
        storage = "ptr " + self.air.op(f"alloca i8, i64 {size}")
        self.call("void", "init", role, storage, *self.codes, self.threads)
        return storage

    def slot(self, role, storage, slot="i16 -1"):
        return "ptr " + self.call("ptr", "get_element_pointer", role, storage, slot, *self.codes)

    def each_slot(self, role, storage, body):
        count = self.call("i16", "num_elements", role, storage, *self.codes[:2], self.threads)
        self.air.each(count, body)

    def transfer(self, verb, role, storage, view, space="dv"):
        rank = [2] if verb == "load" else []
        name = f"{verb}_{space}_{self.types[role]}"
        codes = self.codes[: 2 if self.is_first_release else 3]
        self.call("void", name, role, storage, view, 2, *rank, *codes, self.threads)

    def run(self, *operands, scope=""):
        """An operand is a cooperative tensor, or a tensor in memory as (space, pointer, kind)."""
        names, values = [], []
        for role, operand in enumerate(operands):
            in_memory = isinstance(operand, tuple)
            names.append(f"{operand[0]}_" * in_memory + self.types[role])
            values += operand[1:] if in_memory else [self.slot(role, operand)]
        scope = scope or "cooperative_" * (not in_memory)
        type = "{ i32, i32, i32, i8, i8, i8, i32 }"
        descriptor = self.air.descriptor(type, ", ".join(self.fields), 20)
        threads = [] if scope == "single_thread_" else [self.threads]
        self.air.call(
            "void", f"{MATMUL}run_{scope}{'_'.join(names)}", descriptor, *values, *threads
        )
