"""What the judge adds to a module or takes out of it leaves the module valid, and is reported."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from devtools.samples import ROOT
from m2v_gates.execution.executors import open_executor
from m2v_gates.execution.judging import judge, prepare
from m2v_gates.execution.rounding_modes import with_device_rounding
from m2v_gates.execution.work_count import WorkCount
from m2v_gates.runner import DeviceFacts, open_device
from m2v_gates.storage import digest
from m2v_gates.verdicts import Status, Subject, ValidModule, VerdictReason
from m2v_gates.workers import child
from metal2vulkan import TransformOptions, open_library, run_cascade, spirv, tools
from metal2vulkan.spirv.names import Op

VERTEX = "graphics/vertex_outputs:invariant"
SETTINGS = {"device": "cpu", "validation_layer": True}


def subject_of(case):
    name, entry = case.split(":")
    data = (ROOT / f"corpus/{name}.ll").read_bytes()

    def translate(options):
        made = run_cascade(data, None, options, entry=entry, isolate=False).unwrap()
        return ValidModule(made.spirv, made.reflection)

    stage = open_library(data, isolate=False).find(entry).kind
    return Subject(case, entry, stage, data, None, TransformOptions(), translate, int, SETTINGS)


def never_ending(module):
    """The module with every branch that may leave a loop made to stay in it."""
    parsed = spirv.parse(module)
    merges = {words[0] for opcode, words in parsed.instructions if opcode == Op.LoopMerge}
    boolean = next(words[0] for opcode, words in parsed.instructions if opcode == Op.TypeBool)
    true, false = parsed.bound, parsed.bound + 1
    code = []
    for opcode, words in parsed.instructions:
        if opcode == Op.BranchConditional and merges & set(words[1:]):
            words = false if words[1] in merges else true, *words[1:]
        code.append(spirv.Instruction(opcode, words))
        if opcode == Op.TypeBool:
            code.append(spirv.Instruction(Op.ConstantTrue, (boolean, true)))
            code.append(spirv.Instruction(Op.ConstantFalse, (boolean, false)))
    return spirv.assemble(parsed._replace(bound=parsed.bound + 2, instructions=code))


@pytest.mark.parametrize("case", ["control/loops:two_latches", "graphics/quads:in_a_loop"])
def test_a_count_tells_an_endless_loop_from_a_sound_one(case):
    executor = open_executor(SETTINGS)
    trial = prepare(subject_of(case), executor).trials[0]
    count = WorkCount(trial)
    assert count.has_loops
    tools.spirv_val(count.trial.spirv)
    assert count.trial.run(open_device("cpu", validation=True)) is None
    if "ends loops" not in executor.describe():
        found = executor.count(replace(trial, spirv=never_ending(trial.spirv)))
        assert found.reason is VerdictReason.Endless


@pytest.mark.parametrize("case", ["control/loops:rotating_phis", VERTEX])
def test_a_worker_learns_when_the_driver_compiles(case, monkeypatch):
    said = []
    executor = open_executor(SETTINGS)
    trial = prepare(subject_of(case), executor).trials[0]
    monkeypatch.setattr(open_device("cpu", validation=True), "_pipelines", {})
    monkeypatch.setattr(child, "_restart_clock", lambda *message: said.append(message[:2]))
    assert executor.run(trial) is None
    assert said[:2] == [(child.Reply.Compiling, True), (child.Reply.Compiling, False)]


def test_a_verdict_on_a_vertex_function_names_its_bytes_and_the_capture():
    subject = subject_of(VERTEX)
    verdict = judge(subject)
    assert verdict.status is Status.Match, verdict
    module = verdict.extra["modules"][0]
    assert module["spirv"] == digest(subject.translate(subject.options).spirv)
    assert "outputs copied to a buffer" in module["patches"]


def test_a_rounding_mode_is_taken_out_only_where_the_device_lacks_it(monkeypatch):
    executor = open_executor(SETTINGS)
    trial, facts = prepare(subject_of(VERTEX), executor).trials[0], open_device("cpu").facts
    monkeypatch.setattr(DeviceFacts, "has", lambda _, name: True)
    assert with_device_rounding(trial, facts) is trial
    monkeypatch.setattr(DeviceFacts, "has", lambda _, name: "RoundingMode" not in name)
    patched = with_device_rounding(trial, facts)
    assert "RoundingModeRTE" in spirv.disassemble(trial.spirv)
    assert "RoundingModeRTE" not in spirv.disassemble(patched.spirv)
    assert "no RoundingModeRTE" in executor.patches(trial)
    tools.spirv_val(patched.spirv)


def test_vertex_functions_are_judged_on_swiftshader(project, monkeypatch):
    beside = Path(shutil.which("chromium") or "").resolve().parent
    found = (folder / "vk_swiftshader_icd.json" for folder in (beside, beside / "../lib/chromium"))
    if not (driver := next(filter(Path.exists, found), None)):
        pytest.skip("SwiftShader comes with Chromium, which is not installed")
    monkeypatch.setenv("VK_DRIVER_FILES", str(driver))
    monkeypatch.setenv("VK_ICD_FILENAMES", str(driver))
    shutil.copy(ROOT / "corpus/graphics/vertex_outputs.ll", "shaders")
    outcome = project.gates("exec", "-k", "invariant", "--validation-layer")
    assert (outcome.code, outcome.report["counts"]["match"]) == (0, 1), outcome.text
    assert "SwiftShader" in outcome.report["tools"]["driver"]
