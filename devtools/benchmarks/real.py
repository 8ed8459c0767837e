"""Benchmarks on MLX's kernels."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from devtools.benchmarks.measuring import (
    M2V_GATES,
    METAL2VULKAN,
    Figure,
    Laps,
    median_seconds,
    one_core,
    run,
)
from devtools.samples import metallib, real_library
from metal2vulkan import Entry, Tier, TransformOptions, tools
from metal2vulkan.host import pipeline
from metal2vulkan.host.observer import Observer
from metal2vulkan.read.llvm import normal_form


def _sample_library(sample: Sequence[Entry], scratch: Path) -> Path:
    path = scratch / "sample.metallib"
    path.write_bytes(metallib([(entry.name, entry.stored()) for entry in sample]))
    return path


def phases(sample: Sequence[Entry], scratch: Path) -> Iterator[Figure]:
    """Our time for one kernel by phase, in one process, and the floor that LLVM sets."""
    laps, floor = Laps(), Laps()
    validator, options = tools.require_validator(), TransformOptions()
    observer = Observer(lambda name, _: laps.end(name))
    for entry in sample:
        laps.start()
        data = entry.data
        laps.end("container")
        program = pipeline.prepare(data, entry.name, None, options, observer)
        laps.end("rest of prepare")
        spirv = pipeline.emit(program, Tier.Primary).spirv
        laps.end("emit")
        validator.require_valid(spirv, in_process=True)
        laps.end("validate")
    for entry in sample:
        data = entry.data
        floor.start()
        normal_form(data)
        floor.end("floor: LLVM's parse, passes and print")
    for name, seconds in (*laps.items(), ("all phases", sum(laps.values())), *floor.items()):
        yield Figure(name, 1000 * seconds / len(sample), "ms")


def throughput(sample: Sequence[Entry], scratch: Path) -> Iterator[Figure]:
    """`--all` on one core, against llvm-dis and spirv-val on each module: medians of 5 turns."""
    library = _sample_library(sample, scratch)
    validator = tools.require_validator().path
    lines = ["set -e"]
    for number, entry in enumerate(sample):
        (air := scratch / f"{number}.air").write_bytes(entry.data)
        module = scratch / "out" / f"{entry.name}.spv"
        lines.append(shlex.join(["llvm-dis", str(air), "-o", str(scratch / "text.ll")]))
        lines.append(shlex.join([validator, "--target-env", tools.TARGET_ENV, str(module)]))
    (scratch / "others.sh").write_text("\n".join(lines))
    commands = (
        (METAL2VULKAN, library, "--all", "-o", scratch / "out", "-j", 1),
        ("sh", scratch / "others.sh"),
    )
    with one_core():
        ours, others = median_seconds(commands, turns=5)
    yield Figure("metal2vulkan --all, a kernel", 1000 * ours / len(sample), "ms")
    yield Figure("llvm-dis and spirv-val, a kernel", 1000 * others / len(sample), "ms")
    yield Figure("ratio", ours / others, "x", at_most=0.5)


def library(sample: Sequence[Entry], scratch: Path) -> Iterator[Figure]:
    """The whole library: two workers against one, the harness against the command, and memory."""
    whole = real_library("mlx")
    part = run(METAL2VULKAN, _sample_library(sample, scratch), "--all", "-o", scratch / "part")
    one, two = (run(METAL2VULKAN, whole, "--all", "-o", scratch / f"j{n}", "-j", n) for n in (1, 2))
    rate = run(M2V_GATES, "rate", whole, "-n", 2, "--no-cache")
    yield Figure("--all -j 1", one.seconds, "s")
    yield Figure("--all -j 2", two.seconds, "s")
    yield Figure("m2v-gates rate -n 2", rate.seconds, "s")
    yield Figure("speed of -j 2 over -j 1", one.seconds / two.seconds, "x", at_least=1.8)
    yield Figure("time of rate over --all", rate.seconds / two.seconds, "x", at_most=1.2)
    yield Figure(f"largest process, {len(sample)} kernels", part.peak_mib, "MiB")
    yield Figure("largest process, all kernels", max(one.peak_mib, two.peak_mib), "MiB", 500)
    yield Figure("largest process of rate", rate.peak_mib, "MiB", at_most=500)


def startup(sample: Sequence[Entry], scratch: Path) -> Iterator[Figure]:
    """One small kernel from the command line: medians of 21 interleaved runs."""
    entry = sorted(sample, key=lambda entry: entry.size)[len(sample) // 10]
    (air := scratch / "small.air").write_bytes(entry.data)
    out = scratch / "small.spv"
    commands: dict[str, tuple[object, ...]] = {
        "import llvmlite.binding": (sys.executable, "-c", "import llvmlite.binding"),
        "an .air file": (METAL2VULKAN, air, out),
        "out of the library": (METAL2VULKAN, entry.path, out, "--entry", entry.name),
    }
    base, *ours = median_seconds(commands.values(), turns=21)
    for name, seconds in zip(commands, (base, *ours), strict=True):
        yield Figure(name, 1000 * seconds, "ms")
    yield Figure("the slower of the two, over the import", max(ours) / base, "x", at_most=3)
