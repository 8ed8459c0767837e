"""Workers, and what they have started, end when their host is killed."""

import os
import select
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from devtools.samples import library_of
from metal2vulkan.host import isolation
from translator.tests.programs import COMMAND, script

PATIENCE_SECONDS = 10
"""Without a lifeline, these workers would last until their time limit of 120 s."""


def assert_all_end_with(command, request=b"", **environment):
    """Kills the host once a descendant has opened the FIFO `alive`. All that did must then end."""
    os.mkfifo("alive")
    environment = os.environ | {"TMPDIR": "."} | environment
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as host:
        host.stdin.write(request)
        host.stdin.flush()
        with open("alive", "rb", buffering=0) as alive:
            assert alive.read(1) == b"\n"
            host.kill()
            assert select.select([alive], [], [], PATIENCE_SECONDS)[0] and alive.read() == b""


HOST = """
import sys
from metal2vulkan.host import isolation
library, system = sys.argv[1:]
if system != sys.platform:
    sys.platform = system
    isolation.start_by_forking()
isolation.call(exec, f'''
import ctypes, os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, set(signal.Signals) - {{signal.SIGALRM}})
os.write(os.open("alive", os.O_WRONLY), b"\\\\n")
ctypes.{library}(None).sleep(600)
''')
"""


@pytest.mark.parametrize(
    ("library", "system"),
    [
        ("CDLL", "darwin"),
        pytest.param(
            "PyDLL",  # It keeps the GIL.
            "linux",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="it needs F_SETSIG"),
        ),
    ],
)
def test_in_the_middle_of_native_code(library, system):
    assert_all_end_with([sys.executable, "-c", HOST, library, system])


@pytest.mark.parametrize("flags", ["x.metallib", "x.metallib --all -o out", "--serve"])
def test_while_the_validator_runs(tmp_path, flags):
    Path("x.metallib").write_bytes(library_of("a"))
    validator = script(tmp_path / "val", "exec > alive; echo; sleep 100")
    request = b'{"id": 1, "path": "x.metallib"}\n'
    assert_all_end_with([*COMMAND, *flags.split()], request, METAL2VULKAN_SPIRV_VAL=validator)


def test_a_worker_outlives_the_thread_that_started_it():
    isolation.end_workers()
    pids = []
    thread = threading.Thread(target=lambda: pids.append(isolation.call(os.getpid)))
    thread.start()
    thread.join()
    assert pids == [isolation.call(os.getpid)]
