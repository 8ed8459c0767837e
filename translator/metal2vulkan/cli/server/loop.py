"""The server's threads, and how it ends.

One thread reads requests, one writes replies, and each job has one that waits for its worker. The
main thread only waits for the end, so that a signal is acted on at once.
"""

from __future__ import annotations

import os
import select
import stat
import threading
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from typing import Final

from metal2vulkan import limits
from metal2vulkan.cli.server.lines import read_lines
from metal2vulkan.cli.server.outbox import Outbox
from metal2vulkan.cli.server.replies import error_reply
from metal2vulkan.cli.server.requests import BadRequest, Request, parse_request
from metal2vulkan.host import isolation

_REQUEST_OVERHEAD_BYTES: Final = 1 << 10
"""About what a parsed request takes, beside the length of its line."""
_LAST_JOBS_SECONDS: Final = 1.0


def serve(answer: Callable[[Request], bytes], jobs: int) -> None:
    """Answers requests until the input ends or the output is closed.

    `answer` runs in up to `jobs` threads at once. Any other failure of a stream raises `OSError`.
    """
    _Server(*_take_standard_streams(), answer, jobs).run()


def _take_standard_streams() -> tuple[int, int]:
    """Moves standard input and output to descriptors of their own.

    A stray `print` then goes to standard error, and the path /dev/stdin leads to no request.
    """
    for fd in (0, 1):
        os.fstat(fd)
    null = os.open(os.devnull, os.O_RDWR)  # It becomes standard error, if that is closed.
    streams = os.dup(0), os.dup(1)
    os.dup2(null, 0)
    os.dup2(2, 1)
    return streams


class _Server:
    def __init__(
        self, requests: int, replies: int, answer: Callable[[Request], bytes], jobs: int
    ) -> None:
        self._requests, self._replies, self._answer, self._jobs = requests, replies, answer, jobs
        self._outbox = Outbox(replies)
        self._outcomes: SimpleQueue[BaseException | None] = SimpleQueue()
        """The first that arrives ends the server."""
        self._changed = threading.Condition()
        """Guards the fields below."""
        self._waiting: deque[tuple[Request, int]] = deque()
        """Requests that no thread has taken yet, each with its size."""
        self._waiting_bytes = 0
        self._running = 0
        self._threads = 0
        self._is_stopped = False

    def run(self) -> None:
        try:
            for task in (self._read, self._write, self._watch_output):
                self._start(task)
            outcome = self._outcomes.get()
        finally:
            self._stop()
        if outcome is not None and not isinstance(outcome, ConnectionError):
            raise outcome

    def _start(self, task: Callable[[], None]) -> None:
        def run() -> None:
            try:
                task()
            except BaseException as error:
                self._outcomes.put(error)

        threading.Thread(target=run, daemon=True).start()

    def _stop(self) -> None:
        """Ends the workers, and gives their jobs a moment to remove their scratch files."""
        self._outbox.abandon()
        with self._changed:
            self._is_stopped = True
            isolation.end_workers()
            self._changed.wait_for(lambda: not self._running, _LAST_JOBS_SECONDS)

    def _read(self) -> None:
        for line in read_lines(self._requests):
            if isinstance(line, bytes) and (not line or line.isspace()):
                continue
            request = parse_request(line)
            if isinstance(request, BadRequest):
                self._outbox.put(error_reply(*request))
            else:
                assert isinstance(line, bytes)
                self._submit(request, len(line) + _REQUEST_OVERHEAD_BYTES)
        with self._changed:
            self._changed.wait_for(lambda: not (self._waiting or self._running))
        self._outbox.close()

    def _submit(self, request: Request, size: int) -> None:
        """Queues a request. While many are queued it waits, and so the host's writes do too."""
        with self._changed:
            self._waiting.append((request, size))
            self._waiting_bytes += size
            if self._threads < min(self._jobs, self._running + len(self._waiting)):
                self._threads += 1
                self._start(self._work)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._waiting_bytes < limits.MAX_REQUEST_BYTES)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting and not self._is_stopped)
                request, size = self._waiting.popleft()
                self._waiting_bytes -= size
                self._running += 1
                self._changed.notify_all()
            self._outbox.put(self._answer(request))
            del request
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _write(self) -> None:
        self._outbox.deliver()
        self._outcomes.put(None)

    def _watch_output(self) -> None:
        """Ends the server when the host closes its output, even with no reply to write."""
        mode = os.fstat(self._replies).st_mode
        if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            poll = select.poll()
            poll.register(self._replies, select.POLLHUP)
            poll.poll()
            self._outcomes.put(None)
