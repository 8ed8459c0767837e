"""The translator of each commit, in the form in which today's gates can run it."""

from __future__ import annotations

import json
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, NamedTuple

from m2v_gates.diffs.revision_job import Build, adopt
from m2v_gates.diffs.revisions import build_job, checked_out, tracked_translator, working_copy
from m2v_gates.errors import GateError
from m2v_gates.history.repository import Commit, Repository
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.outcomes import FailureKind, parse_outcome
from m2v_gates.storage import digest
from m2v_gates.workers.child import LossKind, Lost
from m2v_gates.workers.pool import FIRST_SEED
from m2v_gates.workers.process import Worker
from metal2vulkan import Attempt, Cascade, Entry
from metal2vulkan.errors import (
    CrashError,
    InputError,
    TierError,
    TimeLimitError,
    UnsupportedError,
    ValidationError,
)
from metal2vulkan.options import Tier, TransformOptions
from metal2vulkan.reflect import ShaderReflection

_ERRORS: Final = {
    FailureKind.Refused: UnsupportedError,
    FailureKind.Invalid: ValidationError,
    FailureKind.Crashed: CrashError,
    FailureKind.TimedOut: TimeLimitError,
}


@dataclass
class RevisionTranslator:
    """Runs another revision's package in a process of its own, which lasts until `close`.

    The gates' code stays out of that process, since it may need names that the revision lacks.
    """

    package: Path
    seconds: float
    _worker: Worker | None = None

    def cascade(self, entry: Entry, options: TransformOptions, profile: str) -> Cascade:
        """Translate an entry point. Raises `GateError` if the revision cannot be run at all."""
        self._worker = self._worker or Worker(FIRST_SEED, partial(adopt, str(self.package.parent)))
        built = self._worker.run(build_job(entry, options), self.seconds)
        if not isinstance(built, Lost):
            return _as_cascade(built)
        if built.outcome is LossKind.Crashed and built.exit_status is None:
            # A fault in a pass comes back as a build. This one was raised on the way there.
            raise GateError(f"its translator cannot be called: {built.detail}")
        return _as_cascade(Build(built.outcome, built.cause))

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def _as_cascade(built: Build) -> Cascade:
    """Rebuild the two attempts that the gates read: the first with bytes, and the accepted one."""
    if (outcome := parse_outcome(built.outcome)) is None:
        raise GateError(f"this release has no tier {built.outcome}")
    first = Attempt(Tier.Primary, built.primary or None, _reflection(built.reflection_json))
    if isinstance(outcome, FailureKind):
        error = _ERRORS[outcome](built.cause, built.detail)
        return Cascade((replace(first, error=error),), error, True)
    accepted = Attempt(outcome, built.shipped, _reflection(built.shipped_reflection_json))
    passed_over = [replace(first, error=TierError("passed over"))] * (
        built.primary != built.shipped
    )
    return Cascade((*passed_over, accepted), None, True)


def _reflection(text: str) -> ShaderReflection | None:
    try:
        return ShaderReflection.from_dict(json.loads(text)) if text else None
    except InputError as error:
        raise GateError(f"this release cannot read its reflection: {error}") from None


class TranslatorVersion(NamedTuple):
    translator: RevisionTranslator | OutsideTranslator | None
    """None is the installed one."""
    digest: str | None
    """Equal for equal translators. None if nothing is known of it."""


class TranslatorVersions:
    """Gives each commit's translator, from copies that last as long as `stack`.

    That is the package that the repository holds, or else the installed one. Of an outside
    command, the files that git holds are the commit's, with all else in their folders.
    """

    def __init__(
        self,
        repository: Repository,
        outside: OutsideTranslator | None,
        seconds: float,
        stack: ExitStack,
    ) -> None:
        self._repository = repository
        self._outside = outside
        self._seconds = seconds
        self._stack = stack
        self._package: Path | None = None
        self._tracked_words: dict[str, str] = {}
        self._by_tree: dict[str, TranslatorVersion] = {}
        if outside:
            names = {w: repository.relative(Path(w)) for w in outside.words if w.startswith("/")}
            held = repository.objects(repository.commit("HEAD"), filter(None, names.values()))
            self._tracked_words = {word: name for word, name in names.items() if name in held}
        else:
            with suppress(GateError):
                self._package = tracked_translator(repository.top)

    @property
    def are_in_git(self) -> bool:
        return bool(self._package or self._tracked_words)

    def at(self, commit: Commit) -> TranslatorVersion:
        """Raises `GateError` if the commit lacks the translator that `HEAD` holds."""
        if not self.are_in_git:
            return TranslatorVersion(self._outside, "")
        if not commit.id and self._package:
            return self._of_package(self._stack.enter_context(working_copy(self._package)))
        if not commit.id:
            return TranslatorVersion(self._outside, None)
        folders = {Path(name).parent.as_posix() for name in self._tracked_words.values()}
        if self._package:
            folders = {self._package.relative_to(self._repository.top).as_posix()}
        trees = digest(self._repository.objects(commit, folders))
        if trees not in self._by_tree:
            if self._package:
                copy = self._stack.enter_context(checked_out(self._package, commit.id))
                self._by_tree[trees] = self._of_package(copy)
            else:
                self._by_tree[trees] = TranslatorVersion(self._command(commit, folders), trees)
        return self._by_tree[trees]

    def _of_package(self, copy: Path) -> TranslatorVersion:
        files = sorted(path for path in copy.rglob("*") if path.is_file())
        names = [path.relative_to(copy).as_posix() for path in files]
        contents = digest(names, *map(Path.read_bytes, files))
        return TranslatorVersion(RevisionTranslator(copy, self._seconds), contents)

    def _command(self, commit: Commit, folders: set[str]) -> OutsideTranslator:
        assert self._outside is not None
        root = Path(self._stack.enter_context(TemporaryDirectory(prefix="m2v-bisect-")))
        self._repository.check_out(commit, folders, root)
        if lacking := [name for name in self._tracked_words.values() if not (root / name).exists()]:
            raise GateError(f"it has no {lacking[0]}")
        moved = {word: str(root / name) for word, name in self._tracked_words.items()}
        return replace(self._outside, words=tuple(moved.get(w, w) for w in self._outside.words))
