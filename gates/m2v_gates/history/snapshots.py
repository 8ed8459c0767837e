"""The baselines of a corpus, as each commit of a branch stored them."""

from __future__ import annotations

import posixpath
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final

from m2v_gates.baselines.store import INDEX, Baselines, load_baselines
from m2v_gates.corpus.manifest import Manifest, Origin, load_manifest
from m2v_gates.errors import GateError
from m2v_gates.history.repository import Commit, Repository

_READABLE: Final = (".spvasm", ".reflection.json")
"""The files that only repeat as text what the ledgers hold as digests."""


@dataclass(frozen=True)
class Snapshot:
    """The baselines from one commit on, until the next commit that changed them."""

    commit: Commit
    folder: str
    """Where they lay in the repository. Empty if the commit has none."""
    origins: Mapping[str, Origin] = field(default_factory=dict)
    """By source, as the commit's manifest gives them."""
    baselines: Baselines = field(default_factory=Baselines)
    trouble: str = ""
    """Why they cannot be read."""


@dataclass(frozen=True)
class _Stated:
    """What one version of the manifest says."""

    folder: str | None = None
    origins: Mapping[str, Origin] = field(default_factory=dict)


class RecordedHistory:
    """Finds a corpus's baselines in the first parents of a commit, wherever they lay.

    Their folder is the one that each commit's manifest names. Where there is no such manifest, or
    `folder` is given, it is today's folder or one from which that was renamed.
    """

    def __init__(self, repository: Repository, corpus: Path, folder: Path | None = None) -> None:
        self._repository = repository
        self._corpus = corpus
        self._folder = folder
        self._stated: dict[tuple[str, str], _Stated] = {}

    def snapshots(self, tip: Commit) -> Iterator[Snapshot]:
        """Yield each state of the baselines, the newest first. Each is read when it is asked for.

        The working tree has a snapshot only if it records something else than `HEAD`.
        """
        today = self._today()
        folder = self._folder or (today.baselines if today else None)
        committed = self._committed(tip, self._repository.relative(folder) if folder else None)
        newest = next(committed, None)
        if not tip.id and folder:
            stated = {source.name: source.origin for source in today.sources} if today else {}
            place = self._repository.relative(folder) or str(folder)
            working = _read(Snapshot(tip, place if folder.exists() else "", stated), folder, folder)
            if _recorded(working) != _recorded(newest or Snapshot(tip, "")):
                yield working
        if newest:
            yield newest
        yield from committed

    def _today(self) -> Manifest | None:
        try:
            return load_manifest(self._corpus)
        except GateError:  # Earlier versions of it may still be sound.
            return None

    def _committed(self, tip: Commit, folder: str | None) -> Iterator[Snapshot]:
        repository, start = self._repository, tip.id or tip.parents[0]
        corpus = repository.relative(self._corpus)
        is_manifest = corpus and corpus.lower().endswith(".toml")
        manifests = repository.names_of(corpus, tip) if corpus and is_manifest else []
        indexes = repository.names_of(posixpath.join(folder, INDEX), tip) if folder else []
        folders = [posixpath.dirname(index) or "." for index in indexes]
        named = set[str | None]()
        if manifests and not self._folder:
            edits = repository.commits("--first-parent", start, "--", *manifests)
            named = {self._stated_at(commit, manifests).folder for commit in edits}
        places = [*folders, *filter(None, named)]
        if not places:
            return
        states: list[tuple[Snapshot, str]] = []
        for commit in repository.commits("--first-parent", start, "--", *places, *manifests)[::-1]:
            stated, trees = self._stated_at(commit, manifests), repository.objects(commit, places)
            likely = folders if self._folder else [stated.folder, *folders]
            place = next((each for each in likely if each and each in trees), "")
            last, last_tree = states[-1] if states else (Snapshot(commit, ""), "")
            snapshot = Snapshot(commit, place, {**last.origins, **stated.origins})
            is_other_origin = any(snapshot.origins[n] != was for n, was in last.origins.items())
            if (place, trees.get(place, "")) != (last.folder, last_tree) or is_other_origin:
                states.append((snapshot, trees.get(place, "")))
        for snapshot, _ in reversed(states):
            yield self._checked_out(snapshot) if snapshot.folder else snapshot

    def _stated_at(self, commit: Commit, manifests: list[str]) -> _Stated:
        held = self._repository.objects(commit, manifests)
        if (name := next((each for each in manifests if each in held), None)) is None:
            return _Stated()
        if (key := (name, held[name])) not in self._stated:
            with tempfile.TemporaryDirectory(prefix="m2v-history-") as scratch:
                copy = Repository(Path(scratch).resolve())
                try:
                    self._repository.check_out(commit, [name], copy.top)
                    manifest = load_manifest(copy.top / name)
                    origins = {source.name: source.origin for source in manifest.sources}
                    self._stated[key] = _Stated(copy.relative(manifest.baselines), origins)
                except GateError:  # What the version before it said still holds.
                    self._stated[key] = _Stated()
        return self._stated[key]

    def _checked_out(self, snapshot: Snapshot) -> Snapshot:
        with tempfile.TemporaryDirectory(prefix="m2v-history-") as scratch:
            top = Path(scratch).resolve() / "top"
            try:
                self._repository.check_out(snapshot.commit, [snapshot.folder], top, _READABLE)
            except GateError as error:
                return replace(snapshot, trouble=str(error))
            return _read(snapshot, top / snapshot.folder, Path(snapshot.folder))


def _read(snapshot: Snapshot, folder: Path, shown: Path) -> Snapshot:
    """Add the baselines in `folder` to a snapshot. Messages call that folder `shown`."""
    try:
        return replace(snapshot, baselines=load_baselines(folder))
    except GateError as error:
        return replace(snapshot, trouble=str(error).replace(str(folder), str(shown)))


def _recorded(snapshot: Snapshot) -> object:
    """What two snapshots have in common if they record the same."""
    cases = snapshot.baselines.cases.items()
    plain = {i: replace(each, disassembly="", reflection_json="") for i, each in cases}
    return plain, bool(snapshot.trouble)
