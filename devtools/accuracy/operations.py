"""Runs single AIR operations on a device, one thread for each row of operands."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from devtools.samples import module_of
from m2v_gates.runner import Device, Launch, run_kernel
from metal2vulkan import run_cascade

Array: TypeAlias = NDArray[np.generic]

SUFFIXES: Final = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_FLOATS: Final = {"half": "<f2", "bfloat": "<u2", "float": "<f4", "double": "<f8"}
_VECTOR: Final = re.compile(r"<(\d+) x (\w+)>")
_THREADGROUP: Final = 64


class Column(NamedTuple):
    """Operands of one IR type: bfloats as their bits, integers as Python's own."""

    type: str
    values: Sequence[float] | Array


class Operation(NamedTuple):
    type: str
    """Of the result."""
    text: str
    """Lines of IR that use `%a0`, `%a1` and so on. `%r` is the result, and `%_` starts a name."""
    declaration: str = ""


def call(result: str, name: str, *arguments: str) -> Operation:
    """A call of `name`. An argument is a type, for the column at its position, or `type=value`."""
    types = [argument.partition("=")[0] for argument in arguments]
    values = [argument.partition("=")[2] or f"%a{at}" for at, argument in enumerate(arguments)]
    passed = ", ".join(map("{} {}".format, types, values))
    declaration = f"declare {result} @{name}({', '.join(types)})"
    return Operation(result, f"%r = call {result} @{name}({passed})", declaration)


def scalar_of(type: str) -> str:
    """The element type of a vector type. Any other type is its own."""
    match = _VECTOR.fullmatch(type)
    return match[2] if match else type


class _Stored:
    """The layout of a type in the buffer. An integer's bytes are padded to a power of two."""

    def __init__(self, type: str) -> None:
        match = _VECTOR.fullmatch(type)
        self.lanes, self.scalar = (int(match[1]), match[2]) if match else (1, type)
        if self.scalar in _FLOATS:
            self.size, self.type = np.dtype(_FLOATS[self.scalar]).itemsize, type
        else:
            self.size = 1 << ((int(self.scalar[1:]) - 1) // 8).bit_length()
            self.type = type.replace(self.scalar, f"i{8 * self.size}")

    def encode(self, values: Sequence[float] | Array) -> bytes:
        if self.scalar in _FLOATS:
            return np.asarray(values, _FLOATS[self.scalar]).tobytes()
        modulus = 1 << 8 * self.size
        return b"".join((int(value) % modulus).to_bytes(self.size, "little") for value in values)

    def decode(self, data: bytes) -> Array:
        if self.scalar in _FLOATS:
            return np.frombuffer(data, _FLOATS[self.scalar])
        places = range(0, len(data), self.size)
        return np.array(
            [int.from_bytes(data[at : at + self.size], "little") for at in places], object
        )


def evaluate(
    operations: Sequence[Operation],
    columns: Sequence[Column],
    device: Device | int | str | None = "cpu",
    fast_math: bool = False,
) -> list[Array]:
    """Runs all operations in one kernel, and gives each one's results, with vectors flattened."""
    rows = len(columns[0].values) // _Stored(columns[0].type).lanes
    groups = -(-rows // _THREADGROUP)
    data = bytearray(4 * groups * _THREADGROUP)
    lines = ["%y = add i32 %x, 0"]

    def place(name: str, stored: _Stored, content: bytes) -> tuple[str, slice]:
        stride, start = stored.size * stored.lanes, len(data)
        data.extend(content.ljust(stride * groups * _THREADGROUP, b"\0"))
        lines.append(f"%{name}.start = getelementptr i8, ptr addrspace(1) %data, i32 {start}")
        lines.append(
            f"%{name}.at = getelementptr [{stride} x i8], ptr addrspace(1) %{name}.start, i32 %i"
        )
        access = f"ptr addrspace(1) %{name}.at, align {min(stored.size, 8)}"
        return access, slice(start, start + stride * rows)

    for index, (type, values) in enumerate(columns):
        stored = _Stored(type)
        access, _ = place(f"a{index}", stored, stored.encode(values))
        cast = "bitcast" if stored.type == type else "trunc"
        lines.append(f"%in{index} = load {stored.type}, {access}")
        lines.append(f"%a{index} = {cast} {stored.type} %in{index} to {type}")
    results = []
    for index, (type, text, _) in enumerate(operations):
        stored = _Stored(type)
        access, span = place(f"r{index}", stored, b"")
        cast = "bitcast" if stored.type == type else "zext"
        lines.append(re.sub(r"%(r\b|_)", rf"%\g<1>{index}", text))
        lines.append(f"%out{index} = {cast} {type} %r{index} to {stored.type}")
        lines.append(f"store {stored.type} %out{index}, {access}")
        results.append((stored, span))
    text = kernel(
        "\n  ".join(lines), [operation.declaration for operation in operations], fast_math
    )
    module = run_cascade(text.encode(), isolate=False).unwrap()
    launch = Launch(buffers={0: np.frombuffer(data, np.uint8)}, groups=(groups, 1, 1))
    output = run_kernel(module.spirv, module.reflection, launch, device=device).buffers[0]
    return [stored.decode(output[span].tobytes()) for stored, span in results]


def kernel(body: str, declarations: Sequence[str], fast_math: bool = False) -> str:
    """A module with one kernel, whose `body` is as `samples.module_of` takes it."""
    mode = "enable" if fast_math else "disable"
    options = f'!air.compile_options = !{{!9}}\n!9 = !{{!"air.compile.fast_math_{mode}"}}\n'
    return module_of({"operations": body}) + options + "\n".join(dict.fromkeys(declarations))
