"""Shards, remote workers and pytest give the verdict of one `check`."""

import json
import shutil
import socket
import subprocess
import sys

import execnet.script.socketserver
import pytest

from m2v_gates.commands import check

QUICK = ("--skip", "execution")


def break_two_cases(project):
    project.fake("add", "exit 1")
    (project.root / "shaders/flip.ll").rename(project.root / "shaders/moved.ll")


def test_three_shards_give_the_verdict_of_one_run(faked):
    break_two_cases(faked)
    check = ("check", *faked.outside, *QUICK)
    whole = faked.gates(*check)
    for index in (1, 2, 3):
        shard = faked.gates(*check, "--shard", f"{index}/3")
        assert (len(shard.cases), shard.report["partial"]) == (1, True)
        faked.write(f"{index}.json", json.dumps(shard.report))
    merged = faked.gates("merge", "3.json", "1.json", "2.json")
    assert merged.code == whole.code == 1
    for part in ("findings", "cases", "rates"):
        assert merged.report[part] == whole.report[part]

    def refusal(*names):
        outcome = faked.gates("merge", *(f"{name}.json" for name in names))
        assert outcome.code == 2
        return outcome.text

    def altered(**changes):
        faked.write("x.json", json.dumps(shard.report | changes))
        return refusal(1, 2, "x")

    assert "shard 2/3 is missing" in refusal(1, 3)
    assert "shard 1/3 is given 2 times" in refusal(1, 1, 2, 3)
    assert "exactly once" in altered(cases=[])
    assert "exactly once" in altered(cases=whole.report["cases"][:1])
    assert "differ in their translator" in altered(translator="another")
    assert "has no verdict" in altered(error="no validator")
    assert "not a whole result" in altered(cases=[{}])
    assert "upgrade" in altered(version=99)
    faked.write("baselines/own.floor.txt", "# m2v-gates floor ledger, version 1\n")
    assert "other baselines" in refusal(1, 2, 3)


@pytest.fixture
def remote(tmp_path):
    """The `--tx` of an execnet server on the loopback interface, in an empty folder."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        folder = tmp_path / "remote"
        folder.mkdir()
        serve = (
            f"import socket, {execnet.script.socketserver.__name__} as server\n"
            "from execnet.gateway_base import get_execmodel\n"
            "server.execmodel = get_execmodel('thread')\n"
            f"server.startserver(socket.socket(fileno={listener.fileno()}))"
        )
        server = subprocess.Popen(
            [sys.executable, "-c", serve],
            cwd=folder,
            pass_fds=[listener.fileno()],
            stdout=subprocess.DEVNULL,
        )
        yield f"socket=127.0.0.1:{listener.getsockname()[1]}"
        server.kill()
        server.wait()


def test_remote_workers_need_no_corpus(recorded, remote, monkeypatch):
    def measure_without_the_folder(session, run, cases):
        held = [case.loaded() for case in cases]
        shutil.rmtree(recorded.root / "shaders")
        measure(session, run, held)

    measure = check.measure
    monkeypatch.setattr(check, "measure", measure_without_the_folder)
    outcome = recorded.gates("check", *QUICK, "--tx", remote, "--tx", "popen")
    assert (outcome.code, len(outcome.cases)) == (0, 3), outcome.text


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-p", "m2v_gates.plugin", "-q", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_pytest_on_remote_workers_gives_the_verdict_of_check(recorded, remote):
    recorded.add_kernel("add", "add i32 %x, 8")
    (recorded.root / "shaders/flip.ll").unlink()
    expected = recorded.gates("check", *QUICK).report["findings"]
    done = run_pytest(
        "--m2v-corpus=corpus.toml",
        "--m2v-args=--skip execution --json out.json",
        *("-d", "--tx", remote),
    )
    assert done.returncode == 1, done.stdout
    assert json.loads((recorded.root / "out.json").read_text())["findings"] == expected
    assert "3 failed, 6 passed" in done.stdout


def test_pytest_runs_the_gates_only_where_they_are_configured(recorded):
    recorded.write(
        "tests/test_unrelated.py",
        "import sys\n\ndef test_alone(request):\n"
        "    assert ('m2v_gates.suites' in sys.modules) == (len(request.session.items) > 1)\n",
    )
    recorded.write("pytest.ini", "[pytest]\nm2v_corpus = corpus.toml\n")
    assert "1 passed" in run_pytest("tests").stdout
    both = run_pytest("--m2v-args=--skip execution", "-k", "add or alone")
    assert both.returncode == 0
    assert "5 passed" in both.stdout
    assert "partial run: filtered" in both.stdout
    shutil.rmtree(recorded.baselines)
    unjudged = run_pytest("corpus.toml")
    assert unjudged.returncode == 2
    assert "no baselines" in unjudged.stdout
