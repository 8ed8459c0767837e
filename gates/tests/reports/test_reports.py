"""JUnit, Markdown and HTML. Text from a shader stays text in each."""

import base64
import json
import re
import shutil
import subprocess
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest

from m2v_gates.corpus.selection import Selection
from m2v_gates.execution.png import encode_png
from m2v_gates.measure.records import CaseRecord, TranslationResult
from m2v_gates.outcomes import FailureKind
from m2v_gates.reports import junit, markdown, page
from m2v_gates.suites.findings import Finding
from m2v_gates.suites.run import GateRun
from m2v_gates.verdicts import Status, Verdict
from metal2vulkan import Tier

ODD = "</script><img src=x><!-- ]]> &amp; $data ``` \\| [a](b) \x1b[2J\x00\u202e\ud800"
SHOWN = "</script><img src=x><!-- ]]> &amp; $data ``` \\| [a](b) \\x1b[2J\\x00\\u202e\\ud800"


def large_run(count):
    """A failing check in which the first cases have ODD for every name and message."""
    run = GateRun(
        "check", ODD, Selection(), ["byte-baseline", "execution"], ["retry-tier"], notes=[ODD]
    )
    for n in range(count):
        record = CaseRecord(f"lib/kernel_{n:05}", "compiler", f"family{n % 9}", "kernel", 900 + n)
        record.result = TranslationResult(Tier.Primary if n % 50 else Tier.Bda)
        if n % 100 == 7:
            record.result = TranslationResult(FailureKind.Refused, f"cause {n % 3}", "a detail")
        elif n % 4:
            record.executions["default"] = Verdict(Status.Match, coverage=0.9)
        run.records.append(record)
    picture = base64.b64encode(encode_png(np.full((48, 96, 3), 200, np.uint8))).decode()
    extra = {"pictures": dict.fromkeys(("expected", "actual", "difference"), picture)}
    run.records[0] = CaseRecord(
        f"own/{ODD}",
        "project",
        ODD,
        ODD,
        1,
        result=TranslationResult(FailureKind.Refused, ODD, ODD),
    )
    run.records[1].executions["default"] = Verdict(Status.Mismatch, ODD, ODD, extra=extra)
    run.findings = [Finding("execution", record.id, ODD, ODD, ODD) for record in run.records[:2]]
    ids = [record.id for record in run.records[:3]]
    run.diffs = [{"classes": ["body"], "cases": ids, "example": ids[0], "lines": [f"+ {ODD}"]}]
    return run


def test_junit_has_a_test_for_each_gate_and_case():
    root = ElementTree.fromstring(junit.render(large_run(8)).encode())
    counts = {s.get("name"): [s.get(k) for k in ("tests", "failures", "skipped")] for s in root}
    assert counts == {
        "byte-baseline": ["8", "0", "0"],
        "execution": ["8", "2", "2"],
        "retry-tier": ["1", "0", "1"],
    }
    assert root.find(".//failure").get("message") == SHOWN
    assert f"own/{SHOWN}" in {test.get("name") for test in root.iter("testcase")}


def test_markdown_shows_such_text_only_as_code():
    from markdown_it import MarkdownIt  # comes with rich

    tokens = MarkdownIt("commonmark").enable("table").parse(markdown.render(large_run(8)))
    leaves = [leaf for token in tokens for leaf in token.children or [token]]
    holders = {leaf.type for leaf in leaves if re.search(r"script|img|\[a\]|\$data", leaf.content)}
    assert holders == {"fence", "code_inline"}
    assert not {"html_inline", "html_block", "link_open"} & {leaf.type for leaf in leaves}


def test_a_summary_fits_githubs_limit():
    run = large_run(2000)
    run.findings *= 10_000
    assert len(markdown.render(run).encode()) < 100_000


def test_every_report_is_written_even_without_a_verdict(project, monkeypatch):
    summary = project.write("summary.md", "earlier step\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    flags = ("--junit", "r.xml", "--html", "r.html", "--markdown", "r.md")
    assert project.gates("check", *flags).code == 2
    assert ElementTree.parse("r.xml").getroot().get("errors") == "1"
    assert "NO VERDICT" in (project.root / "r.html").read_text()
    assert summary.read_text() == "earlier step\n" + (project.root / "r.md").read_text()
    assert "no baselines" in summary.read_text()


DRIVER = """\
<iframe src="report.html"></iframe><pre id="seen"></pre>
<script>onload = () => {
  const page = frames[0].document, all = (s) => [...page.querySelectorAll(s)];
  const count = () => page.getElementById("count").textContent;
  const type = (element, value) => {
    element.value = value;
    element.dispatchEvent(new Event("input", { bubbles: true }));
    return count();
  };
  const seen = { sections: all("section").map((s) => s.id), elements: all("*").length };
  seen.text = page.querySelector("main").textContent;
  seen.images = all("img").map((image) => image.naturalWidth);
  seen.scripts = all("script").length;
  seen.counts = [count()];
  all("#cases .more")[0].click();
  seen.rows = all("#cases tbody tr").length;
  seen.counts.push(type(all("input")[0], "KERNEL_1790 family0"), type(all("input")[0], ""));
  seen.counts.push(type(all("[name=outcome]")[0], "bda"));
  all("#failures button").find((button) => button.textContent === "cause 1").click();
  seen.counts.push(count());
  all("#mismatches button")[0].click();
  seen.opened = page.querySelector("#cases details pre").textContent;
  document.getElementById("seen").textContent = JSON.stringify(seen);
};</script>
"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_of_18000_cases_in_a_browser(tmp_path):
    (tmp_path / "report.html").write_text(page.render(large_run(18_000)))
    (tmp_path / "driver.html").write_text(DRIVER)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "driver.html").as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    seen = json.loads(unescape(re.search(r'<pre id="seen">(.*?)</pre>', done.stdout, re.S)[1]))
    sections = ["run", "findings", "diffs", "mismatches", "rates", "failures", "execution", "cases"]
    assert seen["sections"] == sections
    assert seen["elements"] < 2000 and seen["rows"] == 100
    assert (seen["images"], seen["scripts"]) == ([96] * 3, 2)
    assert seen["text"].count(SHOWN) > 10
    assert [text.split()[0] for text in seen["counts"]] == ["18,000", "1", "18,000", "359", "60"]
    assert f"execution default: mismatch: {SHOWN}" in seen["opened"]
