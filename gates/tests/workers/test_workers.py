"""Worker processes: their folders, their replacement and their end."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import pytest

from m2v_gates.reference.sandbox import sandboxed
from m2v_gates.workers.child import LossKind, Lost, retire
from m2v_gates.workers.pool import Pool
from m2v_gates.workers.process import Worker
from metal2vulkan import env_vars


def is_running(pid):
    done = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
    return done.stdout.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_all_workers_and_removes_their_folders(faked, stop):
    before = faked.stored()
    scratch = faked.root / "tmp"
    scratch.mkdir()
    for name in ("add", "flip", "triple"):
        faked.fake(name, 'echo $$ $PPID >> "$here/pids"; exec sleep 600')
    pids = faked.write("fake/pids", "")
    process = subprocess.Popen(
        faked.command_line("refresh", *faked.outside, "--skip", "execution", "-n", 2),
        env={**os.environ, "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(pids.read_text().split()) < 4 and process.poll() is None:
        time.sleep(0.05)
    assert len(list(scratch.iterdir())) == 2
    process.send_signal(stop)
    assert (process.communicate()[1], process.returncode) == ("m2v-gates: interrupted\n", 130)
    assert not any(map(is_running, pids.read_text().split()))
    assert (list(scratch.iterdir()), faked.stored()) == ([], before)


def test_each_worker_has_a_folder_and_is_replaced_when_it_dies():
    jobs = [os.getcwd, os.getcwd, os.abort, partial(int, "x"), partial(os._exit, 0), os.getcwd]
    with Pool(2) as pool:
        results = dict(pool.map(enumerate(jobs)))
    assert results[0] != results[1]
    assert [index for index in range(6) if isinstance(results[index], Lost)] == [2, 3, 4]
    assert "signal 6" in results[2].cause
    assert "ValueError" in results[3].cause
    assert not any(os.path.exists(results[index]) for index in (0, 1, 5))


def test_a_retired_worker_gives_its_result_and_is_replaced():
    with closing(Worker()) as worker:
        first = worker.run(os.getpid, 60)
        assert worker.run(os.getpid, 60) == first
        assert worker.run(retire, 60) is None
        assert worker.run(os.getpid, 60) != first


def test_a_loss_says_how_the_job_ended_and_whether_it_had_marked():
    source = "import time, m2v_gates.workers.child as child; child.mark(); time.sleep(600)"
    marks_and_hangs = partial(exec, source)
    with closing(Worker()) as worker:
        died, late = worker.run(partial(os._exit, 3), 60), worker.run(marks_and_hangs, 2)
    assert (died.outcome, died.exit_status, died.marked) == (LossKind.Crashed, 3, False)
    assert (late.outcome, late.marked) == (LossKind.TimedOut, True)


def test_a_workers_own_worker_ends_with_it():
    with closing(Worker()) as worker:
        inner = worker.run(partial(sandboxed, os.getpid), 60)
        folder = worker.run(partial(sandboxed, os.getcwd), 60)
        assert is_running(str(inner))
        assert worker.run(partial(sandboxed, time.sleep, 600), 1).outcome is LossKind.TimedOut
    deadline = time.monotonic() + 5
    while is_running(str(inner)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running(str(inner)) and not os.path.exists(folder)


CONTROLLER = """
from functools import partial
from m2v_gates.workers.process import Worker
Worker().run(partial(exec, '''
import ctypes, os, subprocess
child = subprocess.Popen(["sleep", "100"])
with open("../pids", "w") as pids:
    print(os.getpid(), child.pid, file=pids)
ctypes.PyDLL(None).sleep(100)
'''), 600)
"""


def test_a_busy_worker_its_children_and_its_folder_go_when_the_controller_is_killed(tmp_path):
    os.mkfifo(tmp_path / "pids")
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", CONTROLLER], env=environment) as controller:
        pids = (tmp_path / "pids").read_text().split()
        assert len(pids) == 2 and all(map(is_running, pids))
        controller.kill()

    def is_over():
        return not any(map(is_running, pids)) and os.listdir(tmp_path) == ["pids"]

    deadline = time.monotonic() + 10
    while not is_over() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert is_over()


def test_a_worker_uses_no_cache_of_translations(monkeypatch):
    monkeypatch.setenv(env_vars.TRANSLATION_CACHE.name, "cache")
    with closing(Worker()) as worker:
        assert worker.run(env_vars.TRANSLATION_CACHE.get, 60) is None
