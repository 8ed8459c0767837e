"""No flag that names an output replaces an input, or a file of another kind."""

from importlib import import_module
from pathlib import Path

import pytest

from devtools.samples import library_of
from m2v_gates.corpus.selection import Selection
from m2v_gates.execution import replay
from m2v_gates.reports import WRITERS
from m2v_gates.suites.run import GateRun

STORED = Path(__file__).parents[1] / "formats/1/run.json"


def refused(project, *words):
    """Whether the command exits 2 and changes no file. It must name its last word."""

    def files():
        return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}

    before = files()
    outcome = project.run(*words)
    return outcome.code == 2 and words[-1] in outcome.text and files() == before


@pytest.mark.parametrize("flag", WRITERS)
@pytest.mark.parametrize("command", ["rate", "check", "refresh", "exec", "diff"])
def test_a_report_replaces_no_other_file(project, command, flag):
    (project.root / "my.metallib").write_bytes(library_of("a"))
    (project.root / "link").symlink_to("corpus.toml")
    project.write("package.json", '{"format": "mine"}')
    project.write("shaders/add.toml", "")
    for name in ("my.metallib", "corpus.toml", "link", "package.json", "shaders/add.toml"):
        assert refused(project, command, "corpus.toml", f"--{flag}", name)
    assert refused(project, command, f"--{flag}", "my.metallib")


@pytest.mark.parametrize("flag", WRITERS)
def test_a_report_replaces_one_of_its_kind_or_an_empty_file(project, flag):
    for kind, writer in WRITERS.items():
        text = import_module(writer.module).render(GateRun("check", "old", Selection()))
        path = project.write("report", "\ufeff" + text.replace("\n", "\r\n"))
        outcome = project.run("rate", "absent.toml", f"--{flag}", "report")
        assert ("no corpus at" in outcome.text) == (kind == flag)
        assert ("no corpus at" in path.read_text()) == (kind == flag)
    project.write("report", "")
    project.run("rate", "absent.toml", f"--{flag}", "report")
    assert "no corpus at" in path.read_text()


def test_two_reports_or_a_report_and_a_shard_do_not_share_a_file(project):
    project.write("1.json", STORED.read_text())
    assert refused(project, "merge", "1.json", "--json", "1.json")
    assert refused(project, "rate", "corpus.toml", "--json", "./new", "--html", "new")
    discarded = project.run("rate", "absent.toml", "--json", "/dev/null", "--html", "/dev/null")
    assert "no corpus at" in discarded.text


def test_a_report_does_not_replace_the_baselines_of_its_own_run(project):
    quick = *project.outside, "--skip", "execution"
    assert project.gates("refresh", *quick, "--json", "baselines/index.json").code == 2
    assert '"tools": {\n    "llvm"' in (project.baselines / "index.json").read_text()


@pytest.mark.parametrize(
    ("mine", "words"),
    [
        ("a.json", "compare HEAD corpus.toml --json a.json"),
        ("a.json", "mutate corpus.toml --json a.json"),
        ("out/02-read.txt", "explain add corpus.toml -n 1 -o out"),
        ("small.ll", "reduce add corpus.toml -o small.ll"),
        ("out/__main__.py", "exec corpus.toml --export out"),
        ("out/m2v_gates/errors.py", "exec corpus.toml --export out"),
        ("out/fuzz-1-0.toml", "fuzz --count=1 -n1 --timeout=0.001 --keep out"),
        ("out/index.json", "refresh corpus.toml -n 1 --skip execution --baselines out"),
        ("out/a/mine.spvasm", "refresh corpus.toml -n 1 --skip execution --baselines out"),
    ],
)
def test_the_other_outputs_replace_no_file_of_the_user(project, mine, words):
    project.write(mine, '{"version": 1}')
    assert refused(project, *words.split())


def test_nor_does_a_replay_or_pytest(project, capsys):
    before = project.manifest.read_text()
    assert replay.main(["--json", "corpus.toml"], project.root) == 2
    assert "would replace corpus.toml" in capsys.readouterr().err
    done = project.pytest("--m2v-corpus=corpus.toml", "--m2v-args=--junit corpus.toml")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and "is an input" in done.stderr
    assert project.manifest.read_text() == before
