"""A reviewer's view of a change, in real git repositories: `diff`, `check` and `--review`."""

import hashlib
import io
import os
import shutil
import zipfile
from pathlib import Path

import llvmlite
import pytest

QUICK = ("--skip", "execution", "--skip", "retry-tier")
HASHED = 'version = 1\n[sources.real]\npath = "shaders"\n'
FACTORS = {f"times{2**n}": 2**n for n in range(1, 8)}

OTHER_LLVM = """
llvm_version_info = (99, 0, 0)
_parse = parse_assembly

def parse_assembly(text, *rest):
    return _parse(text.replace("add i32 %x, 7", "sub i32 %x, 7"), *rest)
"""


def refresh(project, *flags):
    outcome = project.gates("refresh", *QUICK, *flags)
    assert outcome.code == 0, outcome.text
    project.commit()


def groups(outcome):
    return [[case.rpartition(":")[2] for case in g["cases"]] for g in outcome.report["diffs"]]


def lines(outcome):
    return "\n".join(line for group in outcome.report["diffs"] for line in group["lines"])


@pytest.fixture
def shifted(checkout):
    """Products become shifts, one of them wrongly, and `xor` becomes `or`: not yet refreshed."""
    project = checkout.project
    for name, factor in FACTORS.items():
        project.add_kernel(name, f"mul i32 %x, {factor}")
    checkout.add_hashed({"hashed.ll": project.kernel("hashed", "mul i32 %x, 512").encode()})
    refresh(project)
    checkout.wrap_integers(
        "n = getattr(y, 'bits', 0)",
        "if op == 'mul' and n.bit_count() == 1:",
        "    return b.binary(Op.ShiftLeftLogical, x, n.bit_length() - 1 + (n == 32))",
        "if op == 'xor': return b.op(Op.BitwiseOr, x.type, x, y)",
    )
    return project


def test_one_rule_from_the_red_check_to_the_pull_request(shifted, monkeypatch):
    rule = "IMul(a, b) -> ShiftLeftLogical(a, log2(b))"
    red = shifted.gates("check", *QUICK)
    assert (red.code, len(red.report["findings"])) == (1, 9)
    assert red.text.count("FAIL byte-baseline") == 4
    assert "FAIL byte-baseline: 6 cases: bytes changed" in red.text and rule in red.text
    assert "own/times32.ll:times32: bytes changed" in red.text
    assert shifted.gates("check", *QUICK, "--all").text.count("FAIL byte-baseline") == 9

    expected = [[*sorted(FACTORS.keys() - {"times32"}), "hashed"], ["flip"], ["times32"]]
    monkeypatch.setattr("sys.stdin", io.StringIO("a\nt\n"))
    reviewed = shifted.gates("refresh", "--review", *QUICK)
    assert (reviewed.code, reviewed.text.count("accept the rest")) == (0, 2)
    assert list(map(sorted, groups(reviewed))) == list(map(sorted, expected))
    shifted.commit()
    assert shifted.gates("diff", "--against", "HEAD").code == 0

    summary = shifted.write("../summary.md", "")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    shown = shifted.gates("diff", "--against", "HEAD~", "--html", "../r.html")
    assert (shown.code, shown.report["diffs"]) == (1, reviewed.report["diffs"])
    for text in (shown.text, summary.read_text(), (shifted.root / "../r.html").read_text()):
        assert rule in text and "OpBitwiseOr" in text
    assert "`real/hashed.ll:hashed`" in summary.read_text()
    (hashed,) = (f for f in shown.report["findings"] if "hashed" in f["case"])
    assert "%u32_9" in shifted.replay(hashed).text


def test_the_rest_leaves_out_the_rule_that_was_rejected(project, monkeypatch):
    def change(**bodies):
        for name, body in bodies.items():
            (project.root / f"fake/{name}.spv").write_bytes(project.module(body))

    both = "add i32 %x, 1\n  %z = {} i32 %y, 3\n  store i32 %z, ptr addrspace(1) %out"
    project.add_kernel("both", "add i32 %x, 1")
    change(both=both.format("mul"))
    refresh(project, *project.outside)
    change(add="sub i32 %x, 7", triple="udiv i32 %x, 3", flip="or i32 %x, 85")
    change(both=both.format("udiv").replace("add", "sub", 1))
    monkeypatch.setattr("sys.stdin", io.StringIO("r\nAccept the rest\r\n"))
    reviewed = project.gates("refresh", "--review", *project.outside, *QUICK)
    assert groups(reviewed) == [["add"], ["flip"], ["triple"], ["both"]]
    after = project.gates("check", *project.outside, "--gate", "byte-baseline")
    assert {name for name, _ in after.findings} == {"add", "both"}


def test_many_findings_of_any_kind_are_a_few_lines(project):
    for n in range(12):
        project.add_kernel(f"k{n}", f"add i32 %x, {n}")
        shutil.copy(project.root / "fake/add.spv", project.root / f"fake/k{n}.spv")
    refresh(project, *project.outside)
    for n in range(12):
        project.fake(f"k{n}", f"echo 'no {'abcdefghijkl'[max(n, 4)]} at line {n}' >&2; exit 1")
    red = project.gates("check", *project.outside, *QUICK, "--markdown", "../r.md")
    assert len(red.report["findings"]) == 24
    for text in (red.text, (project.root / "../r.md").read_text()):
        assert text.count("FAIL primary-validity") == 5
        assert "FAIL primary-validity: 5 cases: no longer primary-valid" in text
        assert "FAIL primary-validity: 4 cases in 4 more groups" in text


