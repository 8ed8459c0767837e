"""One worker process, seen from outside: its folder, its time limit and its replacement."""

from __future__ import annotations

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, Final

from m2v_gates.errors import GateError
from m2v_gates.workers.child import Lost

_BOOTSTRAP: Final = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from m2v_gates.workers.child import serve; serve(int(sys.argv[2]))"
)
_PATH_VARIABLES: Final = (
    "PATH",
    "PYTHONPATH",
    "METAL2VULKAN_SPIRV_VAL",
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
)
_START_SECONDS: Final = 120
_LIFE_SECONDS: Final = 90
"""A worker is replaced after this much work, since LLVM and drivers leak memory."""


class Worker:
    """Runs jobs in a process with its own hash seed and temp folder, started on demand.

    `warm_up` is the first job of every such process, so that imports count against no case.
    """

    def __init__(self, seed: int, warm_up: Callable[[], object]) -> None:
        self._seed = seed
        self._warm_up = warm_up
        self._lock = threading.Lock()
        self._closed = False
        self._process: subprocess.Popen[bytes] | None = None
        self._folder = Path()
        self._pipe: Connection[Any, Any]
        self._warming = False
        self._worked = 0.0

    def start(self) -> None:
        """Start the process, if there is none, without waiting for it."""
        with self._lock:
            if self._closed:
                raise GateError("the run was stopped")
            if self._process is not None:
                return
            self._folder = Path(tempfile.mkdtemp(prefix=f"m2v-worker-{self._seed}-"))
            self._pipe, theirs = Pipe()
            paths = json.dumps([os.path.abspath(path) for path in sys.path])
            with theirs, (self._folder / "worker.log").open("ab") as log:
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _BOOTSTRAP, paths, str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=self._folder,
                    env=_environment(self._seed, self._folder),
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            self._pipe.send((_START_SECONDS, self._warm_up))
            self._warming, self._worked = True, 0.0

    def run(self, job: Callable[[], Any], seconds: float) -> Any:
        """The job's result, or `Lost`."""
        if self._worked > _LIFE_SECONDS or (self._process and self._process.poll() is not None):
            self._stop()
        self.start()
        if self._warming:
            self._warming = False
            if isinstance(lost := self._receive(_START_SECONDS), Lost):
                raise GateError(f"a worker cannot start: {lost.cause}\n{lost.detail}")
        began = time.monotonic()
        with suppress(ConnectionError):  # a dead worker shows as the end of its replies
            self._pipe.send_bytes(pickle.dumps((seconds, job)))
        result = self._receive(seconds)
        self._worked += time.monotonic() - began
        return result

    def close(self) -> None:
        """End the process for good. Safe to call while another thread waits in `run`."""
        self._closed = True
        self._stop()

    def _receive(self, seconds: float) -> Any:
        deadline = time.monotonic() + seconds
        marked = False
        process = self._process
        while process is not None:
            if self._pipe.poll(0.25):
                try:
                    kind, value = self._pipe.recv()
                except (EOFError, ConnectionError):
                    break
                if kind == "error":
                    raise GateError(value)
                if kind == "done":
                    return replace(value, marked=marked) if isinstance(value, Lost) else value
                marked = True
            elif process.poll() is not None:  # a child of the worker may keep the pipe open
                break
            elif time.monotonic() > deadline:
                return Lost("timed-out", f"no result in {seconds:g} s", self._stop(), marked)
        if process is None:
            raise GateError("the run was stopped")
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        output = self._stop()
        return Lost("crashed", f"the worker {describe_exit(process.returncode)}", output, marked)

    def _stop(self) -> str:
        """End the process and what it started, remove its folder, and return its last words."""
        with self._lock:
            process, self._process = self._process, None
            if process is None:
                return ""
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            output = b""
            with suppress(OSError), (self._folder / "worker.log").open("rb") as log:
                log.seek(max(0, log.seek(0, os.SEEK_END) - 600))
                output = log.read()
            shutil.rmtree(self._folder, ignore_errors=True)
            return output.decode(errors="replace").strip()


def describe_exit(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def _environment(seed: int, folder: Path) -> dict[str, str]:
    environment = dict(os.environ)
    for name in _PATH_VARIABLES:  # they must mean the same from the worker's folder
        if environment.get(name):
            paths = environment[name].split(os.pathsep)
            absolute = (os.path.abspath(path) if os.path.exists(path) else path for path in paths)
            environment[name] = os.pathsep.join(absolute)
    environment["PYTHONHASHSEED"] = str(seed)
    environment["TMPDIR"] = environment["METAL2VULKAN_REPRO_DIR"] = str(folder)
    environment.setdefault("OPENBLAS_NUM_THREADS", "1")
    return environment
