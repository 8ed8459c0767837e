"""Whether one revision translates faster than another, as far as the machine's noise shows it.

Both revisions take turns on each case, so a machine that slows down slows both. Each repeat has
fresh processes, since one process is a little faster than the next for its whole life. The noise is
then measured, as the scatter of the repeats' ratios.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Final

from m2v_gates.corpus.cases import Case
from m2v_gates.diffs.revision_job import Build, adopt
from m2v_gates.diffs.revisions import build_job
from m2v_gates.measure.session import Progress
from m2v_gates.storage import digest
from m2v_gates.workers.process import Worker
from metal2vulkan import Entry

DEFAULT_REPEATS: Final = 6
FEWEST_REPEATS: Final = 3
_CASES_A_SOURCE: Final = 40
_STUDENT: Final = {
    2: 31.6,
    3: 12.93,
    4: 8.62,
    5: 6.87,
    6: 5.96,
    7: 5.41,
    9: 4.79,
    14: 4.15,
    29: 3.66,
}
"""By degrees of freedom: the value that Student's t exceeds, either way, once in 1,000 times."""
_LEAST_NOISE: Final = 0.02
"""Repeats do not show what differs alike in all of them, such as where the code lies in memory."""


@dataclass(frozen=True)
class TimeChange:
    """How the processor time of some cases has changed."""

    change: float | None
    """As a share of the old time. None if it is within the noise."""
    noise: float
    """The largest share that the repeats cannot tell from no change."""
    cases: int
    seconds: Sequence[tuple[float, float]]
    """The old and the new time of each repeat."""

    @staticmethod
    def of(seconds: Sequence[tuple[float, float]], cases: int) -> TimeChange | None:
        """Apply a paired t-test to the logarithms of the times. None if they are too few."""
        ratios = [math.log(new / old) for old, new in seconds if old and new]
        if len(ratios) < FEWEST_REPEATS:
            return None
        student = _STUDENT[max(degrees for degrees in _STUDENT if degrees < len(ratios))]
        margin = student * stdev(ratios) / math.sqrt(len(ratios))
        # The margin is a larger share upwards than downwards. The larger one counts both ways.
        noise, change = max(math.expm1(margin), _LEAST_NOISE), math.expm1(fmean(ratios))
        return TimeChange(change if abs(change) > noise else None, noise, cases, seconds)


def time_changes(
    packages: tuple[Path, Path],
    cases: Sequence[Case],
    repeats: int,
    limit: float,
    progress: Progress,
) -> dict[str, TimeChange | None]:
    """Time the old and the new package on a fixed sample of each source's cases."""
    samples: dict[str, list[Case]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: digest(case.id)):
        samples[case.id.partition("/")[0]].append(case)
    timed = [case for sample in samples.values() for case in sample[:_CASES_A_SOURCE]]
    if not (timed and repeats):
        return {}
    seconds: dict[str, list[tuple[float, float]]] = {source: [] for source in samples}
    with progress("timing", repeats * len(timed)) as step:
        for repeat in range(repeats):
            totals = dict.fromkeys(samples, (0.0, 0.0))
            for source, old, new in _one_repeat(packages, timed, repeat, limit, step):
                totals[source] = totals[source][0] + old, totals[source][1] + new
            for source, total in totals.items():
                seconds[source].append(total)
    return {
        source: TimeChange.of(each, min(len(samples[source]), _CASES_A_SOURCE))
        for source, each in seconds.items()
    }


def _one_repeat(
    packages: tuple[Path, Path],
    cases: Sequence[Case],
    repeat: int,
    limit: float,
    step: Callable[[], None],
) -> Iterator[tuple[str, float, float]]:
    """Yield each case's source, old time and new time. One process runs at a time."""
    with ExitStack() as stack:
        workers = [
            stack.enter_context(closing(Worker(repeat + 1, partial(adopt, str(package.parent)))))
            for package in packages
        ]
        # The first translation of a process also loads LLVM and the validator, and is not counted.
        for index, case in enumerate([cases[0], *cases]):
            assert isinstance(case.entry, Entry)
            job = build_job(case.entry, case.options)
            order = (0, 1) if (index + repeat) % 2 else (1, 0)
            builds = {side: workers[side].run(job, limit) for side in order}
            old, new = builds[0], builds[1]
            if index:
                step()
                if isinstance(old, Build) and isinstance(new, Build):
                    yield case.id.partition("/")[0], old.seconds, new.seconds
