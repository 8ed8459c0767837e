"""An old lavapipe's faults are not blamed on a module, and a module's faults still are.

Each test holds on any driver. On Mesa 22 the faults are real. Elsewhere no rewrite may do harm.
"""

from dataclasses import replace

import pytest

from devtools.samples import ROOT
from m2v_gates.execution import executors
from m2v_gates.execution.drivers import judge_device, loop_cap
from m2v_gates.execution.judging import judge, prepare
from m2v_gates.execution.old_lavapipe.loop_cap import reaches_loop_cap
from m2v_gates.execution.old_lavapipe.tables import with_tables_in_buffers
from m2v_gates.execution.old_lavapipe.workarounds import with_workarounds
from m2v_gates.execution.trials import Difference
from m2v_gates.verdicts import Status, Subject, ValidModule, VerdictReason
from metal2vulkan import TransformOptions, spirv, tools, translate_reflected_with_options
from metal2vulkan.spirv.names import Op

SETTINGS = {"device": "cpu"}
SHORT_ROWS = (ROOT / "corpus/control/short_rows.ll").read_text()


def kernel(body):
    """A body makes the i32 %r from %x, which is in[%i]."""
    start, end = SHORT_ROWS.index("  %step = load"), SHORT_ROWS.index("  %o = getelementptr")
    load = "%x = load i32, ptr addrspace(1) %at\n"
    return SHORT_ROWS[:start] + load + body + SHORT_ROWS[end:].replace("%sum", "%r")


def run(*inputs, name="run"):
    return f"""[[run]]
        name = "{name}"
        threadgroup = {len(inputs)}
        buffers.0 = {{ type = "u32", count = {len(inputs)} }}
        buffers.1 = {{ type = "u32", values = {list(inputs)} }}
        """


SEARCH = kernel("""br label %loop
    loop:
    %n = phi i32 [ %i, %entry ], [ %next, %loop ]
    %from = getelementptr i32, ptr addrspace(1) %in, i32 %n
    %found = load i32, ptr addrspace(1) %from
    %next = add i32 %n, 1
    %is.small = icmp ult i32 %found, 10
    br i1 %is.small, label %loop, label %done
    done:
    %r = sub i32 %found, %x
    """)
PLUS_ZERO = kernel("""%f = bitcast i32 %x to float
    %s = fadd float %f, 0.0
    %r = bitcast float %s to i32
    """)
LONG_LOOP = kernel("""br label %loop
    loop:
    %n = phi i32 [ 0, %entry ], [ %next, %loop ]
    %hash = phi i32 [ %i, %entry ], [ %r, %loop ]
    %times = mul i32 %hash, 31
    %r = sub i32 %times, %n
    %next = add i32 %n, 1
    %more = icmp ult i32 %next, %x
    br i1 %more, label %loop, label %done
    done:
    """)
FAULTS = {
    "a value leaves a loop": (SEARCH, run(1, 2, 30, 4, 5, 6, 7, 80)),
    "a sum with zero": (PLUS_ZERO, run(1 << 31, 127 << 23)),
    "spare lanes": (SHORT_ROWS, run(4, 5, 7, 11)),
}
SHORT, LONG = run(*[9] * 8, name="short"), run(*[70_000] * 8, name="long")


def subject_of(text, sidecar, is_wrong=False):
    def translate(options):
        module, reflection = translate_reflected_with_options(text.encode(), options=options)
        if is_wrong:
            parsed, wrong = spirv.parse(module), {Op.ISub: Op.IAdd, Op.FAdd: Op.FMul}
            code = [i._replace(opcode=wrong.get(i.opcode, i.opcode)) for i in parsed.instructions]
            module = spirv.assemble(parsed._replace(instructions=code))
        return ValidModule(module, reflection)

    facts = "case", "short_rows", "kernel", text.encode(), sidecar, TransformOptions()
    return Subject(*facts, translate, int, SETTINGS)


def trial_of(text, sidecar):
    return prepare(subject_of(text, sidecar), executors.open_executor(SETTINGS)).trials[0]


