"""Work that runs out of time is retried alone, and is then no verdict unless a count gives one.

No test waits for a limit, or races one. Work that hangs leaves a file in its worker's folder, and
the clock of that worker's limit then runs ahead.
"""

import json
import os
import threading
import time
from functools import partial
from types import SimpleNamespace

import pytest

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.corpus.rules import Expectation
from m2v_gates.execution import replay
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites import EXECUTION
from m2v_gates.suites.gate import Drivers
from m2v_gates.typed_json import from_json
from m2v_gates.verdicts import Status, Verdict, VerdictReason
from m2v_gates.workers import process
from m2v_gates.workers.pool import Pool

CLOCK = """\
import threading, time, types
from m2v_gates.workers import process
_local, _run = threading.local(), process.Worker.run

def run(worker, *arguments):
    _local.worker = worker
    return _run(worker, *arguments)

def monotonic():
    is_hung = (_local.worker._folder / "hung").exists()
    _local.ahead = getattr(_local, "ahead", 0) + 1000 * is_hung
    return time.monotonic() + _local.ahead

install(process.Worker, "run", run)
install(process, "time", types.SimpleNamespace(monotonic=monotonic))
"""
HANG = 'touch "$TMPDIR/hung"; exec sleep 600'
PYTHON_HANG = "open(os.environ['TMPDIR'] + '/hung', 'w').close(); time.sleep(600)"
IN_WORKERS = f"""\
import sys
if "m2v_gates.workers.child" in " ".join(sys.orig_argv):
    import json, os, time
    sys.path[:] = json.loads(sys.argv[1])

    def hang_before(owner, name, is_late):
        def wrapped(*arguments):
            if is_late(*arguments):
                {PYTHON_HANG}
            return function(*arguments)
        function = getattr(owner, name)
        setattr(owner, name, wrapped)

    from m2v_gates.execution import executors, judging, trials
"""
ENDLESS = """add i32 %x, 7
  br label %loop
loop:
  %n = phi i32 [ %y, %0 ], [ %next, %loop ]
  %next = mul i32 %n, 3
  %odd = or i32 %next, 1
  %never = icmp eq i32 %odd, 0
  br i1 %never, label %end, label %loop
end:"""


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    exec(CLOCK, {"install": monkeypatch.setattr})


def hang_on_module(project, module, *owners):
    """Make these executors late with this module. A count has other bytes, so it really runs."""
    test = f"lambda _, trial: trial.spirv == {module!r}"
    lines = (f"    hang_before(executors.{owner}, 'run', {test})\n" for owner in owners)
    project.customize(IN_WORKERS + "".join(lines))


def reasons(outcome, case):
    return {name: v["reason"] for name, v in outcome.cases[case]["executions"].items()}


def test_a_late_job_runs_again_after_all_the_others(tmp_path):
    log = tmp_path / "log"
    scripts = {
        "once": f"echo once >>{log}; [ -f {log}.seen ] && exit; touch {log}.seen; {HANG}",
        "always": f"echo always >>{log}; {HANG}",
        **{str(n): f"echo other >>{log}" for n in range(4)},
    }
    with Pool(2) as pool:
        results = dict(pool.map((key, partial(os.system, text)) for key, text in scripts.items()))
    assert results.pop("always").is_late
    assert set(results.values()) == {0}
    lines = log.read_text().split()
    assert (len(lines), sorted(lines[-2:])) == (8, ["always", "once"])