def test_a_renamed_shader_is_a_move(recorded):
    recorded.commit()
    (recorded.root / "shaders/maths").mkdir()
    recorded.git("mv", "shaders/add.ll", "shaders/flip.ll", "shaders/maths")
    before = recorded.gates("diff")
    assert recorded.gates("refresh").code == 0
    recorded.commit()
    for outcome in (before, recorded.gates("diff", "--against", "HEAD~")):
        assert (outcome.code, groups(outcome)) == (1, [["add", "flip"]])
        assert lines(outcome) == "~ moved from own/add.ll:add"
        assert "2 of 3 cases differ" in outcome.text


def test_revisions_without_baselines_and_bad_arguments(faked):
    faked.git("init", "--quiet")
    faked.git("commit", "--quiet", "--allow-empty", "--message", "nothing")
    first = faked.gates("diff", "--against", "HEAD")
    assert (first.code, lines(first)) == (1, "~ added: primary")
    assert groups(faked.gates("diff", "--against", "HEAD", "-k", "flip")) == [["flip"]]
    assert faked.gates("diff", "--against", "HEAD", "-k", "typo").code == 2
    assert faked.gates("diff", "--against", "no-such-revision").code == 2
    assert "holds no llvmlite" in faked.gates("diff", "--llvmlite", "shaders").text


def test_hashes_that_nothing_gives_are_still_differences(project):
    project.write("corpus.toml", HASHED)
    refresh(project, *project.outside)
    shutil.copytree(project.root / "fake", project.root / "old")
    (project.root / "fake/add.spv").write_bytes(project.module("sub i32 %x, 7"))
    refresh(project, *project.outside)
    against = ("diff", "--against", "HEAD~", *project.outside)
    without = project.gates(*against)
    assert (without.code, without.report["diffs"][0]["classes"]) == (1, ["unknown"])
    old = "sh old/translate.sh {input} {output} {entry}"
    assert "OpISub" in lines(project.gates(*against, "--old-translator", old))


@pytest.mark.parametrize("manifest", [None, HASHED])
def test_a_recompile_shows_in_the_module(project, manifest):
    if manifest:
        project.write("corpus.toml", manifest)
    refresh(project)
    project.add_kernel("add", "sub i32 %x, 7")
    project.write("shaders/flip.toml", "[options]\nkernel_local_size = [32, 1, 1]\n")
    project.write("shaders/triple.ll", project.kernel("triple", "mul nsw i32 %x, 3"))
    project.commit()
    before = project.gates("diff")
    refresh(project)
    for outcome in (before, project.gates("diff", "--against", "HEAD~")):
        assert (outcome.code, groups(outcome)) == (1, [["add"], ["flip"], ["triple"]])
        for text in ("= OpIAdd", "= OpISub", "LocalSize 32", "but not what is made of it"):
            assert text in lines(outcome)


def test_a_recompile_outside_git_says_what_is_missing(project):
    project.write("corpus.toml", HASHED)
    project.write(".gitignore", "shaders\n")
    refresh(project)
    project.add_kernel("add", "sub i32 %x, 7")
    outcome = project.gates("diff")
    assert outcome.code == 1 and "no recent commit holds the recorded input" in lines(outcome)


def test_a_new_wheel_is_compared_with_the_one_pinned_before(project, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(project.root.parent))

    def pin(version, body):
        path = project.root.parent / f"demo-{version}-py3-none-any.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr("demo/k.ll", project.kernel("k", body))
            info = f"demo-{version}.dist-info"
            metadata = f"Metadata-Version: 2.1\nName: demo\nVersion: {version}\n"
            wheel.writestr(f"{info}/METADATA", metadata)
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        source = f'requirement = "demo=={version}"\nsha256 = "{sha256}"\nmember = "demo/k.ll"\n'
        project.write("corpus.toml", f"version = 1\n[sources.demo]\n{source}")

    pin("1.0", "add i32 %x, 7")
    refresh(project)
    pin("2.0", "xor i32 %x, 7")
    outcome = project.gates("diff")
    assert outcome.code == 1 and "= OpIAdd" in lines(outcome) and "= OpBitwiseXor" in lines(outcome)


def test_another_llvm_is_previewed_from_either_side(project, tmp_path, monkeypatch):
    installed = Path(llvmlite.__file__).parent
    other = tmp_path / "next/lib/python3/site-packages"
    shutil.copytree(installed, other / "llvmlite", copy_function=os.symlink)
    binding = other / "llvmlite/binding/__init__.py"
    source = binding.read_text()
    binding.unlink()
    binding.write_text(source + OTHER_LLVM)
    project.write("corpus.toml", project.manifest.read_text() + HASHED.partition("\n")[2])
    refresh(project)
    stored = project.stored()

    preview = project.gates("diff", "--llvmlite", tmp_path / "next")
    assert (preview.code, groups(preview)) == (1, [["add", "add"]]), preview.text
    assert "OpISub" in lines(preview) and "this previews LLVM 99.0.0" in preview.text

    monkeypatch.syspath_prepend(other)
    upgraded = project.gates("diff")
    classes = [group["classes"] for group in upgraded.report["diffs"]]
    assert (upgraded.code, classes) == (1, [["body"], ["unknown"]])
    assert "--old-llvmlite" in lines(upgraded)
    with_old = project.gates("diff", "--old-llvmlite", installed.parent)
    assert with_old.report["diffs"] == preview.report["diffs"]
    assert project.gates("check", *QUICK).code == 2
    assert project.stored() == stored