@pytest.fixture
def device():
    return judge_device(SETTINGS)


@pytest.fixture
def taken_for_old(monkeypatch):
    monkeypatch.setattr(executors, "loop_cap", lambda _: 65535)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_rewritten_module_is_valid_and_right(device, fault):
    trial = trial_of(*FAULTS[fault])
    rewritten = with_workarounds(trial)
    tools.spirv_val(rewritten.spirv)
    assert rewritten.run(device) is None
    assert executors.StrictExecutor().run(rewritten) is None
    verdict = judge(subject_of(*FAULTS[fault]))
    assert verdict.status is Status.Match
    is_named = "driver's faults avoided" in verdict.extra["modules"][0]["patches"]
    assert is_named == bool(trial.run(device))


@pytest.mark.parametrize("fault", ["a value leaves a loop", "a sum with zero"])
def test_a_wrong_module_stays_wrong(taken_for_old, fault):
    assert judge(subject_of(*FAULTS[fault], is_wrong=True)).reason is VerdictReason.WrongValues


def test_a_zero_whose_sign_the_module_leaves_open_is_not_hidden():
    fast = PLUS_ZERO.replace("fast_math_disable", "fast_math_enable").replace("fadd", "fadd fast")
    assert with_workarounds(trial_of(fast, run(127 << 23, 128 << 23))) is None


def test_the_last_loop_shows_the_cap(device):
    assert not reaches_loop_cap(trial_of(LONG_LOOP, SHORT), device)
    assert reaches_loop_cap(trial_of(LONG_LOOP, LONG), device) == bool(loop_cap(device))


@pytest.fixture
def long_runs_are_cut(taken_for_old, monkeypatch):
    """Has any driver get the launch named `long` wrong, and reach the cap in it."""
    cut, own = Difference(VerdictReason.WrongValues, "cut"), executors.Trial.run
    monkeypatch.setattr(executors.Trial, "run", lambda t, d: cut if "long" in t.name else own(t, d))
    monkeypatch.setattr(executors, "reaches_loop_cap", lambda trial, _: "long" in trial.name)


def test_a_launch_over_the_cap_is_left_out_and_is_never_a_match(long_runs_are_cut):
    both = judge(subject_of(LONG_LOOP, LONG + SHORT))
    assert (both.status, both.extra["runs"]) == (Status.Match, 1)
    alone = judge(subject_of(LONG_LOOP, LONG))
    assert (alone.status, alone.reason) == (Status.Inconclusive, VerdictReason.DeviceLimit)
    assert "65535 iterations" in alone.detail


def test_the_cap_does_not_excuse_a_wrong_module(long_runs_are_cut):
    assert judge(subject_of(LONG_LOOP, LONG, is_wrong=True)).status is Status.Mismatch


def looking_up(type, length):
    values = ", ".join(f"{type} {n * 37 % 101}{'.0' * (type == 'float')}" for n in range(length))
    widen = "bitcast" if type in ("i32", "float") else "zext"
    body = f"""%p = getelementptr {type}, ptr addrspace(2) @table, i32 %x
        %v = load {type}, ptr addrspace(2) %p
        %r = {widen} {type} %v to i32
        """
    text = kernel(body) + f"@table = addrspace(2) constant [{length} x {type}] [{values}]\n"
    return trial_of(text, run(0, 1, 500, length - 1))


@pytest.mark.parametrize("type", ["i8", "i16", "i32", "float"])
def test_a_large_table_moves_to_a_buffer(device, type):
    trial = looking_up(type, 1100)
    moved = with_tables_in_buffers(trial)
    assert len(moved.launch.buffers) == len(trial.launch.buffers) + 1
    tools.spirv_val(moved.spirv)
    assert moved.run(device) is None
    zeros = {slot: 0 * words for slot, words in moved.launch.buffers.items()}
    emptied = replace(moved.launch, buffers={**zeros, **trial.launch.buffers})
    assert replace(moved, launch=emptied).run(device)


def test_a_small_table_stays():
    trial = looking_up("i8", 600)
    assert with_tables_in_buffers(trial) is trial
