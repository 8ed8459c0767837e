"""Where a job runs: on this machine, or at the far end of a pytest-xdist `--tx` connection."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

from m2v_gates.errors import GateError
from m2v_gates.workers.process import Worker


class Host(Protocol):
    """Runs one job at a time. Jobs with different seeds never share a process or a folder."""

    def run(self, job: Callable[[], Any], seed: int, seconds: float) -> Any: ...

    def close(self) -> None: ...


class LocalHost:
    def __init__(self, warm_up: Callable[[], object], seeds: Sequence[int]) -> None:
        self.workers = {seed: Worker(seed, warm_up) for seed in seeds}

    def run(self, job: Callable[[], Any], seed: int, seconds: float) -> Any:
        return self.workers[seed].run(job, seconds)

    def close(self) -> None:
        for worker in self.workers.values():
            worker.close()


class RemoteHost:
    """The far end needs metal2vulkan and its tools, but no corpus: jobs carry their input."""

    def __init__(self, spec: str, warm_up: Callable[[], object], seeds: Sequence[int]) -> None:
        import execnet  # only runs with --tx pay for it

        self._spec = spec
        self._group = execnet.Group()
        try:
            gateway = self._group.makegateway(spec)
            self._channel = gateway.remote_exec(f"from {__name__} import relay; relay(channel)")
            self._channel.send(pickle.dumps((warm_up, seeds)))
        except Exception as error:  # execnet's errors have no common base
            raise GateError(f"cannot start the worker --tx {spec}: {error!r}") from None

    def run(self, job: Callable[[], Any], seed: int, seconds: float) -> Any:
        try:
            self._channel.send(pickle.dumps((job, seed, seconds)))
            result = pickle.loads(self._channel.receive(seconds + 300))
        except (OSError, EOFError, self._channel.RemoteError) as error:
            raise GateError(f"lost the worker --tx {self._spec}: {error}") from None
        if isinstance(result, GateError):
            raise GateError(f"on the worker --tx {self._spec}: {result}")
        return result

    def close(self) -> None:
        with suppress(OSError):
            self._channel.close()
        self._group.terminate(timeout=10)


def relay(channel: Any) -> None:
    """The far end of a `RemoteHost`. It outlives the workers that it starts."""
    host = LocalHost(*pickle.loads(channel.receive()))
    try:
        for message in channel:
            try:
                result = host.run(*pickle.loads(message))
            except GateError as error:
                result = error
            channel.send(pickle.dumps(result))
    finally:
        host.close()
