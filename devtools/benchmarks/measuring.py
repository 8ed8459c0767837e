"""Running a command under a clock, and printing a figure beside its target."""

from __future__ import annotations

import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

METAL2VULKAN = Path(sys.executable).with_name("metal2vulkan")
M2V_GATES = Path(sys.executable).with_name("m2v-gates")

# A child's peak memory starts from its parent's, so a small process stands in between.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(status, time.perf_counter() - started, usage.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    peak_mib: float
    """Of the largest process."""


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least or -float("inf")) <= self.value <= (self.at_most or float("inf"))

    def __str__(self) -> str:
        target = f"at most {self.at_most}" if self.at_most else f"at least {self.at_least}"
        verdict = f"{target}: {'met' if self.met else 'MISSED'}"
        judged = self.at_most or self.at_least
        return (
            f"  {self.name:58}{self.value:9.2f} {self.unit:4}{verdict if judged else ''}".rstrip()
        )


def run(*command: object) -> Cost:
    """What a command costs. It must succeed."""
    words = list(map(str, command))
    done = subprocess.run(
        [sys.executable, "-S", "-c", _STOPWATCH, *words], capture_output=True, text=True
    )
    status, seconds, peak = map(float, done.stdout.split() or ["1"] * 3)
    if status:
        raise SystemExit(f"{shlex.join(words)} failed:\n{done.stderr[-2000:]}")
    return Cost(seconds, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def median_seconds(commands: Collection[Sequence[object]], turns: int) -> list[float]:
    """Each command's median time. They take turns, so that a slow spell falls on all of them."""
    rounds = [[run(*command).seconds for command in commands] for _ in range(turns)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


@contextmanager
def one_core() -> Iterator[None]:
    """Keeps this process and its children on one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class Laps(dict[str, float]):
    """CPU seconds by phase."""

    last = 0.0

    def start(self) -> None:
        self.last = time.process_time()

    def end(self, phase: str) -> None:
        self[phase] = self.get(phase, 0.0) + time.process_time() - self.last
        self.start()
