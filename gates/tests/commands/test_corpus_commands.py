"""`init`, `corpus` and `doctor`."""

import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from m2v_gates.corpus.manifest import load_manifest

WORKFLOW = Path(__file__).parents[3] / "ci" / "gates.yml"


def test_init_writes_the_shipped_workflow_and_replaces_nothing(project):
    assert project.run("init", "new").code == 0
    assert (
        project.root / "new/.github/workflows/m2v-gates.yml"
    ).read_text() == WORKFLOW.read_text()
    (project.root / "new/corpus/corpus.toml").unlink()
    again = project.run("init", "new")
    assert again.code == 2 and "exists already" in again.text
    assert not (project.root / "new/corpus/corpus.toml").exists()


def test_add_keeps_the_manifest_as_it_was_saved(project):
    saved = (
        b"\xef\xbb\xbf# mine\r\n" + project.manifest.read_bytes().replace(b"\n", b"\r\n").strip()
    )
    project.manifest.write_bytes(saved)
    project.write('Más "Shaders"/a.ll', project.kernel("a", "add i32 %x, 1"))
    outcome = project.run("corpus", "add", 'Más "Shaders"', "corpus.toml", "--sample", "1")
    assert outcome.code == 0, outcome.text
    written = project.manifest.read_bytes()
    assert written.startswith(saved) and b"\n" not in written.replace(b"\r\n", b"")
    added = load_manifest(project.manifest).sources[1]
    assert (added.name, added.location.name, added.sample) == ("m-s-shaders", 'Más "Shaders"', 1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent"], "does not exist"),
        (["shaders", "--name", "own"], "called own already"),
        (["shaders/add.ll"], "overlaps the source own"),
        (["fake/translate.sh"], "source translate"),
        (["fake", "--name", "A.b"], "small letters"),
        (["fake", "--sample", "0"], "corpus.toml: sources.fake: sample"),
        (["pack==1.0"], "needs --member"),
    ],
)
def test_a_bad_source_leaves_the_manifest_alone(project, words, message):
    before = project.manifest.read_bytes(), sorted(project.root.iterdir())
    outcome = project.run("corpus", "add", words[0], "corpus.toml", *words[1:])
    assert outcome.code == 2 and message in outcome.text, outcome.text
    assert (project.manifest.read_bytes(), sorted(project.root.iterdir())) == before


def test_a_wheel_is_pinned_and_verified(project, monkeypatch):
    wheel = project.root / "pack-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("pack/k.ll", project.kernel("k", "add i32 %x, 1"))
        archive.writestr(
            "pack-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: pack\nVersion: 1.0\n"
        )
        archive.writestr("pack-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(project.root))
    flags = ("--member", "pack/k.ll", "--platform", "macosx_26_0_arm64")
    added = project.run("corpus", "add", "pack==1.0", "corpus.toml", *flags)
    assert added.code == 0, added.text
    pinned = load_manifest(project.manifest).sources[1].location
    assert pinned.sha256 == hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert pinned.platform == "macosx_26_0_arm64"
    (unpacked,) = (project.root.parent / "cache").rglob("k.ll")
    whole = unpacked.read_text()
    unpacked.write_text(whole.replace("%x, 1", "%x, 2"))
    assert project.run("corpus", "verify", "corpus.toml").code == 0
    assert unpacked.read_text() == whole


def test_list_shows_sources_and_cases(project):
    assert "3 kernel" in project.run("corpus", "list", "corpus.toml").text
    one = project.run("corpus", "list", "corpus.toml", "-k", "flip")
    assert one.text == "own/flip.ll:flip  kernel  flip\n"
    cases = json.loads(project.run("corpus", "list", "corpus.toml", "--json").text)["cases"]
    assert [case["sampled"] for case in cases] == [True] * 3


def test_verify_finds_damage_and_drift(faked):
    assert faked.run("corpus", "verify", "corpus.toml").code == 0
    faked.add_kernel("add", "add i32 %x, 8")
    (faked.root / "shaders/flip.ll").unlink()
    faked.write("shaders/broken.air", "BC")
    outcome = faked.run("corpus", "verify", "corpus.toml")
    assert outcome.code == 1
    for line in (
        "add: its input is not",
        "flip: it has a baseline, but",
        "broken.air: cannot be read",
    ):
        assert line in outcome.text


def test_doctor_passes_a_sound_machine(faked):
    outcome = faked.run("doctor", "corpus.toml", "--json")
    items = {item["name"]: item for item in json.loads(outcome.text)["items"]}
    assert outcome.code == 0
    assert "simd mode" in items["device 0"]["text"] and "3 cases" in items["baselines"]["text"]


def test_doctor_names_every_problem_with_its_remedy(faked, monkeypatch):
    index = faked.baselines / "index.json"
    index.write_text(index.read_text().replace('"llvm": "', '"llvm": "1'))
    monkeypatch.setenv("METAL2VULKAN_SPIRV_VAL", shutil.which("true"))
    monkeypatch.setenv("VK_DRIVER_FILES", str(faked.root / "absent.json"))
    monkeypatch.setenv("METAL2VULKAN_CACHE_DIR", str(faked.manifest))
    outcome = faked.run("doctor", "corpus.toml")
    failed = [line.split()[1] for line in outcome.text.splitlines() if line.startswith("FAIL")]
    assert (outcome.code, failed) == (2, ["validator", "device", "cache", "baselines"])
    assert "install spirv-tools" in outcome.text and "install mesa-lavapipe" in outcome.text
