"""The gates as pytest items, one for each case and gate, in whichever process runs tests."""

from __future__ import annotations

import json
import pickle
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Final, NotRequired, TypedDict, Unpack

import pytest

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.cases import Case
from m2v_gates.errors import GateError
from m2v_gates.measure.session import Session, Setup
from m2v_gates.reports.terminal import describe_finding
from m2v_gates.suites import EXECUTION
from m2v_gates.suites.execution import why_no_match
from m2v_gates.suites.findings import Finding, FindingKind
from m2v_gates.suites.judging import drivers, judge_case, require_comparable
from m2v_gates.suites.lateness import REMEDY, late_in_case
from m2v_gates.suites.measuring import measure
from m2v_gates.suites.run import GateRun
from m2v_gates.typed_json import Json

ROOT: Final = "m2v-gates"
"""The start of every item's node id."""
_BATCHES: Final = 32


@dataclass(frozen=True)
class GatePlan:
    """Everything that a process needs to run items. A worker reads no corpus and no baselines."""

    run: GateRun
    setup: Setup
    cases: Sequence[Case]
    baselines: Baselines
    paths: Sequence[str]
    """The other things that pytest collects."""

    @property
    def orphans(self) -> list[Finding]:
        """The findings on recorded cases that the run no longer has."""
        present = {"", *(case.id for case in self.cases)}
        orphaned = (f for f in self.run.standing if f.kind is FindingKind.OrphanedBaseline)
        return [finding for finding in orphaned if finding.case not in present]


class Measurements(TypedDict, total=False):
    """What a process that runs items tells the controller, as JSON on a test's report."""

    records: list[dict[str, Json]]
    tools: dict[str, str]
    cache: dict[str, int]
    unchecked: dict[str, str]
    error: str
    """Why the gates cannot judge."""


class _NodeArguments(TypedDict):
    """What pytest's `from_parent` passes on to a node."""

    name: str
    parent: pytest.Collector
    nodeid: NotRequired[str]


def node_id(case_id: str, gate: str) -> str:
    return f"{ROOT}::{case_id}::{gate}"


def batch_of(item_id: str) -> int:
    """The batch of an item's case.

    Under pytest-xdist a batch stays on one worker, which measures its cases together.
    """
    return zlib.crc32(item_id.rpartition("::")[0].encode()) % _BATCHES


def join_as_worker(config: pytest.Config, pickled: bytes) -> None:
    plan: GatePlan = pickle.loads(pickled)
    config.args = [arg for arg in config.args if plan.paths and arg != plan.run.corpus]
    config.pluginmanager.register(ItemRunner(replace(plan, setup=replace(plan.setup, workers=1))))


