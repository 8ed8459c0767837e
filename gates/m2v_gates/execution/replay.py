"""Replays a bundle on this machine's GPU. It needs only numpy and the `vulkan` package."""

from __future__ import annotations

import argparse
import json
import multiprocessing
import sys
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Final, NamedTuple

from m2v_gates.errors import GateError
from m2v_gates.execution.bundles import CASES, FORMAT, BundledCase, read_case
from m2v_gates.runner import Device, DeviceLimitError, RunnerError, open_device

_STATUSES: Final = ("match", "mismatch", "inconclusive")


class Replayed(NamedTuple):
    id: str
    family: str
    status: str
    detail: str


def _replay(case: BundledCase, device: Device) -> tuple[str, str]:
    fitting, limit = [], "trivial output"
    for trial in case.trials:
        try:
            trial.check(device.facts)
            fitting.append(trial)
        except DeviceLimitError as error:
            limit = f"over a device limit: {error}"
    if not any(trial.varied for trial in fitting):
        return "inconclusive", limit
    for trial in fitting:
        if found := trial.run(device):
            return "mismatch", f"{found.reason}: {found.detail}"
    return "match", ""


def _serve(pipe: Connection, selector: str | None) -> None:
    device = open_device(selector)
    while not device.busy and (case := pipe.recv()):
        try:
            pipe.send((*_replay(case, device), True))
        except RunnerError as error:
            pipe.send(("mismatch", str(error), False))


def _work(paths: deque[Path], args: argparse.Namespace) -> list[Replayed]:
    """Replays cases in a child process, which is replaced when its driver crashes or hangs."""
    context = multiprocessing.get_context("spawn")
    replayed = []
    cases = _take(paths, args.k)
    case = next(cases, None)
    while case:
        pipe, other_end = context.Pipe()
        child = context.Process(target=_serve, args=(other_end, args.device), daemon=True)
        child.start()
        other_end.close()
        healthy = True
        while case and healthy:
            try:
                pipe.send(case)
                late = ("mismatch", f"no answer in {args.timeout:g} s", False)
                status, detail, healthy = pipe.recv() if pipe.poll(args.timeout) else late
            except (EOFError, OSError):
                status, detail, healthy = "mismatch", "the driver crashed", False
            replayed.append(Replayed(case.id, case.family, status, detail))
            case = next(cases, None)
        child.kill()
        child.join()
    return replayed


def _take(paths: deque[Path], text: str) -> Iterator[BundledCase]:
    while True:
        try:
            path = paths.popleft()
        except IndexError:
            return
        if text in (case := read_case(path)).id:
            yield case


def _report(results: list[Replayed], device: str) -> None:
    for result in results:
        if result.status != "match":
            print(ascii(f"{result.status} {result.id}: {result.detail}")[1:-1])
    counts = Counter((result.family, result.status) for result in results)
    print(f"{'family':24}", *(f"{status:>12}" for status in _STATUSES))
    for family in sorted({result.family for result in results}):
        print(f"{ascii(family)[1:-1]:24}", *(f"{counts[family, s]:12}" for s in _STATUSES))
    totals = Counter(result.status for result in results)
    print(f"{'all':24}", *(f"{totals[status]:12}" for status in _STATUSES))
    print(f"on {device}")


def _positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError
    return number


def main(argv: Sequence[str] | None = None, folder: Path | None = None) -> int:
    """Exit 0: nothing mismatched. 1: something did. 2: nothing could be judged."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="an index, a kind such as discrete, or part of a name")
    parser.add_argument("-k", default="", metavar="TEXT", help="only cases with TEXT in their id")
    parser.add_argument("-j", type=_positive, default=1, metavar="N", help="processes")
    parser.add_argument("--timeout", type=_positive, default=120, help="seconds for each case")
    parser.add_argument("--json", type=Path, metavar="F", help="write the results to F")
    args = parser.parse_args(argv)
    paths = deque(sorted(((folder or Path(sys.argv[0])) / CASES).glob("*.npz")))
    try:
        device = str(open_device(args.device).facts)
        with ThreadPoolExecutor(args.j) as threads:
            try:
                parts = [threads.submit(_work, paths, args) for _ in range(args.j)]
                results = sorted(result for part in parts for result in part.result())
            finally:
                paths.clear()
        _report(results, device)
        counts = {s: sum(result.status == s for result in results) for s in _STATUSES}
        if args.json:
            cases = [result._asdict() for result in results]
            document = {"format": FORMAT, "device": device, "counts": counts, "cases": cases}
            args.json.write_text(json.dumps(document, indent=1) + "\n")
        if not counts["match"] and not counts["mismatch"]:
            raise GateError("no case ran")
    except (GateError, RunnerError, OSError) as error:
        print(f"replay: {error}", file=sys.stderr)
        return 2
    return 1 if counts["mismatch"] else 0
