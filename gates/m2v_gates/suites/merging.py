"""Joins the shards of one `check`, after proving that together they ran each case once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from m2v_gates.diffs.edits import DiffSummary
from m2v_gates.errors import GateError
from m2v_gates.suites.run import GateRun


def merge_shards(shards: Sequence[tuple[str, GateRun]]) -> GateRun:
    """Join shards, each given with its file name, into one run that is not yet judged."""
    for name, shard in shards:
        if not shard.ran_gates:
            raise GateError(f"{name} has no verdict: {shard.error}")
        if shard.command != "check":
            raise GateError(f"{name} comes from `{shard.command}`, not from `check`")
    first_name, first = shards[0]
    for name, shard in shards:
        for what, value in _identity(shard).items():
            if value != _identity(first)[what]:
                raise GateError(f"{name} and {first_name} differ in their {what}")
    present = Counter(_shard_number(shard)[0] for _, shard in shards)
    count = _shard_number(first)[1]
    for index in range(1, count + 1):
        if present[index] != 1:
            how = f"given {present[index]} times" if present[index] else "missing"
            raise GateError(f"shard {index}/{count} is {how}")
    records = sorted((r for _, shard in shards for r in shard.records), key=lambda r: r.id)
    merged = replace(
        first,
        command="merge",
        selection=replace(first.selection, shard=None),
        records=records,
        standing=list(dict.fromkeys(f for _, shard in shards for f in shard.standing)),
        notes=[],
        unchecked={name: why for _, shard in shards for name, why in shard.unchecked.items()},
        error="",
        diffs=_merged_diffs(group for _, shard in shards for group in shard.diffs),
        cache={key: sum(shard.cache[key] for _, shard in shards) for key in first.cache},
        seconds=max(shard.seconds for _, shard in shards),
        tools={
            tool: "; ".join(sorted({each.tools[tool] for _, each in shards if tool in each.tools}))
            for tool in dict.fromkeys(tool for _, shard in shards for tool in shard.tools)
        },
    )
    merged.plan(record.id for record in records if record.result is not None)
    if merged.planned_digest != first.planned_digest:
        raise GateError(
            f"the shards did not run each of the {first.planned} cases exactly once: they hold "
            f"{merged.planned} results for {len({record.id for record in records})} cases"
        )
    return merged


def _merged_diffs(diffs: Iterable[DiffSummary]) -> list[DiffSummary]:
    """Join the groups of differences that have one key, and put the largest first."""
    groups: dict[str, DiffSummary] = {}
    for group in diffs:
        kept = groups.setdefault(group["key"], {**group, "cases": []})
        kept["cases"] = sorted([*kept["cases"], *group["cases"]])
    return sorted(groups.values(), key=lambda group: -len(group["cases"]))


def _shard_number(shard: GateRun) -> tuple[int, int]:
    return shard.selection.shard or (1, 1)


def _identity(shard: GateRun) -> Mapping[str, object]:
    """What all shards of one run have in common."""
    return {
        "number of shards": _shard_number(shard)[1],
        "selection": (replace(shard.selection, shard=None), shard.recorded_only),
        "profile": shard.profile,
        "cases": shard.planned_digest,
        "gates": tuple(shard.gates),
        "baselines": shard.baselines_digest,
        "translator": shard.translator or shard.tools["translator"],
        "judge": shard.tools["judge"],
    }
