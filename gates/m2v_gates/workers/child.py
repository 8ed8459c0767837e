"""The inside of a worker process: receive a job, run it, reply."""

from __future__ import annotations

import os
import resource
import shutil
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Final

from m2v_gates.errors import GateError

PATIENCE: Final = 5
"""How many times the usual limit is allowed to work that is slow but sure to end."""
_GRACE_SECONDS: Final = 10
_LONGEST_ALARM: Final = 2**31 - 1
_controller: Connection | None = None
_is_retiring = False
_step_seconds = 0.0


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
    """The job had called `mark` since its last `begin_step`."""
    exit_status: int | None = None
    """That of the process, if it died."""
    step: object = None
    """What the job had last given to `begin_step`."""
    was_compiling: bool = False
    """The job was within `compiling`."""
    lost_device: bool = False
    """The job raised `DeviceLost`."""

    @property
    def is_late(self) -> bool:
        return self.outcome is LossKind.TimedOut


class DeviceLost(Exception):
    """A job's device has become unusable. Its worker is replaced, and the job is retried alone,
    since one process's fault on a GPU can take the device from the others too."""


class Reply(Enum):
    """The kinds of message from a worker. Each is sent with a value."""

    Step = auto()
    """The value is the job's own name for the step that it begins."""
    Mark = auto()
    Compiling = auto()
    """The value says whether a driver's compiler starts or has ended."""
    Done = auto()
    """The value is the job's result, or `Lost`."""
    Retired = auto()
    """As `Done`, and the process must get no further job."""
    Error = auto()
    """The value is the message of a `GateError`, which ends the whole run."""


def is_worker() -> bool:
    return _controller is not None


def begin_step(step: object) -> None:
    """Start the job's time limit anew. If the job is then lost, `Lost` names this step."""
    _restart_clock(Reply.Step, step)


def mark() -> None:
    """Tell the controller that the step has come this far, and start the time limit anew. If the
    job is then lost, `Lost` says so."""
    _restart_clock(Reply.Mark, None)


@contextmanager
def compiling() -> Iterator[None]:
    """Give a driver's compiler a longer time limit of its own, and start the usual one anew after.

    It may take minutes over a module that runs in milliseconds.
    """
    _restart_clock(Reply.Compiling, True, PATIENCE)
    try:
        yield
    finally:
        _restart_clock(Reply.Compiling, False)


def inner_time_limit() -> float:
    """The seconds to give a tool that a job runs, and that has a clock of its own.

    The job's clock runs out first. So one flag governs every limit, and all late work is retried.
    """
    return 2 * _step_seconds + _GRACE_SECONDS


def _restart_clock(reply: Reply, value: object, factor: int = 1) -> None:
    if _controller is not None:
        _set_alarm(factor)
        _controller.send((reply, value))


def _set_alarm(factor: int = 1) -> None:
    """Have a job that hangs ended even if its controller is stopped or is stuck."""
    signal.alarm(min(int(factor * _step_seconds) + _GRACE_SECONDS, _LONGEST_ALARM))


def retire() -> None:
    """Have this process replaced after the current job, as when its device has become unusable."""
    global _is_retiring
    _is_retiring = True


def serve(descriptor: int) -> None:
    """Run the jobs that arrive on a connection, until the controller closes it."""
    global _controller, _step_seconds
    os.set_inheritable(descriptor, False)
    _controller = Connection(descriptor)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    folder = Path.cwd()
    try:
        while True:
            _step_seconds, job = _controller.recv()
            # It governs spirv-val, and metal2vulkan as the command of `--translator`.
            os.environ["METAL2VULKAN_TIMEOUT"] = str(inner_time_limit())
            _set_alarm()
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
    except DeviceLost as error:
        return Reply.Retired, Lost(LossKind.Crashed, str(error), lost_device=True)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} in {Path(frame.filename).name}:{frame.name}"
        # The message goes first as well, since reports cut a long detail short.
        lines = [f"{error}\n", *traceback.format_exception(error, limit=-4)]
        result = Lost(LossKind.Crashed, cause, "".join(lines))
    return Reply.Retired if _is_retiring else Reply.Done, result
