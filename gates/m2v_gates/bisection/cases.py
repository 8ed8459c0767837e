"""One case, as each commit's manifest, shader and sidecar give it."""

from __future__ import annotations

import glob
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from m2v_gates.corpus.cases import Case, load_cases, sidecar_paths
from m2v_gates.corpus.manifest import Manifest, Source, load_manifest
from m2v_gates.errors import GateError
from m2v_gates.history.repository import Commit, Repository
from metal2vulkan import Entry


class CaseVersions:
    """Follows a case back from the commit `tip`, also where its file or the manifest was renamed.

    What git does not hold, such as an ignored folder of shaders, is the working tree's throughout.
    """

    def __init__(self, repository: Repository, corpus: Path, case_id: str, tip: Commit) -> None:
        self.untracked: set[Path] = set()
        """The paths that have been taken from the working tree."""
        self._repository = repository
        self._corpus = corpus
        self._id = case_id
        self._tip = tip
        self._committed = tip if tip.id else repository.commit("HEAD")
        name = repository.relative(corpus)
        names = (
            [name] if name and corpus.is_dir() else repository.names_of(name, tip) if name else []
        )
        self._names = names if repository.objects(self._committed, names) else []
        self._at_tip: Case | None = None
        self._others = set[str]()
        """The sources and the ids at `tip`. None of them is an earlier name of this case."""

    def at(self, commit: Commit) -> Case | None:
        """The case with its input in memory, or None if the commit lacks it.

        Ask for `tip` first. Raises `GateError` if the commit's corpus cannot be read.
        """
        with tempfile.TemporaryDirectory(prefix="m2v-bisect-") as scratch:
            root = Path(scratch).resolve()
            try:
                manifest = self._manifest(commit, root)
                case = manifest and self._case(manifest, commit, root)
            except GateError as error:
                raise GateError(str(error).replace(f"{root}/", "")) from None
            case = case.loaded() if case else None
        if commit == self._tip:
            self._at_tip = case
        return case

    def _manifest(self, commit: Commit, root: Path) -> Manifest | None:
        if not commit.id:
            return load_manifest(self._corpus)
        if not self._names:
            self.untracked.add(self._corpus)
            return load_manifest(self._corpus)
        held = self._repository.objects(commit, self._names)
        if (name := next((each for each in self._names if each in held), None)) is None:
            return None
        self._repository.check_out(commit, [name], root)
        return load_manifest(root / name)

    def _case(self, manifest: Manifest, commit: Commit, root: Path) -> Case | None:
        named = [each for each in manifest.sources if each.name == self._id.partition("/")[0]]
        renamed = [each for each in manifest.sources if each.name not in self._others]
        for source in named or (renamed if self._at_tip else ()):
            if (located := self._located(source, commit, root)) is None:
                continue
            alone = replace(manifest, sources=(replace(located, include=()),), rules={})
            cases = load_cases(alone)
            if commit == self._tip:
                self._others = {each.name for each in manifest.sources} | {c.id for c in cases}
            if (case := self._pick(cases)) is None:
                continue
            rules = {text: rule for text, rule in manifest.rules.items() if _names(text, case.id)}
            ruled = load_cases(replace(alone, rules=rules)) if rules else cases
            return next(each for each in ruled if each.id == case.id)
        return None

    def _located(self, source: Source, commit: Commit, root: Path) -> Source | None:
        """A source with its files as the commit has them. None if it has none."""
        path, repository = source.location, self._repository
        if not (commit.id and isinstance(path, Path)):
            return source
        if path.is_relative_to(root):
            path = repository.top / path.relative_to(root)
        name = repository.relative(path)
        if name and repository.objects(commit, [name]):
            sidecars = map(str, sidecar_paths(name)) if Path(name).suffix else ()
            repository.check_out(commit, [name, *sidecars], root)
            return replace(source, location=root / name)
        if not path.exists() or (name and repository.objects(self._committed, [name])):
            return None
        self.untracked.add(Path(name or path))
        return replace(source, location=path)

    def _pick(self, cases: Sequence[Case]) -> Case | None:
        """The case with this id, or else the one that has become it."""
        if same := [case for case in cases if case.id == self._id]:
            return same[0]
        # A file that cannot be read is one case, whose id names no entry point.
        file = self._id.partition(":")[0]
        if same := [c for c in cases if c.id == file or c.id.startswith(f"{self._id}:")]:
            return same[0]
        if self._at_tip is None or not isinstance(entry := self._at_tip.entry, Entry):
            return None
        gone = (case for case in cases if case.id not in self._others)
        namesakes = [c for c in gone if isinstance(c.entry, Entry) and c.entry.name == entry.name]
        equal = [c for c in namesakes if isinstance(c.entry, Entry) and c.entry.data == entry.data]
        return next((each[0] for each in (namesakes, equal) if len(each) == 1), None)


def _names(pattern: str, case_id: str) -> bool:
    """Whether a key of the manifest's `cases` stands for an id."""
    return fnmatchcase(case_id, "*".join(map(glob.escape, pattern.split("*"))))
