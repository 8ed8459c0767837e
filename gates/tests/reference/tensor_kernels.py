"""Writes small kernels on Metal 4's tensors."""

import math
import re
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

TYPES = {  # Apple's code, and Metal's name.
    "f16": (0x10000010, "half"),
    "b16": (0x90000010, "bfloat"),
    "f32": (0x10000020, "float"),
    "i8": (0x20000008, "char"),
    "ui8": (8, "uchar"),
    "i32": (0x20000020, "int"),
}
INT = f"i32 {TYPES['i32'][0]}"
MATRIX = "__tensorops_impl_matmul2d_op_cooperative_tensor_"
IMAGE = "__tensorops_impl_conv2d_cooperative_destination_"


class Operand(NamedTuple):
    spelling: str
    """In the name of a call."""
    arguments: str
    pointer: str


def words(values):
    return ", ".join(f"i32 {value}" for value in values)


class TensorKernel:
    """A kernel with the buffers %a, %b and %c of these types, and one operation on this tile."""

    def __init__(self, types, threads, tile, transposed=(False, False), adds=False, bound=None):
        """`bound` has the extents in the type of each buffer, if they are tensors."""
        self.types, self.threads, self.tile, self.bound = types, threads, tile, bound
        self.lines, self.top = [], {}
        self.codes = [f"i32 {TYPES[type][0]}" for type in types]
        self.fields = (
            f"{words(tile)}, i8 {transposed[0]:d}, i8 {transposed[1]:d}, i8 0, i32 {adds:d}"
        )

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def call(self, result, name, *arguments):
        text = ", ".join(arguments)
        types = re.findall(r"(?:^|, )(ptr addrspace\(\d\)|\w+)", text)
        self.top[name] = f"declare {result} @{name}({', '.join(types)})"
        if result != "void":
            return self.emit(f"call {result} @{name}({text})")
        return self.lines.append(f"call void @{name}({text})")

    def struct(self, *members):
        """A pointer to these values, each of which starts with its type."""
        type = f"{{ {', '.join(member.rpartition(' ')[0] for member in members)} }}"
        variable = self.emit(f"alloca {type}, align 16")
        for n, member in enumerate(members):
            place = self.emit(f"getelementptr {type}, ptr {variable}, i32 0, i32 {n}")
            self.lines.append(f"store {member}, ptr {place}")
        return f"ptr {variable}"

    def array(self, values):
        return self.struct(*(f"i32 {value}" for value in values))

    def new_view(self, rank):
        size = self.call("i16", "air.get_descriptor_size_tensor", f"i16 {rank}", "i16 4")
        return "ptr " + self.emit(f"alloca i8, i64 {self.emit(f'zext i16 {size} to i64')}, align 8")

    def view(self, role, extents, shared=False, strides=None):
        """Of a whole buffer, or of a threadgroup variable in its place."""
        name, view = "abc"[role], self.new_view(len(extents))
        data = f"ptr addrspace(3) @{name}" if shared else f"ptr addrspace(1) %{name}"
        if shared:
            self.top[name] = f"@{name} = internal addrspace(3) global [256 x i32] undef"
        strides = strides or [math.prod(extents[:axis]) for axis in range(len(extents))]
        shape = f"i16 {len(extents)}", data, self.array(extents), self.array(strides), "i8 0"
        space = "local" if shared else "global"
        self.call("void", f"air.init_strided_private_tensor.i32.{space}", view, *shape)
        return Operand(f"{'tg' if shared else 'dv'}_{self.types[role]}", f"{view}, i32 2", view)

    def slice(self, old, offsets, extents):
        view, shape = self.new_view(2), ("i16 2", self.array(offsets), self.array(extents))
        self.call(
            "void", "air.slice_private_tensor_private_tensor.s.i32", view, old.pointer, *shape
        )
        return Operand(old.spelling, f"{view}, i32 2", view)

    def handle(self, role, offsets=()):
        held = self.struct(*(f"i32 {n}" for n in offsets), f"ptr addrspace(1) %{'abc'[role]}")
        return Operand(f"dv_{self.types[role]}", f"{held}, i32 {bool(offsets):d}", held)

    def matrix_call(self, result, name, role, *arguments):
        return self.call(result, MATRIX + name, f"i32 {role}", self.fields, *arguments)

    @property
    def scope(self):
        return *self.codes, f"i32 {self.threads}"

    def cooperative(self, role):
        size = self.matrix_call("i64", "data_size", role, *self.scope)
        storage = "ptr " + self.emit(f"alloca i8, i64 {size}, align 4")
        self.matrix_call("void", "init", role, storage, *self.scope)
        slots = self.matrix_call("ptr", "get_element_pointer", role, storage, "i16 -1", *self.codes)
        return Operand(self.types[role], f"ptr {slots}", storage)

    def load(self, role, view):
        tensor = self.cooperative(role)
        given = tensor.pointer, view.arguments, "i32 2", *self.scope
        self.matrix_call("void", f"load_{view.spelling}", role, *given)
        return tensor

    def store(self, role, tensor, view):
        given = tensor.pointer, view.arguments, *self.scope
        self.matrix_call("void", f"store_{view.spelling}", role, *given)

    def run(self, operation, descriptor, operands, *more):
        form = "" if "_" in operands[2].spelling else "_cooperative"
        name = f"__tensorops_impl_{operation}_op_run{form}_{'_'.join(o.spelling for o in operands)}"
        given = (operand.arguments for operand in operands)
        self.call("void", name, descriptor, *given, f"i32 {self.threads}", *more)

    def multiply(self, *operands):
        self.run("matmul2d", self.struct(*self.fields.split(", ")), operands)

    @contextmanager
    def when(self, condition):
        label = f"b{len(self.lines)}"
        self.lines += [f"br i1 {condition}, label %{label}, label %{label}.end", f"{label}:"]
        yield
        self.lines += [f"br label %{label}.end", f"{label}.end:"]

    @contextmanager
    def loop(self, count):
        counter, label = self.struct("i16 0"), f"l{len(self.lines)}"
        self.lines += [f"br label %{label}", f"{label}:"]
        index = self.emit(f"load i16, {counter}")
        self.lines.append(f"store i16 {self.emit(f'add i16 {index}, 1')}, {counter}")
        with self.when(self.emit(f"icmp ult i16 {index}, {count}")):
            yield f"i16 {index}"
            self.lines += [f"br label %{label}", f"{label}.dead:"]

    @contextmanager
    def each_slot(self, role, tensor):
        """Yields the number of each valid slot, and the pointer to it."""
        types = self.codes[0], self.codes[1], self.scope[-1]
        with self.loop(self.matrix_call("i16", "num_elements", role, tensor.pointer, *types)) as i:
            self.slot = tensor.pointer, i
            with self.when(
                self.matrix_call("i1", "is_valid_element", role, *self.slot, *self.scope)
            ):
                pointer = self.matrix_call(
                    "ptr", "get_element_pointer", role, *self.slot, *self.codes
                )
                yield self.emit(f"zext {i} to i32"), f"ptr {pointer}"

    def store_at(self, coordinates, extents, pointer):
        """Copies a float to the element of %c that has these coordinates."""
        place = "%c"
        for axis in range(len(extents)):
            entry = self.emit(f"getelementptr i32, {coordinates}, i32 {axis}")
            step, index = math.prod(extents[:axis]), self.emit(f"load i32, ptr {entry}")
            place = self.emit(
                f"getelementptr [{step} x float], ptr addrspace(1) {place}, i32 {index}"
            )
        value = self.emit(f"load float, {pointer}")
        self.lines.append(f"store float {value}, ptr addrspace(1) {place}")

    def scatter(self, tensor, extents):
        coordinates = self.array((0, 0))
        with self.each_slot(2, tensor) as (_, pointer):
            given = *self.slot, coordinates, INT, self.scope[-1], *self.codes
            self.matrix_call("void", "get_coordinate", 2, *given)
            self.store_at(coordinates, extents, pointer)

    def convolve(self, source, weights, in_memory, strides, dilations, offset):
        """Adds to %c, or else stores a cooperative result there by its coordinates."""
        fields = *self.tile, *source, *weights[2:], 0, 0, *strides, *dilations, 1, 0, 1, 0
        self.top["shape"] = f"@shape = constant [20 x i32] [{words(fields)}], align 16"
        descriptor, code, threads = "ptr @shape", self.codes[2], self.scope[-1]
        inputs, scope = (
            (self.view(0, source), self.view(1, weights)),
            (code, *self.codes[:2], threads),
        )
        if in_memory:
            operands = *inputs, self.view(2, self.tile)
            return self.run("convolution2d", descriptor, operands, self.array(offset))
        size = self.call("i64", IMAGE + "data_size", descriptor, *scope)
        storage, coordinates = "ptr " + self.emit(f"alloca i8, i64 {size}"), self.array([0] * 4)

        def slot(number):
            return "ptr " + self.call(
                "ptr", IMAGE + "tensor_elements", storage, number, code, threads
            )

        self.call("void", IMAGE + "tensor_init", storage, descriptor, *scope)
        result = Operand("f32", slot("i16 -1"), storage)
        self.run("convolution2d", descriptor, (*inputs, result), self.array(offset))
        with self.loop(
            self.call("i16", IMAGE + "tensor_num_elements", descriptor, storage, *scope)
        ) as i:
            given = descriptor, storage, i, code, coordinates, INT, *scope
            self.call("void", IMAGE + "tensor_get_coordinate", *given)
            channel = self.emit(f"load i32, {coordinates}")
            with self.when(self.emit(f"icmp slt i32 {channel}, {self.tile[0]}")):
                self.store_at(coordinates, self.tile, slot(i))
        return self.call("void", IMAGE + "tensor_destory", storage, descriptor, threads)

    def text(self):
        nodes = []
        for n, type in enumerate(TYPES[type][1] for type in self.types):
            role, name = (
                ("tensor", f"tensor<{type}, {self.bound[n]}>") if self.bound else ("buffer", type)
            )
            nodes.append(
                f'!{{i32 {n}, !"air.{role}", !"air.location_index", i32 {n}, i32 1, '
                f'!"air.read_write", !"air.address_space", i32 1, '
                f'!"air.arg_type_name", !"{name}", !"air.arg_name", !"{"abc"[n]}"}}'
            )
        nodes.append('!{i32 3, !"air.thread_index_in_threadgroup"}')
        buffers = "".join(f"ptr addrspace(1) %{name}, " for name in "abc")
        return "\n".join(
            [
                *self.top.values(),
                f"define void @k({buffers}i32 %id) {{\nentry:",
                *self.lines,
                "ret void\n}\n!air.kernel = !{!0}",
                f"!0 = !{{ptr @k, !{{}}, !{{{', '.join(nodes)}}}}}",
            ]
        )


