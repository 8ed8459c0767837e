"""The cache of results survives kills, full disks and damage."""

import os
import signal

import pytest

from m2v_gates.measure.cache import Cache
from m2v_gates.storage import cache_folder


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_cache_keeps_its_work_through_a_kill_and_a_full_disk(project, full_disk):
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
