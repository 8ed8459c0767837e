"""Inputs written for these tests, and the command as a user runs it."""

import hashlib
import os
import struct
import subprocess
import sys

import llvmlite.binding as llvm

HEAD = """\
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64\
-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256\
-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"
"""
FUNCTION = """
define void @"{name}"(ptr addrspace(1) %data, i32 %i) {{
  %p = getelementptr inbounds {type}, ptr addrspace(1) %data, i32 %i
  %x = load {type}, ptr addrspace(1) %p
  %y = {operation}
  store {type} %y, ptr addrspace(1) %p
  ret void
}}
!{node} = !{{ptr @"{name}", !0, !1}}
"""
TAIL = """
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


def kernels(*names, factor=3, byte=False, refused=()):
    """A module whose kernels multiply a buffer in place. Those in `refused` cannot translate."""
    type, size, metal = ("i8", 1, "uchar") if byte else ("i32", 4, "uint")
    text = HEAD
    for number, name in enumerate(names):
        operation = f"mul {type} %x, {factor + number}"
        if name in refused:
            operation = "call i32 @air.no_such_thing(i32 %x)"
        quoted = "".join(f"\\{byte:02X}" for byte in name.encode())
        text += FUNCTION.format(name=quoted, node=10 + number, type=type, operation=operation)
    if refused:
        text += "declare i32 @air.no_such_thing(i32)\n"
    nodes = ", ".join(f"!{10 + number}" for number in range(len(names)))
    return text + TAIL.format(nodes=nodes, size=size, metal=metal)


def bitcode(text):
    return llvm.parse_assembly(text, llvm.create_context()).as_bitcode()


def air(text):
    """Bitcode in Apple's wrapper, padded as in a metallib."""
    module = bitcode(text)
    if module.startswith(b"BC"):
        module = struct.pack("<5I", 0x0B17C0DE, 0, 20, len(module), 0xFFFFFFFF) + module
    return module + bytes(-len(module) % 16)


def metallib(functions, *, sizes=True, kind=2, file_type=0):
    """A library of (name, module). Equal modules are stored once."""
    table, code, offsets = b"", b"", {}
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
        record = b"".join(tag + struct.pack("<H", len(data)) + data for tag, data in tags.items())
        table += struct.pack("<I", len(record) + 8) + record + b"ENDT"
    start = 92 + len(table)
    header = struct.pack("<4s3H2B2H", b"MTLB", 0x8001, 2, 7, file_type, 0x81, 14, 0)
    sections = (start + len(code), 88, len(table), start, 0, start, 0, start, len(code))
    return header + struct.pack("<9QI", *sections, len(functions)) + table + code


def library_of(*names, **changes):
    return metallib([(name, air(kernels(name, **changes))) for name in names])


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def assembled(text):
    command = ["spirv-as", "--preserve-numeric-ids", "--target-env", "spv1.6", "-", "-o", "-"]
    return subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout


COMMAND = (sys.executable, "-m", "metal2vulkan")


def command(*arguments, **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done