def bound_product():
    """A product of slices of tensors that the host binds. It also stores `a[2, 1]` in `c[0, 0]`,
    and in `c[1, 0]` 100 times a's row stride plus its height, or -1 if it is null."""
    extents = "dextents<int, 2>", f"extents<int, 6, {2**64 - 1}>", "dextents<int, 2>"
    k = TensorKernel(("f16", "f16", "f32"), 32, (8, 8, -1), bound=extents)
    a, c = "ptr addrspace(1) %a", "ptr addrspace(1) %c"
    address = "air.get_data_pointer_typed_global_tensor.s.i32.global"
    second = k.call("ptr addrspace(1)", address, c, "i16 2", k.array((1, 0)), "i8 0")
    is_null = k.call("i1", "air.is_null_global_tensor", a)
    with k.when(is_null):
        k.lines.append(f"store float -1.0, ptr addrspace(1) {second}")
    with k.when(k.emit(f"xor i1 {is_null}, true")):
        k.multiply(k.handle(0, (0, -1)), k.handle(1), k.handle(2, (2, 1)))
        at = "i16 2", k.array((2, 1)), "ptr null"
        half = k.call("half", "air.load_global_tensor.s.i32.global.f16", a, *at)
        value = "float " + k.emit(f"fpext half {half} to float")
        at = "i16 2", k.array((0, 0)), "ptr null"
        k.call("void", "air.store_global_tensor.s.i32.global.f32", c, *at, value)
        stride = k.call("i32", "air.get_stride_global_tensor.i32", a, "i16 2", "i16 1")
        height = k.call("i32", "air.get_extent_global_tensor.i32", a, "i16 2", "i16 1")
        both = k.emit(f"add i32 {k.emit(f'mul i32 {stride}, 100')}, {height}")
        k.lines.append(
            f"store float {k.emit(f'sitofp i32 {both} to float')}, ptr addrspace(1) {second}"
        )
    return k


def convolved(images, weights, size, starts, strides, dilations):
    """NumPy's convolution of channels-last images, in any number of dimensions.

    Along each, tap t of output o reads position `start + o * stride + t * dilation`, or zero.
    """
    margin, axes = 32, len(size)
    padded = np.pad(images.astype(float), [(0, 0), *[(margin, margin)] * axes, (0, 0)])
    total = 0
    for tap in np.ndindex(weights.shape[:axes]):
        firsts = margin + np.add(starts, np.multiply(tap, dilations))
        window = map(slice, firsts, firsts + np.multiply(size, strides), strides)
        total = total + padded[:, *window] @ weights[tap]
    return total
