"""`bisect`, in real repositories: with the translator in them, and with only shaders."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from m2v_gates.baselines.store import load_baselines
from m2v_gates.corpus.cases import load_cases
from m2v_gates.corpus.manifest import load_manifest

FIRST = Path(__file__).parents[1] / "formats/1/baselines"
SHIFT = "shl i32 %x, 1"
REFUSED = "call i32 @air.no_such_thing.i32(i32 %x)"
DOCS = Path(__file__).parents[3] / "docs"


def commit(project, subject="Change nothing"):
    project.git("init", "--quiet", "--initial-branch=main")
    project.git("add", "--all")
    project.git("commit", "--quiet", "--allow-empty", "--message", subject)
    return project.git("rev-parse", "HEAD").stdout.decode().strip()


def bisect(project, case, *flags, corpus="corpus.toml"):
    report = project.root.parent / "bisect.json"
    outcome = project.run("bisect", case, corpus, "--json", report, *flags)
    outcome.report = json.loads(report.read_text())
    return outcome


def blamed(outcome):
    assert outcome.code == 0, outcome.text
    return outcome.report["commit"], outcome.report["symptom"], outcome.report["changed"]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def everything(project):
    files = (path for path in project.root.rglob("*") if "__pycache__" not in path.parts)
    return {path: path.read_bytes() for path in files if path.is_file()}


def test_a_miscompile_among_harmless_and_unusable_commits(checkout, _recorded):
    project = checkout.project
    shutil.copytree(_recorded(False) / "baselines", project.baselines)
    commit(project, "Record the baselines")
    checkout.copy_each_product()
    harmless = commit(project, "Copy each product")
    checkout.edit("lower/integers.py", "from __future__", "<<<<<<<\nfrom __future__")
    commit(project, "Leave a conflict in")
    unusable = commit(project)
    checkout.edit("lower/integers.py", "<<<<<<<\n", "")
    commit(project, "Settle the conflict")
    checkout.edit(
        "lower/integers.py", "b.op(Op.IMul, x.type, x, y))", "b.op(Op.IAdd, x.type, x, y))"
    )
    wrong = commit(project, "Simplify products")
    commit(project)
    project.git("bisect", "start", "--no-checkout", "HEAD", harmless)
    project.write("staged.txt", "staged")
    project.git("add", "staged.txt")
    project.write("staged.txt", "and changed again")
    before = everything(project)

    page = (DOCS / "history.md").read_text()
    command = shlex.split(re.search(r"m2v-gates (bisect .*)", page)[1])
    outcome = project.run(*command)
    assert outcome.code == 0 and f"{wrong[:10]} broke own/triple.ll:triple" in outcome.text
    for line in re.findall(r"(?m)^    (?:subject|before|after|changed):.*", page):
        assert line in outcome.text
    assert f"skipped, since they cannot be judged: {unusable[:10]}" in outcome.text

    outcome = bisect(project, "triple", "--symptom", "bytes", "--bad", harmless)
    assert blamed(outcome) == (harmless, "bytes", ["the translator"])
    assert everything(project) == before


def test_a_fault_of_the_translator_that_is_older_than_its_case(checkout):
    project = checkout.project
    commit(project, "Start")
    checkout.wrap_integers(
        "from metal2vulkan.errors import UnsupportedError",
        "if op == 'shl': raise UnsupportedError('no shifts')",
    )
    refusing = commit(project, "Refuse shifts")
    project.add_kernel("shift", SHIFT)
    commit(project, "Add a case")
    outcome = bisect(project, "shift", "--device", "strict")
    assert blamed(outcome) == (refusing, "outcome", ["the translator"])
    assert outcome.report["after"] == "refused: no shifts" and "lack the case" in outcome.text


def test_a_translator_that_falls_to_a_later_tier(checkout):
    project = checkout.project
    good = commit(project, "Start")
    checkout.edit("lower/memory/tiers.py", "Large if is_large else None", "Large")
    later = commit(project, "Always use addresses")
    commit(project)
    outcome = bisect(project, "add", "--good", good, "--device", "strict")
    assert blamed(outcome) == (later, "tier", ["the translator"])
    assert (outcome.report["before"], outcome.report["after"]) == ("tier primary", "tier bda")


@pytest.fixture
def shaders(recorded):
    """A user's repository: shaders and their baselines, and no translator."""
    recorded.start = commit(recorded, "Record the baselines")
    commit(recorded)
    return recorded


