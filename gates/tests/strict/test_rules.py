"""For each rule, a module that keeps it and one that differs in one place and breaks it."""

import re
from typing import NamedTuple

import numpy as np
import pytest

from m2v_gates.runner import ArgumentError, Launch, Pointer
from m2v_gates.strict import NotModelled, RuleBroken, rules, run_strictly, runs
from m2v_gates.strict.rules import Breach, Freedom, RaceCause
from m2v_gates.verdicts import VerdictReason as Reason
from metal2vulkan import disassemble

I = np.arange(256, dtype=np.uint32)  # noqa: E741
L = I % 128
X = 3 * I + 1
HEAD = """layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer In { uint x[]; };
layout(binding = 1) writeonly buffer Out { uint y[]; };
layout(binding = 2) coherent buffer Scratch { uint t[]; };
shared uint s[128];
"""
RULE_TEXTS = [rules.FREEDOM_RULES, rules.BREACH_RULES, rules.RACE_RULES]


class Kernel(NamedTuple):
    """Two workgroups of 128, which must leave `expected` in `y`."""

    body: str
    expected: np.ndarray
    declarations: str = ""
    lanes: int | None = None
    """The subgroup size that its pipeline requires."""

    @property
    def source(self):
        return f"{HEAD}{self.declarations}\nvoid main() {{ {self.body} }}"

    def run(self, kernels, module):
        scratch = np.zeros(256, np.uint32)
        buffers = {0: X, 1: np.zeros_like(X), 2: scratch, 3: scratch, 4: np.zeros(1, np.uint64)}
        launch = Launch(buffers, groups=2, pointers=[Pointer(4, 0, 0)])
        reflection = kernels.reflection(launch, subgroup_size=self.lanes)
        return run_strictly(
            module, reflection, launch, lambda result: (result.buffers[1] == self.expected).all()
        )


