"""Simdgroup functions on 8, 16 and 64 bits, where subgroup instructions take only 32."""

import numpy as np
import pytest

from m2v_gates.runner import Launch
from m2v_gates.strict import run_strictly

EXTENDED = "shaderSubgroupExtendedTypes"
TYPES = ("shaderInt8", "shaderInt16", "shaderInt64", "shaderFloat16")
THREADS = 64


def each(reduce, width=32):
    return lambda x: reduce(x.reshape(-1, width), axis=1).repeat(width).astype(x.dtype)


def signed(function):
    return lambda x: function(x.view(f"i{x.itemsize}")).view(x.dtype)


def sums_before(x, width):
    return x.reshape(-1, width).cumsum(axis=1, dtype=x.dtype).ravel() - x


ON_ALL = {
    "simd_sum{u}": each(np.sum),
    "quad_sum{u}": each(np.sum, 4),
    "simd_max{u}": each(np.max),
    "simd_prefix_exclusive_sum{u}": lambda x: sums_before(x, 32),
    "quad_prefix_exclusive_sum{u}": lambda x: sums_before(x, 4),
    "simd_shuffle_xor{u}": lambda x: x[np.arange(THREADS) ^ 5],
}
ON_INTEGERS = {
    "simd_product.u": each(np.prod),
    "simd_xor.u": each(np.bitwise_xor.reduce),
    "simd_min.s": signed(each(np.min)),
    "simd_max.s": signed(each(np.max)),
}


@pytest.mark.parametrize(
    ("simd", "excluded"), [("native", [EXTENDED]), ("cluster32", TYPES)], ids=["extended", "types"]
)
@pytest.mark.parametrize("suffix", ["i8", "i16", "i64", "f16"])
def test_the_results_are_those_of_the_type(kernel, suffix, simd, excluded):
    generator, size = np.random.default_rng(3), int(suffix[1:]) // 8
    if suffix == "f16":
        type, x = "half", (generator.integers(-40, 40, THREADS) / 4).astype("f2")
        functions = {name.format(u=""): f for name, f in ON_ALL.items()}
    else:
        type, x = suffix, np.frombuffer(generator.bytes(THREADS * size), f"u{size}") | 1
        functions = {name.format(u=".u"): f for name, f in (ON_ALL | ON_INTEGERS).items()}
    lines = [
        f"%p = getelementptr {type}, ptr addrspace(1) %b0, i32 %i",
        f"%x = load {type}, ptr addrspace(1) %p",
    ]
    declarations = []
    for n, name in enumerate(functions):
        more = ", i16" * ("shuffle" in name)
        declarations.append(f"declare {type} @air.{name}.{suffix}({type}{more})")
        lines += [
            f"%r{n} = call {type} @air.{name}.{suffix}({type} %x{more and more + ' 5'})",
            f"%at{n} = add i32 %i, {n * THREADS}",
            f"%to{n} = getelementptr {type}, ptr addrspace(1) %b1, i32 %at{n}",
            f"store {type} %r{n}, ptr addrspace(1) %to{n}",
        ]
    shader = kernel("\n".join([*lines, "ret void"]), 2, "\n".join(declarations))
    spirv, reflection, _ = shader.emit("raw", simd=simd, excluded_features=excluded)
    assert reflection.simd_mode == simd and EXTENDED not in reflection.required_features
    launch = Launch(
        {0: x, 1: np.zeros(len(functions) * THREADS, x.dtype)}, threads=THREADS, local_size=64
    )
    rows = run_strictly(spirv, reflection, launch).buffers[1].reshape(-1, THREADS)
    for row, (name, function) in zip(rows, functions.items(), strict=True):
        assert row.tolist() == function(x).tolist(), name
