"""Reads a repository's commits and files. It changes no file, index or reference of the user's."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from m2v_gates.errors import GateError
from m2v_gates.git import git

_SETTINGS: Final = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "log.showSignature": "false",
}
"""The user's own settings must neither run hooks, nor write into `.git`, nor add to the output."""
_SUBMODULE: Final = b"160000"
_LINK: Final = b"120000"


@dataclass(frozen=True)
class Commit:
    id: str
    """Empty for the working tree, which counts as a child of `HEAD`."""
    parents: tuple[str, ...]
    date: str = ""
    """When it was committed, in ISO 8601."""
    author: str = ""
    subject: str = ""

    @property
    def name(self) -> str:
        return self.id[:10] or "the working tree"

    def __str__(self) -> str:
        return f"{self.name} ({self.subject})" if self.subject else self.name


@dataclass(frozen=True)
class Repository:
    """Its methods take and give the paths of files as git does: from `top`, with slashes."""

    top: Path

    @staticmethod
    def holding(path: Path) -> Repository:
        """The repository around a file or a folder, which need not exist any more."""
        real = path.resolve()
        folder = next(each for each in (real, *real.parents) if each.is_dir())
        try:
            top = git(folder, "rev-parse", "--show-toplevel")
        except GateError as error:
            raise GateError(f"{path} is in no git repository: {error}") from None
        return Repository(Path(os.fsdecode(top.removesuffix(b"\n"))).resolve())

    def relative(self, path: Path) -> str | None:
        """A path as git names it. None if it leads out of the repository."""
        real = path.resolve()
        return real.relative_to(self.top).as_posix() if real.is_relative_to(self.top) else None

    @property
    def is_shallow(self) -> bool:
        return self._text("rev-parse", "--is-shallow-repository") == "true"

    def commit(self, revision: str) -> Commit:
        try:
            found = self._text(
                "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
            )
        except GateError:
            advice = ", which is a shallow clone: `git fetch --unshallow`" * self.is_shallow
            raise GateError(f"there is no commit {revision!r} in {self.top}{advice}") from None
        return self.commits("-1", found)[0]

    def working_tree(self) -> Commit:
        return Commit("", (self.commit("HEAD").id,))

    def commits(self, *arguments: str) -> list[Commit]:
        """The commits that `git rev-list` lists for these arguments."""
        form = "--format=%H%x00%P%x00%cI%x00%an%x00%s"
        listed = self._git("rev-list", "--encoding=UTF-8", form, *arguments)
        rows = (line.split("\0") for line in listed.decode(errors="replace").split("\n"))
        return [Commit(row[0], tuple(row[1].split()), *row[2:]) for row in rows if len(row) == 5]

    def first_parents(self, tip: Commit) -> list[Commit]:
        """`tip`, its first parent, and so on to the root: the states that its branch has had."""
        line = self.commits("--first-parent", _committed(tip), "--")
        return line if tip.id else [tip, *line]

    def merge_base(self, one: Commit, other: Commit) -> Commit | None:
        try:
            return self.commit(self._text("merge-base", _committed(one), _committed(other)))
        except GateError:
            return None

    def path_between(self, ancestor: Commit, tip: Commit) -> list[Commit]:
        """A chain of commits from `ancestor` to `tip`, each a parent of the next.

        At a merge it keeps to the first parent, unless only another leads to `ancestor`.
        """
        between = self.commits("--ancestry-path", f"{ancestor.id}..{_committed(tip)}", "--")
        leading = {commit.id: commit for commit in (*between, ancestor)}
        chain = [tip]
        while chain[-1].id != ancestor.id:
            chain.append(next(leading[each] for each in chain[-1].parents if each in leading))
        return chain[::-1]

    def names_of(self, file: str, tip: Commit) -> list[str]:
        """The path of a file, and then those from which it was renamed, the latest first."""
        options = "--follow", "--first-parent", "-M30%", "--name-status", "-z", "--format="
        log = self._git("log", *options, _committed(tip), "--", file)
        words = map(os.fsdecode, log.split(b"\0")[:-1])
        names = [file]
        for status in words:
            if status.strip().startswith("C"):  # What it was copied from is another file.
                break
            names.append(next(words))
            if status.strip().startswith("R"):
                next(words)
        return list(dict.fromkeys(names))

    def objects(self, commit: Commit, paths: Iterable[str]) -> dict[str, str]:
        """The hash of each of these files and folders that a commit holds."""
        wanted = set(paths)
        found = {".": self._text("rev-parse", f"{commit.id}^{{tree}}")} if "." in wanted else {}
        if wanted - {"."}:
            listed = self._git("ls-tree", "-t", "-z", commit.id, "--", *(wanted - {"."}))
            for line in listed.split(b"\0")[:-1]:
                header, name = line.split(b"\t", 1)
                if os.fsdecode(name) in wanted and not header.startswith(_SUBMODULE):
                    found[os.fsdecode(name)] = header.split()[2].decode()
        return found

    def check_out(
        self, commit: Commit, paths: Iterable[str], into: Path, without: tuple[str, ...] = ()
    ) -> None:
        """Write a commit's files and folders below `into`, with what their links lead to.

        It goes through an index of its own, so that filters such as Git LFS give the real files.
        `without` has the suffixes of files to leave out.
        """
        wanted, written = set(paths), set[bytes]()
        while wanted:
            listed = self._git("ls-tree", "-r", "-z", commit.id, "--", *wanted).split(b"\0")[:-1]
            entries = {e for e in listed if not os.fsdecode(e).endswith(without)} - written
            written |= entries
            with tempfile.TemporaryDirectory(prefix="m2v-index-") as scratch:
                own = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
                lines = b"".join(entry + b"\0" for entry in sorted(entries))
                self._git("update-index", "-z", "--index-info", stdin=lines, variables=own)
                self._git("checkout-index", "--all", "--force", f"--prefix={into}/", variables=own)
            links = (os.fsdecode(e.split(b"\t", 1)[1]) for e in entries if e.startswith(_LINK))
            wanted = set(
                filter(None, (Repository(into.resolve()).relative(into / n) for n in links))
            )

    def _git(
        self, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None
    ) -> bytes:
        options = [word for pair in _SETTINGS.items() for word in ("-c", "=".join(pair))]
        options.append("--literal-pathspecs")
        return git(self.top, *arguments, stdin=stdin, options=options, variables=variables)

    def _text(self, *arguments: str) -> str:
        return self._git(*arguments).decode().strip()


def _committed(commit: Commit) -> str:
    """The id of a commit, or that of `HEAD` for the working tree."""
    return commit.id or commit.parents[0]
