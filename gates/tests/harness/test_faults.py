"""Kills, full disks and races leave the old or the new baselines and cache, whole."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from itertools import count

import pytest

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import Baselines, load_baselines, save_baselines
from m2v_gates.errors import GateError
from m2v_gates.measure.cache import Cache
from m2v_gates.storage import cache_folder
from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import Pool


def baselines(mark, *names):
    case = Baseline(mark, "primary", spirv=mark, disassembly=f"; {mark}\n" * 500)
    return Baselines({f"s/{name}": case for name in names})


OLD, NEW = baselines("old", "kept", "dir/gone"), baselines("new", "kept", "added")


def killed_at(step, action):
    """Run `action` in a child that is killed at its nth call to the system. False if it ends."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] != 0
    events = count()

    def hook(event, arguments):
        if event.startswith(("open", "os.", "shutil.", "ctypes.")) and next(events) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(hook)
        action()
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_at_any_moment_of_a_write(tmp_path, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(ctypes, "CDLL", lambda name: None)
    folder, seen = tmp_path / "baselines", set()
    for step in count():
        save_baselines(folder, OLD, load_baselines(folder).digest)
        write = partial(save_baselines, folder, NEW, load_baselines(folder).digest)
        was_killed = killed_at(step, write)
        found = load_baselines(folder).cases
        assert found in (OLD.cases, NEW.cases)
        if not was_killed:
            break
        seen.add(found == NEW.cases)
    assert seen == {False, True}
    assert [path.name for path in tmp_path.iterdir()] == ["baselines"]


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_leaves_the_old_baselines(tmp_path):
    folder = tmp_path / "baselines"
    save_baselines(folder, OLD, "")
    old = load_baselines(folder)
    with pytest.raises(GateError, match="left as it was"), full_disk():
        save_baselines(folder, NEW, old.digest)
    assert load_baselines(folder) == old
    assert [path.name for path in tmp_path.iterdir()] == ["baselines"]


def test_of_two_refreshes_at_once_one_wins_and_the_other_is_told(tmp_path):
    folder, results = tmp_path / "baselines", {}
    save_baselines(folder, OLD, "")
    old = load_baselines(folder)

    def refresh(mark):
        try:
            results[mark] = save_baselines(folder, baselines(mark, mark), old.digest)
        except GateError as error:
            results[mark] = str(error)

    threads = [threading.Thread(target=refresh, args=(mark,)) for mark in "ab"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    winner, loser = sorted(results, key=lambda mark: bool(results[mark]))
    assert "another refresh" in results[loser]
    assert load_baselines(folder).cases == baselines(winner, winner).cases


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_cache_keeps_its_work_through_a_kill_and_a_full_disk(project):
    if not (pid := os.fork()):
        Cache().put("before", 1)
        os.kill(os.getpid(), signal.SIGKILL)
    os.waitpid(pid, 0)
    cache = Cache()
    with full_disk():
        cache.put("after", "x" * 100_000)
    assert "was not used" in cache.trouble
    cache = Cache()
    assert (cache.get("before"), cache.get("after")) == (1, None)
    cache.close()


def test_a_damaged_cache_is_a_note_and_starts_afresh(project):
    Cache().close()
    next(cache_folder().glob("*.sqlite")).write_bytes(b"damaged" * 1000)
    outcome = project.gates("rate", *project.outside)
    assert outcome.code == 0
    assert "was not used" in outcome.report["notes"][0]
    cache = Cache()
    assert cache.trouble is None
    cache.close()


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
