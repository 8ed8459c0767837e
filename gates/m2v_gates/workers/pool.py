"""Spreads jobs over hosts."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from queue import SimpleQueue
from typing import Final, Self, TypeVar

from m2v_gates.errors import GateError
from m2v_gates.workers.child import Lost
from m2v_gates.workers.hosts import Host, LocalHost, RemoteHost

FIRST_SEED: Final = 1
OTHER_SEED: Final = 2
"""The hash seeds of the first and the second translation of a case."""
DEFAULT_TIMEOUT: Final = 120.0

Key = TypeVar("Key")
T = TypeVar("T")


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """`size` workers here, or one for each `--tx` specification. Use it in a `with` block.

    A job is anything callable that pickles, such as `functools.partial` of a module's function.
    """

    def __init__(
        self,
        size: int,
        timeout: float = DEFAULT_TIMEOUT,
        remotes: Sequence[str] = (),
        warm_up: Callable[[], object] = os.getpid,
    ) -> None:
        self.timeout = timeout
        self.is_remote = bool(remotes)
        self._hosts: list[Host] = []
        seeds = (FIRST_SEED, OTHER_SEED)
        try:
            for remote in remotes:
                count, spec = (
                    m.groups() if (m := re.fullmatch(r"(\d+)\*(.+)", remote)) else (1, remote)
                )
                for _ in range(int(count)):
                    self._hosts.append(RemoteHost(spec, warm_up, seeds))
        except GateError:
            self.close()
            raise
        if not self._hosts:
            self._hosts = [LocalHost(warm_up, seeds) for _ in range(max(size, 1))]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for host in self._hosts:
            host.close()

    def start(self, seed: int) -> None:
        """Start one local worker now, so that it warms up while the caller does other work."""
        if isinstance(self._hosts[0], LocalHost):
            self._hosts[0].workers[seed].start()

    def ask_machines(self, job: Callable[[], T]) -> list[T | Lost]:
        """Run a job once here, or once on each remote host."""
        hosts = self._hosts if self.is_remote else self._hosts[:1]
        return [host.run(job, FIRST_SEED, max(self.timeout, DEFAULT_TIMEOUT)) for host in hosts]

    def map(
        self, jobs: Iterable[tuple[Key, Callable[[], T]]], seed: int = FIRST_SEED
    ) -> Iterator[tuple[Key, T | Lost]]:
        """Run jobs, and yield each key with its result in the order in which they finish.

        `jobs` is advanced only when a worker is free, so it can load its inputs one at a time.
        """
        waiting = iter(jobs)
        replies: SimpleQueue[tuple[int, Key, T | Lost | Exception]] = SimpleQueue()
        inboxes: list[SimpleQueue[tuple[Key, Callable[[], T]] | None]] = []

        def work(index: int) -> None:
            while task := inboxes[index].get():
                key, job = task
                try:
                    replies.put((index, key, self._hosts[index].run(job, seed, self.timeout)))
                except Exception as error:
                    replies.put((index, key, error))

        try:
            for index, first in zip(range(len(self._hosts)), waiting, strict=False):
                inboxes.append(SimpleQueue())
                inboxes[index].put(first)
                threading.Thread(target=work, args=(index,), daemon=True).start()
            busy = len(inboxes)
            while busy:
                index, key, result = replies.get()
                if isinstance(result, Exception):
                    raise result
                following = next(waiting, None)
                inboxes[index].put(following)
                busy -= following is None
                yield key, result
        finally:
            for inbox in inboxes:
                inbox.put(None)
