"""The inside of a worker process: receive a job, run it, reply."""

from __future__ import annotations

import os
import resource
import shutil
import signal
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Final

from m2v_gates.errors import GateError

_GRACE_SECONDS: Final = 10
_controller: Connection | None = None
_is_retiring = False


class LossKind(StrEnum):
    Crashed = "crashed"
    TimedOut = "timed-out"


@dataclass(frozen=True)
class Lost:
    """Takes the place of the result of a job that raised, crashed or ran out of time."""

    outcome: LossKind
    cause: str
    detail: str = ""
    """The traceback, or the end of the worker's output."""
    marked: bool = False
    """The job had called `mark`."""
    exit_status: int | None = None
    """That of the process, if it died."""


class Reply(Enum):
    """The kinds of message from a worker. Each is sent with a value."""

    Mark = auto()
    Done = auto()
    """The value is the job's result, or `Lost`."""
    Retired = auto()
    """As `Done`, and the process must get no further job."""
    Error = auto()
    """The value is the message of a `GateError`, which ends the whole run."""


def is_worker() -> bool:
    return _controller is not None


def mark() -> None:
    """Tell the controller that the job has come this far. If it is then lost, `Lost` says so."""
    if _controller is not None:
        _controller.send((Reply.Mark, None))


def retire() -> None:
    """Have this process replaced after the current job, as when its device has become unusable."""
    global _is_retiring
    _is_retiring = True


def serve(descriptor: int) -> None:
    """Run the jobs that arrive on a connection, until the controller closes it."""
    global _controller
    os.set_inheritable(descriptor, False)
    _controller = Connection(descriptor)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    folder = Path.cwd()
    try:
        while True:
            seconds, job = _controller.recv()
            # The alarm ends a job that hangs after its controller has been killed.
            signal.alarm(int(seconds) + _GRACE_SECONDS)
            reply = _run(job)
            signal.alarm(0)
            _controller.send(reply)
    except (EOFError, ConnectionError):
        shutil.rmtree(folder, ignore_errors=True)


def _run(job: Callable[[], object]) -> tuple[Reply, object]:
    try:
        result = job()
    except GateError as error:
        return Reply.Error, str(error)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} in {Path(frame.filename).name}:{frame.name}"
        # The message goes first as well, since reports cut a long detail short.
        lines = [f"{error}\n", *traceback.format_exception(error, limit=-4)]
        result = Lost(LossKind.Crashed, cause, "".join(lines))
    return Reply.Retired if _is_retiring else Reply.Done, result