BARRIER = "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, {}, gl_SemanticsAcquireRelease);"
SHARED, BUFFERS = "gl_StorageSemanticsShared", "gl_StorageSemanticsBuffer"
EXCHANGE = Kernel(f"s[l] = x[i]; {BARRIER.format(SHARED)} y[i] = s[127 - l];", X[I ^ 127])
THROUGH_BUFFER = Kernel(f"t[i] = x[i]; {BARRIER.format(BUFFERS)} y[i] = t[i ^ 127];", X[I ^ 127])
FENCED = Kernel("t[i] = x[i]; memoryBarrierBuffer(); barrier(); y[i] = t[i ^ 127];", X[I ^ 127])
OVERWRITE = Kernel(
    "s[l] = x[i]; barrier(); y[i] = l == 0 ? s[1] : 0; barrier(); if (l == 1) s[1] = 0;",
    np.where(L == 0, X[I ^ 1], 0),
)
ONE_WRITER = Kernel("if (l == 5) y[i / 128] = x[i];", np.append(X[[5, 133]], [0] * 254))
NEIGHBOURS = Kernel(
    "uint n = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;"
    "s[n] = n; subgroupBarrier(); y[i] = s[n ^ 1] ^ n;",
    I * 0 + 1,
)
ALIASES = Kernel(
    "t[i] = x[i]; y[i] = u[i];", X, "layout(binding = 3) coherent buffer Same { uint u[]; };"
)
COUNT = Kernel(
    "uint n = atomicAdd(t[0], 1u, gl_ScopeDevice, 0, 0); y[n & 255] = n;",
    I,
)
MESSAGE = Kernel(
    f"""if (l != 0) return;
    t[1 + i] = x[i];
    uint before = atomicAdd(t[0], 1u, gl_ScopeDevice, {BUFFERS}, gl_SemanticsAcquireRelease);
    if (before == 1) y[0] = t[1] + t[129];""",
    np.append(X[0] + X[128], [0] * 255),
)
LAST_WORKGROUP = Kernel(
    f"""if (l != 0) t[i] = x[i];
    {BARRIER.format(BUFFERS)} // Written.
    if (l == 0) s[0] = atomicAdd(t[0], 1u, gl_ScopeDevice, {BUFFERS}, gl_SemanticsAcquireRelease);
    {BARRIER.format(f"{SHARED} | {BUFFERS}")}
    if (s[0] == 1 && l != 0) y[l] = t[l] + t[128 + l];""",
    np.where((I == L) & (L != 0), X + X[I ^ 128], 0),
)
GUARDED = Kernel("if (i < 128) barrier(); y[i] = x[i];", X)
SECOND_TURN = Kernel("for (uint n = 0; n < 2; n++) if (n == 1) barrier(); y[i] = x[i];", X)
BY_SUBGROUP = Kernel("if (gl_NumSubgroups > 0) barrier(); y[i] = x[i];", X)
IN_CALL = Kernel(
    "for (uint n = 0; n < 2; n++) meet(n == gl_NumSubgroups % 2); y[i] = x[i];",
    X,
    "void meet(bool now) { if (now) barrier(); }",
)
COPY = Kernel("y[i] = x[i];", X)
TABLE = Kernel(
    "uint a[2][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}}; y[i] = a[0][i % 4] + a[1][int(i % 4)];",
    2 * (I % 4) + 4,
)
ADDRESSES = """layout(buffer_reference, buffer_reference_align = 8) buffer Pair { uvec2 v; };
layout(binding = 4) readonly buffer Table { uint64_t address; };"""
BY_ADDRESS = Kernel("uvec2 v = Pair(address + 8 * (i / 2)).v; y[i] = v.x;", X[I & 254], ADDRESSES)
SHUFFLE = Kernel(
    "uint n = gl_SubgroupInvocationID; y[i] = 1; if (n % 4 < 2) y[i] = subgroupShuffleXor(1, 1);",
    I * 0 + 1,
)
LOCAL = Kernel("uint n = 0; for (uint k = 0; k < x[0]; k++) n += x[i]; y[i] = n;", X)
TOTAL = Kernel(
    "if (l == 0) s[0] = 0; barrier(); atomicAdd(s[0], 1); barrier(); y[i] = s[0];", I * 0 + 128
)
SHIFT = Kernel("y[i] = x[i] << (x[0] + 31) % 32;", X)
BY_LANE = Kernel(
    "uint n = gl_SubgroupID * 32 + gl_SubgroupInvocationID;"
    "y[i - l + n] = subgroupAdd(x[i - l + n]);",
    X.reshape(-1, 32).sum(1).repeat(32),
    lanes=32,
)
FULL = Kernel("y[i] = subgroupAdd(1) / gl_SubgroupSize;", I * 0 + 1)
COUNTDOWN = Kernel("uint n = x[i]; while (n != 0) n -= 1; y[i] = n + 1;", I * 0 + 1)

