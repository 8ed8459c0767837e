"""Stored files of every format version stay readable, and damaged or newer ones are named."""

import shutil
from pathlib import Path

import pytest

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import load_baselines, readable_stem
from m2v_gates.corpus.manifest import load_manifest
from m2v_gates.errors import GateError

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
        ("index.json", '"version": 1', '"version": 2', "upgrade metal2vulkan"),
        ("index.json", '"tools"', "<<<<<<<", "is damaged"),
        ("own.floor.txt", "version 1", "version 2", "upgrade metal2vulkan"),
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
