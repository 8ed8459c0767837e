"""A run as JUnit XML: a suite for each gate, and a test for each case in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from m2v_gates.measure.records import CaseRecord
from m2v_gates.reports.terminal import describe_finding
from m2v_gates.suites import BYTE_BASELINE, EXECUTION, RETRY_TIER
from m2v_gates.suites.execution import why_no_match
from m2v_gates.suites.findings import Finding
from m2v_gates.suites.run import NO_EXECUTION_VERDICT, GateRun
from metal2vulkan.files import printable


def render(run: GateRun) -> str:
    """Write a run as XML. All text goes through `printable`: XML cannot hold control characters."""
    root = Element("testsuites", name=f"m2v-gates {run.command}", time=str(run.seconds))
    findings: dict[str, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in run.findings:
        findings[finding.gate][finding.case].append(finding)
    records = {record.id: record for record in run.records}
    late = {(each.gate, each.case): each for each in run.out_of_time}
    if not run.ran_gates:
        test = _test(SubElement(root, "testsuite", name=run.command), "")
        SubElement(test, "error", message=printable(run.error))
    for gate in dict.fromkeys([*run.gates, *findings] or [run.command]) if run.ran_gates else ():
        suite = SubElement(root, "testsuite", name=gate)
        if gate == EXECUTION.name and run.is_execution_unjudged and not findings[gate]:
            tag = "skipped" if run.selection.shard else "error"
            SubElement(_test(suite, ""), tag, message=NO_EXECUTION_VERDICT)
        for case_id in sorted(records.keys() | findings[gate].keys()):
            test = _test(suite, case_id)
            if found := findings[gate].get(case_id):
                _fail(test, found)
            elif unjudged := late.get((gate, case_id)):
                SubElement(test, "error", message=printable(f"{unjudged.kind}: {unjudged.detail}"))
            elif why := _why_skipped(gate, records[case_id]):
                SubElement(test, "skipped", message=printable(why))
    for gate in run.skipped:
        test = _test(SubElement(root, "testsuite", name=gate), "")
        SubElement(test, "skipped", message="the gate was skipped")
    for element in (root, *root):
        for name, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(name, str(sum(1 for _ in element.iter(tag))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _test(suite: Element, case_id: str) -> Element:
    name = printable(case_id) or "the whole run"
    return SubElement(suite, "testcase", classname=f"m2v-gates.{suite.get('name')}", name=name)


def _fail(test: Element, findings: Sequence[Finding]) -> None:
    kinds = printable("; ".join(dict.fromkeys(str(finding.kind) for finding in findings)))
    SubElement(test, "failure", message=kinds).text = "\n".join(map(describe_finding, findings))


def _why_skipped(gate: str, record: CaseRecord) -> str:
    """Say why a gate did not judge a case that has no finding. Empty if it did."""
    if gate == EXECUTION.name:
        return why_no_match(record)
    if gate in (BYTE_BASELINE.name, RETRY_TIER.name) and not record.sampled:
        return "outside the sample"
    if gate == "rate" and record.result and record.result.failed:
        return f"{record.result.outcome}: {record.result.message}"
    return ""
