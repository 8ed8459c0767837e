"""The workflow that `init` writes and the project's own: their shell steps, run as GitHub would."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from m2v_gates.baselines.store import load_baselines

ROOT = Path(__file__).parents[3]
TEMPLATE, OWN = ROOT / "ci/gates.yml", ROOT / ".github/workflows/ci.yml"
WEEKLY_SHARDS = r"&& '(\[[\d, ]+\])'"


def step(name, workflow=TEMPLATE, **variables):
    """Run a step in the working folder, and return its exit status."""
    text = workflow.read_text().partition(f"- name: {name}\n")[2].partition("\n      - ")[0]
    script = textwrap.dedent(text.partition("run: ")[2].removeprefix("|\n"))
    assert script
    command = f'm2v-gates() {{ "$PYTHON" -m m2v_gates "$@"; }}\n{script}'
    given = {"PYTHON": sys.executable, "GITHUB_STEP_SUMMARY": "../summary.md", "BASE": ""}
    environment = os.environ | given | {"FULL": "false", "EVERYTHING": ""} | variables
    return subprocess.run(["bash", "-ec", command], env=environment).returncode


def head(project):
    return project.git("rev-parse", "HEAD").stdout.decode().strip()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize("workflow", [TEMPLATE, OWN], ids=["template", "own"])
def test_actionlint_accepts_the_workflow(workflow):
    done = subprocess.run(["actionlint", workflow], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_projects_workflow_is_the_template_with_more_shards():
    template, own = (
        re.sub(WEEKLY_SHARDS, "", path.read_text().partition("\non:\n")[2])
        for path in (TEMPLATE, OWN)
    )
    assert "schedule:" in template and own.startswith(template)
    shards = json.loads(re.search(WEEKLY_SHARDS, OWN.read_text())[1])
    assert shards == list(range(1, len(shards) + 1))


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("Test with every tool", ["complete -s lint types", "complete -s tests -- --forbid-skips"]),
        ("Test without conda", ["-s gates", "-s tests"]),
    ],
)
def test_the_projects_workflow_runs_the_tests_and_fails_with_them(project, name, calls):
    script = '#!/bin/sh\necho $M2V_PROVISION "$@" >> calls\n[ "$2" != tests ]\n'
    project.write("ci/nox", script).chmod(0o755)
    assert step(name, OWN, M2V_PROVISION="") == 1
    assert (project.root / "calls").read_text().splitlines() == calls


def test_a_regression_reaches_the_verdict_and_its_refresh_the_reviewer(project):
    summary = project.root.parent / "summary.md"
    assert project.run("init").code == project.run("refresh", "-n", "1").code == 0
    project.commit()
    base = head(project)
    example = project.root / "corpus/own/example.ll"
    example.write_text(example.read_text().replace("%old, 3", "%old, 4"))
    assert step("Check", SHARD="1", SHARDS="2", BASE=base) == 0
    assert step("Merge") == 2
    assert step("Check", SHARD="2", SHARDS="2", BASE=base) == 0
    assert step("Merge") == 1
    assert "bytes changed" in summary.read_text()
    assert "%u32_4" in (project.root / "reports/gates.html").read_text()

    assert project.run("refresh", "-n", "1").code == 0
    project.commit()
    summary.unlink()
    assert step("Diff", BASE="0" * 40) == 0 and not summary.exists()
    assert step("Diff", BASE=base) == 0
    assert "own/example.ll" in summary.read_text() and "%u32_4" in summary.read_text()
    shutil.rmtree(project.baselines)
    assert step("Diff", BASE=base) != 0


def test_the_weekly_run_checks_every_recorded_outcome_and_match(recorded):
    source = '[sources.own]\npath = "../shaders"\norigin = "project"\nsample = 1\n'
    recorded.write("corpus/corpus.toml", f'version = 1\nbaselines = "../baselines"\n{source}')
    assert recorded.run("refresh", "-n", "1", "--prune", "--skip", "execution").code == 0
    recorded.commit()
    floor = load_baselines(recorded.baselines).cases
    broken, whole = (case for case, baseline in floor.items() if not baseline.spirv)
    assert "strict+bda" in floor[whole].matches
    recorded.plant(f"if name == {broken.rpartition(':')[2]!r}: raise UnsupportedError('planted')")

    assert step("Check", SHARD="1", SHARDS="1", FULL="true") == 0
    merged = recorded.gates("merge", "shards/1.json")
    assert merged.code == 1 and "only what is recorded" in merged.text
    assert {finding["case"] for finding in merged.report["findings"]} == {broken}
    executed = {case["id"]: set(case["executions"]) for case in merged.report["cases"]}
    assert all(set(baseline.matches) <= executed[case] for case, baseline in floor.items())


@pytest.mark.parametrize(
    ("variables", "flags"),
    [
        ({}, ""),
        ({"FULL": "true"}, "--full --recorded "),
        ({"FULL": "true", "EVERYTHING": "true"}, "--full "),
    ],
)
def test_what_starts_the_workflow_chooses_its_cases(project, capfd, variables, flags):
    assert step("Check", SHARD="1", SHARDS="3", PYTHON="echo", **variables) == 0
    assert f"check --shard 1/3 {flags}--json" in capfd.readouterr().out