RACE = Reason.DataRace, "Load"
UNORDERED = *RACE, RaceCause.NoBarrier
DIVERGENT = Reason.DivergentBarrier, "ControlBarrier", Breach.DivergentBarrier
OUTSIDE = Reason.AccessOutOfBounds, "Load", Breach.OutOfBounds
UNSET = Reason.UndefinedValue, "Variable", Freedom.Uninitialized
PAIRS = {
    "no barrier": (EXCHANGE, BARRIER.format(SHARED), "", *UNORDERED),
    "no semantics": (EXCHANGE, f"{SHARED}, gl_SemanticsAcquireRelease", "0, 0", *UNORDERED),
    "no release": (EXCHANGE, "AcquireRelease", "Acquire", *UNORDERED),
    "no acquire": (EXCHANGE, "AcquireRelease", "Release", *UNORDERED),
    "buffer semantics": (EXCHANGE, SHARED, BUFFERS, *UNORDERED),
    "subgroup execution": (EXCHANGE, "(gl_ScopeWorkgroup", "(gl_ScopeSubgroup", *UNORDERED),
    "subgroup memory": (EXCHANGE, ", gl_ScopeWorkgroup", ", gl_ScopeSubgroup", *UNORDERED),
    "workgroup semantics": (THROUGH_BUFFER, BUFFERS, SHARED, *UNORDERED),
    "not coherent": (THROUGH_BUFFER, "coherent", "", *RACE, RaceCause.NotCoherent),
    "no memory barrier": (FENCED, "memoryBarrierBuffer();", "", *UNORDERED),
    "write after read": (OVERWRITE, "0; barrier();", "0;", *UNORDERED),
    "two writers": (ONE_WRITER, "== 5", "<= 5", Reason.DataRace, "Store", RaceCause.NoBarrier),
    "lockstep": (NEIGHBOURS, "subgroupBarrier();", "", *UNORDERED),
    "atomic scope": (
        *(COUNT, "ScopeDevice", "ScopeWorkgroup"),
        *(Reason.DataRace, "AtomicIAdd", RaceCause.AtomicScope),
    ),
    "message not released": (MESSAGE, "AcquireRelease", "Acquire", *UNORDERED),
    "message not acquired": (MESSAGE, "AcquireRelease", "Release", *UNORDERED),
    "message of other memory": (MESSAGE, BUFFERS, SHARED, *UNORDERED),
    "not passed to the sender": (LAST_WORKGROUP, "AcquireRelease); //", "Release); //", *UNORDERED),
    "not sent on": (LAST_WORKGROUP, f"Device, {BUFFERS}", f"Device, {SHARED}", *UNORDERED),
    "not passed from the receiver": (LAST_WORKGROUP, f" | {BUFFERS}", "", *UNORDERED),
    "barrier for some lanes": (GUARDED, "i < 128", "i < 127", *DIVERGENT),
    "barrier for some subgroups": (BY_SUBGROUP, "gl_NumSubgroups", "gl_SubgroupID", *DIVERGENT),
    "barrier in other iterations": (SECOND_TURN, "== 1", "== gl_SubgroupID % 2", *DIVERGENT),
    "barrier in other calls": (IN_CALL, "gl_NumSubgroups", "gl_SubgroupID", *DIVERGENT),
    "past a buffer": (COPY, "x[i]", "x[i + 1]", *OUTSIDE),
    "store past a buffer": (COPY, "y[i]", "y[i + 1]", OUTSIDE[0], "Store", OUTSIDE[2]),
    "past an inner array": (TABLE, "[0][i % 4]", "[0][i % 5]", *OUTSIDE),
    "negative index": (TABLE, "int(i % 4)", "int(i % 4) - 1", *OUTSIDE),
    "past a device address": (BY_ADDRESS, "address +", "address + 8 +", *OUTSIDE),
    "lost carry": (
        *(BY_ADDRESS, "address + 8 * (i / 2)", "address >> 32 << 32 | uint(address) + 8 * (i / 2)"),
        *OUTSIDE,
    ),
    "misaligned": (
        *(BY_ADDRESS, "8 * (i / 2)", "4 * (i / 2)"),
        *(Reason.ForbiddenAccess, "Load", Breach.Misaligned),
    ),
    "inactive lane": (
        *(SHUFFLE, "(1, 1)", "(1, 2) | 1"),
        *(Reason.InactiveLane, "GroupNonUniformShuffleXor", Freedom.InactiveLane),
    ),
    "unset variable": (LOCAL, "uint n = 0", "uint n", *UNSET),
    "unset workgroup memory": (TOTAL, "if (l == 0) s[0] = 0;", "", *UNSET),
    "long shift": (
        *(SHIFT, " % 32", ""),
        *(Reason.UndefinedValue, "ShiftLeftLogical", Freedom.UndefinedResult),
    ),
    "endless": (COUNTDOWN, "n -= 1", "n |= 1", Reason.Endless, r"\w+", Breach.Endless),
}


@pytest.fixture(autouse=True)
def little_fuel(monkeypatch):
    monkeypatch.setattr(runs, "FUEL", 1 << 23)


def changed(text, old, new):
    assert text.count(old) == 1
    return text.replace(old, new)


