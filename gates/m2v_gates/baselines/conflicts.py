"""Recovers both sides of the files that git could not merge."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Final, NamedTuple

from m2v_gates import git
from m2v_gates.baselines.shared_lines import separate_lines
from m2v_gates.errors import GateError

_MARKER: Final = re.compile(r"^(<{7,}|\|{7,}|={7,}|>{7,})(?: .*)?$", re.MULTILINE)
_STAGES: Final = {b"1": "base", b"2": "ours", b"3": "theirs"}


class Sides(NamedTuple):
    """A file on each of two branches, and where they parted. It is empty where it is absent."""

    ours: str = ""
    theirs: str = ""
    base: str = ""
    """Markers give the lines of a conflict here only in the styles `diff3` and `zdiff3`."""


def conflicted_files(files: Mapping[str, str], folder: Path) -> dict[str, Sides]:
    """Find the sides of each file that has conflict markers, or that git lists as unmerged.

    Git's index has them exactly, while a merge, a rebase or a cherry-pick waits. It also shows
    where the file is just one side: the other removed it, or `git checkout --ours` has been run.
    Once markers are committed, they are all that is left.
    """
    found = {name: split_sides(text) for name, text in files.items() if has_markers(name, text)}
    for name, sides in _unmerged(folder).items():
        if name in found or files.get(name) in (sides.ours, sides.theirs):
            found[name] = sides
    return found


def has_markers(name: str, text: str) -> bool:
    """Any marker counts, except in disassembly, whose strings may hold whatever line they like."""
    if not any(sign * 7 in text for sign in "<|=>"):
        return False
    signs = {marker[0] for marker in _MARKER.findall(text)}
    return signs >= set("<=>") if name.endswith(".spvasm") else bool(signs)


def split_sides(text: str) -> Sides:
    """Take a text with conflict markers apart. A conflict inside another stays in its side.

    Where someone has deleted some of the markers, a line may end up on the wrong side, but on one.
    """
    ours: list[str] = []
    theirs: list[str] = []
    base: list[str] = []
    undecided: list[str] = []  # What follows `|||||||` is the base only if `=======` ends it.
    into, depth = [ours, theirs], 0
    for line in text.splitlines(keepends=True):
        sign = line[0] if _MARKER.match(line) else ""
        depth += sign == "<"
        if not sign or depth > 1:
            for side in into:
                side.append(line)
        elif depth:
            (base if sign == "=" else theirs).extend(undecided)
            undecided.clear()
            into = {"<": [ours], "|": [undecided], "=": [theirs], ">": [ours, theirs]}[sign]
        depth -= sign == ">" and depth > 0
    return Sides("".join(ours), "".join(theirs + undecided), "".join(base))


def versions(text: str) -> list[str]:
    """Every version that the markers in a text stand for, ours first."""
    if not _MARKER.search(text):
        return [text]
    return [version for side in split_sides(text)[:2] for version in versions(side)]


def merge_lines(sides: Sides) -> tuple[list[str], list[str]]:
    """Merge a ledger: return the lines that both sides have, and those that only one has added.

    A line of the base that one side has changed or removed is in neither. With no base, it counts
    as added by the other side. Cases that share a line are merged one by one.
    """
    ours, theirs, base = (dict.fromkeys(_lines(side)) for side in sides)
    shared = [line for line in ours if line in theirs]
    own = (line for line in ours | theirs if (line in ours) != (line in theirs))
    return shared, [line for line in own if line not in base]


def _lines(side: str) -> Iterator[str]:
    for version in versions(side):
        for line in version.splitlines():
            try:
                yield from separate_lines(line)
            except ValueError:  # The ledger's reader names it.
                yield line


def _unmerged(folder: Path) -> dict[str, Sides]:
    """The sides of the files in a folder that git's index lists as unmerged."""
    try:
        listing = git.git(folder, "ls-files", "--unmerged", "-z")
    except GateError:  # It is in no repository.
        return {}
    stages: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in listing.split(b"\0")[:-1]:
        header, name = entry.split(b"\t", 1)
        _, blob, stage = header.split()
        text = git.git(folder, "cat-file", "blob", blob.decode()).decode("utf-8-sig", "replace")
        stages[os.fsdecode(name)][_STAGES[stage]] = text.replace("\r\n", "\n")
    return {name: Sides(**texts) for name, texts in stages.items()}
