"""The part of the plugin that sees the whole run: it plans, gathers records and judges."""

from __future__ import annotations

import argparse
import json
import pickle
import time
import uuid
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import pytest

from m2v_gates.baselines.store import Baselines
from m2v_gates.commands import arguments, check, steps
from m2v_gates.commands.outputs import check_reports
from m2v_gates.corpus.cases import Case
from m2v_gates.errors import GateError
from m2v_gates.measure.records import CaseRecord
from m2v_gates.measure.session import Setup
from m2v_gates.plugin import WORKER_KEY
from m2v_gates.plugin.items import ROOT, GatePlan, ItemRunner, Measurements, batch_of, node_id
from m2v_gates.reports.terminal import describe_finding, describe_verdict
from m2v_gates.suites import EXECUTION
from m2v_gates.suites.judging import conclude, judge
from m2v_gates.suites.run import NO_EXECUTION_VERDICT, OUT_OF_TIME
from m2v_gates.suites.standing import EarlierFloor
from m2v_gates.workers.pool import lock_file


class _WorkerNode(Protocol):
    """What is used of pytest-xdist's handle on a worker."""

    workerinput: dict[str, object]


class _Terminal(Protocol):
    """What is used of pytest's terminal reporter, which has no public type in pytest 8.0."""

    def write_line(self, line: str) -> None: ...


class Controller:
    """Gives a pytest run the verdict of the `m2v-gates check` whose arguments are `words`."""

    def __init__(self, config: pytest.Config, words: Sequence[str]) -> None:
        parser = argparse.ArgumentParser(prog="--m2v-args")
        parser.set_defaults(command="check")
        check.configure(parser)
        try:
            self._args = parser.parse_args(words)
            check_reports(self._args, [self._args.corpus])
            self._run = run = steps.begin(self._args)
        except GateError as error:
            raise pytest.UsageError(f"--m2v-args: {error}") from None
        except SystemExit:
            raise pytest.UsageError("--m2v-args takes the options of `m2v-gates check`") from None
        self._began = time.monotonic()
        self._records: dict[str, CaseRecord] = {}
        self._cache: Counter[str] = Counter(hits=0, misses=0)
        self._judged: set[str] = set()
        cases: Sequence[Case] = ()
        setup, baselines = Setup(), Baselines()
        self._earlier: EarlierFloor | None = None
        try:
            run.choose_gates(self._args.gate, self._args.skip)
            setup, run.flags = arguments.setup(self._args), arguments.replay_flags(self._args)
            cases, baselines, self._earlier = check.prepare(run, self._args.against)
        except GateError as error:
            run.error = str(error)
        setup = replace(setup, team=uuid.uuid4().hex)
        self._plan = GatePlan(replace(run), setup, cases, baselines, config.args)
        run.error = ""  # it counts only if its item is selected
        config.pluginmanager.register(ItemRunner(self._plan))

    @cached_property
    def _pickled_plan(self) -> bytes:
        cases = [case.loaded() for case in self._plan.cases]
        return pickle.dumps(replace(self._plan, cases=cases))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: _WorkerNode) -> None:
        node.workerinput[WORKER_KEY] = self._pickled_plan

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: object) -> object:
        from xdist.scheduler import LoadScopeScheduling

        class ByBatch(LoadScopeScheduling):  # type: ignore[misc]
            def _split_scope(self, nodeid: str) -> str:
                return f"{ROOT}::{batch_of(nodeid)}" if nodeid.startswith(f"{ROOT}::") else nodeid

        return ByBatch(config, log) if config.getoption("dist") == "load" else None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.nodeid.startswith(f"{ROOT}::"):
            self._judged.add(report.nodeid)
        measured: Measurements = json.loads(getattr(report, "m2v_measurements", "{}"))
        self._run.error = self._run.error or measured.get("error", "")
        self._run.tools = {**self._run.tools, **measured.get("tools", {})}
        self._run.unchecked = {**self._run.unchecked, **measured.get("unchecked", {})}
        self._cache.update(measured.get("cache", {}))
        for plain in measured.get("records", ()):
            record = CaseRecord.from_json(plain)
            self._records[record.id] = record

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            if self._judged:
                self._conclude(session)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._run.error:
            session.exitstatus = self._run.exit_code

    def pytest_unconfigure(self) -> None:
        lock_file(self._plan.setup.team).unlink(missing_ok=True)

    def pytest_terminal_summary(self, terminalreporter: _Terminal) -> None:
        if self._judged:
            for note in self._run.notes:
                terminalreporter.write_line(f"note: {note}")
            if self._run.error.startswith(OUT_OF_TIME):
                terminalreporter.write_line(self._run.error)
            terminalreporter.write_line(describe_verdict(self._run))
        elif self._plan.run.error:
            terminalreporter.write_line(f"m2v-gates did not run: {self._plan.run.error}")

    def _conclude(self, session: pytest.Session) -> None:
        """Judge the whole, and report as failed tests the findings that belong to no item."""
        run = self._run
        run.records = sorted(self._records.values(), key=lambda record: record.id)
        run.cache, run.seconds = dict(self._cache), round(time.monotonic() - self._began, 2)
        if not run.error:
            self._judge(session, self._judged.copy())
        steps.write_reports(run, self._args)

    def _judge(self, session: pytest.Session, ran: set[str]) -> None:
        run, orphans = self._run, self._plan.orphans
        self._narrow(ran)
        run.standing = [finding for finding in run.standing if finding not in orphans]
        judge(run, self._plan.baselines, self._earlier)
        itemless = [f for f in run.findings if not f.case or f in run.standing]
        gone = [replace(f, gate=gate) for f in orphans for gate in run.gates]
        gone = [f for f in gone if node_id(f.case, f.gate) in ran]
        run.standing = gone + run.standing
        run.findings = gone + [
            f for f in run.findings if node_id(f.case, f.gate) in ran or f in itemless
        ]
        failures = {
            f"{finding.case or 'whole run'}::{finding.kind}[{number}]": describe_finding(finding)
            for number, finding in enumerate(itemless)
        }
        run.out_of_time = [f for f in run.out_of_time if node_id(f.case, f.gate) in ran]
        conclude(run)
        if run.error == NO_EXECUTION_VERDICT:
            failures[f"whole run::{EXECUTION.name}"] = run.error
        for name, text in failures.items():
            place = ROOT, None, name
            report = pytest.TestReport(f"{ROOT}::{name}", place, {}, "failed", text, "call")
            session.config.hook.pytest_runtest_logreport(report=report)

    def _narrow(self, ran: set[str]) -> None:
        """Make the run say what pytest's own selection, such as `-k`, has left of it."""
        run = self._run
        gates = {each.rpartition("::")[2] for each in ran}
        run.choose_gates([gate for gate in run.gates if gate in gates], ())
        wanted = {node_id(case.id, gate) for case in self._plan.cases for gate in run.gates}
        if not wanted <= ran:
            ids = {each.removeprefix(f"{ROOT}::").rpartition("::")[0] for each in ran}
            run.selection = replace(run.selection, cases=tuple(sorted(ids)))
        elif len(run.records) < len(self._plan.cases):
            run.error = "a pytest worker was lost before it reported its cases"
