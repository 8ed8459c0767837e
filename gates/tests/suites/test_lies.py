"""Each way in which a gate could be green without cause, planted."""

import json
import re
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest

import metal2vulkan
from m2v_gates.storage import cache_folder

QUICK = ("--skip", "execution")
INVALID = "emitted = emitted._replace(spirv=emitted.spirv[:-4])"


def test_an_untouched_project_passes_every_gate(recorded):
    outcome = recorded.gates("check")
    assert (outcome.code, outcome.report["partial"]) == (0, False)
    assert len(outcome.report["gates"]) == 5
    assert outcome.report["counts"]["match"] > len(outcome.cases)


def test_an_empty_selection_is_no_verdict(recorded):
    outcome = recorded.gates("check", "-k", "nothing")
    assert (outcome.code, outcome.report["status"]) == (2, "error")
    assert "empty selection" in outcome.text
    shutil.rmtree(recorded.root / "shaders")
    (recorded.root / "shaders").mkdir()
    assert [recorded.gates(name).code for name in ("check", "refresh", "rate", "exec")] == [2] * 4


def test_a_filtered_run_says_that_it_is_partial(recorded):
    outcome = recorded.gates("check", "-k", "add or flip", "--gate", "byte-baseline")
    assert (outcome.code, outcome.report["partial"]) == (0, True)
    assert set(outcome.cases) == {"add", "flip"}
    assert "partial run: filtered, byte-determinism skipped" in outcome.text


def test_no_baselines_is_no_verdict(project):
    outcome = project.gates("check")
    assert outcome.code == 2
    assert "no baselines" in outcome.text


def test_cases_added_removed_and_changed(recorded):
    recorded.add_kernel("new", "sub i32 %x, 1")
    (recorded.root / "shaders/flip.ll").unlink()
    recorded.add_kernel("add", "add i32 7, %x ; the same sum")
    recorded.write("shaders/triple.toml", "[options]\nexcluded_features = ['shaderInt8']\n")
    recorded.write("baselines/own/gone.ll/gone.spvasm", "OpNop\n")
    outcome = recorded.gates("check", *QUICK)
    assert outcome.code == 1
    assert outcome.findings - {("add", "bytes changed")} == {
        ("new", "missing baseline"),
        ("flip", "orphaned baseline"),
        ("add", "input changed"),
        ("triple", "input changed"),
        ("", "orphaned baseline"),
    }


@pytest.mark.parametrize(
    "words",
    [
        ("rate", "--baselines", "baselines"),
        ("exec", "--baselines", "baselines"),
        ("check", "--gate", "byte-determinism"),
    ],
    ids=lambda words: words[0],
)
def test_a_case_that_is_gone_fails_a_gate_that_runs_alone(faked, words):
    (faked.root / "shaders/flip.ll").unlink()
    outcome = faked.gates(*words, *faked.outside)
    assert (outcome.code, outcome.findings) == (1, {("flip", "orphaned baseline")})


def test_baselines_edited_by_hand(recorded):
    own = recorded.baselines / "own"
    (own / "add.ll/add.spvasm").unlink()
    reflection = own / "flip.ll/flip.reflection.json"
    reflection.write_text(reflection.read_text().replace('"binding": 1', '"binding": 5'))
    ledger = recorded.baselines / "own.floor.txt"
    ledger.write_text(re.sub("own/triple.*", "", ledger.read_text()))
    outcome = recorded.gates("check", *QUICK)
    assert outcome.findings == {
        ("add", "stored disassembly differs"),
        ("flip", "reflection changed"),
        ("triple", "missing baseline"),
    }
    assert "descriptor.binding: 5 -> 1" in outcome.text


def test_changed_bytes_come_with_a_command_that_reproduces_them(faked):
    faked.fake("add", 'cp "$here/flip.spv" "$output"')
    outcome = faked.gates("check", *faked.outside, *QUICK)
    assert outcome.findings == {("add", "bytes changed")}
    replayed = faked.replay(outcome.report["findings"][0])
    assert replayed.code == 1
    assert "bytes changed" in replayed.text
    assert "1 cases" in replayed.text


