"""The rate and the matches of each source over time. No figure adds up different sources."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.corpus.manifest import Origin
from m2v_gates.executions import is_strict
from m2v_gates.history.repository import Commit
from m2v_gates.history.snapshots import Snapshot
from m2v_gates.outcomes import OUTCOMES, Outcome
from metal2vulkan.options import Tier


@dataclass(frozen=True)
class SourceFigures:
    """What one commit's baselines record of one source."""

    total: int
    primary_valid: int
    outcomes: dict[Outcome, int]
    matching: int
    """Cases with at least one match."""
    matching_on_driver: int
    matching_in_strict: int
    matches: int
    """Executions that matched. A case can have several."""

    @staticmethod
    def of(cases: Sequence[Baseline]) -> SourceFigures:
        counts = Counter(case.outcome for case in cases)
        return SourceFigures(
            len(cases),
            counts[Tier.Primary],
            {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]},
            sum(bool(case.matches) for case in cases),
            sum(not all(map(is_strict, case.matches)) for case in cases),
            sum(any(map(is_strict, case.matches)) for case in cases),
            sum(len(case.matches) for case in cases),
        )

    @property
    def percent(self) -> float:
        """The rate, rounded down so that it is 100 only if every case is primary-valid."""
        return 1000 * self.primary_valid // self.total / 10


@dataclass(frozen=True)
class Trend:
    origin: Origin
    source: str
    points: list[tuple[Commit, SourceFigures]]
    """The oldest first, for each revision that records the source."""

    def changes(self) -> list[tuple[Commit, SourceFigures]]:
        """The points whose figures differ from those before them."""
        return [next(equal) for _, equal in groupby(self.points, lambda point: point[1])]


@dataclass
class RateHistory:
    corpus: str
    is_partial: bool = False
    revisions: list[Commit] = field(default_factory=list)
    """Those that changed the baselines, the oldest first. The unreadable are among them."""
    trends: list[Trend] = field(default_factory=list)
    unreadable: dict[Commit, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    error: str = ""


@dataclass(frozen=True)
class _Counted:
    snapshot: Snapshot
    """Without its baselines, which would fill the memory over a long history."""
    sources: dict[str, SourceFigures]


def add_trends(
    history: RateHistory, newest_first: Iterable[Snapshot], admits: Callable[[str, Baseline], bool]
) -> None:
    """Fill in a history from the cases of these snapshots that `admits` lets through."""
    counted = [_count(snapshot, admits) for snapshot in newest_first][::-1]
    points = defaultdict(list)
    for index, each in enumerate(counted):
        commit = each.snapshot.commit
        history.revisions.append(commit)
        if each.snapshot.trouble:
            history.unreadable[commit] = each.snapshot.trouble
        for source, figures in each.sources.items():
            # A source that this commit's manifest lacks has the origin that it was given next.
            stated = (later.snapshot.origins.get(source) for later in counted[index:])
            points[next(filter(None, stated), Origin.Unstated), source].append((commit, figures))
    history.trends = [Trend(*key, points[key]) for key in sorted(points)]
    history.notes += _notes(counted)


def _count(snapshot: Snapshot, admits: Callable[[str, Baseline], bool]) -> _Counted:
    sources = defaultdict(list)
    for case_id, baseline in snapshot.baselines.cases.items():
        if baseline.outcome and admits(case_id, baseline):
            sources[case_id.partition("/")[0]].append(baseline)
    figures = {name: SourceFigures.of(cases) for name, cases in sources.items()}
    return _Counted(replace(snapshot, baselines=replace(snapshot.baselines, cases={})), figures)


def _notes(oldest_first: Sequence[_Counted]) -> Iterator[str]:
    """Yield what the figures do not show: gaps, moves, and sources that ended."""
    folder, sources = "", set[str]()
    for each in oldest_first:
        snapshot, name = each.snapshot, each.snapshot.commit.name
        if folder and snapshot.folder not in ("", folder):
            yield f"the baselines moved from {folder} to {snapshot.folder} in {name}"
        folder = snapshot.folder or folder
        if snapshot.trouble:
            yield f"{name} is left out, since its baselines cannot be read: {snapshot.trouble}"
            continue
        if not snapshot.baselines.digest:
            yield f"{name} has no baselines"
        elif ended := sources - each.sources.keys():
            yield f"{name} no longer records {', '.join(sorted(ended))}"
        sources = set(each.sources)
