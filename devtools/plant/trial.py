"""Asks the real `refresh` and `check` about one bug, on as few cases as settle the answer.

A gate judges a case by that case's record and baseline alone. So a finding on some cases is a
finding of the whole run too, and the search stops at the first. A case whose modules are unchanged
keeps its verdicts, so only changed cases are tried. That can miss one way to be red: a verifier
that objects to a case whose bytes stay. The figure can then be too low, but not too high.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Final

from devtools.plant.bugs import Bug
from devtools.plant.named import NAMED
from devtools.plant.results import Fate, Planted
from devtools.plant.screening import Screen, patience, screen_in
from devtools.plant.workbench import Answer, Checkout, Workbench
from devtools.reach.replay import Effect
from devtools.reach.survey import CaseReach
from m2v_gates.errors import GateError
from m2v_gates.suites import BYTE_BASELINE

_FIRST_CASES: Final = 3
_FIRST_SECONDS: Final = 2.0
"""The first step ends at so many changed cases, or after screening cases that took so long to
trace."""
_GROWTH: Final = 4
_NO_VERDICT: Final = "could not judge"

_Step = list[tuple[CaseReach, Effect]]


@dataclass(frozen=True)
class Examiner:
    bench: Workbench
    witness: CaseReach
    """A cheap case that matches. It joins every step, so that no run lacks a verdict."""
    most_cases: int | None = None
    """A seeded bug that is green on so many changed cases counts as a survivor."""

    def examine(self, bug: Bug, cases: Sequence[CaseReach]) -> Planted:
        """Try the gates on ever more of the changed ones among `cases`, until they are red."""
        result = Planted(bug, Fate.LeftOut)
        most_cases = None if bug.kind in NAMED else self.most_cases
        with self.bench.checkout_with(bug) as checkout, screen_in(checkout.folder) as screen:
            for step in _steps(screen, cases):
                result = _with_changes(result, step)
                hangs = [case for case, effect in step if effect is Effect.Hang]
                limit = [f"--timeout={patience(case):.0f}" for case in hangs]
                # A hang is no finding, so beside a case whose bytes changed it would not show.
                ids = [case.id for case in hangs or [case for case, _ in step]]
                if red := self._first_red(checkout, ids, limit):
                    return _caught(result, red)
                if most_cases and len(result.changed) >= most_cases:
                    return replace(result, detail="given up; more cases may change")
            if result.changed and (red := self._check(checkout, result.changed, [])):
                return _caught(result, red)
        return result

    def examine_whole(
        self, bug: Bug, cases: Sequence[CaseReach], selection: Sequence[str]
    ) -> Planted:
        """Screen all the cases, and run the gates on all of them, as a user would."""
        with self.bench.checkout_with(bug) as checkout, screen_in(checkout.folder) as screen:
            result = Planted(bug, Fate.LeftOut)
            for step in _steps(screen, cases):
                result = _with_changes(result, step)
                if result.effect is Effect.Hang:
                    break
            if result.fate is Fate.LeftOut:
                return result
            refresh = checkout.run("refresh", "-n=1", *selection)
            check = checkout.run("check", "-n=1", *selection)
        if not check.status:
            return result
        return _caught(result, refresh if refresh.status else check)

    def _only(self, ids: Sequence[str]) -> list[str]:
        return ["-n=1", *(f"--case={case}" for case in dict.fromkeys([*ids, self.witness.id]))]

    def _first_red(self, checkout: Checkout, ids: Sequence[str], flags: list[str]) -> Answer | None:
        """Refresh these cases. If that is refused, returns what `check` then has against them."""
        refresh = checkout.run("refresh", *self._only(ids), *flags)
        if not refresh.status:
            return None
        refused = [finding.case for finding in refresh.findings if finding.case]
        return self._check(checkout, refused[:1] or ids, flags)

    def _check(self, checkout: Checkout, ids: Sequence[str], flags: list[str]) -> Answer | None:
        """What `check` says of these cases, if it is red for more than changed bytes.

        After a refused refresh the old baselines stand, so every changed byte is a finding. That
        alone shows no fault: the refusal may have been a timeout on a busy machine.
        """
        check = checkout.run("check", *self._only(ids), *flags)
        if faults := [each for each in check.findings if each.gate != BYTE_BASELINE.name]:
            return replace(check, findings=faults)
        if check.findings or not check.status:
            return None
        with self.bench.checkout_with() as sound:  # Was it the bug that kept them from judging?
            if (answer := sound.run("check", *self._only(ids))).status:
                raise GateError(f"the gates are red without a bug too:\n{answer.output}")
        return check


def _steps(screen: Screen, cases: Sequence[CaseReach]) -> Iterator[_Step]:
    """Yield the changed cases in growing batches, screening only as far as each batch needs."""
    step: _Step = []
    scale, seconds = 1, 0.0
    for case in cases:
        if effect := screen.effect_on(case):
            step.append((case, effect))
        seconds += case.traced.seconds if step else 0
        is_full = len(step) >= _FIRST_CASES * scale or seconds >= _FIRST_SECONDS * scale
        if is_full or effect not in (None, Effect.Valid):
            yield step
            step, scale, seconds = [], scale * _GROWTH, 0.0
    if step:
        yield step


def _with_changes(result: Planted, step: _Step) -> Planted:
    effects = [effect for _, effect in step] + ([result.effect] if result.effect else [])
    return replace(
        result,
        fate=Fate.Survived,
        effect=max(effects, key=list(Effect).index),
        changed=(*result.changed, *(case.id for case, _ in step)),
    )


def _caught(result: Planted, red: Answer) -> Planted:
    if not red.findings:
        last_line = red.output.strip().rpartition("\n")[2]
        return replace(result, fate=Fate.Caught, gate=_NO_VERDICT, detail=last_line)
    first = red.findings[0]
    detail = f"{first.case}: {first.kind}: {first.detail}".partition("\n")[0]
    return replace(result, fate=Fate.Caught, gate=first.gate, detail=detail[:300])
