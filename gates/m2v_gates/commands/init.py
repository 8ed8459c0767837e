"""`m2v-gates init`: set up a corpus and its CI in a repository of one's own."""

from __future__ import annotations

import argparse
from importlib.resources import files
from pathlib import Path
from typing import Final

from m2v_gates import templates
from m2v_gates.corpus.manifest import DEFAULT_MANIFEST
from m2v_gates.errors import GateError
from m2v_gates.reports.terminal import say
from m2v_gates.storage import write_text

_TEMPLATES: Final = {
    DEFAULT_MANIFEST: "corpus.toml",
    "corpus/own/example.ll": "example.ll",
    ".github/workflows/m2v-gates.yml": "gates.yml",
}
_NEXT: Final = """
Next, in that folder:
    m2v-gates corpus add PATH    add a folder or a library of your shaders
    m2v-gates refresh            record the baselines, and commit them
    m2v-gates check              run the gates"""
_FOR_WORKFLOW: Final = (
    "For the workflow, set the repository variable M2V_PACKAGE to where pip finds metal2vulkan."
)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: this folder")
    add("--no-workflow", action="store_true", help="leave out the GitHub workflow")


def run(args: argparse.Namespace) -> int:
    chosen = {
        args.folder / name: template
        for name, template in _TEMPLATES.items()
        if not (args.no_workflow and template.endswith(".yml"))
    }
    if present := [path for path in chosen if path.exists() or path.is_symlink()]:
        raise GateError(f"{present[0]} exists already; nothing was written")
    for path, template in chosen.items():
        write_text(path, files(templates).joinpath(template).read_text("utf-8"))
        say(f"wrote {path}")
    say(_NEXT if args.no_workflow else f"{_NEXT}\n{_FOR_WORKFLOW}")
    return 0
