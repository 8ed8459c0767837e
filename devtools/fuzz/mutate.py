"""Damages real libraries, and checks that each copy ends in a valid module or a clear error."""

from __future__ import annotations

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Final

from devtools.fuzz.damage import damage_bytes
from devtools.fuzz.targets import is_bug
from devtools.samples import ROOT, metallib, real_library
from metal2vulkan import Entry, TranslationError, open_library, run_cascade, tools
from metal2vulkan.container.cursor import Cursor
from metal2vulkan.container.metallib import find_metallibs

SOURCES: Final = ("mlx", "msplat", "impeller", "sdl2")
VALID: Final = "valid module"


def _libraries(source: str, rng: random.Random) -> list[bytes]:
    """The source's metallibs as Apple wrote them, or samples of one that is too large to copy."""
    path = real_library(source)
    if source == "mlx":
        chosen = rng.sample(open_library(path).entries, 200)
        return [metallib([(entry.name, entry.stored())]) for entry in chosen]
    data = path.read_bytes()
    return [data[library.start : library.end] for library in find_metallibs(Cursor(BytesIO(data)))]


def _target(original: tuple[Entry, ...], damaged: bytes) -> Entry:
    """The function whose module was hit, so that no mutation passes for being unread."""
    hit = (e for e in original if e.stored() != damaged[e.offset : e.offset + e.size])
    return next(hit, original[0])


def outcomes(count: int, seed: int) -> Iterator[tuple[bytes, str, TranslationError | None]]:
    """For each mutation: its bytes, the entry point that was tried, and the error if any."""
    rng = random.Random(seed)
    libraries = [_libraries(source, rng) for source in SOURCES]
    validator = tools.require_validator()
    for number in range(count):
        whole = rng.choice(libraries[number % len(SOURCES)])
        damaged = damage_bytes(whole, rng)
        name = _target(open_library(whole).entries, damaged).name
        cascade = run_cascade(damaged, entry=name)
        if cascade.error is None:
            validator.require_valid(cascade.unwrap().spirv)
        yield damaged, name, cascade.error


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--findings", type=Path, default=ROOT / "build" / "mutate")
    args = parser.parse_args()
    totals: Counter[str] = Counter()
    for number, (data, name, error) in enumerate(outcomes(args.count, args.seed)):
        if error is not None and is_bug(error):
            args.findings.mkdir(parents=True, exist_ok=True)
            (path := args.findings / f"{args.seed}-{number}.metallib").write_bytes(data)
            print(f"{path} --entry {name}: {ascii(error)[:300]}", flush=True)
            totals["BUG"] += 1
        else:
            totals[VALID if error is None else type(error).__name__] += 1
    for outcome, total in totals.most_common():
        print(f"{total:6}  {outcome}")
    return 1 if totals["BUG"] else 0


if __name__ == "__main__":
    sys.exit(main())
