"""The inside of a worker process: receive a job, run it, reply."""

from __future__ import annotations

import os
import resource
import shutil
import signal
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Final

from m2v_gates.errors import GateError

_GRACE_SECONDS: Final = 10
_controller: Connection | None = None


@dataclass(frozen=True)
class Lost:
    """What stands for the result of a job that raised, crashed or ran out of time."""

    outcome: str
    """`crashed` or `timed-out`."""
    cause: str
    detail: str = ""
    marked: bool = False
    """The job had called `mark`."""


def mark() -> None:
    """Tell the controller that the job has come this far, in case it never ends."""
    if _controller is not None:
        _controller.send(("mark", None))


def serve(descriptor: int) -> None:
    """Run jobs until the controller goes away."""
    global _controller
    os.set_inheritable(descriptor, False)
    _controller = Connection(descriptor)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    folder = Path.cwd()
    try:
        while True:
            seconds, job = _controller.recv()
            signal.alarm(int(seconds) + _GRACE_SECONDS)  # for a hang that outlives the controller
            reply = _run(job)
            signal.alarm(0)
            _controller.send(reply)
    except (EOFError, ConnectionError):
        shutil.rmtree(folder, ignore_errors=True)


def _run(job: Callable[[], object]) -> tuple[str, object]:
    try:
        return "done", job()
    except GateError as error:
        return "error", str(error)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} in {Path(frame.filename).name}:{frame.name}"
        return "done", Lost("crashed", cause, "".join(traceback.format_exception(error, limit=-4)))
