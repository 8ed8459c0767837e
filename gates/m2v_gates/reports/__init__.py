"""Showing a run: on the terminal, and in the files that `--json` and its like ask for."""

from typing import Final

WRITERS: Final = {
    "json": ("m2v_gates.reports.results", "write every result to F as JSON"),
}
"""By flag: the module whose `render(run) -> str` makes the file, and the flag's help."""
