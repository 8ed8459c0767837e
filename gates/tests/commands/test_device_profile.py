"""`doctor --write-profile`."""

import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from m2v_gates.commands.device_profile import describe_device
from metal2vulkan import TransformOptions, run_cascade
from metal2vulkan.target import load_profile


def written(path, document):
    path.write_text(json.dumps(document))
    return load_profile(path)


def test_doctor_writes_a_profile_that_translates(faked):
    path = faked.root / "my device.json"
    for _ in range(2):  # The second replaces the first.
        assert faked.run("doctor", "corpus.toml", "--write-profile", str(path)).code == 0
    options = TransformOptions(profile=path)
    assert options.target.limit("maxComputeSharedMemorySize") >= 16384
    assert run_cascade(faked.root / "shaders/triple.ll", None, options).error is None


def test_a_failure_leaves_the_file_as_it_was(faked):
    before = faked.manifest.read_bytes()
    outcome = faked.run("doctor", "corpus.toml", "--write-profile", str(faked.manifest))
    assert outcome.code == 2 and "is not a profile" in outcome.text
    assert faked.manifest.read_bytes() == before
    path = faked.root / "device.json"
    outcome = faked.run("doctor", "--device", "abacus", "--write-profile", str(path))
    assert outcome.code == 2 and "abacus" in outcome.text and not path.exists()


@pytest.mark.skipif(not shutil.which("vulkaninfo"), reason="needs vulkaninfo")
def test_the_profile_is_that_of_vulkaninfo(tmp_path):
    subprocess.run(["vulkaninfo", "--json=0"], cwd=tmp_path, check=True, capture_output=True)
    (path,) = tmp_path.glob("VP_VULKANINFO_*.json")
    theirs, ours = load_profile(path), written(tmp_path / "ours.json", describe_device("0"))
    text = path.read_text("utf-8")  # An older vulkaninfo does not know the newer features.
    known = tuple(name for name in ours.offered if f'"{name}"' in text)
    assert replace(ours, name=theirs.name, offered=known) == theirs


def test_a_device_of_vulkan_1_1_is_asked_through_its_extensions(tmp_path):
    document = describe_device(None, latest=(1, 1))
    assert "Vulkan12" not in json.dumps(document) and "Vulkan11" not in json.dumps(document)
    old = written(tmp_path / "old.json", document)
    new = written(tmp_path / "new.json", describe_device(None))
    assert replace(old, vulkan=new.vulkan, offered=new.offered) == new and old.vulkan == (1, 1)
    assert {"robustImageAccess", "multiview"} <= set(old.offered) < set(new.offered)
