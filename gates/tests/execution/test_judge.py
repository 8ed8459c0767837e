from dataclasses import replace

import pytest

from m2v_gates.errors import GateError
from m2v_gates.execution.drivers import judge_device
from m2v_gates.execution.judging import describe_device, judge
from m2v_gates.execution.planning import device_options
from m2v_gates.verdicts import Status
from metal2vulkan import TransformOptions, spirv
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.reflect import ThreadgroupMemory
from metal2vulkan.spirv.names import Op


def rewriting(change):
    """A tamper function that passes each instruction through `change`, which may drop it."""

    def tamper(module):
        parsed = spirv.parse(module.spirv)
        changed = filter(None, map(change, parsed.instructions))
        return replace(module, spirv=spirv.assemble(parsed._replace(instructions=list(changed))))

    return tamper


def exchanging(old, new):
    return rewriting(lambda i: i._replace(opcode=new) if i.opcode == old else i)


def reflecting(**changes):
    return lambda module: replace(module, reflection=replace(module.reflection, **changes))


def test_a_sound_module_matches_by_both_routes(subject, events):
    verdict = judge(subject(validation_layer=True))
    assert (verdict.status, verdict.coverage, verdict.extra["runs"]) == (Status.Match, 1, 2)
    assert [options.constants for options in events[1:-2]] == [(), ((2, 3),)]
    assert events[-1] == "device"


@pytest.mark.parametrize(("route", "constants"), [("baked", ((2, 3),)), ("specialized", ())])
def test_a_route_can_be_chosen(subject, events, route, constants):
    assert judge(subject(constants=route)).status is Status.Match
    assert [options.constants for options in events[1:-1]] == [constants]


def test_a_fault_in_one_route_is_found(subject):
    def tamper(module):
        is_open = not module.reflection.function_constants[0].baked
        return exchanging(Op.ISub, Op.IAdd)(module) if is_open else module

    assert "eight, specialized" in judge(subject(tamper)).detail


def test_wrong_integers_are_shown(subject):
    verdict = judge(subject(exchanging(Op.SLessThan, Op.SLessThanEqual)))
    assert (verdict.status, verdict.reason) == (Status.Mismatch, "wrong values")
    assert verdict.detail.endswith("(out): 1 of 40 bytes differ; i32 [4] should be 14, is 11")


def test_wrong_floats_are_shown(subject):
    verdict = judge(subject(exchanging(Op.FDiv, Op.FMul)))
    assert verdict.status is Status.Mismatch
    assert "buffer 2 (reals)" in verdict.detail
    assert "f32 [0] should be 0.33333334" in verdict.detail


def test_dropped_stores_are_a_mismatch(subject):
    verdict = judge(subject(rewriting(lambda i: i.opcode != Op.Store and i)))
    assert verdict.status is Status.Mismatch


def test_every_tier_runs(subject):
    def tamper(module):
        return exchanging(Op.FDiv, Op.FMul)(module) if module.reflection.tier == "bda" else module

    assert judge(subject(tamper)).status is Status.Match
    assert "tier bda" in judge(subject(tamper, every_tier=True)).detail


def test_buffer_offsets_are_exercised(subject):
    options = TransformOptions(buffer_offsets=True)
    assert judge(subject(options=options)).status is Status.Match


def test_partial_threadgroups_use_dispatch_threads(subject, sidecar, events):
    verdict = judge(subject(sidecar=sidecar.replace("threadgroups = 2", "threads = 7")))
    assert verdict.status is Status.Match
    assert events[1].dispatch_threads


def test_an_outside_module_is_bound_by_the_contract(subject, events):
    def anonymous(module):
        return replace(module, reflection=None)

    assert judge(subject(anonymous)).status is Status.Match
    assert events[-3].kernel_local_size == (4, 1, 1)
    wrong = exchanging(Op.FDiv, Op.FMul)
    assert judge(subject(lambda module: anonymous(wrong(module)))).status is Status.Mismatch


def refuse(module):
    raise UnsupportedError("unknown intrinsic", "air.teleport")


@pytest.mark.parametrize(
    ("tamper", "edit", "reason"),
    [
        (refuse, ("", ""), "not translated"),
        (refuse, ("count = 10", "count = 6"), "not translated"),
        (reflecting(), ("count = 10", "count = 6"), "out of bounds"),
        (reflecting(required_features=("timeTravel",)), ("", ""), "over a device limit"),
        (
            reflecting(threadgroup_memory=ThreadgroupMemory(1 << 30)),
            ("", ""),
            "over a device limit",
        ),
    ],
)
def test_inconclusive_is_decided_before_vulkan(subject, sidecar, events, tamper, edit, reason):
    verdict = judge(subject(tamper, sidecar.replace(*edit)))
    assert (verdict.status, verdict.reason) == (Status.Inconclusive, reason)
    assert "device" not in events


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (("[7, 8,", "[7, 9,"), "the reference contradicts the expected values"),
        (("[7, 8,", "[7, 8, 0, 0, 0, 0, 0,"), "bad sidecar"),
        (("threadgroups", "thread_groups"), "bad sidecar"),
    ],
)
def test_a_wrong_sidecar_is_red(subject, sidecar, edit, reason):
    verdict = judge(subject(sidecar=sidecar.replace(*edit)))
    assert (verdict.status, verdict.reason) == (Status.Mismatch, reason)


def test_a_reflection_that_omits_a_constant_is_red(subject):
    verdict = judge(subject(reflecting(function_constants=()), constants="specialized"))
    assert verdict.status is Status.Mismatch


@pytest.mark.parametrize(
    ("sizes", "asked", "mode"),
    [
        ((8, 8), None, "emulate"),
        ((32, 32), None, "native"),
        ((8, 64), None, "native"),
        ((64, 64), None, "cluster32"),
        ((8, 8), "native", "native"),
    ],
)
def test_the_simd_mode_follows_the_device(subject, sizes, asked, mode):
    facts = judge_device({"device": "cpu"}).facts
    limits = {"minSubgroupSize": sizes[0], "maxSubgroupSize": sizes[1]}
    limits["requiredSubgroupSizeStages"] = 0x20
    facts = replace(facts, limits={**facts.limits, **limits})
    assert device_options(subject(simd=asked), facts).simd == mode


def test_the_driver_is_described():
    description = describe_device({"device": "cpu"})
    assert "llvmpipe" in description
    if "Mesa 22." in description:
        assert "helper threads load zeros" in description
        assert description.endswith("ends loops after 65535 iterations")
    with pytest.raises(GateError, match="matches 'abacus'"):
        describe_device({"device": "abacus"})
