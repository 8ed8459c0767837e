"""Runs a function in a worker process, so that an abort or a hang in LLVM costs one call.

Workers are long-lived and serve one call at a time; concurrent threads get one each. A worker
limits its own time and memory, and ends at once when its host does (`lifeline.py`).
"""

from __future__ import annotations

import atexit
import os
import pickle
import resource
import select
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Final, NoReturn, TypeVar

from metal2vulkan import env_vars, limits
from metal2vulkan.errors import (
    CrashError,
    LimitError,
    OptionError,
    TimeLimitError,
    TranslationError,
)
from metal2vulkan.host.lifeline import end_with_host

T = TypeVar("T")

_LENGTH_BYTES: Final = 8
_KEPT_STDERR_BYTES: Final = 2000
_LIFELINE: Final = 3
"""The descriptor that a new interpreter gets its lifeline as, after the standard three."""
_BOOTSTRAP: Final = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


@contextmanager
def typed_errors() -> Iterator[None]:
    """Turns whatever else the block raises into a `TranslationError`."""
    try:
        yield
    except TranslationError:
        raise
    except MemoryError:
        raise LimitError("out of memory") from None
    except RecursionError:
        raise LimitError("nested too deeply") from None
    except Exception as error:
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
        raise CrashError(
            f"internal error ({type(error).__name__})", f"{error} at {place}"
        ) from error


def time_limit() -> float:
    """The seconds that one call may take."""
    text = env_vars.TIMEOUT.get()
    with suppress(ValueError):
        if 0 < (seconds := float(text or limits.MAX_SECONDS)) < 1e8:
            return seconds
    raise OptionError("bad option", f"{env_vars.TIMEOUT.name}={text} is not a number of seconds")


def _frame(value: object) -> bytes:
    payload = pickle.dumps(value)
    return len(payload).to_bytes(_LENGTH_BYTES) + payload


def serve(lifeline: int = _LIFELINE) -> NoReturn:
    """The worker's life: answers the calls on standard input until that closes."""
    end_with_host(lifeline)
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGALRM})
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    allowed = resource.getrlimit(resource.RLIMIT_AS)[0]
    if not 0 <= allowed < limits.MAX_WORKER_BYTES:
        with suppress(ValueError):  # macOS has no such limit.
            resource.setrlimit(resource.RLIMIT_AS, (limits.MAX_WORKER_BYTES,) * 2)
    while length := int.from_bytes(calls.read(_LENGTH_BYTES)):
        try:
            with typed_errors():
                function, args, seconds = pickle.loads(calls.read(length))
                signal.setitimer(signal.ITIMER_REAL, seconds)
                answer = _frame((function(*args), None))
        except TranslationError as error:
            answer = _frame((None, error))
        signal.setitimer(signal.ITIMER_REAL, 0)
        answers.write(answer)
        answers.flush()
    os._exit(0)


