"""Inputs for tests, fuzzers and benchmarks: small AIR modules, containers and real libraries."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import llvmlite.binding as llvm

from m2v_gates.corpus.manifest import DEFAULT_MANIFEST, load_manifest
from m2v_gates.corpus.wheels import locate

ROOT = Path(__file__).resolve().parents[1]

_HEAD = """\
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64\
-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256\
-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"
"""
_FUNCTION = """
define void @"{name}"(ptr addrspace(1) %data, i32 %i) {{
start:
  %p = getelementptr inbounds {type}, ptr addrspace(1) %data, i32 %i
  %x = load {type}, ptr addrspace(1) %p
  {body}
  store {type} %y, ptr addrspace(1) %p
  ret void
}}
!{node} = !{{ptr @"{name}", !0, !1}}
"""
_TAIL = """
declare i32 @air.no_such_thing(i32)

!air.kernel = !{{{nodes}}}
!air.version = !{{!4}}
!0 = !{{}}
!1 = !{{!2, !3}}
!2 = !{{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", \
!"air.address_space", i32 1, !"air.arg_type_size", i32 {size}, !"air.arg_type_align_size", \
i32 {size}, !"air.arg_type_name", !"{metal}", !"air.arg_name", !"data"}}
!3 = !{{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", \
!"air.arg_name", !"i"}}
!4 = !{{i32 2, i32 6, i32 0}}
"""


def module_of(bodies: Mapping[str, str], *, byte: bool = False) -> str:
    """A kernel for each body, which makes `%y` from the buffer's element `%x` at `%p`."""
    element, size, metal = ("i8", 1, "uchar") if byte else ("i32", 4, "uint")
    parts = [_HEAD]
    for node, (name, body) in enumerate(bodies.items(), 10):
        quoted = "".join(f"\\{code:02X}" for code in name.encode())
        parts.append(_FUNCTION.format(name=quoted, node=node, type=element, body=body))
    nodes = ", ".join(f"!{10 + number}" for number in range(len(bodies)))
    return "".join(parts) + _TAIL.format(nodes=nodes, size=size, metal=metal)


def kernels(*names: str, factor: int = 3, byte: bool = False, refused: Collection[str] = ()) -> str:
    """Kernels that multiply a buffer in place. Those in `refused` have no translation."""
    element = "i8" if byte else "i32"
    bodies = {name: f"%y = mul {element} %x, {n}" for n, name in enumerate(names, factor)}
    bodies |= dict.fromkeys(refused, "%y = call i32 @air.no_such_thing(i32 %x)")
    return module_of(bodies, byte=byte)


def bitcode(text: str) -> bytes:
    return bytes(llvm.parse_assembly(text, llvm.create_context()).as_bitcode())


def air(text: str) -> bytes:
    """Bitcode in Apple's wrapper, padded as in a metallib."""
    module = bitcode(text)
    if module.startswith(b"BC"):
        module = struct.pack("<5I", 0x0B17C0DE, 0, 20, len(module), 0xFFFFFFFF) + module
    return module + bytes(-len(module) % 16)


def metallib(
    functions: Sequence[tuple[str, bytes]],
    *,
    sizes: bool = True,
    kind: int = 2,
    file_type: int = 0,
    versions: Sequence[int] = (),
    system: tuple[int, int, int] = (0x81, 14, 0),
) -> bytes:
    """A library of (name, module). Equal modules are stored once.

    `versions` are AIR's two numbers and Metal's, and `system` a platform's code and release.
    """
    table, code = bytearray(), bytearray()
    offsets: dict[bytes, int] = {}
    for name, module in functions:
        if module not in offsets:
            offsets[module] = len(code)
            code += module
        tags = {
            b"OFFT": struct.pack("<3Q", 0, 0, offsets[module]),
            b"XTRA": b"ENDT",
            b"NAME": name.encode() + b"\0",
            b"TYPE": bytes([kind]),
            b"HASH": hashlib.sha256(module).digest(),
        }
        if sizes:
            tags[b"MDSZ"] = struct.pack("<Q", len(module))
        if versions:
            tags[b"VERS"] = struct.pack("<4H", *versions)
        record = b"".join(tag + struct.pack("<H", len(data)) + data for tag, data in tags.items())
        table += struct.pack("<I", len(record) + 8) + record + b"ENDT"
    start = 92 + len(table)
    header = struct.pack("<4s3H2B2H", b"MTLB", 0x8001, 2, 7, file_type, *system)
    sections = (start + len(code), 88, len(table), start, 0, start, 0, start, len(code))
    return header + struct.pack("<9QI", *sections, len(functions)) + table + code


def library_of(*names: str, factor: int = 3, byte: bool = False) -> bytes:
    """A metallib with one module for each kernel, as Apple's compiler writes it."""
    return metallib([(name, air(kernels(name, factor=factor, byte=byte))) for name in names])


def real_library(name: str) -> Path:
    """The library of one source of the project's manifest, downloaded on first use."""
    sources = load_manifest(ROOT / DEFAULT_MANIFEST).sources
    return locate(next(source for source in sources if source.name == name))
