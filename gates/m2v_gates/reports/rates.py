"""The rates of translation by source and by publisher, and why cases fall short of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from m2v_gates.corpus.manifest import Origin, Publication
from m2v_gates.measure.records import CaseRecord, TranslationResult
from m2v_gates.outcomes import OUTCOMES, RETRY_TIERS, FailureKind, Outcome
from m2v_gates.reports.summaries import CauseGroup, group_by, largest_first
from m2v_gates.suites.run import GateRun
from metal2vulkan.options import Tier

LEFT_PRIMARY: Final = "Why cases left the primary tier"
NEED_CONSTANTS: Final = "Cases that need function constants, by their result under those of exec"


@dataclass(frozen=True)
class Rate:
    """The outcomes of one source's cases of one stage."""

    origin: Origin
    source: str
    stage: str
    total: int
    primary_valid: int
    outcomes: dict[Outcome, int]
    translated: int
    """Valid in any tier."""
    need_constants: int
    """Those of the refused cases whose error names function constants."""
    translated_with_constants: int
    """Those of them that are valid under the constants that `exec` would choose."""

    def apart(self, outcome: Outcome) -> int:
        """The cases with this outcome, without those that need constants."""
        count = self.outcomes.get(outcome, 0)
        return count - self.need_constants if outcome is FailureKind.Refused else count


@dataclass(frozen=True)
class PublisherRate:
    """The outcomes of all sources of one publisher."""

    origin: Origin
    publisher: str
    sources: list[str]
    developed_against: list[str]
    """Those of its sources of which the manifest says so."""
    total: int
    translated: int
    primary_valid: int
    need_constants: int


class RateTable(NamedTuple):
    """A table as the terminal and Markdown show it."""

    header: Sequence[str]
    rows: list[Sequence[object]]
    names: int
    """How many columns hold text. The rest hold figures."""


def rates(records: Iterable[CaseRecord]) -> list[Rate]:
    measured = ((r, r.result) for r in records if r.result)
    rows = []
    for key, members in group_by(measured, lambda m: (m[0].origin, m[0].source, m[0].stage)):
        counts = Counter(result.outcome for _, result in members)
        outcomes = {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]}
        translated = sum(counts[tier] for tier in Tier)
        baked = [record.baked for record, result in members if result.constants]
        helped = sum(1 for each in baked if each and not each.result.failed)
        total, primary = len(members), counts[Tier.Primary]
        rows.append(Rate(*key, total, primary, outcomes, translated, len(baked), helped))
    return rows


def publisher_rates(run: GateRun) -> list[PublisherRate]:
    """For each origin in which the manifest names a publisher. A source with none is its own."""

    def publication(source: str) -> Publication:
        return run.publication.get(source, Publication())

    rows = []
    by_source = rates(run.records) if run.publication else []
    origins = {rate.origin for rate in by_source if rate.source in run.publication}
    by_source = [rate for rate in by_source if rate.origin in origins]
    for key, members in group_by(
        by_source, lambda rate: (rate.origin, publication(rate.source).publisher or rate.source)
    ):
        sources = sorted({rate.source for rate in members})
        known = [source for source in sources if publication(source).developed_against]
        figures = [(r.total, r.translated, r.primary_valid, r.need_constants) for r in members]
        rows.append(PublisherRate(*key, sources, known, *map(sum, zip(*figures, strict=True))))
    return rows


def share(count: int, total: int) -> tuple[str, str]:
    """It is 100% only if all are."""
    return f"{count}/{total}", f"{1000 * count // total / 10}%" if total else ""


def source_table(chosen: Sequence[Rate], with_constants: bool) -> RateTable:
    """`with_constants` says that the cases which need constants were also tried with them."""
    others = [outcome for outcome in OUTCOMES[1:] if any(rate.apart(outcome) for rate in chosen)]
    extra = ["need constants", "translated with them"][: 1 + with_constants]
    extra *= any(rate.need_constants for rate in chosen)
    rows: list[Sequence[object]] = [
        (
            rate.source,
            rate.stage,
            *share(rate.translated, rate.total),
            *share(rate.primary_valid, rate.total),
            *map(rate.apart, others),
            *(rate.need_constants, rate.translated_with_constants)[: len(extra)],
        )
        for rate in chosen
    ]
    header = ("source", "stage", "translated", "rate", "primary-valid", "rate", *others, *extra)
    return RateTable(header, rows, 2)


def publisher_table(chosen: Sequence[PublisherRate]) -> RateTable:
    rows: list[Sequence[object]] = [
        (
            rate.publisher,
            ", ".join(rate.sources),
            "all" if rate.developed_against == rate.sources else ", ".join(rate.developed_against),
            *share(rate.translated, rate.total),
            *share(rate.primary_valid, rate.total),
            rate.need_constants,
        )
        for rate in chosen
    ]
    figures = "translated", "rate", "primary-valid", "rate", "need constants"
    return RateTable(("publisher", "sources", "developed against", *figures), rows, 3)


def retry_groups(records: Iterable[CaseRecord]) -> list[CauseGroup]:
    """The cases of the later tiers, by why they left the primary one, largest group first."""
    return largest_first(
        (r.result.outcome, *why_not_primary(r.result), r.size, r.id)
        for r in records
        if r.result and r.result.outcome in RETRY_TIERS
    )


def why_not_primary(result: TranslationResult) -> tuple[str, str]:
    """The cause and the detail. A result that an earlier release stored has only the message."""
    message = result.attempts[0].removeprefix(f"{Tier.Primary}: ") if result.attempts else ""
    cause = result.left_primary or message
    return cause, message.removeprefix(cause).lstrip(":, ")


def constant_groups(records: Iterable[CaseRecord]) -> list[CauseGroup]:
    """The cases that need function constants, by their cause and their outcome once baked."""
    items = []
    for record in records:
        if record.result and record.result.constants:
            result, detail = record.result, record.result.detail
            if baked := record.baked:
                detail = f"with {' '.join(baked.constants)}"
                detail += f": {baked.result.message}" if baked.result.failed else ""
            outcome = (baked.result if baked else result).outcome
            items.append((outcome, result.cause, detail, record.size, record.id))
    return largest_first(items)