def _spawn(streams: tuple[int, int, int], lifeline: int) -> int:
    inherited = enumerate((*streams, lifeline))
    return os.posix_spawn(
        sys.executable,
        [sys.executable, "-c", _BOOTSTRAP, *map(os.path.abspath, sys.path)],
        os.environ,
        file_actions=[(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in inherited],
        setpgroup=0,
    )


def _fork(streams: tuple[int, int, int], lifeline: int) -> int:
    if pid := os.fork():
        return pid
    try:
        os.setpgid(0, 0)
        for number, fd in enumerate(streams):
            os.dup2(fd, number)
        serve(lifeline)
    finally:
        os._exit(1)


def _pipe() -> tuple[int, int]:
    """A pipe that keeps clear of descriptors 0 to 2, which a daemon may have closed."""
    ends = os.pipe()
    if min(ends) > 2:
        return ends
    try:
        return _pipe()
    finally:
        for fd in ends:
            os.close(fd)


class _Worker:
    """One process. It leads its own group: Ctrl-C goes to the host alone, which ends it."""

    def __init__(self) -> None:
        (stdin, self.calls), (self.answers, stdout), (self.stderr, stderr) = (
            _pipe() for _ in range(3)
        )
        lifeline, self.lifeline = _pipe()
        self.pid = 0
        _living.add(self)
        try:
            self.pid = _start((stdin, stdout, stderr), lifeline)
        except OSError:
            self.forget()
            raise
        finally:
            for fd in (stdin, stdout, stderr, lifeline):
                os.close(fd)
        self.poll = select.poll()
        self.poll.register(self.answers, select.POLLIN)
        self.poll.register(self.stderr, select.POLLIN)

    def has_ended(self) -> bool:
        return any(events & select.POLLHUP for _, events in self.poll.poll(0))

    def exchange(self, request: bytes) -> tuple[bytes | None, bytes]:
        """The answer, or None if the process died; and the last that it printed."""
        unsent = memoryview(request)
        with suppress(BrokenPipeError):
            while unsent:
                unsent = unsent[os.write(self.calls, unsent) :]
        answer, printed = bytearray(), b""
        while len(answer) < _LENGTH_BYTES + int.from_bytes(answer[:_LENGTH_BYTES]):
            ready = dict(self.poll.poll())
            if self.stderr in ready and (chunk := os.read(self.stderr, 1 << 16)):
                printed = (printed + chunk)[-_KEPT_STDERR_BYTES:]
            elif chunk := os.read(self.answers, 1 << 16):
                answer += chunk
            else:
                return None, printed
        return bytes(answer[_LENGTH_BYTES:]), printed

    def kill(self) -> None:
        """Ends the process, and the validator that it may be waiting for."""
        if self.pid:
            for send in (os.kill, os.killpg):
                with suppress(ProcessLookupError, PermissionError):
                    send(self.pid, signal.SIGKILL)

    def end(self) -> int | None:
        """Kills and reaps the process. Its exit code, unless the host reaps children itself."""
        self.kill()
        self.forget()
        with suppress(ChildProcessError):
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return None

    def forget(self) -> None:
        _living.discard(self)
        for fd in (self.calls, self.answers, self.stderr, self.lifeline):
            os.close(fd)


_living: set[_Worker] = set()
_idle: list[_Worker] = []
_start = _spawn


def start_by_forking() -> None:
    """Makes workers by forking, which saves starting an interpreter. Only for a program that has
    no other thread."""
    global _start
    _start = _fork


def _take_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).has_ended():
            worker.end()
        return worker
    try:
        return _Worker()
    except OSError as error:
        raise CrashError("cannot start a worker process", str(error)) from None


def _cause_of_death(code: int | None, printed: str, seconds: float) -> TranslationError:
    if code == -signal.SIGALRM:
        return TimeLimitError("out of time", f"over {seconds:g} s ({env_vars.TIMEOUT.name})")
    if any(sign in printed for sign in ("bad_alloc", "out of memory", "MemoryError")):
        return LimitError("out of memory", "the input is damaged or too large")
    how = signal.strsignal(-code) if code and code < 0 else f"exit code {code}"
    last_words = [line[-200:] for line in printed.strip().splitlines()[-1:]]
    return CrashError(
        "LLVM crashed; the input is damaged or nested too deeply",
        "; ".join([f"{how}", *last_words]),
    )


def call(function: Callable[..., T], *args: Any) -> T:
    """`function(*args)` in a worker. The function is module-level, and all values pickle."""
    seconds = time_limit()
    request = _frame((function, args, seconds))
    worker = _take_worker()
    try:
        answer, printed = worker.exchange(request)
    except BaseException:
        worker.end()
        raise
    if answer is None:
        raise _cause_of_death(worker.end(), printed.decode(errors="replace"), seconds)
    _idle.append(worker)
    value: T
    value, error = pickle.loads(answer)
    if error is not None:
        raise error
    return value


def run(isolate: bool, function: Callable[..., T], *args: Any) -> T:
    """`function(*args)`, in a worker or here. Either way it raises only `TranslationError`."""
    if isolate:
        return call(function, *args)
    with typed_errors():
        return function(*args)


@atexit.register
def end_workers() -> None:
    """Ends every worker. Calls that are in flight raise `CrashError`."""
    with suppress(IndexError):
        while True:
            _idle.pop().end()
    for worker in list(_living):
        worker.kill()


def _forget_parents_workers() -> None:
    _idle.clear()
    for worker in list(_living):
        worker.forget()


os.register_at_fork(after_in_child=_forget_parents_workers)
