"""Stored files of every format version stay readable, and damaged or newer ones are named."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import load_baselines, readable_stem, save_baselines
from m2v_gates.corpus.manifest import load_manifest
from m2v_gates.errors import GateError
from m2v_gates.outcomes import FailureKind
from m2v_gates.reference.result import Reason
from m2v_gates.reports.results import read_run, render
from m2v_gates.suites.findings import EditClasses, FindingKind
from m2v_gates.verdicts import VerdictReason
from metal2vulkan import Tier

FIRST = Path(__file__).parent / "formats" / "1"


def test_the_first_manifest():
    manifest = load_manifest(FIRST / "corpus.toml")
    assert manifest.sources[1].location.member == ("example/app.tar.gz", "default.metallib")
    assert manifest.rules["own/*"].options["constants"] == {0: True}


def test_the_first_baselines():
    baselines = load_baselines(FIRST / "baselines")
    assert baselines.cases["wheel/a b"] == Baseline("ffeeddccbbaa", "refused")
    own = baselines.cases["own/add.ll:add"]
    assert (own.matches, own.forced) == (("default", "raw"), ("raw", "bda"))
    assert own.disassembly == "OpCapability Shader\n"
    assert baselines.lowerings[0]["reason"] == "it was wrong"


def test_the_first_results(project):
    outcome = project.gates("merge", FIRST / "run.json", "--baselines", FIRST / "baselines")
    assert outcome.findings == {("add", "mismatch")}


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("index.json", '"version": 1', '"version": 3', "upgrade metal2vulkan"),
        ("index.json", '"tools"', "tools", "is damaged"),
        ("own.floor.txt", "version 1", "version 4", "upgrade metal2vulkan"),
        ("own.floor.txt", "floor", "bytes", "not a floor ledger"),
        ("own.floor.txt", "primary", "best", "txt:2 is damaged"),
        ("own.floor.txt", "raw\n", "raw\nown/add.ll:add 0 refused -\n", "a second time"),
        ("own.bytes.txt", "own/", "wheel/", "another source"),
        ("own.bytes.txt", " raw,bda", "", "txt:2 is damaged"),
    ],
)
def test_damaged_or_newer_baselines(tmp_path, name, old, new, complaint):
    folder = shutil.copytree(FIRST / "baselines", tmp_path / "baselines")
    (folder / name).write_text((folder / name).read_text().replace(old, new))
    with pytest.raises(GateError, match=complaint):
        load_baselines(folder)


def test_readable_files_stay_inside_and_apart_on_any_disk():
    names = ["k", "K", "../k", "../../k", "a/b", "a:b", "a_b", "", "x" * 999, "x" * 998, "/" * 999]
    stems = [readable_stem(f"own/f.ll:{name}") for name in names]
    assert len({stem.casefold() for stem in stems}) == len(names)
    parts = {part for stem in stems for part in stem.split("/")}
    assert not parts & {"", ".", ".."}
    assert max(map(len, parts)) + len(".reflection.json") <= 255


def test_every_outcome_reason_and_kind_of_the_first_results_is_written_back_as_it_was():
    run = read_run(FIRST / "every-kind.json")
    assert render(run) == (FIRST / "every-kind.json").read_text()
    verdicts = [verdict for record in run.records for verdict in record.executions.values()]
    assert all(isinstance(verdict.reason, VerdictReason) for verdict in verdicts)
    assert all(isinstance(record.result.outcome, Tier | FailureKind) for record in run.records)
    assert all(isinstance(finding.kind, FindingKind | EditClasses) for finding in run.findings)


def test_each_reason_of_the_reference_is_that_of_a_verdict():
    assert set(Reason) <= set(VerdictReason)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"reason": "race"', '"reason": "a race on the device"'),
        ('{"outcome": "bda"', '{"outcome": "best"'),
        ('"kind": "slipped"', '"kind": "slid"'),
        ('"size": 3', '"size": "3"'),
        ('"stale": true', '"stale": true, "fresh": false'),
        ('"repeat": null, ', ""),
        ('"key": "4e",', ""),
    ],
)
def test_results_with_a_wrong_or_missing_value_are_refused(tmp_path, old, new):
    text = (FIRST / "every-kind.json").read_text()
    assert old in text
    (tmp_path / "run.json").write_text(text.replace(old, new))
    with pytest.raises(GateError, match="not a whole result"):
        read_run(tmp_path / "run.json")


def test_the_first_baselines_lose_nothing_in_the_present_format(tmp_path):
    folder = shutil.copytree(FIRST / "baselines", tmp_path / "baselines")
    index = (folder / "index.json").read_text()
    excuses = '"excuses": {"own/add.ll:add": {"mismatch": "a, b=c", "crashed": ""}}, "tools"'
    (folder / "index.json").write_text(index.replace('"tools"', excuses))
    first = load_baselines(folder)
    assert first.cases["own/add.ll:add"].excuses == {"mismatch": "a, b=c", "crashed": ""}
    save_baselines(folder, first, first.digest)
    second = load_baselines(folder)
    assert second == replace(first, digest=second.digest, version=2)


def test_a_project_of_the_first_release_goes_on_in_the_present_format(project):
    shutil.rmtree(project.root / "shaders")
    shutil.copytree(FIRST / "project", project.root, dirs_exist_ok=True)
    project.commit()
    first, module = load_baselines(project.baselines), "own/add.ll/add.spvasm"
    add = first.cases["own/add.ll:add"]
    assert (add.outcome, add.matches, len(add.forced)) == ("primary", ("bda", "default"), 4)
    assert add.disassembly.encode() == project.stored()[module]

    save_baselines(project.baselines, first, first.digest)
    assert b"; Ids: named" in project.stored()[module]
    assert project.gates("diff", "--against", "HEAD").code == 0

    project.add_kernel("flip", "xor i32 %x, 85")
    refreshed = project.gates("refresh", "--skip", "execution")
    assert refreshed.code == 0, refreshed.text
    project.commit()
    second = load_baselines(project.baselines)
    assert (first.version, second.version, second.lowerings) == (1, 2, first.lowerings)
    assert all(second.cases[i].input == each.input for i, each in first.cases.items())
    assert project.gates("check", "--gate", "primary-validity", "--against", "HEAD~").code == 0
    sources = project.gates("rate", "--history").report["sources"]
    (own,) = (each["points"] for each in sources if each["source"] == "own")
    assert [(point["total"], point["matching"]) for point in own] == [(2, 1), (3, 1)]
