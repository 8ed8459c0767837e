"""Gathers the cases that changed by the same rules."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Final, TypeAlias

from m2v_gates.diffs.edits import CaseDiff, DiffSummary, EditClass, ModuleEdit
from m2v_gates.diffs.rules import InferredRule, infer_rules
from m2v_gates.storage import digest

_STORED_LINES: Final = 400
_STORED_RULES: Final = 40

_Rules: TypeAlias = frozenset[InferredRule]


@dataclass(frozen=True)
class DiffGroup:
    """Cases that changed by the same rules, or else those that only combine other groups' rules."""

    key: str
    """A digest of what they share."""
    edits: Mapping[str, Sequence[ModuleEdit]]
    """By case, the one with the fewest first."""
    rules: Sequence[str]
    """Those that no earlier group has come first."""
    includes: Mapping[str, frozenset[int]]
    """By case, the indices of the earlier groups whose rules it has too."""
    is_combination: bool = False

    @property
    def example(self) -> str:
        return next(iter(self.edits))

    @property
    def classes(self) -> list[EditClass]:
        return sorted({edit.kind for edits in self.edits.values() for edit in edits})

    def lines(self, case: str) -> list[str]:
        return [line for edit in self.edits[case] for line in edit.lines]

    def excerpt(self, case: str, limit: int) -> list[str]:
        """A case's lines, up to `limit`. Of too many, one edit with each signature is shown."""
        if len(lines := self.lines(case)) <= limit:
            return lines
        left = Counter(edit.signature for edit in self.edits[case])
        shown: list[str] = []
        for edit in self.edits[case]:
            if edit.signature and (count := left.pop(edit.signature, 0)):
                *opening, last = edit.lines
                shown += [*opening, f"{last}    ; {count} like this" if count > 1 else last]
        return [*(shown or lines)[:limit], f"  ... {len(lines)} lines in all"]

    def summary(self) -> DiffSummary:
        return {
            "key": self.key,
            "classes": self.classes,
            "cases": sorted(self.edits),
            "example": self.example,
            "lines": self.excerpt(self.example, _STORED_LINES),
            "rules": list(self.rules[:_STORED_RULES]),
        }


def group_cases(diffs: Mapping[str, CaseDiff]) -> list[DiffGroup]:
    """Put each case into one group.

    The largest group comes first, but none before another whose rules it includes. Cases that only
    combine the rules of other groups are one last group, since N rules combine in 2**N ways.
    """
    rules = infer_rules({case: diff.rewrites for case, diff in diffs.items()})
    members: dict[_Rules, list[str]] = defaultdict(list)
    for case in sorted(diffs):
        members[rules[case]].append(case)
    parts: dict[_Rules, list[_Rules]] = {}
    combined = []
    for each in sorted(members, key=len):
        included = [other for other in parts if other < each]
        if included and each == frozenset().union(*included):
            combined += members[each]
        else:
            parts[each] = included

    def rank(each: _Rules) -> tuple[int, int, str]:
        return (
            -min(len(members[p]) for p in (each, *parts[each])),
            len(parts[each]),
            members[each][0],
        )

    ordered = sorted(parts, key=rank)

    def group(cases: Collection[str], key: str, texts: Sequence[str]) -> DiffGroup:
        by_size = sorted(cases, key=lambda case: (len(diffs[case].edits), case))
        includes = {
            each: frozenset(index for index, other in enumerate(ordered) if other < each)
            for each in {rules[case] for case in cases}
        }
        return DiffGroup(
            key,
            {case: diffs[case].edits for case in by_size},
            texts,
            {case: includes[rules[case]] for case in cases},
            is_combination=cases is combined,
        )

    groups = []
    shown: set[InferredRule] = set()
    for each in ordered:
        texts = [rule.text for rule in sorted(each, key=lambda rule: (rule in shown, rule.text))]
        groups.append(group(members[each], digest(sorted(rule.key for rule in each)), texts))
        shown |= each
    if combined:
        groups.append(group(combined, "combined", ["several of the other groups' rules together"]))
    return groups
