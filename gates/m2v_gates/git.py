"""Runs git, and exports files from a revision."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from m2v_gates.errors import GateError


def git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    options: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
) -> bytes:
    """The output of a git command in the repository that holds `folder`.

    `options` are git's own, which go before the command. `variables` add to its environment.
    """
    command = ["git", "-C", str(folder), *options, *arguments]
    environment = {**os.environ, **(variables or {})}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except OSError as error:
        raise GateError(f"cannot run git: {error}") from None
    if done.returncode:
        raise GateError(
            f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}"
        )
    return done.stdout


def export(revision: str, folder: Path, into: Path, *names: str) -> None:
    """Write what `folder` held at a revision, or only these files of it, into another folder."""
    commit = git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    tree = ("ls-tree", "-r", "-z", commit.decode().strip(), "--", *names)
    listing = git(folder, *tree).split(b"\0")[:-1]
    files = [line.split(b"\t", 1) for line in listing if line.startswith(b"100")]
    request = b"".join(header.split()[2] + b"\n" for header, _ in files)
    blobs = git(folder, "cat-file", "--batch", stdin=request)
    start = 0
    for _, name in files:
        body = blobs.index(b"\n", start) + 1
        end = body + int(blobs[start:body].split()[2])
        target = into / os.fsdecode(name)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(blobs[body:end])
        start = end + 1
