"""The job that follows one case through every pass and every tier."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from m2v_gates.corpus.cases import Case
from m2v_gates.measure.translating import attempt_result, bounded_memory
from metal2vulkan import Attempt, Entry, run_cascade
from metal2vulkan.errors import ValidationError
from metal2vulkan.spirv import disassemble

_LOG: Final = "passes.jsonl"
_HEADER_LINES: Final = 3


def trace_case(case: Case, folder: Path) -> list[str]:
    """Lines on each tier's outcome. Passes go to `folder` as they end, and so survive a crash."""
    assert isinstance(case.entry, Entry)

    def note(name: str, printer: Callable[[], str]) -> None:
        with (folder / _LOG).open("a") as log:
            print(json.dumps([name, printer()]), file=log)

    options = replace(case.options, tier=None)
    tiers = [case.options.tier] if case.options.tier else None
    with bounded_memory():
        cascade = run_cascade(case.entry, None, options, tiers=tiers, exhaustive=True, trace=note)
    if not cascade.attempts:
        return ["no tier was tried"]
    lines = []
    for attempt in cascade.attempts:
        listing = _annotated(attempt)
        if listing:
            note(f"emit {attempt.tier}", "\n".join([*listing, ""]).__str__)
        result = attempt_result(attempt, attempt.error)
        if not result.failed:
            lines.append(f"{attempt.tier}: valid, {len(listing)} instructions")
        elif isinstance(attempt.error, ValidationError):
            lines.append(f"{attempt.tier}: invalid: {attempt.error.cause}")
            lines += (f"    {line}" for line in attempt.error.detail.splitlines())
            lines += (f"    {line}" for line in _blame(attempt, attempt.error.detail))
        else:
            lines.append(f"{attempt.tier}: {result.outcome}: {result.message}")
    return lines


def read_passes(folder: Path) -> dict[str, str]:
    """What `trace_case` has printed, by pass."""
    log = folder / _LOG
    whole_lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return dict(map(json.loads, whole_lines))


def _instructions(attempt: Attempt) -> list[tuple[str, str | None]]:
    """Each instruction of the module, with the AIR behind it."""
    lines = disassemble(attempt.spirv).splitlines()[_HEADER_LINES:] if attempt.spirv else []
    origins = attempt.origins or ()
    return [(line, origins[n] if n < len(origins) else None) for n, line in enumerate(lines)]


def _annotated(attempt: Attempt) -> list[str]:
    listing, last = [], None
    for line, origin in _instructions(attempt):
        listing.append(f"{line:60} ; {origin}" if origin and origin != last else line)
        last = origin
    return listing


def _blame(attempt: Attempt, message: str) -> Iterator[str]:
    """The validator counts instructions from 1, and calls them lines."""
    instructions = _instructions(attempt)
    match = re.search(r"\bline (\d+):", message)
    if not match or not 0 < int(match[1]) <= len(instructions):
        yield "the message names no instruction"
        return
    index = int(match[1]) - 1
    line, origin = instructions[index]
    yield f"SPIR-V: {line}"
    if origin:
        yield f"from AIR: {origin}"
    elif near := _nearest(instructions, index):
        yield f"from no one AIR instruction; near: {near}"
    else:
        yield "from no AIR instruction: it belongs to the module's interface"


def _nearest(instructions: Sequence[tuple[str, str | None]], index: int) -> str | None:
    """The AIR of the first user of what an instruction defines, or else that just before it."""
    name = instructions[index][0].partition(" = ")[0]
    users = (origin for line, origin in instructions[index:] if name in line.split())
    earlier = (origin for _, origin in reversed(instructions[:index]))
    return next(filter(None, users), None) or next(filter(None, earlier), None)
