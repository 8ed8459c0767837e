"""The gates as pytest items."""

import json
import shutil
import subprocess
import sys

QUICK = ("--skip", "execution")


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
