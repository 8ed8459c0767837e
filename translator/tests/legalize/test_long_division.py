"""64-bit quotients are exact, though they are estimated in floats.

With no float controls the strict executor rounds both ways. Its roots are as far off as Vulkan
allows.
"""

import random
import re

import numpy as np
import pytest

from m2v_gates.runner import Launch, run_kernel
from m2v_gates.strict import run_strictly

MASK = 2**64 - 1
CONTROLS = ("shaderRoundingModeRTEFloat32", "shaderSignedZeroInfNanPreserveFloat32")
EDGES = [
    *(2**bits + step for bits in (1, 16, 24, 31, 32, 40, 53, 62, 63) for step in (-1, 0, 1)),
    *(-1, -2, -3, -16, -(2**32), -(2**40) - 1),
]


def signed(x):
    return (x + 2**63 & MASK) - 2**63


def truncated(x, y):
    x, y = signed(x), signed(y)
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


EXACT = {
    "udiv": lambda x, y: x // y,
    "urem": lambda x, y: x % y,
    "sdiv": truncated,
    "srem": lambda x, y: x - y * truncated(x, y),
}


def pairs():
    """Edges, and multiples of divisors of every length with their neighbours."""
    draw = random.Random(1)
    found = [(x, y) for x in (0, *EDGES) for y in EDGES]
    for _ in range(1000):
        y = draw.getrandbits(draw.randint(1, 64)) or 1
        multiple = draw.randint(0, MASK // y) >> draw.choice((0, 0, 20, 40))
        found += [(multiple * y + step, y) for step in (-1, 0, y - 1)]
    wrapped = [(x & MASK, y & MASK) for x, y in found]
    return [pair for pair in wrapped if pair != (2**63, MASK)][: len(found) // 64 * 64 - 64]


def dividing(operation, type="i64", divisor="%y"):
    return f"""
%p = getelementptr {type}, ptr addrspace(1) %b0, i32 %i
%q = getelementptr {type}, ptr addrspace(1) %b1, i32 %i
%x = load {type}, ptr addrspace(1) %p
%y = load {type}, ptr addrspace(1) %q
%r = {operation} {type} %x, {divisor}
store {type} %r, ptr addrspace(1) %p
ret void"""


def assert_gives(emitted, buffers, expected, threads):
    def is_right(result):
        return result.buffers[0].tolist() == [value & MASK for value in expected]

    given = emitted.spirv, emitted.reflection, Launch(buffers, threads=threads, local_size=32)
    assert is_right(run_strictly(*given, is_right))
    assert is_right(run_kernel(*given, device="cpu"))


@pytest.mark.parametrize(("type", "lanes"), [("i64", 1), ("<2 x i64>", 2)])
@pytest.mark.parametrize("operation", EXACT)
def test_a_division_is_written_out_and_exact(kernel, operation, type, lanes):
    shader, inputs = kernel(dividing(operation, type)), pairs()
    assert not re.search(r"Op[US](Div|Mod|Rem)", shader.listing())
    buffers = dict(enumerate(np.array(inputs, "u8").T.copy()))
    expected = [EXACT[operation](x, y) for x, y in inputs]
    assert_gives(shader.emit(excluded_features=CONTROLS), buffers, expected, len(inputs) // lanes)


@pytest.mark.parametrize("divisor", [1, 2, 16, 7, 2**62, 2**63, MASK - 15])
@pytest.mark.parametrize("operation", EXACT)
def test_a_constant_divisor(kernel, operation, divisor):
    numbers = [x & MASK for x in EDGES[1:]]
    buffers = {0: np.array(numbers, "u8"), 1: np.zeros(32, "u8")}
    emitted = kernel(dividing(operation, divisor=signed(divisor))).emit()
    assert_gives(emitted, buffers, [EXACT[operation](x, divisor) for x in numbers], 32)


@pytest.mark.parametrize("operation", EXACT)
def test_a_power_of_two_needs_no_floats(kernel, operation):
    assert "OpTypeFloat" not in kernel(dividing(operation, divisor=16)).listing()
