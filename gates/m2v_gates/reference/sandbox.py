"""Calls a function in another process, so that a crash or a hang costs only that call."""

from __future__ import annotations

import atexit
import os
import pickle
import select
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import Any, Final, TypeVar, cast

from m2v_gates.reference.result import Inconclusive, Reason

SECONDS: Final = 60

Answer = TypeVar("Answer")

_children: Final[dict[int, subprocess.Popen[bytes]]] = {}
"""By the id of the process that started each, since a fork must not share its parent's."""


def sandboxed(function: Callable[..., Answer], *arguments: Any, seconds: float = SECONDS) -> Answer:
    """The process is kept for the next call. The function's exceptions are raised here."""
    if os.getpid() not in _children:
        _children[os.getpid()] = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                "OPENBLAS_NUM_THREADS": "1",
            },
        )
    child = _children[os.getpid()]
    assert child.stdin and child.stdout
    try:
        pickle.dump((function, arguments, seconds), child.stdin)
        child.stdin.flush()
        if not select.select([child.stdout], [], [], seconds)[0]:
            raise Inconclusive(Reason.Timeout, f"no answer in {seconds:g} seconds")
        answer, error = pickle.load(child.stdout)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        status = child.wait()
        _stop()
        raise Inconclusive(Reason.Crashed, f"its process ended with status {status}") from None
    except BaseException:
        _stop()
        raise
    if error:
        raise error
    return cast(Answer, answer)


@atexit.register
def _stop() -> None:
    if child := _children.pop(os.getpid(), None):
        child.kill()
        child.communicate()


def serve() -> None:
    """The other process. It ends with its parent's pipe, or by an alarm if that comes first."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while True:
        try:
            function, arguments, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)
        signal.alarm(int(seconds) + 5)
        answer: tuple[Any, Exception | None]
        try:
            answer = function(*arguments), None
        except Exception as error:
            answer = None, error
        signal.alarm(0)
        pickle.dump(answer, answers)
        answers.flush()
