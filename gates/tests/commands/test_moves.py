"""Renamed shaders in a git repository: `check`, `refresh` and `check --against`."""

import shutil

from m2v_gates.baselines.store import load_baselines

QUICK = ("--skip", "execution")
FLOOR = ("--gate", "primary-validity")


def refresh(project, *arguments):
    return project.gates("refresh", *project.outside, *QUICK, *arguments)


def against(project, revision="HEAD"):
    return project.gates("check", *project.outside, *FLOOR, "--against", revision)


def moves(outcome):
    return {c["moved_from"]: c["case"] for c in outcome.report["changes"] if c["kind"] == "moved"}


def edit_manifest(project, old, new):
    project.write("corpus.toml", project.manifest.read_text().replace(old, new))


def test_a_moved_file_keeps_all_that_was_recorded(faked):
    faked.write("shaders/add.toml", "expect = { mismatch = 'evidence', driver = 'Abacus' }\n")
    assert refresh(faked, "--lower-floor", "the driver's fault").code == 0
    faked.commit()
    before = load_baselines(faked.baselines)
    was = before.cases["own/add.ll:add"]
    assert was.matches and was.needs and was.excuses
    (faked.root / "shaders/math").mkdir()
    for suffix in ("ll", "toml"):
        faked.git("mv", f"shaders/add.{suffix}", f"shaders/math/my sum.{suffix}")

    pending = faked.gates("check", *faked.outside, *QUICK, "--against", "HEAD", "--shard", "1/1")
    assert (pending.code, pending.findings) == (1, {("add", "moved")})
    assert "from own/add.ll:add" in pending.text and "m2v-gates refresh" in pending.text
    shutil.copy(faked.root.parent / "report.json", faked.root.parent / "shard.json")
    assert faked.gates("merge", "../shard.json").findings == pending.findings
    assert "has moved from own/add.ll:add" in faked.run("corpus", "verify", "corpus.toml").text

    recorded = refresh(faked, "--case", "own/math/my sum.ll:add")
    assert (recorded.code, moves(recorded)) == (0, {"own/add.ll:add": "own/math/my sum.ll:add"})
    after = load_baselines(faked.baselines)
    assert after.cases["own/math/my sum.ll:add"] == was
    assert (len(after.cases), after.strays, after.lowerings) == (3, [], before.lowerings)
    faked.commit()
    assert against(faked, "HEAD~").code == 0


def test_a_renamed_source_and_a_case_that_changes_its_source(faked):
    faked.commit()
    faked.git("mv", "shaders", "kernels")
    (faked.root / "more").mkdir()
    faked.git("mv", "kernels/flip.ll", "more")
    edit_manifest(faked, 'own]\npath = "shaders"', 'ours]\npath = "kernels"')
    with faked.manifest.open("a") as manifest:
        manifest.write('[sources.one]\npath = "more/flip.ll"\norigin = "project"\n')
    assert moves(refresh(faked)) == {
        "own/add.ll:add": "ours/add.ll:add",
        "own/flip.ll:flip": "one/flip",
        "own/triple.ll:triple": "ours/triple.ll:triple",
    }
    assert not [name for name in faked.stored() if name.startswith("own")]
    assert against(faked).code == 0
    edit_manifest(faked, '"kernels"', '"kernels"\nexecute = 2')
    assert "ours executes 2 cases, not all" in against(faked).text


def test_a_swap_carries_each_floor_to_the_other_file(project):
    for name in ("add", "flip"):
        (project.root / f"shaders/{name}.ll").unlink()
    good = project.write("shaders/a.ll", project.kernel("main0", "add i32 %x, 1"))
    refused = project.write("shaders/b.ll", project.kernel("main0", "add i32 %x, 2 ; refuse"))
    project.fake("main0", 'grep -q refuse "$input" && exit 1; cp "$here/add.spv" "$output"')
    assert refresh(project).code == 0
    project.commit()
    texts = good.read_text(), refused.read_text()
    refused.write_text(texts[0])
    good.write_text(texts[1])
    assert len(moves(refresh(project, "-k", "a.ll or triple"))) == 2
    assert load_baselines(project.baselines).cases["own/b.ll:main0"].outcome == "primary"
    assert against(project).code == 0


def test_a_renamed_entry_point(faked):
    faked.commit()
    was = load_baselines(faked.baselines).cases["own/add.ll:add"]
    (faked.root / "shaders/add.ll").unlink()
    faked.add_kernel("sum", "add i32 %x, 7")
    shutil.copy(faked.root / "fake/add.spv", faked.root / "fake/sum.spv")
    assert moves(refresh(faked)) == {"own/add.ll:add": "own/sum.ll:sum"}
    now = load_baselines(faked.baselines).cases["own/sum.ll:sum"]
    assert (now.matches, now.needs) == (was.matches, was.needs)
    assert against(faked).code == 0


def test_a_move_that_loses_something_is_a_loss(faked):
    faked.commit()
    (faked.root / "more").mkdir()
    faked.git("mv", "shaders/add.ll", "shaders/sum.ll")
    faked.fake("add", "exit 1")
    faked.git("mv", "shaders/flip.ll", "more")
    with faked.manifest.open("a") as manifest:
        manifest.write('[sources.more]\npath = "more"\nexecute = 0\n')
    faked.git("mv", "shaders/triple.ll", "shaders/thrice.ll")
    faked.write("shaders/thrice.toml", "[options]\nexcluded_features = ['shaderInt8']\n")
    assert refresh(faked).findings == {
        ("add", "would lower the floor"),
        ("flip", "would lower the floor"),
        ("triple", "orphaned baseline"),
    }
    assert refresh(faked, "--prune", "--lower-floor", "tidying").code == 0
    lost = against(faked)
    assert lost.findings == {
        ("add", "lowered floor"),
        ("flip", "lowered floor"),
        ("triple", "dropped case"),
    }
    details = "\n".join(finding["detail"] for finding in lost.report["findings"])
    assert "moved from own/add.ll:add, and primary is now refused" in details
    assert "moved from own/flip.ll:flip, and left the cases that `check` executes" in details


def test_a_case_that_one_commit_moves_and_the_next_edits(faked):
    faked.commit()
    faked.git("mv", "shaders/add.ll", "shaders/sum.ll")
    assert refresh(faked).code == 0
    faked.commit()
    faked.write("shaders/sum.ll", faked.kernel("add", "add i32 7, %x"))
    assert refresh(faked).code == 0
    assert against(faked, "HEAD~").code == 0
    (group,) = faked.gates("diff", *faked.outside, "--against", "HEAD~").report["diffs"]
    assert group["lines"][0] == "~ moved from own/add.ll:add"


def test_a_filter_may_name_an_id_that_is_gone(faked):
    faked.commit()
    faked.git("mv", "shaders/add.ll", "shaders/sum.ll")
    faked.git("rm", "shaders/flip.ll")
    shown = faked.gates("diff", *faked.outside, "-k", "flip")
    assert "~ removed: primary" in faked.replay(*shown.report["findings"]).text
    assert refresh(faked, "-k", "flip").findings == {("flip", "orphaned baseline")}
    assert refresh(faked, "-k", "typo", "--prune").code == 2
    assert refresh(faked, "-k", "flip", "--prune").code == 0
    moved = refresh(faked, "--case", "own/add.ll:add")
    assert moves(moved) == {"own/add.ll:add": "own/sum.ll:add"}
    assert against(faked).findings == {("flip", "dropped case")}
