"""Fuzzes the parsers with atheris, and saves one input for each kind of failure."""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["metal2vulkan", "m2v_gates"]):
    import metal2vulkan.host.pipeline  # noqa: F401  (the cascade would import it too late)
    from devtools.fuzz.targets import TARGETS
    from devtools.samples import ROOT

_STOPPED = (70, 71, 77)
"""libFuzzer's exit codes when an input took too long, took too much memory, or aborted."""


def fuzz(name: str, seconds: int, folder: Path) -> None:
    """Never returns: libFuzzer ends the process."""
    target = TARGETS[name]
    inputs = folder / "inputs"
    inputs.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (inputs / f"seed-{number}").write_bytes(seed)

    def run(data: bytes) -> None:
        try:
            target.run(data)
        except Exception as error:
            frame = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
            finding = folder / f"bug-{Path(frame.filename).stem}-{frame.lineno}"
            if not finding.exists():
                finding.write_bytes(data)
                print(f"{finding}: {ascii(error)[:300]}", flush=True)

    def mutate(data: bytes, max_size: int, seed: int) -> bytes:
        rng = random.Random(seed)
        if data and rng.random() < (0.9 if name == "llvm-text" else 0.2):
            return target.damage(data, rng)[:max_size]
        return bytes(atheris.Mutate(data, max_size))

    flags = [f"-max_total_time={seconds}", "-timeout=60", f"-artifact_prefix={folder}/"]
    flags += ["-verbosity=0", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(inputs), *flags], run, custom_mutator=mutate)
    atheris.Fuzz()


def campaign(name: str, seconds: int, root: Path) -> bool:
    """Whether nothing was found. An abort in LLVM is no finding, since a worker survives it."""
    folder = root / name
    for old in folder.glob("*-*"):
        old.unlink()
    deadline = time.monotonic() + seconds
    code = _STOPPED[0]
    while code in _STOPPED and (left := round(deadline - time.monotonic())) > 0:
        options = ["--here", f"--seconds={left}", f"--folder={root}"]
        code = subprocess.call([sys.executable, "-m", "devtools.fuzz", name, *options])
    aborts = len(list(folder.glob("crash-*")))
    findings = len(list(folder.glob("*-*"))) - aborts
    print(f"{name}: {findings} findings, {aborts} aborts in LLVM, last exit code {code}")
    return not findings and code in (0, *_STOPPED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="|".join(TARGETS), help="default: all")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "fuzz")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}")
    failed = False
    for name in args.targets or TARGETS:
        if args.here:
            fuzz(name, args.seconds, args.folder / name)
        failed |= not campaign(name, args.seconds, args.folder)
    return int(failed)


sys.exit(main())