def test_one_case_fixed_and_another_broken(project):
    project.fake("add", "echo not yet >&2; exit 1")
    assert project.gates("refresh", *project.outside, *QUICK).code == 0
    (project.root / "fake/add.sh").rename(project.root / "fake/flip.sh")
    outcome = project.gates("check", *project.outside, "--gate", "primary-validity")
    assert outcome.report["rates"][0]["primary_valid"] == 2
    assert outcome.findings == {("flip", "no longer primary-valid")}


def test_expected_failures_that_pass_or_fail_differently(recorded):
    for name, expected in (("right", "no_such_thing"), ("other", "recursion")):
        recorded.add_kernel(name)
        recorded.write(f"shaders/{name}.toml", f"[expect]\nrefusal = '{expected}'\n")
    recorded.write("shaders/flip.toml", "[entries.flip.expect]\ntier = 'psb'\n")
    with recorded.manifest.open("a") as manifest:
        manifest.write('[cases."own/add*".expect]\nrefusal = "anything"\n')
    assert recorded.gates("refresh", *QUICK).findings == {
        ("add", "expected failure passes"),
        ("other", "expected failure fails differently"),
        ("flip", "expected another tier"),
    }


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (None, "not found"),
        ("kill -SEGV $$", "crashed"),
        ("exit 0", "accepts"),
        ("exit 1", "rejects a sound module"),
        ('exec REAL "$3"', "only Vulkan's rules forbid"),
    ],
)
def test_a_validator_that_cannot_be_believed(faked, monkeypatch, script, complaint):
    if script:
        script = script.replace("REAL", metal2vulkan.tools.require_validator().path)
        text = f'#!/bin/sh\n[ "$1" = --version ] && echo 1 && exit\n{script}\n'
        faked.write("validator", text).chmod(0o755)
    monkeypatch.setenv("METAL2VULKAN_SPIRV_VAL", str(faked.root / "validator"))
    outcome = faked.gates("check", *faked.outside)
    assert outcome.code == 2
    assert complaint in outcome.text


def test_a_worker_that_dies_costs_one_case(recorded):
    recorded.plant("if name == 'add': os.abort()")
    outcome = recorded.gates("check", "--gate", "primary-validity")
    assert outcome.findings == {("add", "no longer primary-valid")}
    outcomes = {name: case["result"]["outcome"] for name, case in outcome.cases.items()}
    assert outcomes == {"add": "crashed", "flip": "primary", "triple": "primary"}


def test_output_that_depends_on_the_hash_seed_the_folder_or_the_order(recorded):
    recorded.plant(
        "seen = planted.__dict__.setdefault('seen', [])",
        "seen.append(name)",
        "noise = {'add': hash('x'), 'flip': os.getcwd(), 'triple': len(seen)}[name]",
        "generator = __import__('zlib').crc32(str(noise).encode()).to_bytes(4)",
        "emitted = emitted._replace(spirv=emitted.spirv[:8] + generator + emitted.spirv[12:])",
    )
    before = recorded.stored()
    outcome = recorded.gates("refresh", *QUICK, "--skip", "retry-tier")
    assert outcome.findings == {(name, "nondeterministic") for name in ("add", "flip", "triple")}
    assert (outcome.code, recorded.stored()) == (1, before)


def test_a_pass_whose_result_fails_verification(recorded):
    recorded.fail_verification()
    outcome = recorded.gates("check", *QUICK, "--json", "../shard.json")
    assert "byte-determinism: own/add.ll:add: failed verification" in outcome.text
    merged = recorded.gates("merge", "../shard.json")
    assert (merged.code, merged.findings) == (1, {("add", "failed verification")})
    assert merged.report["findings"][0]["detail"].endswith("bad IR: after a pass")
    assert "failed verification" in recorded.replay(merged.report["findings"][0]).text
    assert recorded.gates("refresh", *QUICK).findings == merged.findings


def test_a_passed_verification_is_reused_only_for_the_same_translator(recorded, monkeypatch):
    def failing(*arguments):
        findings = recorded.gates("check", "--gate", "byte-determinism", *arguments).findings
        return {name for name, kind in findings if kind == "failed verification"}

    assert failing() == set()
    recorded.fail_verification()
    assert failing() == set()
    assert failing("--cold") == failing() == {"add"}

    recorded.customize("")
    assert failing() == set()
    recorded.fail_verification()
    copy = shutil.copytree(Path(metal2vulkan.__file__).parent, recorded.root / "t/metal2vulkan")
    with (copy / "spv/verify.py").open("a") as source:
        source.write("# edited\n")
    monkeypatch.setattr(sys, "path", [str(copy.parent), *sys.path])
    assert failing() == {"add"}


