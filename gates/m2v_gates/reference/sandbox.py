"""Runs the reference in a worker process, where a crash or a hang is an `Inconclusive`."""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable
from functools import partial
from typing import Final, TypeVar

from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.workers.child import Lost, inner_time_limit, is_worker
from m2v_gates.workers.process import Worker

SECONDS: Final = 60

Answer = TypeVar("Answer")

_workers: Final[dict[int, Worker]] = {}
"""By the id of the process that started each, since a fork must not share its parent's."""


def sandboxed(
    function: Callable[..., Answer], *arguments: object, seconds: float | None = None
) -> Answer:
    """Call a function in a worker, which is kept for the next call. Raises what it raises.

    Within a job of the gates, the job's own time limit runs out first. So late work is retried,
    and never taken for the reference's answer.
    """
    if seconds is None:
        seconds = inner_time_limit() if is_worker() else SECONDS
    worker = _workers.setdefault(os.getpid(), Worker())
    try:
        reply = worker.run(partial(_answer_or_exception, partial(function, *arguments)), seconds)
    except BaseException:  # After an interrupt, the next call would get this one's answer.
        _close()
        raise
    if isinstance(reply, Lost):
        if reply.is_late:
            raise Inconclusive(Reason.Timeout, f"no answer in {seconds:g} seconds")
        raise Inconclusive(Reason.Crashed, f"its process ended with status {reply.exit_status}")
    if isinstance(reply, Exception):
        raise reply
    return reply


def _answer_or_exception(call: Callable[[], Answer]) -> Answer | Exception:
    try:
        return call()
    except Exception as error:
        return error


@atexit.register
def _close() -> None:
    if worker := _workers.pop(os.getpid(), None):
        worker.close()
