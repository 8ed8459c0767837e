"""Launches made from a signature alone."""

import re
from dataclasses import replace

import numpy as np
import pytest

import metal2vulkan
from gates.tests.execution.test_planning import subject_of
from gates.tests.reference.kernels import COPY, kernel_text
from m2v_gates.execution.judging import judge
from m2v_gates.inputs.evidence import gather_here
from m2v_gates.inputs.plan import LaunchPlan
from m2v_gates.inputs.search import KernelSearch
from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.scalars import decode
from m2v_gates.verdicts import Status


def test_automatic_inputs_are_seeded_and_hold_edge_values():
    first, again = (
        gather_here(kernel_text(COPY, types=("float",) * 2), "k", [], {}, None) for _ in "12"
    )
    data = first.results[0].launch.buffers[0].data
    assert np.array_equal(data, again.results[0].launch.buffers[0].data)
    values = decode("f32", data)
    assert np.isnan(values).any() and np.isinf(values).any()


def test_automatic_inputs_avoid_undefined_behaviour():
    body = "%d = load i32, @in[%id]\n%v = shl i32 3, %d\nstore i32 %v, @out[%id]"
    assert gather_here(kernel_text(body), "k", [], {}, None).coverage == 1


@pytest.mark.parametrize("body", ["", "store i32 7, @out[%id]", "store i32 7, @out[0]"])
def test_constant_output_is_trivial(body):
    with pytest.raises(Inconclusive) as raised:
        gather_here(kernel_text(body), "k", [], {}, None)
    assert raised.value.reason is Reason.Trivial


def test_constant_output_is_evidence_on_request_unless_nothing_is_stored():
    evidence = gather_here(kernel_text("store i32 7, @out[%id]"), "k", [], {}, None, True)
    assert evidence.results[0].extremes == {7} and evidence.results[0].varied
    with pytest.raises(Inconclusive):
        gather_here(kernel_text(""), "k", [], {}, None, True)


def test_a_scalar_power_gets_operands_for_which_it_is_a_number():
    body = """%x = load float, @in[0]\n%y = load float, @in[1]
%v = call float @air.pow.f32(float %x, float %y)\nstore float %v, @out[%id]"""
    evidence = gather_here(kernel_text(body, types=("float",) * 2), "k", [], {}, None)
    assert len({result.extremes for result in evidence.results}) > 1


def test_a_kernel_with_simdgroups_also_runs_with_a_partial_one():
    body = "%x = load i32, @in[%id]\n%v = call i32 @air.simd_sum.s.i32(i32 %x)\n"
    evidence = gather_here(kernel_text(body + "store i32 %v, @out[%id]"), "k", [], {}, None)
    partial = [result for result in evidence.results if result.launch.threadgroup[0] % 32]
    assert [result.is_extra for result in partial] == [True]


def test_output_that_varies_only_between_launches_counts():
    evidence = gather_here(kernel_text(COPY.replace("@in[%id]", "@in[0]")), "k", [], {}, None)
    assert len({result.extremes for result in evidence.results}) > 1


def test_mutation_finds_the_launch_that_meets_a_bound_exactly(real):
    """A vector kernel takes its slow path when `index + 2 > size`."""
    entry = metal2vulkan.open_library(real("mlx")).find("vn_copyfloat32float32")
    evidence = gather_here(entry.data, entry.name, [], {}, None)
    sizes = {int(decode("u32", result.launch.buffers[2].data)[0]) for result in evidence.results}
    assert {size % 2 == 0 for size in sizes} == {True, False}


def test_mutation_sets_flags_one_by_one(real):
    """The recipe gives `align_Q` and `align_K`, constants 200 and 201, the same value."""
    name = "steel_attention_float16_bq32_bk32_bd72_bv72_wm4_wn1_maskfloat16"
    entry = metal2vulkan.open_library(real("mlx")).find(name)
    given = [r.launch.constants for r in gather_here(entry.data, name, [], {}, None).results]
    assert any(constants[200] != constants[201] for constants in given)


def test_no_mutation_divides_by_zero():
    """The quotient may bound a loop, which a device then runs for billions of turns."""
    body = "%d = load i32, @in[0]\n%unused = udiv i32 9, %d\nstore i32 %id, @out[%id]"
    search = KernelSearch(Kernel(kernel_text(body)), {})
    plan = LaunchPlan((32,), values={"in": 0})
    assert search.probe(plan) and not search.probe(plan, is_mutation=True)


def test_an_integer_that_is_an_offset_in_bytes_gets_aligned_values():
    body = """%n = load i32, @in[%id]\n%p = getelementptr i8, ptr addrspace(1) %in, i32 %n
%v = load i32, ptr addrspace(1) %p, align 4\nstore i32 %v, @out[%id]"""
    assert gather_here(kernel_text(body), "k", [], {}, None).coverage == 1


@pytest.mark.parametrize(
    ("type", "size"), [("char", 1), ("ulong", 8), ("float3", 16), ("packed_half3", 6), ("S", 4)]
)
def test_an_argument_with_no_declared_size_has_that_of_its_type(type, size):
    text = re.sub(r'!"air.arg_type_size", i32 \d+, ', "", kernel_text(COPY, types=(type, "int")))
    assert Kernel(text).signature.buffers[0].element_size == size
    assert gather_here(text, "k", [], {}, None).coverage == 1


@pytest.mark.parametrize("operation", ["fadd half %x, %x", "fmul fast half %x, 0xH4200"])
def test_a_module_that_may_flush_half_denormals_is_caught(operation):
    body = f"%x = load half, @in[%id]\n%v = {operation}\nstore half %v, @out[%id]"
    sound = subject_of(kernel_text(body, types=("half", "half")).encode(), "k", device="strict")
    assert judge(sound).status is Status.Match
    excluded = {"excluded_features": ["shaderDenormPreserveFloat16"]}
    verdict = judge(replace(sound, translate=lambda o: sound.translate(replace(o, **excluded))))
    assert verdict.status is Status.Mismatch and "without DenormPreserve" in verdict.detail


@pytest.mark.parametrize(
    ("tail", "is_kept"), [("", False), ("%s = call i32 @air.simd_sum.s.i32(i32 %id)", True)]
)
def test_a_mutation_whose_rows_overlap_is_kept_only_where_the_stores_have_an_order(tail, is_kept):
    """Each thread fills two cells of its row. Rows of one cell overlap."""
    body = f"""%width = load i32, @in[0]\n%row = mul i32 %lid, %width
%a = getelementptr i32, ptr addrspace(3) @tile, i32 %row
%b = getelementptr i32, ptr addrspace(3) %a, i32 1
store i32 %lid, ptr addrspace(3) %a\nstore i32 99, ptr addrspace(3) %b
call void @air.wg.barrier(i32 2, i32 1)
%v = load i32, ptr addrspace(3) %a\nstore i32 %v, @out[%id]\n{tail}"""
    tile = "@tile = internal addrspace(3) global [128 x i32] undef"
    search = KernelSearch(Kernel(kernel_text(body, tile)), {})
    base = search.probe(LaunchPlan((32,), values={"in": 2}))
    assert search.probe_near(LaunchPlan((32,), values={"in": 3}), base)
    assert bool(search.probe_near(LaunchPlan((32,), values={"in": 1}), base)) is is_kept
