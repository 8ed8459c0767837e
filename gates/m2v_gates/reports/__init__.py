"""Showing a run: on the terminal, and in the files that `--json` and its like ask for."""

from typing import Final, NamedTuple


class ReportWriter(NamedTuple):
    module: str
    """Its `render(run) -> str` makes the file."""
    summary: str
    """The flag's help."""
    opening: bytes
    """A regular expression for the start of every such file, from any release."""


WRITERS: Final = {
    "json": ReportWriter(
        "m2v_gates.reports.results",
        "write every result to F as JSON",
        rb'\{\s*"format":\s*"m2v-gates (run|history)"',
    ),
    "junit": ReportWriter(
        "m2v_gates.reports.junit",
        "write each gate on each case to F as JUnit XML",
        rb'<\?xml [^>]*>\s*<testsuites name="m2v-gates ',
    ),
    "html": ReportWriter(
        "m2v_gates.reports.page",
        "write one self-contained page to F",
        rb"(?s)<!doctype html>.*?<title>m2v-gates \w+: ",
    ),
    "markdown": ReportWriter(
        "m2v_gates.reports.markdown",
        "write a summary to F, as GitHub's step gets it",
        rb"### m2v-gates \w+: ",
    ),
}
"""By flag."""
