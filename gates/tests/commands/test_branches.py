"""Two branches that each refresh: what git merges by itself, and what `refresh` settles."""

import shutil
import subprocess

import pytest

from m2v_gates.baselines.store import load_baselines

QUICK = ("--skip", "execution")


class Team:
    """A repository with the branches `ours` and `theirs`. Git ignores the fake translator."""

    def __init__(self, project):
        self.project = project
        project.write(".gitignore", "fake\n")
        project.commit()
        project.git("branch", "theirs")
        project.git("checkout", "-b", "ours")

    def refresh(self, *arguments):
        return self.project.gates("refresh", *self.project.outside, *QUICK, *arguments)

    def check(self, *arguments):
        gates = ("--gate", "primary-validity", "--gate", "byte-baseline")
        return self.project.gates("check", *self.project.outside, *gates, *arguments)

    def record(self, *arguments, then=None):
        outcome = self.refresh(*arguments)
        assert outcome.code == 0, outcome.text
        self.project.commit()
        if then:
            self.project.git("checkout", then)

    def conflict(self, *command):
        """Run a git command that stops, and return the files that it leaves unmerged."""
        with pytest.raises(subprocess.CalledProcessError):
            self.project.git(*command)
        return self.project.git("diff", "--name-only", "--diff-filter=U").stdout.decode().split()

    def emit(self, entry, module):
        self.project.fake(entry, f'cp "$here/{module}.spv" "$output"')


@pytest.fixture
def team(faked):
    return Team(faked)


def test_two_branches_that_each_add_a_shader_and_lower_the_floor(team, faked):
    for name, refused, then in (("new1", "add", "theirs"), ("new2", "flip", None)):
        faked.add_kernel(name, "add i32 %x, 7")
        team.emit(name, "add")
        faked.fake(refused, "exit 1")
        team.record("-k", f"{name} or {refused}", "--lower-floor", f"for {name}", then=then)
    faked.git("rebase", "ours")
    outcome = team.check("--against", "ours~")
    assert outcome.findings == {("add", "lowered floor"), ("flip", "lowered floor")}
    assert all(f["detail"].endswith(("new1)", "new2)")) for f in outcome.report["findings"])


@pytest.mark.parametrize("verb", ["merge", "rebase", "cherry-pick"])
def test_refresh_settles_a_case_that_both_changed(team, faked, verb):
    before = faked.stored()
    team.emit("add", "flip")
    team.record("-k", "add", then="theirs")
    team.emit("add", "triple")
    team.record("-k", "add")
    assert team.conflict(verb, "ours") == [
        "baselines/own.bytes.txt",
        "baselines/own/add.ll/add.spvasm",
    ]
    stopped = team.check()
    assert stopped.code == 2
    assert "merge conflict" in stopped.text and "`m2v-gates refresh` settles it" in stopped.text

    team.emit("add", "add")
    settled = team.refresh()
    assert (settled.code, faked.stored()) == (0, before)
    assert "git add baselines" in settled.text
    faked.git("add", "baselines")
    faked.git("-c", "core.editor=true", verb, "--continue")


def test_a_lowering_of_one_side_keeps_its_reason_and_still_shows(team, faked):
    """Theirs gives up a case that ours has just changed, and the markers are committed."""
    team.emit("add", "flip")
    team.record("-k", "add", then="theirs")
    faked.fake("add", "exit 1")
    team.record("-k", "add or flip", "--lower-floor", "too hard")
    assert "baselines/own/add.ll/add.spvasm" in team.conflict("merge", "ours")
    conflicted = faked.stored()
    assert team.refresh("--dry-run").code == 0
    assert faked.stored() == conflicted
    faked.commit()
    assert team.refresh().code == 0
    lowered = team.check("--against", "ours")
    assert lowered.findings == {("add", "lowered floor")}
    assert "too hard" in lowered.report["findings"][0]["detail"]
    assert "own/add.ll/add.spvasm" not in faked.stored()


def test_a_gain_of_one_side_is_held_against_the_merged_translator(team, faked):
    """Both add the same shader. Only ours can translate it."""
    for script, then in (('cp "$here/add.spv" "$output"', "theirs"), ("exit 1", None)):
        faked.add_kernel("new", "add i32 %x, 7")
        faked.fake("new", script)
        team.record("-k", "new", then=then)
    assert "baselines/own.floor.txt" in team.conflict("merge", "ours")
    conflicted = faked.stored()
    refused = team.refresh()
    assert (refused.findings, faked.stored()) == ({("new", "would lower the floor")}, conflicted)
    faked.commit()
    team.emit("new", "flip")
    assert team.refresh().code == 0
    for revision in ("ours", "HEAD", "HEAD~"):
        assert team.check("--against", revision).code == 0
    assert faked.gates("diff", *faked.outside, "--against", "HEAD").code == 1


def test_both_add_a_readable_file(team, faked):
    for module, then in (("add", "theirs"), ("flip", None)):
        faked.add_kernel("new", "add i32 %x, 7")
        team.emit("new", module)
        team.record("-k", "new", then=then)
    assert "baselines/own/new.ll/new.spvasm" in team.conflict("merge", "ours")
    assert "were not selected" in team.refresh("-k", "triple").text
    assert team.check().code == 0


@pytest.mark.parametrize("change", ["file", "source", "removal"])
def test_one_branch_moves_or_removes_a_case_that_the_other_improves(team, faked, change):
    if change == "source":
        faked.write("corpus.toml", faked.manifest.read_text().replace("own]", "new]"))
    elif change == "file":
        faked.git("mv", "shaders/add.ll", "shaders/sum.ll")
    else:
        faked.git("rm", "shaders/add.ll")
    team.record(*(["--prune"] if change == "removal" else []), then="theirs")
    floor = faked.baselines / "own.floor.txt"
    (line,) = (line for line in floor.read_text().splitlines() if "add.ll" in line)
    floor.write_text(floor.read_text().replace(line, line + ",strict+emulate"))
    shutil.copy(faked.root / "fake/flip.spv", faked.root / "fake/add.spv")
    team.record("-k", "add")
    assert team.conflict("merge", "ours")
    settled = team.refresh()
    assert settled.code == 0, settled.text
    merged = load_baselines(faked.baselines)
    assert (len(merged.cases), merged.strays) == (2 if change == "removal" else 3, [])
    gains = [i for i, each in merged.cases.items() if "strict+emulate" in each.matches]
    assert gains == {"file": ["own/sum.ll:add"], "source": ["new/add.ll:add"]}.get(change, [])
    lost = team.check("--against", "theirs").findings
    assert lost == ({("add", "dropped case")} if change == "removal" else set())
