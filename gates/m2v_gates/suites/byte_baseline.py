"""byte-baseline: the canonical primary bytes and the reflection equal the stored ones."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice
from typing import Final

from m2v_gates.baselines.differences import differences
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.diffs.modules import module_edits
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites.findings import FindingKind, Violation
from m2v_gates.suites.gate import Drivers, Gate

_SHOWN_LINES: Final = 12


def _judge(record: CaseRecord, baseline: Baseline, _: Drivers) -> Iterator[Violation]:
    result = record.result
    if result is None or not record.sampled:
        return
    if not baseline.spirv:
        yield Violation(FindingKind.MissingBaseline, "no bytes are recorded")
        return
    if result.fingerprint != baseline.spirv:
        kind = FindingKind.FailsDifferently if result.failed else FindingKind.BytesChanged
        detail = result.message or f"{baseline.spirv} is now {result.fingerprint}"
        yield Violation(kind, _changed_lines(baseline.disassembly, result.disassembly) or detail)
    elif result.disassembly != baseline.disassembly:
        detail = _changed_lines(baseline.disassembly, result.disassembly)
        yield Violation(FindingKind.DisassemblyDiffers, detail or "it is missing or left over")
    if result.failed:
        return
    if (result.reflection, result.reflection_json) != (
        baseline.reflection,
        baseline.reflection_json,
    ):
        yield Violation(
            FindingKind.ReflectionChanged,
            _changed_fields(baseline.reflection_json, result.reflection_json),
        )


def _changed_lines(old: str, new: str) -> str:
    if not (old and new):
        return ""
    changes = (line for edit in module_edits(old, new) for line in edit.lines)
    return "\n".join(islice(changes, _SHOWN_LINES))


def _changed_fields(old: str, new: str) -> str:
    try:
        return "\n".join(differences(json.loads(old), json.loads(new))[:_SHOWN_LINES])
    except ValueError:
        return "the stored reflection is missing or damaged" if new else ""


BYTE_BASELINE: Final = Gate("byte-baseline", _judge)
