"""Showing a run: on the terminal, and in the files that `--json` and its like ask for."""

from typing import Final

WRITERS: Final = {
    "json": ("m2v_gates.reports.results", "write every result to F as JSON"),
    "junit": ("m2v_gates.reports.junit", "write each gate on each case to F as JUnit XML"),
    "html": ("m2v_gates.reports.page", "write one self-contained page to F"),
    "markdown": ("m2v_gates.reports.markdown", "write a summary to F, as GitHub's step gets it"),
}
"""By flag: the module whose `render(run) -> str` makes the file, and the flag's help."""
