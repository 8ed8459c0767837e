"""Fast math may regroup an expression whose steps are exact as written, and nothing else may."""

import numpy as np
import pytest

from m2v_gates.reference.launch import Buffer

X = ((255 - np.arange(32) % 16) / 256).astype(np.float16)
K = np.float16(13)
ONE = np.float16(1)


def halves(run, body, data=X):
    """The output of a body that computes the half %r from the half %x."""
    whole = f"""
        %from = getelementptr half, ptr addrspace(1) %in, i32 %id
        %x = load half, ptr addrspace(1) %from
        {body}
        %to = getelementptr half, ptr addrspace(1) %out, i32 %id
        store half %r, ptr addrspace(1) %to"""
    return run(whole, Buffer.of("f16", data), element="f16")[1].outputs[1]


def accepts(output, values):
    return not output.wrong(np.asarray(values, np.float16).view(np.uint8)).any()


def fade(first, second):
    return f"%s = fadd {first} half %x, -1.0\n%r = fmul {second} half %s, 13.0"


MOVES = """
    %s = fsub fast half 1.0, %x
    %v = insertelement <2 x half> poison, half %s, i64 1
    %w = shufflevector <2 x half> %v, <2 x half> poison, <2 x i32> <i32 1, i32 1>
    %n = fneg fast <2 x half> %w
    %c = icmp ult i32 %id, 64
    %chosen = select fast i1 %c, <2 x half> %n, <2 x half> <half 1.0, half 2.0>
    br i1 %c, label %join, label %other
    other:
    br label %join
    join:
    %p = phi <2 x half> [ %chosen, %entry ], [ <half 0.0, half 1.0>, %other ]
    %m = fmul fast <2 x half> %p, <half 1.0, half 13.0>
    %r = extractelement <2 x half> %m, i64 1"""
FUSED = (
    "%s = fadd fast half %x, -1.0\n%r = call fast half @air.fma.f16(half %s, half 13.0, half 0.0)"
)


@pytest.mark.parametrize(
    "body", [fade("fast", "fast"), fade("reassoc", "reassoc nsz"), MOVES, FUSED], ids=range(4)
)
def test_a_product_may_be_multiplied_out(run, body):
    output = halves(run, body)
    assert (X * K - K != (X - ONE) * K).any()
    assert accepts(output, X * K - K)
    assert not output.unstable.any()
    assert not accepts(output, (X - ONE) * np.float16(14))


@pytest.mark.parametrize(
    "flags", [("", ""), ("fast", ""), ("", "fast"), ("contract nnan ninf nsz arcp afn",) * 2]
)
def test_every_step_needs_the_flag(run, flags):
    output = halves(run, fade(*flags))
    assert accepts(output, (X - ONE) * K)
    assert not accepts(output, X * K - K)


def test_a_sum_may_be_reassociated(run):
    x = np.arange(480, 512, dtype=np.float16)
    output = halves(run, "%s = fadd fast half %x, -470.0\n%r = fadd fast half %s, 0.0625", x)
    assert accepts(output, x + np.float16(0.0625) - np.float16(470))


def test_a_quotient_may_be_split(run):
    output = halves(run, "%s = fadd fast half %x, -1.0\n%r = fdiv fast half %s, 3.0")
    third = ONE / np.float16(3)
    assert accepts(output, X * third - third)


def test_what_no_grouping_rounds_stays_exact(run):
    x = np.arange(32, dtype=np.float16) + np.float16(2)
    output = halves(run, fade("fast", "fast"), x)
    assert accepts(output, (x - ONE) * K)
    assert not output.floats[0].tolerance.any()