def test_a_crash_of_one_process_or_of_both_is_not_blamed_on_the_verifier(recorded):
    recorded.plant(
        "is_second = os.environ['PYTHONHASHSEED'] == '2'",
        "if name == 'add' or (name == 'flip' and is_second): raise CrashError('planted')",
    )
    outcome = recorded.gates("check", "--gate", "byte-determinism")
    assert outcome.findings == {("flip", "nondeterministic")}


def test_tiers_that_slip_break_or_go_unused(recorded):
    recorded.plant(
        "if (name, tier) == ('add', 'primary'): raise TierError('planted')",
        f"if (name, tier) == ('flip', 'psb'): {INVALID}",
        "if tier == 'bda': raise TierError('planted')",
    )
    outcome = recorded.gates("check", "--gate", "retry-tier")
    assert outcome.findings == {
        ("add", "slipped"),
        ("flip", "invalid when forced"),
        ("", "tier not exercised"),
        *((name, "a tier no longer accepts it") for name in ("add", "flip", "triple")),
    }


def test_a_retry_does_not_hide_an_invalid_primary(recorded):
    recorded.plant(f"if (name, tier) == ('add', 'primary'): {INVALID}")
    outcome = recorded.gates("rate", "--baselines", "baselines")
    assert outcome.cases["add"]["result"]["outcome"] == "raw"
    assert outcome.findings == {("add", "no longer primary-valid")}


def test_a_stale_cache_is_red_and_hides_nothing(recorded):
    assert recorded.gates("check", *QUICK).report["cache"] == {"hits": 0, "misses": 3}
    recorded.plant(
        "if name == 'add':",
        "    reordered = replace(emitted.reflection, bindings=emitted.reflection.bindings[::-1])",
        "    emitted = emitted._replace(reflection=reordered)",
    )
    outcome = recorded.gates("check", *QUICK)
    assert outcome.findings == {("add", "stale cache"), ("add", "reflection changed")}
    assert outcome.report["cache"] == {"hits": 2, "misses": 1}


def test_the_cache_follows_the_input_the_options_and_the_translators_source(project, monkeypatch):
    def counts(*arguments):
        return tuple(project.gates("rate", *arguments).report["cache"].values())

    assert counts() == (0, 3)
    project.add_kernel("add", "add i32 %x, 8")
    assert counts() == (2, 1)
    assert counts("--cold") == counts("--tier", "raw") == (0, 3)
    copy = shutil.copytree(Path(metal2vulkan.__file__).parent, project.root / "t/metal2vulkan")
    with (copy / "limits.py").open("a") as source:
        source.write("# edited\n")
    monkeypatch.setattr(sys, "path", [str(copy.parent), *sys.path])
    assert counts() == (0, 3)


def test_a_cache_that_was_tampered_with_is_not_believed(project):
    project.add_kernel("refused")
    project.gates("rate")
    with sqlite3.connect(next(cache_folder().glob("*.sqlite"))) as database:
        database.execute("""UPDATE results SET value = replace(value, '"refused"', '"primary"')""")
    database.close()
    outcome = project.gates("rate")
    assert outcome.cases["refused"]["result"]["outcome"] == "refused"
    assert outcome.report["cache"] == {"hits": 3, "misses": 1}


def test_an_unknown_manifest_key_is_no_verdict(recorded):
    recorded.manifest.write_text(recorded.manifest.read_text() + "sampel = 1\n")
    outcome = recorded.gates("check")
    assert outcome.code == 2
    assert "unknown key 'sampel'" in outcome.text


@pytest.mark.parametrize(("tool", "code"), [("validator", 0), ("llvm", 2)])
def test_another_validator_is_a_note_and_another_llvm_no_verdict(recorded, tool, code):
    index = json.loads((recorded.baselines / "index.json").read_text())
    index["tools"][tool] = "0.1-other"
    recorded.write("baselines/index.json", json.dumps(index))
    outcome = recorded.gates("check", "--gate", "byte-baseline")
    assert outcome.code == code
    assert "0.1-other" in outcome.text