def broken(kernels, kernel, module):
    with pytest.raises(RuleBroken) as raised:
        kernel.run(kernels, module)
    return raised.value


def assert_names(error, reason, instruction, rule):
    (texts,) = (each for each in RULE_TEXTS if type(rule) is type(next(iter(each))))
    assert error.reason == reason, error
    place = r"in lane \d+ of subgroup \d+ in workgroup \d,0,0"
    assert re.match(rf"`(%\d+ = )?Op{instruction}\b[^`]*` {place}: ", error.detail), error
    assert texts[rule] in error.detail


@pytest.mark.parametrize("name", PAIRS)
def test_a_change_to_the_source_breaks_a_rule(kernels, name):
    kernel, old, new, *expected = PAIRS[name]
    kernel.run(kernels, kernels.glsl(kernel.source))
    module = kernels.glsl(changed(kernel.source, old, new))
    assert_names(broken(kernels, kernel, module), *expected)


def decorated(kernels, kernel, decoration, *bindings):
    """Its module, with a decoration on the variables of some bindings."""
    text = disassemble(kernels.glsl(kernel.source))
    for binding in bindings:
        line = rf"(OpDecorate %\d+) Binding {binding}"
        text, count = re.subn(line, rf"\g<0>\n\1 {decoration}", text)
        assert count == 1
    return kernels.assemble(text)


def test_two_variables_share_memory_only_if_both_are_aliased(kernels):
    ALIASES.run(kernels, decorated(kernels, ALIASES, "Aliased", 2, 3))
    error = broken(kernels, ALIASES, decorated(kernels, ALIASES, "Aliased", 2))
    assert_names(error, *RACE, RaceCause.NotAliased)


@pytest.mark.parametrize(
    ("rule", "instruction"), [(Breach.NonWritable, "Store"), (Breach.NonReadable, "Load")]
)
def test_a_decoration_forbids_an_access(kernels, rule, instruction):
    error = broken(kernels, FENCED, decorated(kernels, FENCED, rule.name, 2))
    assert_names(error, Reason.ForbiddenAccess, instruction, rule)
    assert error.result is None


def test_volatile_is_not_coherent(kernels):
    text = disassemble(kernels.glsl(FENCED.source)).replace("Coherent", "Volatile")
    error = broken(kernels, FENCED, kernels.assemble(text))
    assert_names(error, *RACE, RaceCause.NotCoherent)


def test_a_member_can_be_non_writable(kernels):
    text = disassemble(kernels.glsl(COPY.source))
    text = re.sub(r"(OpMemberDecorate %\d+ 0) NonReadable", r"\1 NonWritable", text)
    error = broken(kernels, COPY, kernels.assemble(text))
    assert_names(error, Reason.ForbiddenAccess, "Store", Breach.NonWritable)


def test_unreachable_must_not_be_reached(kernels):
    text = changed(disassemble(kernels.glsl(COPY.source)), "OpReturn", "OpUnreachable")
    error = broken(kernels, COPY, kernels.assemble(text))
    assert_names(error, Reason.UnreachableReached, "Unreachable", Breach.Unreachable)


def test_a_race_names_both_accesses(kernels):
    module = kernels.glsl(changed(EXCHANGE.source, BARRIER.format(SHARED), ""))
    error = broken(kernels, EXCHANGE, module)
    assert re.search(r"It races with `OpStore [^`]*` in lane \d+", error.detail)
    assert (error.result.buffers[1] != EXCHANGE.expected).any()


def test_a_name_with_line_ends_does_not_move_the_instruction(kernels):
    text = disassemble(kernels.glsl(changed(COPY.source, "x[i]", "x[i + 1]")))
    module = kernels.assemble(changed(text, '"Scratch"', '"a\nb\nc"'))
    assert_names(broken(kernels, COPY, module), *OUTSIDE)


