"""Worker processes: their folders, their replacement and their end."""

import os
import signal
import subprocess
import time
from functools import partial

import pytest

from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import Pool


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