def test_a_job_that_runs_alone_waits_for_its_team(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    started, ended = tmp_path / "started", tmp_path / "ended"
    os.mkfifo(started)
    with Pool(1, team="a") as busy, Pool(1, team="a") as retrying:
        retrying.run_alone(os.getpid)
        job = partial(os.system, f"echo >{started}; sleep 0.3; touch {ended}")
        other = threading.Thread(target=list, args=[busy.map([(0, job)])])
        other.start()
        started.read_text()
        assert retrying.run_alone(ended.exists)
        other.join()


def test_each_step_has_the_whole_limit(monkeypatch):
    now = SimpleNamespace(seconds=0)
    monkeypatch.setattr(process, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    steps = "from m2v_gates.workers.child import *\nfor n in range(2): begin_step(n); sleep(0.3)"
    worker = process.Worker()
    try:
        job = partial(exec, steps, {"sleep": time.sleep})
        assert worker.run(job, 100, lambda: setattr(now, "seconds", now.seconds + 90)) is None
    finally:
        worker.close()
    assert now.seconds == 180


@pytest.mark.parametrize(("taken", "is_late"), [(450, False), (550, True)])
def test_a_compiler_has_five_times_the_limit(monkeypatch, taken, is_late):
    now = SimpleNamespace(seconds=0)
    monkeypatch.setattr(process, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    source = "from m2v_gates.workers.child import *\nwith compiling(): sleep(seconds)"
    job = partial(exec, source, {"sleep": time.sleep, "seconds": 600 if is_late else 0.4})
    worker = process.Worker()
    try:
        reply = worker.run(job, 100, lambda: setattr(now, "seconds", taken))
    finally:
        worker.close()
    assert (reply and reply.cause) == (
        "no result in 500 s from the driver's compiler" if is_late else None
    )


def test_a_translation_that_is_late_once_passes(faked):
    faked.fake("add", f'cp "$here/add.spv" "$output"; mkdir "$here/seen" || exit 0; {HANG}')
    assert faked.gates("check", *faked.outside, "--skip", "execution").code == 0
    assert (faked.root / "fake/seen").exists()


def test_a_translator_that_hangs_is_never_green_and_no_regression(faked):
    faked.fake("add", HANG)
    outcome = faked.gates("check", *faked.outside, "--junit=junit.xml", "-k", "add")
    assert (outcome.code, outcome.findings) == (2, set())
    assert (outcome.text.count("could not judge\n"), " pass" in outcome.text) == (4, False)
    assert (faked.root / "junit.xml").read_text().count('<error message="out of time') == 4
    assert "add.ll:add: the translation gave no result in 120 s\nRaise --timeout" in outcome.text
    assert outcome.cases["add"]["result"]["outcome"] == "timed-out"
    assert faked.gates("rate", *faked.outside, "--baselines", "baselines").code == 2
    assert faked.gates("diff", *faked.outside).code == 2

    faked.fake("flip", "exit 1")
    outcome = faked.gates("check", *faked.outside, "--gate", "primary-validity")
    assert (outcome.code, outcome.findings) == (1, {("flip", "no longer primary-valid")})
    assert "add.ll:add: the translation gave no result" in outcome.text


@pytest.mark.parametrize(
    ("when", "gate", "said"),
    [
        ("os.environ['PYTHONHASHSEED'] == '2'", "byte-determinism", "the second translation"),
        ("tier == 'raw'", "retry-tier", "forcing the tiers"),
    ],
)
def test_a_late_repeat_or_forced_tier_is_no_finding(recorded, when, gate, said):
    recorded.plant(f"if name == 'add' and {when}: {PYTHON_HANG}")
    outcome = recorded.gates("check", "--gate", gate)
    assert (outcome.code, outcome.findings) == (2, set())
    assert f"add.ll:add: {said} gave no result" in outcome.text


def test_refresh_records_nothing_of_a_late_case_unless_that_is_expected(faked):
    before, flags = faked.stored(), (*faked.outside, "--skip=execution", "--lower-floor=slow")
    faked.fake("add", HANG)
    assert (faked.gates("refresh", *flags, "--keep-going").code, faked.stored()) == (2, before)
    faked.write("shaders/add.toml", '[expect]\noutcome = "timed-out"\n')
    assert faked.gates("refresh", *flags).code == 0
    assert faked.gates("check", *faked.outside, "--skip=execution").code == 0


def test_a_late_driver_loses_no_match_and_gives_none(faked):
    before = faked.stored()
    hang_on_module(faked, (faked.root / "fake/add.spv").read_bytes(), "DriverExecutor")
    outcome = faked.gates("check", *faked.outside, "-k", "add", "--gate", "execution")
    assert (outcome.code, outcome.findings) == (2, set())
    assert reasons(outcome, "add") == {"default": "timeout on the device", "strict": ""}
    refreshed = faked.gates("refresh", *faked.outside, "-k", "add", "--lower-floor=slow")
    assert (refreshed.code, faked.stored()) == (2, before)
    assert refreshed.report["cache"] == {"hits": 1, "misses": 1}

    unrecorded = faked.gates("exec", *faked.outside, "-k", "add or flip")
    assert (unrecorded.code, unrecorded.report["counts"]["match"]) == (2, 1)


def test_a_late_reference_is_waited_for_twice_however_many_executions_need_it(faked):
    log = faked.root / "log"
    faked.customize(
        f"{IN_WORKERS}    hang_before(judging, '_evidence', "
        f"lambda _: not os.system('echo late >>{log}'))\n"
    )
    outcome = faked.gates("check", *faked.outside, "-k", "add", "--gate", "execution")
    assert (outcome.code, log.read_text().split()) == (2, ["late", "late"])
    assert reasons(outcome, "add") == {"default": "out of time", "strict": "out of time"}
    assert "the reference gave no result in 120 s" in outcome.text


def test_no_tool_in_a_job_has_a_shorter_clock_than_the_job():
    source = (
        "from m2v_gates.reference.sandbox import sandboxed\n"
        "from m2v_gates.workers.child import inner_time_limit\n"
        "from metal2vulkan.host import isolation, validator\n"
        "assert min(validator._time_limit(), isolation.time_limit()) > 900\n"
        "assert sandboxed(inner_time_limit) > inner_time_limit() * 2\n"
    )
    with Pool(1, 900) as pool:
        assert pool.run_alone(partial(exec, source, {})) is None


def test_an_endless_module_is_a_mismatch_on_a_driver_and_in_the_strict_executor(faked):
    endless = faked.module(ENDLESS)
    (faked.root / "fake/add.spv").write_bytes(endless)
    hang_on_module(faked, endless, "DriverExecutor", "StrictExecutor")
    outcome = faked.gates("check", *faked.outside, "-k", "add", "--gate", "execution")
    assert (outcome.code, outcome.findings) == (1, {("add", "mismatch")})
    ends_loops = "ends loops" in outcome.report["tools"]["driver"]
    on_driver = "timeout on the device" if ends_loops else "does not end"
    assert reasons(outcome, "add") == {"default": on_driver, "strict": "does not end"}


def test_an_endless_module_is_reduced_and_a_late_one_is_not(faked):
    hang_on_module(faked, faked.module("add i32 %x, 7"), "StrictExecutor")
    words = "reduce", "add", "corpus.toml", "-n1", "--device=strict", *faked.outside
    outcome = faked.run(*words)
    assert (outcome.code, "could not judge own/add.ll:add: timeout" in outcome.text) == (2, True)
    (faked.root / "fake/add.spv").write_bytes(faked.module(ENDLESS))
    hang_on_module(faked, faked.module(ENDLESS), "StrictExecutor")
    outcome = faked.run(*words, "--max-seconds=0.1")
    assert (outcome.code, "mismatch: does not end" in outcome.text) == (0, True), outcome.text


def test_a_mutant_that_is_only_late_is_not_caught(project):
    project.customize(
        f"{IN_WORKERS}    from m2v_gates.mutation import campaign\n"
        "    hang_before(campaign, '_verdict', lambda *_: True)\n"
    )
    outcome = project.gates("mutate", "--count=1", "-k", "add")
    (mutation,) = outcome.report["mutations"]
    assert (outcome.code, mutation["caught"], mutation["outcome"]) == (2, False, "out of time")


def test_shards_and_merge_have_no_verdict_until_one_has_a_regression(faked):
    def merged():
        for n in (1, 2, 3):
            flags = "--gate=primary-validity", f"--shard={n}/3", f"--json={n}.json"
            faked.gates("check", *faked.outside, *flags)
        return faked.gates("merge", "1.json", "2.json", "3.json")

    faked.fake("add", HANG)
    outcome = merged()
    assert (outcome.code, "add.ll:add: the translation" in outcome.report["error"]) == (2, True)
    shards = [json.loads((faked.root / f"{n}.json").read_text()) for n in (1, 2, 3)]
    assert sorted(shard["exit_code"] for shard in shards) == [0, 0, 2]
    faked.fake("flip", "exit 1")
    outcome = merged()
    assert (outcome.code, outcome.findings) == (1, {("flip", "no longer primary-valid")})


def test_pytest_has_the_verdict_of_check(faked):
    faked.fake("add", HANG)
    faked.customize(f"install = setattr\n{CLOCK}")
    words = f"--m2v-args=--gate primary-validity -n 1 --translator '{faked.outside[1]}'"
    done = faked.pytest("--m2v-corpus=corpus.toml", words)
    assert (done.returncode, "1 failed, 2 passed" in done.stdout) == (2, True), done.stdout
    assert "Raise --timeout" in done.stdout
    faked.fake("flip", "exit 1")
    assert faked.pytest("--m2v-corpus=corpus.toml", words).returncode == 1


def test_a_hang_that_is_listed_as_a_fault_of_the_driver_stays_excused():
    expect = Expectation(mismatch="it hangs there, and ends elsewhere", driver="Mesa")
    record = CaseRecord("s/k", "compiler", "f", "kernel", 1, expect=expect)
    record.executions["default"] = Verdict(Status.Inconclusive, VerdictReason.TimeoutOnDevice)
    baseline = Baseline(matches=("default",))
    assert list(EXECUTION.judge_case(record, baseline, Drivers("Mesa", "Mesa"))) == []


def test_a_stored_result_that_calls_a_timeout_a_mismatch_still_opens():
    plain = {"status": "mismatch", "reason": "timeout on the device", "detail": "", "extra": {}}
    verdict = from_json(Verdict, plain | {"coverage": None})
    assert (verdict.status, verdict.reason) == (Status.Mismatch, VerdictReason.TimeoutOnDevice)


def test_a_late_case_of_a_bundle_is_a_mismatch_only_by_a_count(project, capsys):
    (project.root / "fake/flip.spv").write_bytes(project.module(ENDLESS))
    project.customize(
        f"{IN_WORKERS}    hang_before(trials.Trial, 'run', lambda trial, _: "
        f"trial.spirv == {project.module('add i32 %x, 7')!r} or trial.spirv == "
        f"{project.module(ENDLESS)!r})\n"
        "    executors.DriverExecutor.run = lambda *_: None\n"
    )
    exported = project.gates("exec", *project.outside, "--export", "bundle")
    assert replay.main(["--device=cpu", "-k", "add"], project.root / "bundle") == 2
    said = capsys.readouterr()
    assert "inconclusive own/add.ll:add: timeout on the device: no result in 120 s" in said.out
    assert "raise --timeout" in said.err
    if "ends loops" not in exported.report["tools"]["driver"]:
        assert replay.main(["--device=cpu", "-k", "flip"], project.root / "bundle") == 1
        assert "mismatch own/flip.ll:flip: does not end" in capsys.readouterr().out
