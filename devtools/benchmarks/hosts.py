"""Benchmarks of what a host pays for the server, and saves by the cache."""

from __future__ import annotations

import json
import statistics
import subprocess
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from devtools.benchmarks.measuring import METAL2VULKAN, Figure, median_seconds, run
from metal2vulkan import Entry, run_cascade, translate_reflected

_SERVED_EXTRA_MS = 2


@contextmanager
def _server(*flags: str) -> Iterator[Callable[..., bytes]]:
    """A function that sends a request with its keywords, and decodes the reply's module."""
    command = [str(METAL2VULKAN), "--serve", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(**fields: object) -> bytes:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps({"id": 1, **fields}).encode() + b"\n")
            process.stdin.flush()
            return b64decode(json.loads(process.stdout.readline())["spirv"])

        yield ask


def _median_ms(calls: Sequence[Callable[[], object]], turns: int = 201) -> list[float]:
    """Each call's median time. They take turns, so that a slow spell falls on all of them."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(turns):
        for call, kept in zip(calls, times, strict=True):
            started = time.perf_counter()
            call()
            kept.append(1000 * (time.perf_counter() - started))
    return list(map(statistics.median, times))


def serving(sample: Sequence[Entry], scratch: Path) -> Iterator[Figure]:
    """One small kernel from the library and from the server: medians of 201 interleaved calls."""
    entry = sorted(sample, key=lambda entry: entry.size)[len(sample) // 10]
    (air := scratch / "small.air").write_bytes(entry.data)
    with _server() as ask:
        served = {
            "served, by path": partial(ask, path=str(air)),
            "served, as base64": partial(ask, air=b64encode(entry.data).decode()),
            "served, out of the library": partial(ask, path=entry.path, entry=entry.name),
        }
        direct: dict[str, Callable[[], object]] = {
            "translate_reflected": partial(translate_reflected, air),
            "run_cascade(isolate=False)": partial(run_cascade, air, isolate=False),
        }
        assert {call() for call in served.values()} == {translate_reflected(air)[0]}
        times = _median_ms([*direct.values(), *served.values()])
    for name, ms in zip((*direct, *served), times, strict=True):
        yield Figure(name, ms, "ms")
    slowest = max(times[len(direct) :])
    for name, ms in zip(direct, times, strict=False):
        yield Figure(f"the slowest served, less {name}", slowest - ms, "ms", _SERVED_EXTRA_MS)


def cache(sample: Sequence[Entry], scratch: Path) -> Iterator[Figure]:
    """The median kernel with no cache, and from the cache."""
    entry = sorted(sample, key=lambda entry: entry.size)[len(sample) // 2]
    (air := scratch / "median.air").write_bytes(entry.data)
    plain, flags = (METAL2VULKAN, air), ("--cache", str(scratch / "cache"))
    run(*plain, *flags)
    commands = [1000 * seconds for seconds in median_seconds([plain, (*plain, *flags)], turns=11)]
    with _server() as ask, _server(*flags) as ask_cached:
        served = _median_ms([partial(each, path=str(air)) for each in (ask, ask_cached)], turns=51)
    for name, (without, hit) in (("the command", commands), ("a request", served)):
        yield Figure(f"{name}, with no cache", without, "ms")
        yield Figure(f"{name}, on a hit", hit, "ms")
