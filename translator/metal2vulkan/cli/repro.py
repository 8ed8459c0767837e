"""Repro bundles: a folder with the failing input, the error, and a script that replays it."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path

from metal2vulkan import __version__, env_vars, limits
from metal2vulkan.cli.arguments import flag_words, option_words
from metal2vulkan.container import Entry, Module
from metal2vulkan.files import printable, safe_name


def _input(source: Module | str) -> tuple[str, bytes | Path] | None:
    """The input's name in the bundle, and its bytes; or its path if it is too large to copy."""
    if isinstance(source, Module) and source.size <= limits.MAX_MODULE_BYTES:
        stored = source.stored()
        return "input.air" if b"\0" in stored else "input.ll", stored
    path = Path((source.path or "") if isinstance(source, Module) else source)
    if not path.is_file():
        return None
    small = path.stat().st_size <= limits.MAX_MODULE_BYTES
    return safe_name(f"input{path.suffix}"), path.read_bytes() if small else path.absolute()


def _script(words: list[str]) -> str:
    lines = ["#!/bin/sh", 'cd "$(dirname "$0")" || exit 2']
    for variable in (env_vars.SPIRV_VAL, env_vars.TIMEOUT):
        if value := variable.get():
            value = os.path.abspath(value) if os.sep in value else value
            lines.append(
                f'[ -n "${variable.name}" ] || export {variable.name}={shlex.quote(value)}'
            )
    lines += [
        f"python={shlex.quote(sys.executable)}",
        '[ -x "$python" ] || python=python3',
        f'exec "$python" -m metal2vulkan {shlex.join(words)} "$@"',
    ]
    return "\n".join(lines) + "\n"


def write_bundle(args: argparse.Namespace, source: Module | str, why: str) -> Path | None:
    """The new bundle, or None if there is no input to put in one."""
    found = _input(source)
    if found is None:
        return None
    name, contents = found
    entry = source.name if isinstance(source, Entry) else args.entry
    root = env_vars.REPRO_DIR.get() or f"{tempfile.gettempdir()}/metal2vulkan-repros-{os.getuid()}"
    os.makedirs(root, exist_ok=True)
    title = safe_name(entry or Path(args.input).name)
    bundle = Path(tempfile.mkdtemp(prefix=f"{title}-", dir=root))
    if isinstance(contents, Path):
        (bundle / name).symlink_to(contents)
    else:
        (bundle / name).write_bytes(contents)
    words = [name, "out.spv", *option_words(args)]
    if entry is not None:
        words += flag_words("--entry", entry.replace("\0", ""))
    if args.emit_meta:
        words += ["--emit-meta", "out.json"]
    (bundle / "repro.sh").write_bytes(os.fsencode(_script(words)))
    (bundle / "repro.sh").chmod(0o755)
    lines = [f"metal2vulkan {__version__}", *map(printable, why.splitlines())]
    (bundle / "error.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return bundle