def test_what_is_undefined_and_reaches_no_output_passes(kernels):
    body = """uint unset; s[0] = l;
    uint junk = subgroupShuffleDown(x[i], 1) + unset + s[0] + x[i] / (x[0] - 1);
    y[i] = x[0] == 1 ? x[i] : junk;"""
    kernel = Kernel(body, X)
    assert (kernel.run(kernels, kernels.glsl(kernel.source)).buffers[1] == X).all()


def test_a_device_address_is_a_number(kernels):
    body = "Pair p = Pair(address + 8 * (i / 2)); y[i] = uint(uint64_t(p) - address);"
    kernel = Kernel(body, I // 2 * 8, ADDRESSES)
    assert kernel.run(kernels, kernels.glsl(kernel.source)).buffers[1][-1] == 1016


def test_writers_of_one_value_do_not_race(kernels):
    kernel = Kernel("s[0] = 7; y[i] = s[0];", I * 0 + 7)
    assert (kernel.run(kernels, kernels.glsl(kernel.source)).buffers[1] == 7).all()


def test_a_subgroup_is_not_a_run_of_local_indices(kernels):
    BY_LANE.run(kernels, kernels.glsl(BY_LANE.source))
    source = changed(BY_LANE.source, "gl_SubgroupID * 32 + gl_SubgroupInvocationID", "l")
    error = broken(kernels, BY_LANE, kernels.glsl(source))
    assert (error.reason, error.detail) == (Reason.DeviceChoice, rules.ASSIGNMENT_RULE)


def test_subgroups_are_full_only_if_the_workgroup_is_as_wide(kernels):
    kernel = FULL._replace(body=FULL.body.replace("y[i]", "y[128 * gl_WorkGroupID.x + l]"))
    kernel.run(kernels, kernels.glsl(kernel.source))
    source = changed(kernel.source, "local_size_x = 128", "local_size_x = 16, local_size_y = 8")
    error = broken(kernels, kernel, kernels.glsl(source))
    assert (error.reason, error.detail) == (Reason.DeviceChoice, rules.ASSIGNMENT_RULE)


def test_subgroups_have_32_lanes_only_if_the_pipeline_requires_that(kernels):
    module, launch = kernels.glsl(FULL.source.replace(" / gl_SubgroupSize", "")), {1: I * 0}
    launch = Launch(launch, groups=2)
    for required, sizes in (None, [64, 32]), (32, [32, 32]):
        reflection = kernels.reflection(launch, subgroup_size=required)
        assert [r.buffers[1][0] for r in kernels.results(module, launch, reflection)] == sizes
    kernel = Kernel("", I * 0 + 32)
    error = broken(kernels, kernel, module)
    assert (error.reason, error.detail) == (Reason.WrongValues, "with subgroups of 64")


def test_no_invocation_is_promised_progress(kernels):
    kernel = Kernel("if (i == 0) atomicExchange(t[0], 1); while (atomicOr(t[0], 0) == 0);", I * 0)
    error = broken(kernels, kernel, kernels.glsl(kernel.source))
    assert_names(error, Reason.Endless, r"\w+", Breach.Endless)


def test_a_buffer_that_the_reflection_lacks_is_named(kernels):
    launch = Launch({0: X}, groups=2)
    with pytest.raises(ArgumentError, match="set 0, binding 1, where its reflection has no buffer"):
        run_strictly(kernels.glsl(COPY.source), kernels.reflection(launch), launch)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (r'(GLCompute %\d+) "main"', r'\1 "other"', "no compute entry point named main"),
        (r"OpIAdd (.*)", r"OpSDot \1 PackedVectorFormat4x8Bit", "OpSDot"),
        ("RoundingModeRTE 64", "RoundingModeRTZ 64", "RoundingModeRTZ for 64 bits"),
    ],
)
def test_what_is_not_modelled_is_named(kernels, old, new, name):
    module, launch = kernels.elementwise("%r = OpIAdd %T %a %a", np.uint32, X)
    module = kernels.assemble(re.sub(old, new, disassemble(module)))
    with pytest.raises(NotModelled, match=name):
        kernels.results(module, launch)
