"""What another device and an `expect` may excuse, and what they may not."""

import json

import pytest

ADD = "-k", "add"
EXECUTION = *ADD, "--gate", "execution"

DEVICE = """\
# Runs in each worker, and gives its device another name and one feature less.
import sys
if "m2v_gates.workers.child" in " ".join(sys.orig_argv):
    import json
    sys.path[:] = json.loads(sys.argv[1])
    from m2v_gates.runner.facts import DeviceFacts
    has = DeviceFacts.has
    DeviceFacts.has = lambda facts, it: (facts.kind, it) != ("cpu", "LACKED") and has(facts, it)
    DeviceFacts.__str__ = lambda facts: "a smaller device"
"""

FAULTY_DRIVER = """\
import sys
if "m2v_gates.workers.child" in " ".join(sys.orig_argv):
    import json
    sys.path[:] = json.loads(sys.argv[1])
    from m2v_gates.execution.trials import Difference, Trial
    from m2v_gates.verdicts import VerdictReason
    Trial.run = lambda trial, device: Difference(VerdictReason.WrongValues, "planted")
"""

NEEDS_INTEGERS = """\
from metal2vulkan.spirv import Instruction, assemble, parse
from metal2vulkan.spirv.names import Capability, Op
module, bits = parse(emitted.spirv), int("NEEDED".removeprefix("shaderInt"))
code = [Instruction(Op.Capability, (getattr(Capability, f"Int{bits}"),)), *module.instructions]
first_type = [opcode for opcode, _ in code].index(Op.TypeVoid)
code.insert(first_type, Instruction(Op.TypeInt, (module.bound, bits, 0)))
spirv = assemble(module._replace(instructions=code, bound=module.bound + 1))
features = (*emitted.reflection.required_features, "NEEDED")
from metal2vulkan.host.pipeline import with_structs
reflection = with_structs(replace(emitted.reflection, required_features=features), (1, 3))
emitted = emitted._replace(spirv=spirv, reflection=reflection)
"""


@pytest.fixture
def one(project):
    """A project whose one case, `add`, runs in its own tier alone."""
    for name in ("flip", "triple"):
        (project.root / f"shaders/{name}.ll").unlink()
    project.write("corpus.toml", "version = 1\n[sources.one]\npath = 'shaders'\n")
    project.write(".gitignore", "site\n")
    return project


def run_on(project, lacked=None, needed=None):
    """From now on the device lacks one feature, and each module needs one: `shaderIntN`."""
    project.plant(*(NEEDS_INTEGERS.replace("NEEDED", needed).splitlines() if needed else ()))
    planted = (project.root / "site/sitecustomize.py").read_text()
    project.customize(planted + (DEVICE.replace("LACKED", lacked) if lacked else ""))


def refresh(project, *arguments):
    return project.gates("refresh", "--cold", "--skip", "retry-tier", *arguments)


def check(project, *arguments):
    return project.gates("check", "--cold", *EXECUTION, *arguments)


def beyond(outcome):
    """Whether the one case was excused. No other shows anything, so the run cannot judge."""
    noted = any("beyond this device" in note for note in outcome.report["notes"])
    return noted and not outcome.findings


def test_a_smaller_device_excuses_only_what_the_module_needed_when_it_matched(one):
    assert refresh(one).code == 0
    one.commit()
    run_on(one, lacked="shaderInt16", needed="shaderInt16")
    refused = refresh(one)
    assert refused.findings == {("add", "would lower the floor")}
    assert refresh(one, "--skip", "execution").code == 0
    lost = check(one)
    assert lost.findings == {("add", "no longer matches")}
    assert "it needs more than when it matched: shaderInt16" in lost.text

    run_on(one, needed="shaderInt16")
    assert refresh(one).code == 0
    run_on(one, lacked="shaderInt16", needed="shaderInt16")
    assert check(one, "--against", "HEAD", "--shard", "1/1", "--json", "../shard.json").code == 1
    assert one.gates("merge", "../shard.json").findings == {("add", "lowered floor")}
    one.commit()
    assert refresh(one).code == 0
    assert "a smaller device" in (one.baselines / "index.json").read_text()
    assert beyond(check(one, "--against", "HEAD"))


