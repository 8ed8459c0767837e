"""How baselines change, and what a change gives up."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Final, TypedDict

from m2v_gates.baselines.differences import differences
from m2v_gates.baselines.ledger import Baseline, OnDriver
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.profiles import profile_of, without_profile
from m2v_gates.corpus.rules import MISMATCH
from m2v_gates.corpus.selection import Selection
from m2v_gates.executions import DEFAULT
from m2v_gates.outcomes import slipped
from m2v_gates.typed_json import Json

_DROPPED: Final = "dropped"
_LEFT_SAMPLE: Final = "left the sample"


class ChangeKind(StrEnum):
    Added = "added"
    Changed = "changed"
    Removed = "removed"
    Moved = "moved"


class _MoveSummary(TypedDict, total=False):
    moved_from: str


class ChangeSummary(_MoveSummary):
    """A `Change` as result files store it."""

    case: str
    kind: ChangeKind
    loss: str


@dataclass(frozen=True)
class Change:
    """The baseline of one case, before and after. None is no baseline."""

    case: str
    old: Baseline | None
    new: Baseline | None
    new_excuses: str = ""
    """Describes the failures that the corpus excuses now, and did not."""
    moved_from: str = ""
    """The id that `old` is recorded under, if that is another."""

    @property
    def kind(self) -> ChangeKind:
        if self.moved_from:
            return ChangeKind.Moved
        if self.old is None:
            return ChangeKind.Added
        return ChangeKind.Removed if self.new is None else ChangeKind.Changed

    @property
    def loss(self) -> str:
        lost = losses(self.old, self.new) if self.old else ""
        runs = _lost_runs(self.old, self.new) if self.moved_from and self.old and self.new else ""
        return "; ".join(filter(None, (lost, runs, self.new_excuses)))

    def describe(self) -> str:
        if self.old is None or self.new is None:
            return (self.old or self.new or Baseline()).outcome or ""
        lines = [f"from {self.moved_from}"] if self.moved_from else []
        if self.old != self.new:
            lines += differences(_columns(self.old), _columns(self.new))
        return "; ".join(lines) or "readable files"

    def summary(self) -> ChangeSummary:
        summary = ChangeSummary(case=self.case, kind=self.kind, loss=self.loss)
        if self.moved_from:
            summary["moved_from"] = self.moved_from
        return summary


def _columns(baseline: Baseline) -> Json:
    """A baseline's columns of the ledgers, with plain strings in the place of enums."""
    names = ("input", "matches", "spirv", "reflection", "forced", "excuses")
    values = {name: getattr(baseline, name) for name in names}
    values["needs"] = {name: match.needs for name, match in baseline.needs.items()}
    plain: Json = json.loads(json.dumps(values | {"outcome": baseline.outcome or ""}))
    return plain


def losses(old: Baseline, new: Baseline | None) -> str:
    """Describe what `old` guarantees and `new` does not. Empty if nothing is lost."""
    if new is None:
        return f"{_DROPPED} (it was {old.outcome or ''})"
    lost = []
    if slipped(old.outcome, new.outcome):
        lost.append(f"{old.outcome} is now {new.outcome}")
    if names := [name for name in old.matches if name not in new.matches]:
        lost.append(f"no match in {', '.join(names)}")
    if old.spirv and not new.spirv:
        lost.append(_LEFT_SAMPLE)
    elif tiers := [tier for tier in old.forced if tier not in new.forced]:
        lost.append(f"not valid when forced to {', '.join(tiers)}")
    return "; ".join(lost)


def pruned_cases(baselines: Baselines) -> set[str]:
    """The cases whose latest lowering says that they left the corpus or the sample."""
    latest = {i: loss for lowering in baselines.lowerings for i, loss in lowering["cases"].items()}
    return {i for i, loss in latest.items() if loss.startswith(_DROPPED) or _LEFT_SAMPLE in loss}


def _lost_runs(old: Baseline, new: Baseline) -> str:
    """Say so if the driver runs less of a case under its new id than under the old one.

    Version 1 did not record this. There a match on the driver stands for it.
    """
    was = old.on_driver or (OnDriver.OwnTier if old.spirv and DEFAULT in old.matches else None)
    if not (was and new.on_driver and new.on_driver.rank < was.rank):
        return ""
    if new.on_driver is OnDriver.Never:
        return "left the cases that `check` executes on the driver"
    return "the driver no longer runs it in every tier"


def new_excuses(excuses: Mapping[str, str], *accepted: Mapping[str, str]) -> str:
    """Describe the `Expectation.excuses` that let more pass than any of the accepted ones.

    Each applies wherever its text is found, so one that contains an accepted text is narrower.
    """
    described = []
    for failure, text in excuses.items():
        if not any(failure in each and each[failure] in text for each in accepted):
            scope = "driver" if failure == MISMATCH else "message"
            where = f"where the {scope} has {text!r}" if text else f"whatever the {scope}"
            described.append(f"a new excuse for {failure!r}, {where}")
    return "; ".join(described)


def orphans(
    corpus: Sequence[Case], selection: Selection, baselines: Baselines
) -> dict[str, Baseline | None]:
    """Find the baselines whose case has left the corpus or its sample.

    Each comes with what remains of it: the floor of a case that only left the sample, else None.
    The floor of a profile that the run does not take is left alone.
    """
    sampled = {case.id: case.sampled for case in corpus}
    profiles = {"", *map(profile_of, sampled)}
    found: dict[str, Baseline | None] = {}
    for case_id, baseline in baselines.cases.items():
        if profile_of(case_id) not in profiles:
            continue
        # Of a profile's cases, `corpus` may have only the sample.
        if without_profile(case_id) not in sampled:
            found[case_id] = None
        elif baseline.spirv and not sampled.get(case_id):
            found[case_id] = baseline.floor_only()
    named = (case_id for case_id in sorted(found) if selection.admits(case_id))
    return {} if selection.families else {case_id: found[case_id] for case_id in named}
