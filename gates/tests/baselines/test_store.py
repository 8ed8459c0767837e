"""Kills, full disks and races leave the old or the new baselines, whole."""

import ctypes
import os
import signal
import sys
import threading
from functools import partial
from itertools import count

import pytest

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import Baselines, load_baselines, save_baselines
from m2v_gates.errors import GateError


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


def test_a_full_disk_leaves_the_old_baselines(tmp_path, full_disk):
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
