"""Recovers the modules that baselines record only by their digests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Final

from m2v_gates import git
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.corpus.cases import Case
from m2v_gates.diffs.revisions import build_all, checked_out, tracked_translator
from m2v_gates.errors import GateError
from m2v_gates.measure.session import Progress, Setup
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.storage import digest
from m2v_gates.workers.pool import Pool
from metal2vulkan import Entry
from metal2vulkan.errors import TranslationError

_REFRESHES_TRIED: Final = 4
"""A filtered refresh leaves lines that an earlier revision wrote."""


@dataclass(frozen=True)
class BaselineModule:
    """The module that a baseline stands for."""

    module: str | bytes = ""
    """Disassembly or SPIR-V."""
    reflection_json: str = ""
    missing: str = ""
    """Why there is no module."""


@dataclass(frozen=True)
class BaselineModules:
    """Gets such modules from stored disassembly, from `command`, or from the translator in git."""

    baselines: Path
    command: OutsideTranslator | None
    setup: Setup
    progress: Progress

    def modules(
        self, cases: Sequence[Case], stored: Mapping[str, Baseline]
    ) -> dict[str, BaselineModule]:
        """Find the module of each case. One that is made again counts only if it has the stored
        digest.
        """
        found = {
            case.id: BaselineModule(stored[case.id].disassembly, stored[case.id].reflection_json)
            for case in cases
            if stored[case.id].disassembly
        }
        wanted = {case.id: case for case in cases if case.id not in found}
        why = "--old-translator does not give the recorded bytes"
        if not self.command:
            why = "no recent commit gives the recorded bytes: pass --old-translator"
        try:
            for case_id, earlier in self._candidates(wanted) if wanted else ():
                if digest(earlier.module, length=12) == stored[case_id].spirv:
                    found[case_id] = earlier
                    del wanted[case_id]
        except GateError as error:
            why = f"{error}: pass --old-translator" if not self.command else str(error)
        return found | dict.fromkeys(wanted, BaselineModule(missing=why))

    def _candidates(self, wanted: Mapping[str, Case]) -> Iterator[tuple[str, BaselineModule]]:
        """Yield modules that may be the recorded ones, the likeliest first.

        The caller removes from `wanted` each case that it has found, which later revisions then
        skip.
        """
        if self.command:
            self.command.require_program()
            jobs = [
                (i, partial(_translate_by_command, self.command, c.loaded()))
                for i, c in wanted.items()
            ]
            with Pool(self.setup.workers, self.setup.timeout) as pool:
                yield from (
                    (i, BaselineModule(m)) for i, m in pool.map(jobs) if isinstance(m, bytes)
                )
            return
        if self.setup.outside:
            raise GateError("git cannot supply an outside translator")
        package = tracked_translator(self.baselines)
        log = git.git(self.baselines, "log", f"-{_REFRESHES_TRIED}", "--format=%H", "--", ".")
        head = git.git(self.baselines, "rev-parse", "HEAD")
        refreshes = log.decode().split()
        # Baselines that are not committed yet are most likely those of HEAD.
        for revision in dict.fromkeys([*refreshes[:1], head.decode().strip(), *refreshes]):
            if wanted:
                with checked_out(package, revision) as copy:
                    cases, title = list(wanted.values()), f"translating at {revision[:10]}"
                    for case_id, built in build_all(copy, cases, self.setup, self.progress, title):
                        yield case_id, BaselineModule(built.primary, built.reflection_json)


def _translate_by_command(command: OutsideTranslator, case: Case) -> bytes | None:
    try:
        return (
            command.translate(case.entry, case.options) if isinstance(case.entry, Entry) else None
        )
    except TranslationError:
        return None
