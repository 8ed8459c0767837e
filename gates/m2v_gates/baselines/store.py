"""Loads and saves baselines: from the texts of their files to one record, and back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from m2v_gates.baselines.conflicts import (
    Sides,
    conflicted_files,
    has_markers,
    versions,
)
from m2v_gates.baselines.folder import (
    DISASSEMBLY,
    REFLECTION,
    is_ledger,
    read_folder,
    replace_folder,
)
from m2v_gates.baselines.ids import ledger_stem, readable_stem
from m2v_gates.baselines.index import (
    BASELINES_VERSION,
    INDEX,
    LOWERINGS,
    Lowering,
    format_index,
    format_lowering,
    in_order,
    parse_index,
    parse_lowering,
)
from m2v_gates.baselines.ledger import (
    COLUMNS,
    Baseline,
    format_ledger,
)
from m2v_gates.baselines.lines import LedgerLines
from m2v_gates.baselines.needs import NEEDS, format_needs
from m2v_gates.baselines.stable_names import with_names
from m2v_gates.corpus.profiles import driver_tool, profile_of
from m2v_gates.errors import GateError
from m2v_gates.storage import digest

__all__ = [
    "INDEX",
    "Baselines",
    "Conflicts",
    "Lowering",
    "load_baselines",
    "readable_stem",
    "require_baselines",
    "save_baselines",
]


@dataclass(frozen=True)
class Conflicts:
    """What a merge of two branches left open."""

    causes: Mapping[str, str] = field(default_factory=dict)
    """What shows the conflict, by file."""
    cases: Collection[str] = ()
    """Those with a line that only one side has."""
    floors: Mapping[str, Sequence[Baseline]] = field(default_factory=dict)
    """Each side's line of the floor, for the cases that have several."""
    rival_bytes: Collection[str] = ()
    """The cases whose bytes the two sides record differently."""


@dataclass(frozen=True)
class Baselines:
    cases: Mapping[str, Baseline] = field(default_factory=dict)
    tools: Mapping[str, str] = field(default_factory=dict)
    """The `llvm`, `validator` and `driver` that they were made with."""
    lowerings: Sequence[Lowering] = ()
    strays: Sequence[str] = ()
    """Readable files that belong to no line of a ledger."""
    digest: str = ""
    """Of the files as they were read. Empty when there were none."""
    lists_excuses: bool = False
    """False of baselines from before a refresh recorded each case's excuses."""
    conflicts: Conflicts = Conflicts()
    version: int = BASELINES_VERSION
    """Of the format that they were read from."""


def load_baselines(folder: Path, *, merge: bool = False) -> Baselines:
    """Read a folder of baselines. One with a merge conflict is an error, unless `merge` is set.

    Then each case gets the strongest of what the two sides recorded.
    """
    folder = folder.resolve()
    if not (files := read_folder(folder)):
        return Baselines()
    if merge:
        baselines = _parse(files, conflicted_files(files, folder), folder)
    elif marked := [name for name, text in sorted(files.items()) if has_markers(name, text)]:
        raise _conflict_error(folder, dict.fromkeys(marked, "has git's conflict markers"))
    elif (baselines := _parse(files, {}, folder)).conflicts.causes:
        raise _conflict_error(folder, baselines.conflicts.causes)
    return baselines


def require_baselines(folder: Path) -> Baselines:
    baselines = load_baselines(folder)
    if not baselines.digest:
        raise GateError(f"no baselines in {folder}: `m2v-gates refresh` records them")
    return baselines


def save_baselines(folder: Path, baselines: Baselines, replacing: str) -> None:
    """Put new baselines in the place of those whose digest is `replacing`, in one step."""
    replace_folder(folder.resolve(), _format(baselines), replacing)


def _conflict_error(folder: Path, causes: Mapping[str, str]) -> GateError:
    (name, cause), *others = causes.items()
    more = f" ({len(causes)} files conflict)" if others else ""
    return GateError(
        f"the baselines have a merge conflict: {folder / name} {cause}{more}. "
        "`m2v-gates refresh` settles it, and keeps the floor of both sides"
    )


def _parse(files: Mapping[str, str], conflicted: Mapping[str, Sides], folder: Path) -> Baselines:
    """Read baselines from the text of their files. `folder` names them in errors."""
    if INDEX not in files:
        raise GateError(f"{folder} has no {INDEX}: restore it, or refresh into an empty folder")

    def texts(name: str) -> list[str]:
        if name not in conflicted:
            return [files[name]]
        return [text for side in conflicted[name][:2] if side for text in versions(side)] or [""]

    side = "one side of the merge conflict in " if INDEX in conflicted else ""
    indexes = [parse_index(text, f"{side}{folder / INDEX}") for text in texts(INDEX)]
    lowerings = [lowering for index in indexes for lowering in index.lowerings]
    ledgers, readable = LedgerLines(), {}
    for name in sorted(files.keys() - {INDEX}):
        if is_ledger(name):
            ledgers.read(name, conflicted.get(name) or files[name], folder / name)
        elif name.startswith(f"{LOWERINGS}/"):
            lowerings += (parse_lowering(name, text, folder / name) for text in texts(name))
        else:
            readable[name] = texts(name)[0]
    excuses = [index.excuses for index in indexes if index.excuses is not None]
    cases = dict(ledgers.baselines(readable, excuses))
    tools = {tool: name for index in reversed(indexes) for tool, name in index.tools.items()}
    if rivals := {t for index in indexes for t, name in index.tools.items() if name != tools[t]}:
        for case_id, each in cases.items():
            if driver_tool(profile_of(case_id)) in rivals:
                cases[case_id] = _of_other_driver(each)
    if len(llvms := {index.tools.get("llvm", "") for index in indexes}) > 1:
        tools["llvm"] = " and ".join(sorted(llvms))  # So only a refresh of everything will do.
    causes = dict.fromkeys(sorted(conflicted), "is not merged") | ledgers.causes
    return Baselines(
        cases,
        tools,
        in_order(lowerings),
        sorted(readable),
        digest(files),
        bool(excuses),
        Conflicts(causes, sorted(ledgers.contested), ledgers.rival_floors(), ledgers.rival_bytes()),
        min(index.version for index in indexes),
    )


def _of_other_driver(baseline: Baseline) -> Baseline:
    needs = {name: replace(each, is_of_other_driver=True) for name, each in baseline.needs.items()}
    return replace(baseline, needs=needs)


def _format(baselines: Baselines) -> dict[str, str]:
    """The text of every file of these baselines, by its path in the folder."""
    files = {
        INDEX: format_index(baselines.tools),
        **dict(map(format_lowering, baselines.lowerings)),
    }
    sources: dict[str, dict[str, Baseline]] = defaultdict(dict)
    for case_id, baseline in baselines.cases.items():
        sources[ledger_stem(case_id)][case_id] = baseline
        if baseline.disassembly:
            files[readable_stem(case_id) + DISASSEMBLY] = with_names(baseline.disassembly)
        if baseline.reflection_json:
            files[readable_stem(case_id) + REFLECTION] = baseline.reflection_json
    for source, cases in sources.items():
        ledgers = {kind: format_ledger(kind, cases) for kind in COLUMNS}
        ledgers[NEEDS] = format_needs(cases)
        files |= {f"{source}.{kind}.txt": text for kind, text in ledgers.items() if text}
    return files