def test_a_shader_that_was_broken_on_a_branch_and_renamed(shaders):
    shaders.git("switch", "--quiet", "--create", "side")
    shaders.add_kernel("add", SHIFT)
    commit(shaders, "Other bytes")
    shaders.add_kernel("add", REFUSED)
    broken = commit(shaders, "Call something new")
    commit(shaders)
    shaders.git("switch", "--quiet", "main")
    commit(shaders)
    shaders.git("merge", "--quiet", "--no-ff", "side", "--message", "Merge the branch")
    shaders.git("mv", "shaders/add.ll", "shaders/Añadir uno.ll")
    shaders.git("mv", "corpus.toml", "all.toml")
    commit(shaders, "Rename")
    outcome = bisect(shaders, "add", corpus="all.toml")
    assert blamed(outcome) == (broken, "outcome", ["the shader"])
    assert "came in with the merge" in outcome.text
    assert "git does not hold the translator" in outcome.text


def test_bytes_that_a_branch_changed_which_had_started_before_a_refresh(shaders):
    shaders.git("branch", "side")
    shaders.add_kernel("add", SHIFT)
    good = commit(shaders, "An accepted change")
    shaders.git("switch", "--quiet", "side")
    commit(shaders)
    shaders.write("shaders/add.toml", "[options]\nkernel_local_size = [8, 1, 1]\n")
    changed = commit(shaders, "Smaller groups")
    commit(shaders)
    shaders.git("switch", "--quiet", "main")
    shaders.git("merge", "--quiet", "side", "--message", "Merge the branch")
    outcome = bisect(shaders, "add", "--good", good, "--device", "strict")
    assert blamed(outcome) == (changed, "bytes", ["the sidecar"])


def test_a_tier_that_the_manifest_changed_and_a_refresh_accepted(shaders):
    sound = shaders.manifest.read_text()
    shaders.write("corpus.toml", "not [ a manifest")
    damaged = commit(shaders, "Damage the manifest")
    shaders.write("corpus.toml", sound)
    commit(shaders, "Repair it")
    shaders.write("corpus.toml", sound + '[cases."own/add*"]\noptions = { tier = "bda" }\n')
    later = commit(shaders, "Use addresses")
    quick = "--skip", "execution", "--skip", "retry-tier", "-k", "add"
    assert shaders.gates("refresh", "--lower-floor", "wanted", *quick).code == 0
    commit(shaders, "Refresh")
    assert blamed(bisect(shaders, "add", "--device", "strict")) == (later, "tier", ["the manifest"])
    outcome = bisect(shaders, "add", "--bad", damaged)
    assert blamed(outcome)[:2] == (damaged, "outcome") and "corpus.toml" in outcome.report["after"]


def test_the_baselines_of_a_case_are_followed_through_its_renames(faked):
    commit(faked, "Record the baselines")
    (faked.root / "fake/add.spv").write_bytes(faked.module(SHIFT))
    changed = commit(faked, "Other bytes")
    faked.git("mv", "shaders/add.ll", "shaders/sum.ll")
    commit(faked, "Rename")
    flags = "--symptom", "bytes", *faked.outside
    assert blamed(bisect(faked, "add", *flags)) == (changed, "bytes", ["the translator"])
    (faked.root / "fake/add.spv").write_bytes(faked.module("sub i32 %x, -7"))
    faked.git("commit", "--quiet", "--all", "--message", "The same results again")
    assert faked.gates("refresh", "--device", "strict", "-k", "add", *faked.outside).code == 0
    commit(faked, "Refresh")
    assert blamed(bisect(faked, "add", *flags))[0] == changed


def test_baselines_of_version_1_and_the_refresh_that_rewrote_them(project):
    project.write("baselines/index.json", (FIRST / "index.json").read_text())
    header = (FIRST / "own.floor.txt").read_text().partition("\n")[0]
    (add,) = (c for c in load_cases(load_manifest(project.manifest)) if c.id.endswith(":add"))
    project.write("baselines/own.floor.txt", f"{header}\n{add.id} {add.input_digest()} primary -\n")
    first = commit(project, "Record the baselines")
    commit(project)
    project.add_kernel("add", REFUSED)
    broken = commit(project, "Call something new")
    skips = "--skip", "execution", "--skip", "retry-tier"
    assert project.gates("refresh", "--lower-floor", "wanted", *skips).code == 0
    assert load_baselines(project.baselines).version == 2
    second = commit(project, "Refresh")

    outcome = bisect(project, "add", "--device", "strict")
    assert blamed(outcome) == (broken, "outcome", ["the shader"])
    assert outcome.report["steps"][1] == {"commit": first, "mark": "good", "seen": "tier primary"}
    (source,) = project.gates("rate", "--history", "-k", "add").report["sources"]
    rates = [(point["commit"], point["primary_valid"]) for point in source["points"]]
    assert rates == [(first, 1), (second, 0)]


