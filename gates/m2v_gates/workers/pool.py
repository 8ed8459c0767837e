"""Spreads jobs over hosts."""

from __future__ import annotations

import fcntl
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Final, Self, TypeVar

from m2v_gates.errors import GateError
from m2v_gates.workers.child import PATIENCE, Lost, retire
from m2v_gates.workers.hosts import Host, LocalHost, RemoteHost

FIRST_SEED: Final = 1
OTHER_SEED: Final = 2
"""The hash seeds of the first and the second translation of a case."""
DEFAULT_TIMEOUT: Final = 120.0

Key = TypeVar("Key")
T = TypeVar("T")


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def lock_file(name: str) -> Path:
    """The file by which the pools of one `team` on this machine wait for each other."""
    return Path(tempfile.gettempdir(), f"m2v-gates-{name}.lock")


class Pool:
    """`size` workers here, or one for each `--tx` specification. Use it in a `with` block.

    A job is anything callable that pickles, such as `functools.partial` of a module's function.
    `timeout` is for each of its steps. Pools in several processes that give the same `team` count
    as one when a job has to run alone.
    """

    def __init__(
        self,
        size: int,
        timeout: float = DEFAULT_TIMEOUT,
        remotes: Sequence[str] = (),
        warm_up: Callable[[], object] = os.getpid,
        team: str = "",
    ) -> None:
        self.timeout = timeout
        self._team = team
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
        self,
        jobs: Iterable[tuple[Key, Callable[[], T]]],
        seed: int = FIRST_SEED,
        *,
        retry: bool = True,
    ) -> Iterator[tuple[Key, T | Lost]]:
        """Run jobs, and yield each key with its result in the order in which they finish.

        `jobs` is advanced only when a worker is free, so it can load its inputs one at a time.

        A job may run out of time, or lose its device, only because of the others. So with `retry`,
        it runs once more, alone, after all the others. No job is running while that result is
        yielded, so the caller may use `run_alone` then.
        """
        doubtful = []
        for key, job, result in self._run_together(jobs, seed):
            if retry and isinstance(result, Lost) and (result.is_late or result.lost_device):
                doubtful.append((key, job, result))
            else:
                yield key, result
        if any(lost.lost_device for _, _, lost in doubtful):
            self.run_alone(retire, seed)  # That worker's device may be gone without its knowing.
        for key, job, _ in doubtful:
            yield key, self.run_alone(job, seed)

    def run_alone(
        self, job: Callable[[], T], seed: int = FIRST_SEED, *, patiently: bool = False
    ) -> T | Lost:
        """Run a job once no other pool of the team has one. This pool must be idle.

        `patiently` gives a longer time limit, for a job whose work is bounded.
        """
        with self._holding(fcntl.LOCK_EX):
            return self._hosts[0].run(job, seed, self.timeout * (PATIENCE if patiently else 1))

    @contextmanager
    def _holding(self, lock: int) -> Iterator[None]:
        """Hold the team's lock, shared or exclusive, if there is a team."""
        with ExitStack() as stack:
            if self._team:
                fcntl.flock(stack.enter_context(lock_file(self._team).open("a+")), lock)
            yield

    def _run_together(
        self, jobs: Iterable[tuple[Key, Callable[[], T]]], seed: int
    ) -> Iterator[tuple[Key, Callable[[], T], T | Lost]]:
        waiting = iter(jobs)
        replies: SimpleQueue[tuple[int, Key, Callable[[], T], T | Lost | Exception]] = SimpleQueue()
        inboxes: list[SimpleQueue[tuple[Key, Callable[[], T]] | None]] = []

        def work(index: int) -> None:
            while task := inboxes[index].get():
                key, job = task
                try:
                    with self._holding(fcntl.LOCK_SH):
                        result = self._hosts[index].run(job, seed, self.timeout)
                    replies.put((index, key, job, result))
                except Exception as error:
                    replies.put((index, key, job, error))

        try:
            for index, first in zip(range(len(self._hosts)), waiting, strict=False):
                inboxes.append(SimpleQueue())
                inboxes[index].put(first)
                threading.Thread(target=work, args=(index,), daemon=True).start()
            busy = len(inboxes)
            while busy:
                index, key, job, result = replies.get()
                if isinstance(result, Exception):
                    raise result
                following = next(waiting, None)
                inboxes[index].put(following)
                busy -= following is None
                yield key, job, result
        finally:
            for inbox in inboxes:
                inbox.put(None)
