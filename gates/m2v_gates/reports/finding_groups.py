"""Gathers findings and notes that repeat, so that a red run can be read at a glance."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from m2v_gates.diffs.edits import DiffSummary
from m2v_gates.suites import BYTE_BASELINE
from m2v_gates.suites.findings import Finding, FindingKind
from m2v_gates.suites.run import GateRun

FEW: Final = 5
"""So many findings, or notes, are shown one by one."""
_GROUPS_OF_A_KIND: Final = 5
_MODULE_CHANGES: Final = (
    FindingKind.BytesChanged,
    FindingKind.ReflectionChanged,
    FindingKind.DisassemblyDiffers,
)
_PARTICULARS: Final = re.compile(r"""\S*/\S+|'[^']*'|"[^"]*"|\[.*\]|-?\b[\w.]*\d[\w.+-]*|\bnan\b""")
"""Matches ids, paths, quoted names, lists, and words with a digit, such as numbers and hashes."""


@dataclass(frozen=True)
class FindingGroup:
    """Findings of one gate and kind."""

    findings: Sequence[Finding]
    """The first is the example."""
    diff: DiffSummary | None = None
    """The group of differences that their cases are in."""
    causes: int = 1
    """Above one for the rest of a kind's groups, which are not shown apart."""

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(finding.case for finding in self.findings if finding.case))


def group_findings(run: GateRun) -> Iterator[FindingGroup]:
    """Yield a few groups for each gate and kind, the largest first.

    Changed modules are grouped by their rules, and other findings by their detail's first line.
    """
    diffs = {case: group for group in run.diffs for case in group["cases"]}

    def diff_of(finding: Finding) -> DiffSummary | None:
        is_change = finding.gate == BYTE_BASELINE.name and finding.kind in _MODULE_CHANGES
        return diffs.get(finding.case) if is_change else None

    kinds: dict[Hashable, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in run.findings:
        if diff := diff_of(finding):
            kinds[finding.gate][diff["key"]].append(finding)
        else:
            kinds[finding.gate, finding.kind][_gist(finding.detail)].append(finding)
    for causes in kinds.values():
        ordered = sorted(causes.values(), key=len, reverse=True)
        shown = _GROUPS_OF_A_KIND - (len(ordered) > _GROUPS_OF_A_KIND)
        for findings in ordered[:shown]:
            if diff := diff_of(findings[0]):
                example = diff["example"]
                findings.sort(key=lambda finding: finding.case != example)
            yield FindingGroup(findings, diff)
        if rest := ordered[shown:]:
            yield FindingGroup([each for findings in rest for each in findings], causes=len(rest))


def short_notes(notes: Sequence[str]) -> list[str]:
    """The notes, with a count in the place of many that are alike."""
    alike = defaultdict(list)
    for note in notes:
        alike[_gist(note).partition(": ")[0]].append(note)
    return [
        note
        for each in alike.values()
        for note in (each if len(each) <= FEW else [f"{each[0]} (and {len(each) - 1} like it)"])
    ]


def _gist(text: str) -> str:
    """The first line of a message, without what differs from case to case."""
    return _PARTICULARS.sub("_", text.partition("\n")[0])
