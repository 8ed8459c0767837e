"""Recovers the modules that baselines record only by their digests."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Final

from m2v_gates import git
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.corpus.cases import Case
from m2v_gates.diffs.inputs import cases_at
from m2v_gates.diffs.other_llvm import workers_using
from m2v_gates.diffs.revisions import build_all, checked_out, tracked_translator
from m2v_gates.errors import GateError
from m2v_gates.measure.session import Progress, Setup
from m2v_gates.measure.translating import translate_case
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.storage import digest
from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import Pool
from metal2vulkan.spirv import disassemble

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

    @property
    def text(self) -> str:
        return self.module if isinstance(self.module, str) else disassemble(self.module)


@dataclass(frozen=True)
class BaselineModules:
    """Gets such modules from stored disassembly, or by translating their inputs again.

    An input is the corpus's, or else that of a commit which wrote the baselines. The translator is
    the run's, `command`, or that of such a commit. A module must have the stored digest.
    """

    baselines: Path
    corpus: Path
    setup: Setup
    progress: Progress
    remedy: str
    """What to tell the user, if no translator gives a module."""
    revision: str = "HEAD"
    """The baselines were written at this commit or before it, or are not committed yet."""
    command: OutsideTranslator | None = None
    llvmlite: Path | None = None
    """The package to translate with, if not the installed one."""

    def modules(
        self, stored: Mapping[str, Baseline], now: Mapping[str, Case], changed: Collection[str] = ()
    ) -> dict[str, BaselineModule]:
        """Find the module of each baseline. `now` has those of the cases that the corpus has.

        The run's translator is not tried on the ids in `changed`.
        """
        found = {
            case_id: BaselineModule(baseline.disassembly, baseline.reflection_json)
            for case_id, baseline in stored.items()
            if baseline.disassembly
        }
        hashed = {case_id: stored[case_id] for case_id in stored.keys() - found.keys()}
        wanted, trouble = self._inputs(hashed, now)
        for case_id in hashed.keys() - wanted.keys():
            found[case_id] = BaselineModule(missing=trouble)
        why = "--old-translator does not give the recorded bytes"
        if not self.command:
            why = f"no recent commit gives the recorded bytes: {self.remedy}"
        try:
            with workers_using(self.llvmlite):
                for case_id, spirv, module in self._candidates(wanted, changed):
                    if spirv == stored[case_id].spirv:
                        found[case_id] = module
                        del wanted[case_id]
        except GateError as error:
            why = f"{error}: {self.remedy}" if not self.command else str(error)
        return found | dict.fromkeys(wanted, BaselineModule(missing=why))

    def _inputs(
        self, stored: Mapping[str, Baseline], now: Mapping[str, Case]
    ) -> tuple[dict[str, Case], str]:
        """The cases with the recorded inputs, and why the others cannot be had."""
        found = {i: now[i] for i in stored if i in now and now[i].input_digest() == stored[i].input}
        trouble = "no recent commit holds the recorded input"
        with suppress(GateError):  # There is no repository.
            for revision in self._revisions() if len(found) < len(stored) else ():
                try:
                    for case in cases_at(revision, self.corpus, stored.keys() - found.keys()):
                        if case.input_digest() == stored[case.id].input:
                            found[case.id] = case
                except GateError as error:
                    trouble = f"the corpus of {revision[:10]} cannot be read: {error}"
                if len(found) == len(stored):
                    break
        return found, trouble

    def _revisions(self) -> list[str]:
        """The commits that may have written the baselines, the likeliest first."""
        last = git.git(self.baselines, "rev-parse", self.revision).decode().strip()
        log = git.git(self.baselines, "log", f"-{_REFRESHES_TRIED}", "--format=%H", last, "--", ".")
        refreshes = log.decode().split()
        return list(dict.fromkeys([*refreshes[:1], last, *refreshes]))

    def _candidates(
        self, wanted: Mapping[str, Case], changed: Collection[str]
    ) -> Iterator[tuple[str, str, BaselineModule]]:
        """Yield modules that may be the recorded ones, each with its case and its digest.

        The caller removes from `wanted` each case that it has found, which later translators then
        skip.
        """
        untried = [case_id for case_id in wanted if case_id not in changed]
        yield from self._translate(wanted, untried, self.setup.outside, self.setup.remotes)
        if not wanted:
            return
        if self.command:
            self.command.require_program()
            yield from self._translate(wanted, list(wanted), self.command, ())
            return
        if self.setup.outside:
            raise GateError("git cannot supply an outside translator")
        package = tracked_translator(self.baselines)
        for revision in self._revisions():
            if wanted:
                with checked_out(package, revision) as copy:
                    ids = {case.id: case_id for case_id, case in wanted.items()}
                    cases, title = list(wanted.values()), f"translating at {revision[:10]}"
                    for case_id, built in build_all(copy, cases, self.setup, self.progress, title):
                        module = BaselineModule(built.primary, built.reflection_json)
                        yield ids[case_id], digest(built.primary, length=12), module

    def _translate(
        self,
        cases: Mapping[str, Case],
        ids: Sequence[str],
        outside: OutsideTranslator | None,
        remotes: Sequence[str],
    ) -> Iterator[tuple[str, str, BaselineModule]]:
        if not ids:
            return
        job = partial(translate_case, outside=outside, readable=True, static=False)
        with (
            Pool(self.setup.workers, self.setup.timeout, remotes) as pool,
            self.progress("translating again", len(ids)) as step,
        ):
            for case_id, result in pool.map((i, partial(job, cases[i].loaded())) for i in ids):
                if not isinstance(result, Lost) and result.disassembly:
                    module = BaselineModule(result.disassembly, result.reflection_json)
                    yield case_id, result.fingerprint, module
                step()
