"""Shards and remote workers give the verdict of one `check`."""

import json
import shutil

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


def test_remote_workers_need_no_corpus(recorded, remote, monkeypatch):
    def measure_without_the_folder(session, run, cases, *rest):
        held = [case.loaded() for case in cases]
        shutil.rmtree(recorded.root / "shaders")
        measure(session, run, held, *rest)

    measure = check.measure
    monkeypatch.setattr(check, "measure", measure_without_the_folder)
    outcome = recorded.gates("check", *QUICK, "--tx", remote, "--tx", "popen")
    assert (outcome.code, len(outcome.cases)) == (0, 3), outcome.text
