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
from typing import Final, TypeVar, cast

from m2v_gates.errors import GateError
from m2v_gates.workers.child import PATIENCE, LossKind, Lost, Reply, is_worker

_BOOTSTRAP: Final = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from m2v_gates.workers.child import serve; serve(int(sys.argv[2]))"
)
_WATCHER: Final = 'read -r _; kill -s KILL -- "-$1"; command -p rm -rf -- "$2"'
"""A shell script that waits for the end of its input, and then ends a worker's process group and
removes its folder. Only the controller holds that input, so it ends when the controller is killed.
"""
_PATH_VARIABLES: Final = (
    "PATH",
    "PYTHONPATH",
    "METAL2VULKAN_SPIRV_VAL",
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
    "VK_ADD_DRIVER_FILES",
    "VK_LAYER_PATH",
    "VK_ADD_LAYER_PATH",
    "LD_LIBRARY_PATH",
)
"""Lists of paths, which are made absolute since a worker runs in a folder of its own."""
_LOG_TAIL_BYTES: Final = 600
_START_SECONDS: Final = 120
_LIFE_SECONDS: Final = 90
"""A worker is replaced after this much work, since LLVM and drivers leak memory."""

T = TypeVar("T")


class Worker:
    """Runs jobs, one at a time, in a process with a temp folder of its own.

    The process starts on demand, and is replaced when it dies or runs out of time. `seed` is its
    `PYTHONHASHSEED`. `warm_up` is the first job of each such process, so that imports count against
    no job's time limit.
    """

    def __init__(self, seed: int | None = None, warm_up: Callable[[], object] = os.getpid) -> None:
        self._seed = seed
        self._warm_up = warm_up
        self._lock = threading.Lock()
        self._closed = False
        self._process: subprocess.Popen[bytes] | None = None
        self._watcher: subprocess.Popen[bytes] | None = None
        self._folder = Path()
        self._pipe: Connection[object, tuple[Reply, object]]
        self._warming = False
        self._worked = 0.0

    def start(self) -> None:
        """Start the process, if there is none, without waiting for it."""
        with self._lock:
            if self._closed:
                raise GateError("the run was stopped")
            if self._process is not None:
                return
            self._folder = Path(tempfile.mkdtemp(prefix=f"m2v-worker-{self._seed or 0}-"))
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
                    # A worker's own workers stay in its process group, and so end with it.
                    start_new_session=not is_worker(),
                )
            if not is_worker():
                self._watcher = subprocess.Popen(
                    ["/bin/sh", "-c", _WATCHER, "watcher", str(self._process.pid), self._folder],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            self._pipe.send((_START_SECONDS, self._warm_up))
            self._warming, self._worked = True, 0.0

    def run(
        self, job: Callable[[], T], seconds: float, on_step: Callable[[], None] = lambda: None
    ) -> T | Lost:
        """Run a job and return its result, or `Lost`. The job's `GateError` is raised here.

        Each step of the job may take `seconds`. `on_step` is called whenever its clock restarts.
        """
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
        result = self._receive(seconds, on_step)
        self._worked += time.monotonic() - began
        return cast("T | Lost", result)

    def close(self) -> None:
        """End the process for good. Safe to call while another thread waits in `run`."""
        self._closed = True
        self._stop()

    def _receive(self, seconds: float, on_step: Callable[[], None] = lambda: None) -> object:
        """Wait for the current job's result. A process that dies or is late gives `Lost`."""
        began, limit = time.monotonic(), seconds
        marked, step, is_compiling = False, None, False
        process = self._process
        if process is None:
            raise GateError("the run was stopped")
        while True:
            if self._pipe.poll(0.25):
                try:
                    reply, value = self._pipe.recv()
                except (EOFError, ConnectionError):
                    break
                if reply in (Reply.Step, Reply.Mark, Reply.Compiling):
                    if reply is Reply.Step:
                        marked, step = False, value
                    marked |= reply is Reply.Mark
                    is_compiling = reply is Reply.Compiling and bool(value)
                    began, limit = time.monotonic(), seconds * (PATIENCE if is_compiling else 1)
                    on_step()
                    continue
                if reply is Reply.Error:
                    raise GateError(value)
                if reply is Reply.Retired:
                    self._stop()
                return (
                    replace(value, marked=marked, step=step) if isinstance(value, Lost) else value
                )
            if process.poll() is not None:  # a child of the worker may keep the pipe open
                break
            if time.monotonic() > began + limit:
                cause = f"no result in {limit:g} s" + " from the driver's compiler" * is_compiling
                late = Lost(LossKind.TimedOut, cause, self._stop(), marked)
                return replace(late, step=step, was_compiling=is_compiling)
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        output, status = self._stop(), process.returncode
        cause = f"the worker {describe_exit(status)}"
        return Lost(LossKind.Crashed, cause, output, marked, status, step)

    def _stop(self) -> str:
        """End the process and what it started, remove its folder, and return its last output."""
        with self._lock:
            process, self._process = self._process, None
            if process is None:
                return ""
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()  # one that leads no process group
            if self._watcher is not None:
                self._watcher.kill()
                self._watcher.communicate()
            process.wait()
            output = b""
            with suppress(OSError), (self._folder / "worker.log").open("rb") as log:
                log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
                output = log.read()
            shutil.rmtree(self._folder, ignore_errors=True)
            return output.decode(errors="replace").strip()


def describe_exit(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def _environment(seed: int | None, folder: Path) -> dict[str, str]:
    environment = dict(os.environ)
    for name in _PATH_VARIABLES:
        if environment.get(name):
            paths = environment[name].split(os.pathsep)
            absolute = (os.path.abspath(path) if os.path.exists(path) else path for path in paths)
            environment[name] = os.pathsep.join(absolute)
    if seed is not None:
        environment["PYTHONHASHSEED"] = str(seed)
    environment["TMPDIR"] = environment["METAL2VULKAN_REPRO_DIR"] = str(folder)
    # A gate judges what the translator makes now, and compares two translations that are separate.
    environment.pop("METAL2VULKAN_TRANSLATION_CACHE", None)
    environment.setdefault("OPENBLAS_NUM_THREADS", "1")
    return environment