def test_in_baselines_that_list_no_needs_the_reflection_stands_for_them(one):
    run_on(one, needed="shaderInt16")
    assert refresh(one).code == 0
    (one.baselines / "one.needs.txt").unlink()
    run_on(one, lacked="shaderInt16", needed="shaderInt16")
    assert beyond(one.gates("exec", "--cold", "--baselines", "baselines"))
    run_on(one, lacked="shaderInt8", needed="shaderInt8")
    assert refresh(one, "--skip", "execution").code == 0
    assert check(one).findings == {("add", "no longer matches")}


def test_an_excuse_for_every_driver_is_a_lowering_and_takes_the_match_off_the_floor(faked):
    faked.commit()
    faked.customize(FAULTY_DRIVER)
    faked.write("shaders/add.toml", "expect = { mismatch = 'flaky' }\n")
    against = check(faked, *faked.outside, "--against", "HEAD")
    assert against.findings == {("add", "lowered floor")}
    assert "a new excuse for 'mismatch', whatever the driver" in against.text
    refused = faked.gates("refresh", "--cold", *faked.outside, *ADD)
    assert refused.findings == {("add", "would lower the floor")}
    assert faked.gates("refresh", "--cold", *faked.outside, *ADD, "--lower-floor", "why").code == 0
    assert " primary strict mismatch=\n" in (faked.baselines / "own.floor.txt").read_text()
    assert faked.gates("refresh", "--cold", *faked.outside, *ADD).report["changes"] == []


def excuse(pattern, driver):
    return f'[cases."own/{pattern}"]\nexpect = {{ mismatch = "evidence", driver = "{driver}" }}\n'


@pytest.mark.parametrize(
    ("rule", "lowered"),
    [
        (excuse("add*", "Abacus 22"), set()),
        (excuse("add*", "Abacus 22.3"), set()),
        (excuse("add*", "Abacus"), {"add"}),
        (excuse("*i*", "Abacus 22"), {"flip", "triple"}),
    ],
    ids=["the same", "narrower", "more drivers", "other cases"],
)
def test_a_wider_excuse_is_a_lowering(faked, rule, lowered):
    # As baselines were before they listed excuses, so that only git and the corpus can tell.
    index = json.loads((faked.baselines / "index.json").read_text())
    index |= {"version": 1, "lowerings": []}
    faked.write("baselines/index.json", json.dumps(index))
    manifest = faked.manifest.read_text()
    faked.write("corpus.toml", manifest + excuse("add*", "Abacus 22"))
    faked.commit()
    quick = *faked.outside, "--skip", "execution"
    assert faked.gates("refresh", *quick).code == 0
    faked.write("corpus.toml", manifest + rule)
    against = faked.gates("check", *quick, "--gate", "primary-validity", "--against", "HEAD")
    assert against.findings == {(name, "lowered floor") for name in lowered}
    refused = faked.gates("refresh", *quick)
    assert refused.findings == {(name, "would lower the floor") for name in lowered}


def test_an_expected_crash_and_a_source_that_runs_in_fewer_tiers_are_lowerings(project):
    quick = *project.outside, "--skip", "execution"
    project.fake("add", "exit 1")
    assert project.gates("refresh", *quick).code == 0
    project.commit()
    project.fake("add", "kill -SEGV $$")
    project.write("shaders/add.toml", "expect = { outcome = 'crashed' }\n")
    assert project.gates("refresh", *quick).findings == {("add", "would lower the floor")}
    project.write("corpus.toml", project.manifest.read_text().replace("project", "compiler"))
    against = project.gates("check", *quick, "--gate", "primary-validity", "--against", "HEAD")
    assert against.findings == {("add", "lowered floor"), ("", "lowered floor")}


def test_one_shards_driver_excuses_no_case_of_another_shard(faked):
    faked.fake("add", 'cp "$here/flip.spv" "$output"')
    faked.write("corpus.toml", faked.manifest.read_text() + excuse("add*", "Abacus"))
    only = *faked.outside, "--gate", "execution", "-k", "add or flip"
    for index in (1, 2):
        shard = faked.gates("check", *only, "--shard", f"{index}/2")
        if "add" not in shard.cases:
            shard.report["tools"]["driver"] = "Abacus"
        faked.write(f"{index}.json", json.dumps(shard.report))
    assert faked.gates("merge", "1.json", "2.json").findings == {("add", "mismatch")}
