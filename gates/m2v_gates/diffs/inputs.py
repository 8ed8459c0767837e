"""The corpus as a git revision held it: the inputs from before a recompile."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from m2v_gates import git
from m2v_gates.corpus.cases import Case, sidecar_paths
from m2v_gates.corpus.manifest import Manifest, Source, load_manifest
from m2v_gates.corpus.profile_cases import load_with_profiles
from m2v_gates.corpus.profiles import GivenProfile, profile_of, without_profile


def cases_at(revision: str, corpus: Path, ids: Collection[str]) -> list[Case]:
    """Those of these cases that a revision had, with its manifest and sidecars, and in memory.

    A wheel is the one pinned then. What git did not hold is taken from the working tree.
    """
    corpus = corpus.resolve()
    folder = corpus if corpus.is_dir() else corpus.parent
    top = Path(os.fsdecode(git.git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n")))
    with tempfile.TemporaryDirectory(prefix="m2v-inputs-") as scratch:

        def then(path: Path) -> Path:
            if not (path := path.resolve()).is_relative_to(top):
                return path
            files = [path, *sidecar_paths(str(path))] if path != top else [path]
            git.export(revision, top, Path(scratch), *(str(f.relative_to(top)) for f in files))
            copy = Path(scratch, path.relative_to(top))
            return copy if copy.exists() else path

        def relocated(source: Source, manifest: Manifest) -> Source:
            if not isinstance(source.location, Path):
                return source
            # The manifest's copy gives paths from its own folder, which need not exist there.
            written = os.path.relpath(source.location, manifest.path.parent)
            return replace(source, location=then(corpus.parent / written))

        def fetch(profile: GivenProfile | None) -> None:
            """Put a profile's file where the manifest's copy looks for it."""
            if profile and (path := Path(profile.given)).is_relative_to(scratch):
                then(top / path.relative_to(scratch))

        manifest = _narrowed(load_manifest(then(corpus)), ids)
        for floor in manifest.profiles:
            fetch(floor.profile)
        for rule in manifest.rules.values():
            fetch(rule.profile)
        sources = tuple(relocated(source, manifest) for source in manifest.sources)
        cases = load_with_profiles(replace(manifest, sources=sources))
        return [case.loaded() for case in cases if case.id in ids]


def _narrowed(manifest: Manifest, ids: Collection[str]) -> Manifest:
    """The manifest without the profiles and the sources that none of `ids` has, unless a rule may
    concern those sources too."""
    names = {without_profile(case_id).partition("/")[0] for case_id in ids}
    floors = tuple(floor for floor in manifest.profiles if floor.name in set(map(profile_of, ids)))
    rules = {text: rule for text, rule in manifest.rules.items() if not profile_of(text)}
    manifest = replace(manifest, profiles=floors, rules=rules)
    if any("*" in pattern.partition("/")[0] for pattern in manifest.rules):
        return manifest
    sources = tuple(source for source in manifest.sources if source.name in names)
    rules = {text: rule for text, rule in manifest.rules.items() if text.partition("/")[0] in names}
    return replace(manifest, sources=sources, rules=rules)