def test_a_match_that_a_shader_lost(shaders):
    edit(shaders.root / "shaders/flip.ll", "xor i32 %x, 85", "udiv i32 %x, 0")
    lost = commit(shaders, "Divide")
    commit(shaders)
    outcome = bisect(shaders, "shaders/flip.ll", "--device", "strict")
    assert blamed(outcome) == (lost, "execution", ["the shader"])
    assert outcome.report["after"].startswith("inconclusive in strict")


def test_skipped_commits_next_to_the_culprit_are_suspects_too(shaders):
    shaders.write("shaders/add.toml", "not [ a sidecar")
    damaged = commit(shaders, "Damage a sidecar")
    (shaders.root / "shaders/add.toml").unlink()
    shaders.add_kernel("add", REFUSED)
    broken = commit(shaders, "Call something new")
    outcome = bisect(shaders, "add")
    assert (outcome.code, outcome.report["commit"]) == (2, None)
    assert outcome.report["candidates"] == [damaged, broken]
    assert "any of 2 commits" in outcome.text and "shaders/add.toml" in outcome.text


def test_a_removed_case_a_new_one_and_an_uncommitted_change(shaders):
    (shaders.root / "shaders/flip.ll").unlink()
    shaders.add_kernel("new")
    both = commit(shaders, "Replace a shader")
    commit(shaders)
    shaders.add_kernel("add", REFUSED)
    assert blamed(bisect(shaders, "flip")) == (both, "outcome", ["the corpus"])
    assert f"{both[:10]} added own/new.ll:new, which was broken" in bisect(shaders, "new").text
    outcome = bisect(shaders, "add")
    assert blamed(outcome)[0] == "" and "an uncommitted change broke own/add.ll:add" in outcome.text


def test_shaders_behind_a_filter_of_git_such_as_lfs(shaders):
    for way in ("clean", "smudge"):
        shaders.git("config", f"filter.turn.{way}", "tr a-z n-za-m")
    shaders.write(".gitattributes", "*.ll filter=turn\n")
    shaders.git("add", "--renormalize", ".")
    good = commit(shaders, "Store the shaders in another form")
    shaders.add_kernel("add", REFUSED)
    broken = commit(shaders, "Call something new")
    assert blamed(bisect(shaders, "add", "--good", good))[0] == broken


def test_a_command_that_git_holds_on_shaders_that_it_does_not(faked):
    faked.write(".gitignore", "shaders\n")
    commit(faked, "Record the baselines")
    faked.fake("add", "echo no additions >&2; exit 1")
    broken = commit(faked, "Refuse additions")
    faked.fake("flip", "exit 1")
    commit(faked)
    outcome = bisect(faked, "add", *faked.outside)
    assert blamed(outcome) == (broken, "outcome", ["the translator"])
    assert "git does not hold shaders" in outcome.text


def test_what_has_no_answer_says_why(shaders, tmp_path):
    def refusal(*arguments, **corpus):
        outcome = bisect(shaders, *arguments, "--device", "strict", **corpus)
        assert outcome.code == 2 and outcome.report["commit"] is None
        return outcome.report["error"]

    assert "nothing has broken own/add.ll:add: primary; match in strict" in refusal("add")
    assert "is called 'nothing'" in refusal("nothing")
    assert "no commit 'nowhere'" in refusal("add", "--good", "nowhere")
    assert "does not come before" in refusal("add", "--good", "HEAD", "--bad", shaders.start)
    shaders.add_kernel("add", REFUSED)
    broken = commit(shaders, "Call something new")
    commit(shaders)
    assert f"the good revision {broken[:10]} is not good" in refusal("add", "--good", broken)
    shaders.git("clone", "--quiet", "--depth=2", shaders.root.as_uri(), str(tmp_path / "clone"))
    assert "shallow clone" in refusal("add", corpus=tmp_path / "clone/corpus.toml")
