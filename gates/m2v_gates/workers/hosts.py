"""Where a job runs: on this machine, or at the far end of a pytest-xdist `--tx` connection."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Final, Protocol, TypeVar, cast

from m2v_gates.errors import GateError
from m2v_gates.workers.child import PATIENCE, Lost
from m2v_gates.workers.process import Worker

_STILL_RUNNING: Final = b""
"""Sent by a remote host whenever its job begins a step, since a job may take any number."""

T = TypeVar("T")


class Host(Protocol):
    """Runs one job at a time. Jobs with different seeds never share a process or a folder."""

    def run(self, job: Callable[[], T], seed: int, seconds: float) -> T | Lost: ...

    def close(self) -> None: ...


class LocalHost:
    """One `Worker` on this machine for each hash seed."""

    def __init__(self, warm_up: Callable[[], object], seeds: Sequence[int]) -> None:
        self.workers = {seed: Worker(seed, warm_up) for seed in seeds}

    def run(self, job: Callable[[], T], seed: int, seconds: float) -> T | Lost:
        return self.workers[seed].run(job, seconds)

    def close(self) -> None:
        for worker in self.workers.values():
            worker.close()


class RemoteHost:
    """Sends jobs to a `LocalHost` on another machine.

    That machine needs metal2vulkan and its tools, but no corpus: jobs carry their input.
    """

    def __init__(self, spec: str, warm_up: Callable[[], object], seeds: Sequence[int]) -> None:
        import execnet  # only runs with --tx pay for it

        self._spec = spec
        self._group = execnet.Group()
        try:
            gateway = self._group.makegateway(spec)
            self._channel = gateway.remote_exec(
                f"from {__name__} import serve_remote as s; s(channel)"
            )
            self._channel.send(pickle.dumps((warm_up, seeds)))
        except Exception as error:  # execnet's errors have no common base
            raise GateError(f"cannot start the worker --tx {spec}: {error!r}") from None

    def run(self, job: Callable[[], T], seed: int, seconds: float) -> T | Lost:
        try:
            self._channel.send(pickle.dumps((job, seed, seconds)))
            while (message := self._channel.receive(PATIENCE * seconds + 300)) == _STILL_RUNNING:
                pass
            result = pickle.loads(message)
        except (OSError, EOFError, self._channel.RemoteError) as error:
            raise GateError(f"lost the worker --tx {self._spec}: {error}") from None
        if isinstance(result, GateError):
            raise GateError(f"on the worker --tx {self._spec}: {result}")
        return cast("T | Lost", result)

    def close(self) -> None:
        with suppress(OSError):
            self._channel.close()
        self._group.terminate(timeout=10)


class _Channel(Protocol):
    """What is used of an execnet channel."""

    def send(self, item: bytes) -> None: ...

    def receive(self) -> bytes: ...

    def __iter__(self) -> Iterator[bytes]: ...


def serve_remote(channel: _Channel) -> None:
    """Run the jobs of a `RemoteHost` on the remote machine.

    They run in workers there too, so that a crash does not end the connection.
    """
    host = LocalHost(*pickle.loads(channel.receive()))
    try:
        for message in channel:
            job, seed, seconds = pickle.loads(message)
            result: object
            try:
                result = host.workers[seed].run(job, seconds, partial(channel.send, _STILL_RUNNING))
            except GateError as error:
                result = error
            channel.send(pickle.dumps(result))
    finally:
        host.close()
