"""Integers of more than 64 bits divide, shift and convert as Python's do."""

import numpy as np
import pytest

from m2v_gates.reference.result import Inconclusive, Reason

NUMBERS = [(-1) ** n * (0x1234567 * (n + 3) % 0x7FFFFFFF) for n in range(32)]
LOAD = "%n = load i32, @in[%id]\n"


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def divided(opcode, x, y, bits):
    x, y = (signed(v, bits) if opcode[0] == "s" else v % (1 << bits) for v in (x, y))
    quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    return quotient if opcode.endswith("div") else x - quotient * y


@pytest.mark.parametrize("bits", [65, 96, 128, 300])
@pytest.mark.parametrize("opcode", ["udiv", "sdiv", "urem", "srem"])
def test_division(run, opcode, bits):
    body = f"""{LOAD}%w = sext i32 %n to i{bits}
        %x = shl i{bits} %w, {bits - 32}
        %y = add i{bits} %w, -{1 << 40}
        %by.variable = {opcode} i{bits} %x, %y
        %by.constant = {opcode} i{bits} %x, 1000003
        %both = add i{bits} %by.variable, %by.constant
        %r = trunc i{bits} %both to i32
        store i32 %r, @out[%id]"""
    assert run(body, NUMBERS)[0] == [
        signed(sum(divided(opcode, n << bits - 32, y, bits) for y in (n - (1 << 40), 1000003)), 32)
        for n in NUMBERS
    ]


def test_each_lane_of_a_vector_is_divided_by_itself(run):
    body = f"""{LOAD}%w = sext i32 %n to i128
        %y = insertelement <2 x i128> zeroinitializer, i128 %w, i32 1
        %q = sdiv <2 x i128> <i128 1, i128 {1 << 100}>, %y
        %second = extractelement <2 x i128> %q, i32 1
        %r = trunc i128 %second to i32
        store i32 %r, @out[%id]"""
    assert run(body, NUMBERS)[0] == [signed(divided("sdiv", 1 << 100, n, 128), 32) for n in NUMBERS]


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        ("udiv i128 7, %w", "division by zero"),
        ("srem i256 7, %w", "division by zero"),
        (f"sdiv i96 -{1 << 95}, %less", "one that overflows"),
        ("lshr i128 7, %less", "shift by the width"),
    ],
)
def test_what_is_undefined_is_named(run, operation, cause):
    type = operation.split()[1]
    body = f"""{LOAD}%w = sext i32 %n to {type}
        %less = add {type} %w, -1
        %q = {operation}
        %r = trunc {type} %q to i32
        store i32 %r, @out[%id]"""
    with pytest.raises(Inconclusive, match=cause):
        run(body, [0] * 32)


@pytest.mark.parametrize("opcode", ["sitofp", "uitofp"])
def test_conversion_to_float_rounds_once(run, opcode):
    """The number lies just above the middle between two floats, by less than a double can tell."""
    sign = -1 if opcode == "sitofp" else 1
    body = f"""%w = zext i32 %id to i128
        %x = add i128 %w, {(1 << 100) + (1 << 76)}
        %s = mul i128 %x, {sign}
        %r = {opcode} i128 %s to float
        store float %r, @out[%id]"""
    assert run(body, element="f32")[0] == [sign * 2.0**100] + [sign * (2.0**100 + 2.0**77)] * 31


def test_conversion_from_float_keeps_the_high_bits(run):
    values = np.float32(NUMBERS) * np.float32(2.0**70)
    body = """%x = load float, @in[%id]
        %w = fptosi float %x to i128
        %high = ashr i128 %w, 70
        %n = trunc i128 %high to i64
        %r = sitofp i64 %n to float
        store float %r, @out[%id]"""
    assert run(body, values, element="f32")[0] == np.float32(NUMBERS).tolist()


def test_a_conversion_that_is_wider_still_is_not_cut_short(run):
    body = "%w = zext i32 %id to i512\n%r = uitofp i512 %w to float\nstore float %r, @out[%id]"
    with pytest.raises(Inconclusive) as raised:
        run(body, element="f32")
    assert raised.value.reason is Reason.Unsupported
