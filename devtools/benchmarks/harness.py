"""How long the daily commands of the harness take."""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from devtools.benchmarks.measuring import M2V_GATES, Figure, run
from metal2vulkan import Entry


def gates(sample: Sequence[Entry], scratch: Path) -> Iterator[Figure]:
    """`m2v-gates check` of the every-change set on two workers, which must pass."""
    check = (M2V_GATES, "check", "-n", 2)
    cold = run(*check, "--cold", "--json", report := scratch / "cold.json")
    yield Figure("a cold check", cold.seconds, "s", at_most=180)
    executing = run(*check, "--cold", "--gate", "execution")
    yield Figure("its execution gate alone", executing.seconds, "s", at_most=120)
    yield Figure("a cached check", run(*check).seconds, "s", at_most=15)
    cases = [case for case in json.loads(report.read_text())["cases"] if case["executions"]]
    real = sorted((case["size"], case["id"]) for case in cases if case["origin"] == "compiler")
    one = [run(*check, "--cold", "-k", real[len(real) // 2][1]).seconds for _ in range(5)]
    yield Figure("a cold check -k of the median kernel", statistics.median(one), "s", at_most=3)
