"""Before a module is blamed for a difference, asks whether the launch really has one answer.

The reference tries only three sets of undefined values, and two orders of threads. A made-up launch
may depend on either, and its output may still be the same in those runs by chance.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.execution.trials import Difference
from m2v_gates.inputs.evidence import require_one_answer
from m2v_gates.reference.graphics.expected import Rendering
from m2v_gates.reference.result import Inconclusive, LaunchResult, Reason
from m2v_gates.verdicts import Subject, VerdictReason

_OF_RESULTS: Final = (
    VerdictReason.WrongValues,
    VerdictReason.StrayBytes,
    VerdictReason.UndefinedValue,
    VerdictReason.DataRace,
    VerdictReason.InactiveLane,
)


def doubt(subject: Subject, result: LaunchResult, found: Difference) -> Inconclusive | None:
    """The evidence that the AIR itself has no one answer for a made-up launch, if there is any."""
    if isinstance(result, Rendering) or found.reason not in _OF_RESULTS:
        return None
    name = result.launch.name
    if found.reason is VerdictReason.DataRace and result.raced:
        return Inconclusive(Reason.Race, f"{name}: the AIR races in buffer {min(result.raced)}")
    try:
        require_one_answer(subject.data, subject.entry, result.launch)
    except Inconclusive as failure:
        if failure.reason in (Reason.Race, Reason.Undefined):
            return Inconclusive(failure.reason, f"{name}: {failure.detail}")
    return None
