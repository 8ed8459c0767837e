"""Lanes meet again only where the module's execution mode has a device promise it."""

import numpy as np
import pytest

from m2v_gates.runner import Launch, open_device, run_kernel
from m2v_gates.runner.facts import RECONVERGENCE
from m2v_gates.strict import RuleBroken, run_strictly
from m2v_gates.verdicts import VerdictReason

MODES = [None, "SubgroupUniformControlFlowKHR", "MaximallyReconvergesKHR"]
CORE, SUBGROUP, MAXIMAL = range(3)
SOURCE = """layout(local_size_x = 96) in;
layout(binding = 0) buffer Out {{ uint y[]; }};
shared uint s[96];
uint n, g, at, v;
void part() {{ if (n < 4) v++; }}
void leave() {{ if (n < 4) return; v++; }}
void give(uint x) {{ y[96 * gl_WorkGroupID.x + at] += x; }}
void sum() {{ give(subgroupAdd(1)); }}
void put() {{ s[at] = at; }}
void get(uint lane) {{ give(s[32 * g + lane]); }}
void main() {{ n = gl_SubgroupInvocationID; g = gl_SubgroupID; at = 32 * g + n; v = 0; {} }}"""
AT = np.arange(192) % 96
N, G = AT % 32, AT // 32
ALL, SECOND, ODD = np.full(192, 32), 32 * (G == 1), 16 * (N % 2)
COUNT = "for (uint k = 0; k < 3; k++)"

KERNELS = {
    "uniform flow": (CORE, "part(); sum();", ALL),
    "uniform branch": (CORE, "if (gl_WorkGroupID.x < 9) { part(); sum(); }", ALL),
    "uniform loop": (CORE, COUNT + "{ sum(); part(); }", 3 * ALL),
    "never parted": (CORE, "if (n % 2 == 1) sum();", ODD),
    "after the outer merge": (CORE, "if (g == 1) part(); sum();", ALL),
    "after a loop": (CORE, COUNT + "{ if (k == g || k == n) break; part(); } sum();", ALL),
    "split on a later trip": (
        *(CORE, COUNT + "if (k + g < 3) { part(); if (k == 0) sum(); }", ALL),
    ),
    "one subgroup": (SUBGROUP, "if (g == 1) { part(); sum(); }", SECOND),
    "others have returned": (SUBGROUP, "if (g != 1) return; part(); sum();", SECOND),
    "others have left the loop": (
        *(SUBGROUP, COUNT + "{ if (k > g) break; part(); sum(); }", 32 * (G + 1)),
    ),
    "shuffle": (SUBGROUP, "if (g == 1) { part(); give(subgroupShuffle(n, 1)); }", G == 1),
    "some lanes": (MAXIMAL, "if (n % 2 == 1) { part(); sum(); }", ODD),
    "lanes have returned": (MAXIMAL, "if (n % 2 == 0) return; part(); sum();", ODD),
    "a return from a call": (MAXIMAL, "leave(); sum();", ALL),
    "continue": (MAXIMAL, COUNT + "{ sum(); if (n < 4) continue; v++; }", 3 * ALL),
    "switch": (MAXIMAL, "if (n % 2 == 1) { switch (n) { case 1: v++; } sum(); }", ODD),
}  # fmt: skip
EXCHANGES = {
    "across the branch": (SUBGROUP, "part(); put(); subgroupBarrier(); get(n ^ 4);", AT ^ 4),
    "on one side of it": (CORE, "part(); put(); subgroupBarrier(); get(n ^ 1);", AT ^ 1),
    "before it": (CORE, "put(); subgroupBarrier(); part(); subgroupBarrier(); get(n ^ 4);", AT ^ 4),
}


def run(kernels, body, expected, mode):
    module = kernels.with_mode(kernels.glsl(SOURCE.format(body)), MODES[mode])
    launch = Launch({0: np.zeros(192, np.uint32)}, groups=2)
    reflection = kernels.reflection(launch, subgroup_size=32)
    run_strictly(module, reflection, launch, lambda result: (result.buffers[0] == expected).all())


def reports(kernels, weakest, body, expected):
    """What is broken with each mode that is too weak. The others must give the right values."""
    for mode in range(weakest, len(MODES)):
        run(kernels, body, expected, mode)
    for mode in range(weakest):
        with pytest.raises(RuleBroken, match="need not have met again") as raised:
            run(kernels, body, expected, mode)
        yield raised.value


@pytest.mark.parametrize("name", KERNELS)
def test_an_operation_sees_only_the_lanes_that_are_promised(kernels, name):
    for broken in reports(kernels, *KERNELS[name]):
        assert broken.reason is VerdictReason.NoReconvergence
        assert "OpGroupNonUniform" in broken.detail


@pytest.mark.parametrize("name", EXCHANGES)
def test_a_subgroup_barrier_orders_only_the_lanes_that_are_promised(kernels, name):
    weakest, body, expected = EXCHANGES[name]
    for broken in reports(kernels, weakest, f"if (g == 1) {{ {body} }}", expected * (G == 1)):
        assert broken.reason is VerdictReason.DataRace


@pytest.mark.parametrize("mode", RECONVERGENCE)
def test_a_driver_runs_the_module_whether_or_not_it_has_the_mode(kernels, mode):
    """The validation layer reports a mode whose feature is not enabled."""
    source = """layout(local_size_x = 8) in;
    layout(binding = 0) buffer Out { uint y[]; };
    void main() { y[i] = subgroupMax(7); }"""
    launch = Launch({0: np.zeros(8, np.uint32)}, groups=1)
    feature, extension = RECONVERGENCE[mode]
    needs = {"required_features": [feature], "required_extensions": [extension]}
    module = kernels.with_mode(kernels.glsl(source), mode)
    device = open_device("cpu", validation=True)
    result = run_kernel(module, kernels.reflection(launch, **needs), launch, device=device)
    assert (result.buffers[0].tolist(), result.messages) == ([7] * 8, ())
