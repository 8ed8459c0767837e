import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from m2v_gates.runner import Launch
from m2v_gates.runner.facts import RECONVERGENCE
from m2v_gates.runner.shaders import without_reconvergence_mode
from m2v_gates.strict import RuleBroken, run_strictly
from metal2vulkan import TransformOptions, disassemble, translate_reflected_with_options
from metal2vulkan.legalize.reconvergence import Promise, find_promises
from metal2vulkan.spirv.names import ExecutionModel, Op, Scope
from metal2vulkan.spv.nodes import BOOL, U32
from metal2vulkan.target import DEFAULT
from translator.tests.legalize.machine import Sketch

VARIANTS = Path(__file__).parents[3] / "corpus/simd/reconverge_variants.ll"
RUNS = {
    run["entry"]: run for run in tomllib.loads(VARIANTS.with_suffix(".toml").read_text())["run"]
}
MAXIMAL, WEAKER = "MaximallyReconvergesKHR", "SubgroupUniformControlFlowKHR"
MODES = {
    "never_parted": (None, None),
    "whole_simdgroups_part": (None, None),
    "after_a_barrier": (None, None),
    "partial_simdgroup": (MAXIMAL, None),
    "one_simdgroup": (MAXIMAL, WEAKER),
    "after_a_loop": (MAXIMAL, WEAKER),
    "exchange": (MAXIMAL, WEAKER),
    "after_returns": (MAXIMAL, None),
    "next_trip": (MAXIMAL, None),
}
"""Of each kernel: by default, and with maximal reconvergence excluded."""


def translated(entry, *excluded, simd="native"):
    """The module, its reflection and its mode, on which they must agree."""
    options = TransformOptions(excluded_features=excluded, simd=simd)
    spirv, reflection = translate_reflected_with_options(VARIANTS, options=options, entry=entry)
    (mode,) = re.findall(f"{MAXIMAL}|{WEAKER}", disassemble(spirv)) or [None]
    named = {*reflection.required_features, *reflection.required_extensions}
    assert named & {*RECONVERGENCE[MAXIMAL], *RECONVERGENCE[WEAKER]} == {
        *RECONVERGENCE.get(mode, ())
    }
    return spirv, reflection, mode


def run(entry, spirv, reflection):
    size, expected = RUNS[entry]["threadgroup"], RUNS[entry]["expected"]["0"]["values"]
    buffers = {0: np.zeros(size, np.uint32), 1: 2 + 3 * np.arange(size, dtype=np.uint32)}
    launch = Launch(buffers, groups=1, local_size=size)
    run_strictly(spirv, reflection, launch, lambda result: result.buffers[0].tolist() == expected)


@pytest.mark.parametrize("simd", ["native", "cluster32"])
@pytest.mark.parametrize("entry", MODES)
def test_a_kernel_asks_for_a_mode_only_if_it_is_wrong_without(entry, simd):
    spirv, reflection, mode = translated(entry, simd=simd)
    assert mode == MODES[entry][0]
    run(entry, spirv, reflection)
    plain, *rest = translated(entry, *RECONVERGENCE[MAXIMAL], *RECONVERGENCE[WEAKER], simd=simd)
    assert without_reconvergence_mode(spirv, MAXIMAL) == plain
    if mode:
        with pytest.raises(RuleBroken, match="need not have met again"):
            run(entry, plain, rest[0])


@pytest.mark.parametrize("excluded", RECONVERGENCE[MAXIMAL])
@pytest.mark.parametrize("entry", MODES)
def test_the_weaker_mode_stands_in_where_it_serves_whole_simdgroups(entry, excluded):
    spirv, reflection, mode = translated(entry, excluded)
    assert mode == MODES[entry][1]
    if mode:
        run(entry, spirv, reflection)


def test_the_weaker_mode_does_not_serve_one_of_two_simdgroups_in_a_subgroup():
    assert translated("one_simdgroup", "shaderMaximalReconvergence", simd="cluster32")[2] is None


def test_emulated_simdgroups_need_no_mode():
    assert translated("after_returns", simd="emulate")[2] is None


def test_an_operation_whose_result_is_not_used_needs_no_mode(kernel):
    body = """%odd = trunc i32 %i to i1
    br i1 %odd, label %put, label %sum
    put:
    store i32 1, ptr addrspace(1) %b0
    br label %sum
    sum:
    %s = call i32 @air.simd_sum.u.i32(i32 %i)
    store i32 RESULT, ptr addrspace(1) %b1
    ret void"""
    outside = "declare i32 @air.simd_sum.u.i32(i32)"
    listings = (kernel(body.replace("RESULT", x), outside=outside).listing() for x in ("%s", "%i"))
    assert [MAXIMAL in listing for listing in listings] == [True, False]


@pytest.mark.parametrize(
    ("outer", "excluded", "wanted"),
    [
        ("uniform", [], []),
        ("vote", [], [Promise.SubgroupUniform]),
        ("vote", ["shaderSubgroupUniformControlFlow"], [Promise.Maximal]),
        ("own", [], [Promise.Maximal]),
        ("own", ["shaderMaximalReconvergence"], []),
    ],
)
def test_a_vertex_function_gets_the_weakest_mode_that_serves(outer, excluded, wanted):
    b = Sketch()
    b.module.model = ExecutionModel.Vertex
    scope, own = b.u32(Scope.Subgroup), b.compare(Op.ULessThan, b.thread, 9)
    vote = b.compare(Op.INotEqual, b.op(Op.GroupNonUniformBallot, U32, scope, own), 0)
    with b.when({"uniform": b.bits(BOOL, 1), "vote": vote, "own": own}[outer]):
        with b.when(b.compare(Op.ULessThan, b.thread, 2)):
            b.print(b.thread)
        b.print(b.op(Op.GroupNonUniformQuadSwap, U32, scope, b.thread, b.u32(0)))
    assert list(find_promises(b.module, False, DEFAULT.without(excluded)).values()) == wanted


def test_helper_invocations_take_part_in_a_quad_operation_without_a_mode():
    b = Sketch()
    b.module.model = ExecutionModel.Fragment
    operands = b.u32(Scope.Subgroup), b.thread, b.u32(0)
    b.print(b.op(Op.GroupNonUniformQuadSwap, U32, *operands))
    b.print(shuffle := b.op(Op.GroupNonUniformShuffle, U32, *operands))
    assert find_promises(b.module, False, DEFAULT) == {shuffle: Promise.Maximal}
