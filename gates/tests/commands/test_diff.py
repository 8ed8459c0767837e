"""`diff`, `refresh --review` and `compare`."""

import io
import json
import shutil

import pytest

QUICK = ("--skip", "execution")
OLD = ("--old-translator", "sh old/translate.sh {input} {output} {entry}")


def change(project, **bodies):
    for name, body in bodies.items():
        (project.root / "fake" / f"{name}.spv").write_bytes(project.module(body))


@pytest.fixture
def changed(faked):
    """Two groups: add and flip now subtract, and triple divides."""
    for name, body in {"add": "add i32 %x, 7", "flip": "add i32 %x, 85"}.items():
        change(faked, **{name: body})
    assert faked.gates("refresh", *faked.outside, *QUICK).code == 0
    change(faked, add="sub i32 %x, 7", flip="sub i32 %x, 85", triple="udiv i32 %x, 3")
    return faked


def groups(outcome):
    return [[case.rpartition(":")[2] for case in g["cases"]] for g in outcome.report["diffs"]]


def test_no_change_is_no_difference(faked):
    outcome = faked.gates("diff", *faked.outside)
    assert (outcome.code, outcome.report["diffs"]) == (0, [])


def test_equal_changes_are_one_group(changed):
    stored = changed.stored()
    outcome = changed.gates("diff", *changed.outside)
    assert (outcome.code, groups(outcome)) == (1, [["add", "flip"], ["triple"]])
    assert outcome.text.count("OpISub") == 1
    assert changed.gates("diff", *changed.outside, "--all").text.count("OpISub") == 2
    assert "OpISub" in changed.replay(outcome.report["findings"][0]).text
    assert changed.stored() == stored


def test_cases_that_come_go_or_fail_are_outcomes(faked):
    (faked.root / "shaders/add.ll").unlink()
    faked.write("shaders/other.ll", faked.kernel("add", "add i32 %x, 8"))
    faked.fake("flip", "exit 1")
    outcome = faked.gates("diff", *faked.outside)
    assert {tuple(g["classes"] + g["lines"]) for g in outcome.report["diffs"]} == {
        ("outcome", "~ added: primary"),
        ("outcome", "~ removed: primary"),
        ("outcome", "~ primary is now refused"),
    }
    assert "refused: exited with status 1" in outcome.text


def test_hashes_need_the_translator_that_wrote_them(project):
    project.write("corpus.toml", 'version = 1\n[sources.real]\npath = "shaders"\n')
    assert project.gates("refresh", *project.outside, *QUICK).code == 0
    shutil.copytree(project.root / "fake", project.root / "old")
    change(project, add="sub i32 %x, 7")
    without = project.gates("diff", *project.outside)
    assert without.code == 2 and "pass --old-translator" in without.text
    given = project.gates("diff", *project.outside, *OLD)
    assert given.code == 1 and "OpIAdd" in given.text and "OpISub" in given.text
    shutil.copy(project.root / "old/flip.spv", project.root / "old/add.spv")
    wrong = project.gates("diff", *project.outside, *OLD)
    assert wrong.code == 2 and "does not give the recorded bytes" in wrong.text
    assert "Xor" not in wrong.text


@pytest.mark.parametrize(
    ("answers", "still_red"),
    [
        ("a\nr\n", {"triple"}),
        ("what\ns\nc\nreject\ns\nY\r\na\n", {"add"}),
        ("c\na\nq\n", {"flip", "triple"}),
    ],
)
def test_a_review_records_only_what_is_accepted(changed, monkeypatch, answers, still_red):
    monkeypatch.setattr("sys.stdin", io.StringIO(answers))
    assert changed.gates("refresh", "--review", *changed.outside, *QUICK).code == 0
    after = changed.gates("check", *changed.outside, "--gate", "byte-baseline")
    assert after.findings == {(name, "bytes changed") for name in still_red}


@pytest.mark.parametrize(
    ("answers", "flags", "code"), [("a\n", [], 2), ("a\na\n", ["--dry-run"], 0)]
)
def test_a_broken_off_or_dry_review_writes_nothing(changed, monkeypatch, answers, flags, code):
    stored = changed.stored()
    monkeypatch.setattr("sys.stdin", io.StringIO(answers))
    assert changed.gates("refresh", "--review", *flags, *changed.outside, *QUICK).code == code
    assert changed.stored() == stored


def test_merged_shards_keep_their_groups(changed):
    for n in (1, 2):
        reports = ("--json", f"{n}.json", "--html", f"{n}.html")
        changed.gates("check", *changed.outside, *QUICK, "--shard", f"{n}/2", *reports)
    assert groups(changed.gates("merge", "1.json", "2.json")) == [["add", "flip"], ["triple"]]


def test_compare_reports_each_kind_of_change(checkout):
    project = checkout.project
    project.add_kernel("shift", "shl i32 %x, 1")
    project.add_kernel("mask", "and i32 %x, 9")
    checkout.wrap_integers(
        "from metal2vulkan.errors import TierError, UnsupportedError",
        "if op == 'shl': raise UnsupportedError('no | shifts')",
    )
    checkout.commit()
    checkout.edit("lower/integers.py", "op == 'shl'", "op == 'xor'")
    checkout.edit(
        "host/pipeline.py",
        "    traced = observer.trace is not None\n",
        "    if program.entry.name == 'mask' and tier == 'primary':\n"
        "        from metal2vulkan.errors import TierError; raise TierError('later')\n"
        "    traced = observer.trace is not None\n",
    )
    checkout.edit(
        "lower/integers.py",
        "    if op == 'xor'",
        "    if op == 'mul': x = b.op(Op.CopyObject, x.type, x)\n    if op == 'xor'",
    )
    status = checkout.git("status", "--short").stdout

    outcome = project.run("compare", "HEAD", "corpus.toml", "-n", "1", "--json", "../c.json")
    assert outcome.code == 1, outcome.text
    (source,) = json.loads((project.root.parent / "c.json").read_text())["sources"]
    names = {
        k: [row[0].rpartition(":")[2] for row in source[k]] for k in ("gained", "lost", "later")
    }
    assert names == {"gained": ["shift"], "lost": ["flip"], "later": ["mask"]}
    assert [new - old for case, old, new in source["hurt"] if "triple" in case] == [1]
    assert "| `own` | 5 | 4 → 4 | 1 | 1 | 0 | 1 |" in outcome.text
    assert "| `own/flip.ll:flip` | `primary` | `refused: no \\| shifts` |" in outcome.text
    assert checkout.git("status", "--short").stdout == status

    again = "-k", "add", "--json", "../c.json"
    assert project.run("compare", "HEAD", "corpus.toml", "-n", "1", *again).code == 0
    assert project.run("compare", "no-such-revision", "corpus.toml").code == 2
