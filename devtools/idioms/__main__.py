"""Asks LLVM whether modules still hold an integer idiom that NVIDIA's compiler gets wrong.

It translates random kernels that are made of such idioms, or a draw from the project's corpus.
"""

from __future__ import annotations

import argparse
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from devtools.idioms.expressions import idiom_kernel
from devtools.idioms.model import find_idioms
from devtools.samples import ROOT
from m2v_gates.corpus.cases import load_cases
from m2v_gates.corpus.manifest import DEFAULT_MANIFEST, load_manifest
from m2v_gates.measure.translating import valid_module
from metal2vulkan import TranslationError, translate_sanitized_native

_MANIFEST = 'version = 1\n\n[sources.idioms]\npath = "."\norigin = "project"\nlicence = "MIT"\n'


def _generated(seeds: range) -> Iterator[tuple[str, bytes]]:
    for seed in seeds:
        yield f"seed {seed}", translate_sanitized_native(idiom_kernel(seed).text)


def _drawn(count: int, seed: int) -> Iterator[tuple[str, bytes]]:
    cases = load_cases(load_manifest(ROOT / DEFAULT_MANIFEST))
    for case in random.Random(seed).sample(cases, count):
        try:
            yield case.id, valid_module(case.loaded(), case.options, None).spirv
        except TranslationError:
            continue


def _write(folder: Path, seeds: range) -> None:
    folder.mkdir()
    (folder / "corpus.toml").write_text(_MANIFEST)
    for seed in seeds:
        kernel = idiom_kernel(seed)
        (folder / f"{kernel.idiom}_{seed}.ll").write_text(kernel.text)
        (folder / f"{kernel.idiom}_{seed}.toml").write_text(kernel.sidecar)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m devtools.idioms", description=__doc__)
    parser.add_argument("--count", type=int, default=2000, help="how many kernels (2000)")
    parser.add_argument("--seed", type=int, default=0)
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--corpus", action="store_true", help="draw them from the corpus")
    what.add_argument(
        "--write", type=Path, metavar="DIR", help="only write them, as a corpus to run on a GPU"
    )
    args = parser.parse_args()
    seeds = range(args.seed * args.count, (args.seed + 1) * args.count)
    if args.write:
        _write(args.write, seeds)
        return 0
    seen = exposed = 0
    for name, spirv in _drawn(args.count, args.seed) if args.corpus else _generated(seeds):
        seen += 1
        if idioms := find_idioms(spirv):
            exposed += 1
            print(f"{name}: {', '.join(sorted(idioms))}")
    print(f"{exposed} of {seen} modules have an idiom")
    return int(exposed > 0)


if __name__ == "__main__":
    sys.exit(main())
