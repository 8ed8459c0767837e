import importlib.util
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from m2v_gates.dependencies import required_files
from m2v_gates.errors import GateError
from m2v_gates.execution.bundles import export_case, prepare_bundle, read_case
from m2v_gates.execution.judging import judge
from m2v_gates.execution.replay import main
from metal2vulkan import TransformOptions, spirv
from metal2vulkan.spirv.names import Op

STORED = Path(__file__).with_name("bundle-format-1")


@pytest.fixture
def bundle(subject, sidecar, tmp_path):
    folder = tmp_path / "a bundle"
    partial = sidecar.replace("threadgroups = 2", "threads = 7")
    judge(subject(sidecar=partial, options=TransformOptions(buffer_offsets=True), export=folder))
    return folder


def only_case(folder):
    (path,) = (folder / "cases").iterdir()
    return read_case(path)


def test_a_bundle_replays_with_only_numpy_and_vulkan(bundle, tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    for name in ("numpy", "vulkan", "cffi", "_cffi_backend", "pycparser"):
        origin = Path(importlib.util.find_spec(name).origin)
        path = origin.parent if origin.name == "__init__.py" else origin
        (site / path.name).symlink_to(path)
    command = [sys.executable, "-S", bundle, "--device", "cpu", "--json", tmp_path / "r.json"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    counts = json.loads((tmp_path / "r.json").read_text())["counts"]
    assert counts == {"match": 1, "mismatch": 0, "inconclusive": 0}
    prepare_bundle(bundle)  # An export may add to it, and a replay may replace its own results.
    assert main(["-k", "no case", "--json", str(tmp_path / "r.json")], bundle) == 2
    assert json.loads((tmp_path / "r.json").read_text())["cases"] == []


def test_a_fault_or_a_crash_costs_one_case(bundle, capsys):
    trial = only_case(bundle).trials[0]
    module = spirv.parse(trial.spirv)
    no_stores = module._replace(instructions=[i for i in module.instructions if i[0] != Op.Store])
    needy = {**trial.reflection, "required_features": ["timeTravel"]}
    for case, change in {
        "../broken": {"spirv": trial.spirv[:200]},
        "lazy\x1b": {"spirv": spirv.assemble(no_stores)},
        "needy": {"reflection": needy},
    }.items():
        export_case(bundle, case, "planted", [replace(trial, **change)])
    assert main(["--device", "cpu"], bundle) == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("mismatch ../broken: ")
    assert lines[1].startswith("mismatch lazy\\x1b: wrong values")
    assert lines[2].startswith("inconclusive needy: over a device limit")
    assert lines[-2].split() == ["all", "1", "2", "1"]


def test_a_replay_of_nothing_is_no_pass(tmp_path, capsys):
    assert main(["--device", "cpu"], tmp_path) == 2
    assert "no case ran" in capsys.readouterr().err


def test_the_first_format_still_replays(capsys):
    assert main(["--device", "cpu", "-j", "2"], STORED) == 0
    lines = capsys.readouterr().out.splitlines()
    beyond = int("Mesa 22." in lines[-1])  # That driver cannot index an array of images.
    assert lines[-2].split() == ["all", str(5 - beyond), "0", str(beyond)]


@pytest.mark.parametrize("name", ["own-shift", "graphics-vertex", "graphics-fragment", "textures"])
def test_the_first_format_is_written_back_as_it_was(name, tmp_path):
    def contents(file):
        with np.load(file) as arrays:
            index = arrays["index"].tobytes()
            return index, {name: arrays[name].tobytes() for name in arrays if name != "index"}

    (path,) = STORED.glob(f"cases/{name}*.npz")
    case = read_case(path)
    export_case(tmp_path, case.id, case.family, case.trials)
    assert contents(tmp_path / "cases" / path.name) == contents(path)


def test_a_bundle_carries_its_program_and_neither_translator_nor_reference(bundle):
    shipped = {path.relative_to(bundle).as_posix() for path in bundle.rglob("*") if path.is_file()}
    assert set(required_files("m2v_gates.execution.replay")) < shipped
    assert not [name for name in shipped if b"import llvmlite" in (bundle / name).read_bytes()]


def test_a_newer_or_damaged_case_is_refused(tmp_path):
    path = tmp_path / "case.npz"
    np.savez(path, index=np.frombuffer(b'{"format": 2}', "u1"))
    with pytest.raises(GateError, match="format 2 needs a newer release"):
        read_case(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(GateError, match="is not a bundled case"):
        read_case(path)


def test_an_export_onto_a_file_is_refused_at_once(project):
    project.write("taken", "mine")
    outcome = project.gates("exec", "--export", "taken")
    assert (outcome.code, outcome.text.count("\n")) == (2, 1)
    assert "File exists" in outcome.text
