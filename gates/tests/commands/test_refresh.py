"""What `refresh` records, what it refuses, and `check --against`."""

import re
import subprocess

from m2v_gates.baselines.store import load_baselines

QUICK = ("--skip", "execution")


def test_no_tier_is_expected_of_an_outside_translator(faked):
    faked.write("shaders/add.toml", "[expect]\ntier = 'bda'\n")
    assert faked.gates("check", *faked.outside, *QUICK).code == 0


def test_a_second_refresh_changes_nothing(faked):
    before = faked.stored()
    outcome = faked.gates("refresh", *faked.outside, *QUICK)
    assert (outcome.code, outcome.report["changes"], faked.stored()) == (0, [], before)


def test_a_dry_run_shows_what_a_refresh_then_writes(faked):
    before = faked.stored()
    faked.fake("add", 'cp "$here/flip.spv" "$output"')
    faked.write("baselines/README.md", "ours")
    dry = faked.gates("refresh", *faked.outside, *QUICK, "--dry-run")
    assert "changed own/add.ll:add: spirv: " in dry.text
    assert faked.stored() == {**before, "README.md": b"ours"}
    assert faked.gates("refresh", *faked.outside, *QUICK).report["changes"] == dry.report["changes"]
    changed = {name for name, content in faked.stored().items() if before.get(name) != content}
    assert changed == {"own.bytes.txt", "own/add.ll/add.spvasm", "README.md"}
    assert faked.gates("check", *faked.outside, *QUICK).code == 0


def test_invalid_output_and_crashes_are_never_recorded(project):
    project.fake("add", 'head -c -4 "$here/add.spv" > "$output"')
    project.fake("flip", "kill -ABRT $$")
    arguments = ("refresh", *project.outside, *QUICK, "--lower-floor", "even so")
    outcome = project.gates(*arguments)
    assert outcome.findings == {("add", "invalid"), ("flip", "crashed")}
    assert (outcome.code, project.stored()) == (1, {})
    assert project.gates(*arguments, "--keep-going").code == 1
    assert project.stored()["own.floor.txt"].decode().count("own/") == 1


def test_the_floor_is_lowered_only_with_a_recorded_reason_and_never_unseen(faked):
    def git(*arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    git("init")
    git("add", ".")
    git("commit", "-m", "baselines")
    before = faked.stored()
    faked.fake("add", "echo unsupported >&2; exit 1")
    (faked.root / "shaders/flip.ll").unlink()
    refresh = ("refresh", *faked.outside, *QUICK)
    refused = faked.gates(*refresh)
    assert refused.findings == {("add", "would lower the floor"), ("flip", "orphaned baseline")}
    assert faked.gates(*refresh, "--lower-floor", " ").code == 2
    assert faked.stored() == before

    assert faked.gates(*refresh, "--prune", "--lower-floor", "it was wrong").code == 0
    (lowering,) = load_baselines(faked.baselines).lowerings
    assert lowering["reason"] == "it was wrong"
    assert set(lowering["cases"]) == {"own/add.ll:add", "own/flip.ll:flip"}
    assert [path.name for path in (faked.baselines / "own").iterdir()] == ["triple.ll"]

    check = ("check", *faked.outside, *QUICK)
    against = faked.gates(*check, "--against", "HEAD")
    assert against.findings == {("add", "lowered floor"), ("flip", "dropped case")}
    assert "it was wrong" in against.text
    assert faked.gates(*check, "--against", "no-such-revision").code == 2

    git("add", ".")
    git("commit", "-m", "lowered")
    assert faked.gates(*check, "--against", "HEAD").code == 0
    faked.manifest.write_text(faked.manifest.read_text() + "execute = 0\n")
    narrowed = faked.gates(*check, "--against", "HEAD")
    assert narrowed.code == 1
    assert "own executes 0 cases, not all" in narrowed.text


def test_a_skipped_gate_keeps_the_match_of_a_case_that_was_refused_already(faked):
    def record_match():
        floor = faked.baselines / "own.floor.txt"
        floor.write_text(
            re.sub(r"(?m)^(own/add\S+ \S+ \S+) \S+$", r"\1 default", floor.read_text())
        )

    refresh = ("refresh", *faked.outside, *QUICK)
    record_match()
    faked.fake("add", "echo unsupported >&2; exit 1")
    assert faked.gates(*refresh, "--lower-floor", "it needs its constants").code == 0
    assert b" refused -\n" in faked.stored()["own.floor.txt"]

    record_match()
    outcome = faked.gates(*refresh)
    assert (outcome.code, outcome.report["changes"]) == (0, [])
    assert b" refused default\n" in faked.stored()["own.floor.txt"]


def test_the_full_floor_outlives_a_refresh_of_the_sample(project):
    project.manifest.write_text(project.manifest.read_text() + "sample = 1\n")
    quick = (*project.outside, *QUICK)
    (sampled,) = project.gates("refresh", *quick).cases
    rest = sorted({"add", "flip", "triple"} - {sampled})
    missing = project.gates("check", *quick, "--full").findings
    assert missing == {(name, "missing baseline") for name in rest}
    project.gates("refresh", *quick, "--full")
    project.fake(rest[0], "exit 1")
    assert project.gates("refresh", *quick).report["changes"] == []
    ledgers = project.stored()
    assert [ledgers[f"own.{kind}.txt"].count(b"own/") for kind in ("bytes", "floor")] == [1, 3]
    outcome = project.gates("check", *quick, "--full")
    assert outcome.findings == {(rest[0], "no longer primary-valid")}
    assert project.replay(outcome.report["findings"][0]).code == 1


def test_baselines_never_replace_the_working_folder(project):
    outcome = project.gates("refresh", "--baselines", ".")
    assert outcome.code == 2
    assert "a folder of their own" in outcome.text


def test_files_saved_on_windows_give_the_same_verdict(recorded):
    for path in recorded.root.rglob("*"):
        if path.suffix in (".ll", ".toml", ".txt", ".json", ".spvasm") and path.is_file():
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    moved = recorded.root / "mes données"
    moved.mkdir()
    for name in ("shaders", "baselines"):
        (recorded.root / name).rename(moved / name)
    manifest = recorded.manifest.rename(moved / "CORPUS.TOML")
    outcome = recorded.gates("check", *QUICK, corpus=manifest)
    assert outcome.code == 0, outcome.text


def test_names_from_shaders_stay_text(project):
    name = "../../$(touch x) [red]\\1B[2J'"
    project.write("shaders/odd.ll", project.kernel(name, "add i32 %x, 1"))
    assert project.gates("refresh", *QUICK, "-k", "odd").code == 0
    assert len([name for name in project.stored() if name.startswith("own/odd.ll/")]) == 2
    project.write("shaders/odd.ll", project.kernel(name, "add i32 %x, 2"))
    outcome = project.gates("check", "--gate", "primary-validity", "-k", "odd")
    assert "[red]\\x1b[2J" in outcome.text
    assert "\x1b" not in outcome.text
    assert "input changed" in project.replay(outcome.report["findings"][0]).text
