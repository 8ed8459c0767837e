"""Replays a bundle on this machine's GPU. It needs only numpy and the `vulkan` package."""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

from m2v_gates.errors import GateError
from m2v_gates.execution.bundles import CASES, FORMAT, BundledCase, read_case
from m2v_gates.execution.rounding_modes import with_device_rounding
from m2v_gates.execution.trials import Difference, Trial
from m2v_gates.execution.work_count import count_on_device
from m2v_gates.runner import Device, DeviceLimitError, RunnerError, open_device
from m2v_gates.storage import require_replaceable
from m2v_gates.verdicts import Status, VerdictReason
from m2v_gates.workers.child import Lost, begin_step, retire
from m2v_gates.workers.pool import Pool

_OPENING: Final = rb'\{\s*"format":\s*\d+,\s*"device":'


class Replayed(NamedTuple):
    id: str
    family: str
    status: Status
    detail: str

    @property
    def is_late(self) -> bool:
        return self.detail.startswith(VerdictReason.TimeoutOnDevice)


def _run_trials(case: BundledCase, device: Device) -> tuple[Status, str]:
    """Run the trials that fit the device, and return the verdict with its detail."""
    fitting, limit = [], str(VerdictReason.Trivial)
    trials = [with_device_rounding(trial, device.facts) for trial in case.trials]
    for trial in trials:
        try:
            trial.check(device.facts)
            fitting.append(trial)
        except DeviceLimitError as error:
            limit = f"{VerdictReason.DeviceLimit}: {error}"
    if not any(trial.varied for trial in fitting):
        return Status.Inconclusive, limit
    for trial in fitting:
        begin_step(trials.index(trial))
        if found := trial.run(device):
            return Status.Mismatch, f"{found.reason}: {found.detail}"
    return Status.Match, ""


def _replay_case(case: BundledCase, selector: str | None) -> tuple[Status, str]:
    """Replay one case in a worker. After a driver's error, the next case gets a new process."""
    try:
        return _run_trials(case, open_device(selector, vulkan=case.vulkan))
    except RunnerError as error:
        retire()
        return Status.Mismatch, str(error)


def _count_trial(trial: Trial, selector: str | None) -> Difference | None:
    device = open_device(selector)
    return count_on_device(with_device_rounding(trial, device.facts), device)


def _settle_late(
    case: BundledCase, lost: Lost, pool: Pool, selector: str | None
) -> tuple[Status, str]:
    """Judge a case that ran out of time alone. Only a count of its work can make it a mismatch."""
    if isinstance(lost.step, int) and not lost.was_compiling:
        count = partial(_count_trial, case.trials[lost.step], selector)
        found = pool.run_alone(count, patiently=True)
        if isinstance(found, Difference):
            return Status.Mismatch, f"{found.reason}: {found.detail}"
    return Status.Inconclusive, f"{VerdictReason.TimeoutOnDevice}: {lost.cause}"


def _replay_all(folder: Path, args: argparse.Namespace) -> Iterator[Replayed]:
    cases = (case for case in map(read_case, sorted(folder.glob("*.npz"))) if args.k in case.id)
    jobs = ((case, partial(_replay_case, case, args.device)) for case in cases)
    with Pool(args.j, args.timeout) as pool:
        for case, reply in pool.map(jobs):
            if not isinstance(reply, Lost):
                yield Replayed(case.id, case.family, *reply)
            elif reply.is_late:
                yield Replayed(case.id, case.family, *_settle_late(case, reply, pool, args.device))
            else:
                print(f"replay: {reply.cause}\n{reply.detail}".strip(), file=sys.stderr)
                yield Replayed(case.id, case.family, Status.Mismatch, "the driver crashed")


def _report(results: list[Replayed], device: str) -> None:
    for result in results:
        if result.status is not Status.Match:
            print(ascii(f"{result.status} {result.id}: {result.detail}")[1:-1])
    counts = Counter((result.family, result.status) for result in results)
    print(f"{'family':24}", *(f"{status:>12}" for status in Status))
    for family in sorted({result.family for result in results}):
        print(f"{ascii(family)[1:-1]:24}", *(f"{counts[family, s]:12}" for s in Status))
    totals = Counter(result.status for result in results)
    print(f"{'all':24}", *(f"{totals[status]:12}" for status in Status))
    print(f"on {device}")


def _positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError
    return number


def main(argv: Sequence[str] | None = None, folder: Path | None = None) -> int:
    """Replay a bundle. Exit 1 on a mismatch, and else 2 if a case was late or none ran."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="an index, a kind such as discrete, or part of a name")
    parser.add_argument("-k", default="", metavar="TEXT", help="only cases with TEXT in their id")
    parser.add_argument("-j", type=_positive, default=1, metavar="N", help="processes")
    parser.add_argument("--timeout", type=_positive, default=120, help="seconds for each run")
    parser.add_argument("--json", type=Path, metavar="F", help="write the results to F")
    args = parser.parse_args(argv)
    try:
        if args.json:
            require_replaceable("--json", args.json, _OPENING)
        device = str(open_device(args.device).facts)
        results = sorted(_replay_all((folder or Path(sys.argv[0])) / CASES, args))
        _report(results, device)
        counts = {s: sum(result.status == s for result in results) for s in Status}
        if args.json:
            cases = [result._asdict() for result in results]
            document = {"format": FORMAT, "device": device, "counts": counts, "cases": cases}
            args.json.write_text(json.dumps(document, indent=1) + "\n")
        if (late := sum(result.is_late for result in results)) and not counts[Status.Mismatch]:
            raise GateError(f"could not judge {late} cases that ran out of time: raise --timeout")
        if not counts[Status.Match] and not counts[Status.Mismatch]:
            raise GateError("no case ran")
    except (GateError, RunnerError, OSError) as error:
        print(f"replay: {error}", file=sys.stderr)
        return 2
    return 1 if counts[Status.Mismatch] else 0
