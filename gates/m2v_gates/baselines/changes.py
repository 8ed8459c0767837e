"""How baselines change, and what a change gives up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from m2v_gates.baselines.differences import differences
from m2v_gates.baselines.ledger import COLUMNS, Baseline, slipped
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.selection import Selection


@dataclass(frozen=True)
class Change:
    case: str
    old: Baseline | None
    new: Baseline | None

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "removed" if self.new is None else "changed"

    @property
    def loss(self) -> str:
        return losses(self.old, self.new) if self.old else ""

    def describe(self) -> str:
        if self.old is None or self.new is None:
            return (self.old or self.new or Baseline()).outcome
        old, new = (
            {column: getattr(each, column) for columns in COLUMNS.values() for column in columns}
            for each in (self.old, self.new)
        )
        return "; ".join(differences(old, new)) or "readable files"


def losses(old: Baseline, new: Baseline | None) -> str:
    """What `old` guarantees and `new` does not, in words."""
    if new is None:
        return f"dropped (it was {old.outcome})"
    lost = []
    if slipped(old.outcome, new.outcome):
        lost.append(f"{old.outcome} is now {new.outcome}")
    if names := [name for name in old.matches if name not in new.matches]:
        lost.append(f"no match in {', '.join(names)}")
    if old.spirv and not new.spirv:
        lost.append("left the sample")
    elif tiers := [tier for tier in old.forced if tier not in new.forced]:
        lost.append(f"not valid when forced to {', '.join(tiers)}")
    return "; ".join(lost)


def orphans(
    corpus: Sequence[Case], selection: Selection, baselines: Baselines
) -> dict[str, Baseline | None]:
    """The baselines that hold more than the corpus asks for, each with what would remain of it."""
    sampled = {case.id: case.sampled for case in corpus}
    found: dict[str, Baseline | None] = {}
    for case_id, baseline in baselines.cases.items():
        if case_id not in sampled:
            found[case_id] = None
        elif baseline.spirv and not sampled[case_id]:
            found[case_id] = replace(
                Baseline(), input=baseline.input, outcome=baseline.outcome, matches=baseline.matches
            )
    named = (case_id for case_id in sorted(found) if selection.names(case_id))
    return {} if selection.families else {case_id: found[case_id] for case_id in named}