class ItemRunner:
    """Adds the items to the collection, and measures their cases when they first run."""

    def __init__(self, plan: GatePlan) -> None:
        self.plan = plan
        self._stack = ExitStack()
        self._session: Session | None = None
        self._unreported: Measurements = {}
        """What the next report carries to the controller."""
        self._has_failed = False

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            corpus = CorpusNode.from_parent(collector, name=ROOT, nodeid=ROOT, items=self)
            report.result.append(corpus)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._unreported:
            report.m2v_measurements, self._unreported = json.dumps(self._unreported), {}  # type: ignore[attr-defined]
        return report

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Let a case that is gone fail once, however many of its gates are selected."""
        first: dict[str, OrphanItem] = {}
        for item in items:
            if isinstance(item, OrphanItem):
                first.setdefault(item.finding.case, item)
        items[:] = [i for i in items if not isinstance(i, OrphanItem) or first[i.finding.case] is i]

    def pytest_unconfigure(self) -> None:
        self._stack.close()

    def run_item(self, item: GateItem) -> None:
        """Apply one gate to one case, and fail the test on any finding."""
        run, baselines = self.plan.run, self.plan.baselines
        if self._has_failed:
            pytest.skip("the gates cannot judge")
        try:
            if item.case is None:
                raise GateError(run.error)
            session = self._measure(item, item.case)
        except GateError as error:
            self._has_failed, self._unreported = True, {"error": str(error)}
            raise pytest.fail.Exception(f"cannot judge: {error}", pytrace=False) from None
        record = session.records[item.case.id]
        baseline = baselines.cases.get(record.id, Baseline())
        run_drivers = drivers(run, baselines)
        if findings := judge_case(run, item.name, record, baseline, run_drivers):
            pytest.fail("\n".join(map(describe_finding, findings)), pytrace=False)
        if late := late_in_case(run, item.name, record, run_drivers):
            details = "; ".join(finding.detail for finding in late)
            pytest.fail(f"could not judge, as it ran out of time: {details}\n{REMEDY}", False)
        if item.name == EXECUTION.name and (why := why_no_match(record)):
            pytest.skip(why)

    def _measure(self, item: GateItem, case: Case) -> Session:
        """Measure a case on first use, along with the other cases that this process runs."""
        run = self.plan.run
        if self._session is None:
            self._session = self._stack.enter_context(Session(self.plan.setup))
            self._session.identify(driver=EXECUTION.name in run.gates)
            run.tools = self._session.tools
            require_comparable(run, self.plan.baselines)
        session = self._session
        if case.id not in session.records:
            chosen = [each for each in item.session.items if isinstance(each, GateItem)]
            if hasattr(item.config, "workerinput"):
                chosen = [each for each in chosen if each.batch == item.batch]
            cases = {each.case.id: each.case for each in chosen if each.case}
            before = session.cache.counts.copy()
            gates = {each.name for each in chosen}
            measure(
                session,
                replace(run, gates=tuple(gates)),
                list(cases.values()),
                self.plan.baselines.cases,
            )
            self._unreported = {
                "records": [session.records[case_id].to_json() for case_id in cases],
                "tools": session.tools,
                "unchecked": session.missing_devices,
                "cache": {name: n - before[name] for name, n in session.cache.counts.items()},
            }
        return session


class CorpusNode(pytest.Collector):
    """The collector under which all the items stand."""

    def __init__(self, *, items: ItemRunner, **arguments: Unpack[_NodeArguments]) -> None:
        super().__init__(**arguments)
        self.items = items

    def collect(self) -> Iterator[pytest.Item]:
        plan = self.items.plan
        if plan.run.error:
            yield GateItem.from_parent(self, name="corpus", items=self.items, case=None)
        for case in plan.cases:
            for gate in plan.run.gates:
                yield GateItem.from_parent(
                    self, name=gate, nodeid=node_id(case.id, gate), items=self.items, case=case
                )
        for finding in plan.orphans:
            for gate in dict.fromkeys([finding.gate, *plan.run.gates]):
                found = replace(finding, gate=gate)
                yield OrphanItem.from_parent(
                    self, name=gate, nodeid=node_id(finding.case, gate), finding=found
                )


class _CorpusItem(pytest.Item):
    def reportinfo(self) -> tuple[str, None, str]:
        return ROOT, None, self.nodeid.partition("::")[2]


class OrphanItem(_CorpusItem):
    """One gate on a recorded case that is gone. It always fails."""

    def __init__(self, *, finding: Finding, **arguments: Unpack[_NodeArguments]) -> None:
        super().__init__(**arguments)
        self.finding = finding
        self.extra_keyword_matches.add(finding.case)

    def runtest(self) -> None:
        pytest.fail(describe_finding(self.finding), pytrace=False)


class GateItem(_CorpusItem):
    """One gate on one case. With no case, it reports why the corpus could not be planned."""

    def __init__(
        self, *, items: ItemRunner, case: Case | None, **arguments: Unpack[_NodeArguments]
    ) -> None:
        super().__init__(**arguments)
        self.items = items
        self.case = case
        self.batch = batch_of(self.nodeid)
        if case is not None:
            self.extra_keyword_matches.add(case.id)

    def runtest(self) -> None:
        self.items.run_item(self)
