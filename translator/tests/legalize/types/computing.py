"""Runs a table of operations on a device that lacks some types."""

import numpy as np

from m2v_gates.runner import Launch, run_kernel
from m2v_gates.strict import run_strictly
from metal2vulkan import disassemble

TYPES = ("shaderInt8", "shaderInt16", "shaderInt64", "shaderFloat16")
STORAGE = ("storageBuffer8BitAccess", "storageBuffer16BitAccess")


def computed(kernel, type, operands, operations, excluded, tier="primary", outside="", lanes=1):
    """The bits of each operation's results, by its text.

    An operation is lines of AIR that make `%r` of `%x` and `%y`, and the type of `%r`. `$` keeps
    its other names apart, and `T` is the operands' type. Each result is stored in 8 bytes a lane.
    """
    x, y = (np.resize(each, -(-len(each) // 64) * 64) for each in operands)
    full = type if lanes == 1 else f"<{lanes} x {type}>"
    lines = [
        f"%{name}p = getelementptr {full}, ptr addrspace(1) %b{n}, i32 %i\n"
        f"%{name} = load {full}, ptr addrspace(1) %{name}p"
        for n, name in enumerate("xy")
    ]
    for n, (text, result) in enumerate(operations):
        lines.append(text.replace("$", f"o{n}.").replace("%r ", f"%r{n} ").replace("T", full))
        wide = result if lanes == 1 else f"<{lanes} x {result}>"
        lines += [
            f"%at{n} = add i32 %i, {n * len(x) // lanes}",
            f"%to{n} = getelementptr [{lanes} x i64], ptr addrspace(1) %b2, i32 %at{n}",
            f"store {wide} %r{n}, ptr addrspace(1) %to{n}, align 8",
        ]
    shader = kernel("\n".join([*lines, "ret void"]), 3, outside)
    emitted = shader.emit(tier, excluded_features=excluded)
    assert set(excluded).isdisjoint(emitted.reflection.required_features)
    assert "Int64" not in disassemble(emitted.spirv) or "shaderInt64" not in excluded
    buffers = {0: x, 1: y, 2: np.zeros(len(operations) * len(x), "u8")}
    launch = Launch(buffers, threads=len(x) // lanes, local_size=16)
    given = emitted.spirv, emitted.reflection, launch
    for result in (run_kernel(*given, device="cpu"), run_strictly(*given, lambda _: True)):
        rows = result.buffers[2].reshape(len(operations), -1, lanes)
        yield {
            text: _lanes(row, type)[: len(operands[0])]
            for (text, type), row in zip(operations, rows, strict=True)
        }


def _lanes(row, type):
    size = {"half": 2, "float": 4, "double": 8}.get(type) or int(type[1:]) // 8
    return row.copy().view(f"u{size}")[:, : row.shape[1]].ravel()
