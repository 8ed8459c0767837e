import ctypes
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from metal2vulkan import CrashError, LimitError, OptionError, TimeLimitError, limits
from metal2vulkan.host import isolation


def abort_with_last_words():
    os.write(2, b"noise\n" * 50_000 + b"LLVM ERROR: bad record\n")
    os.abort()


def hang_in_native_code():
    ctypes.PyDLL(None).sleep(600)


def echo(data):
    print("stray output", flush=True)
    return data


def test_a_worker_is_reused_and_carries_large_values():
    data = os.urandom(3 << 20)
    assert isolation.call(echo, data) == data
    assert isolation.call(os.getpid) == isolation.call(os.getpid) != os.getpid()


def test_an_abort_costs_one_call():
    with pytest.raises(CrashError, match=r"Abort.*LLVM ERROR: bad record"):
        isolation.call(abort_with_last_words)
    assert isolation.call(abs, -1) == 1


def test_a_hang_costs_one_call(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(TimeLimitError, match=r"0\.2 s"):
        patch.setenv("METAL2VULKAN_TIMEOUT", "0.2")
        isolation.call(hang_in_native_code)
    assert isolation.call(abs, -1) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not limit address space")
def test_memory_is_limited():
    with pytest.raises(LimitError, match="out of memory"):
        isolation.call(bytearray, limits.MAX_WORKER_BYTES)


@pytest.mark.parametrize("isolate", [False, True])
def test_a_bug_is_a_typed_error(isolate):
    with pytest.raises(CrashError, match="ZeroDivisionError"):
        isolation.run(isolate, divmod, 1, 0)


@pytest.mark.parametrize("text", ["soon", "0", "-1", "nan", "inf"])
def test_a_bad_time_limit_is_named(monkeypatch, text):
    monkeypatch.setenv("METAL2VULKAN_TIMEOUT", text)
    with pytest.raises(OptionError, match="METAL2VULKAN_TIMEOUT"):
        isolation.call(abs, 1)


def test_a_worker_that_died_idle_is_replaced():
    pid = isolation.call(os.getpid)
    os.kill(pid, signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    assert isolation.call(os.getpid) != pid


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as threads:
        answers = list(threads.map(lambda n: isolation.call(abs, -n), range(300)))
    assert answers == list(range(300))


HOST = """
import os, signal, sys
from metal2vulkan.host import isolation
before = isolation.call(os.getpid)
if not (child := os.fork()):
    sys.exit(isolation.call(os.getppid) != os.getpid())
assert os.waitpid(child, 0)[1] == 0
assert isolation.call(os.getpid) == before
isolation.end_workers()
report = os.dup(1)
os.closerange(0, 3)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
os.write(report, b"%d" % isolation.call(os.getpid))
"""


def test_a_host_may_fork_or_be_a_daemon_and_leaves_no_worker():
    worker = int(
        subprocess.run([sys.executable, "-c", HOST], capture_output=True, check=True).stdout
    )
    with pytest.raises(ProcessLookupError):
        for _ in range(100):
            os.kill(worker, 0)
            time.sleep(0.1)
