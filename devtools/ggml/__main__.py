"""Runs a quantized llama block on llama.cpp's kernels, and prints its errors against NumPy.

Each variant runs a prefill and two decode steps, with separate results and then in place. A
kernel's error is a share of what its roundings allow, so above 1 it is wrong. Exits with 1 if a
kernel or the block's output is wrong.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from devtools.ggml.backend import Backend
from devtools.ggml.block import TOLERANCE, VARIANTS, BatchResult, run_block
from devtools.ggml.graph import Step
from devtools.samples import real_library
from m2v_gates.runner import RunnerError, open_device
from metal2vulkan import SimdMode, TransformOptions, TranslationError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m devtools.ggml", description=__doc__)
    add = parser.add_argument
    add("--device", help="strict, an index, a kind such as discrete, or part of a name")
    add("--simd", choices=[mode.value for mode in SimdMode], default="native", help="(native)")
    add("--library", type=Path, help="ggml's default.metallib (by default, that of the corpus)")
    add("--variant", choices=VARIANTS, action="append", help="only this one; repeatable")
    add("--no-validate", action="store_true", help="do not run spirv-val")
    return parser


def _print_kernels(steps: Iterable[Step]) -> None:
    """Prints the worst step of each kernel, apart for those that lack a source."""
    by_error = sorted(steps, key=lambda step: step.error)
    worst = {step.kernel + ", a source absent" * step.lacks_source: step for step in by_error}
    print(f"\n{'kernel':48}error / bound")
    for name, step in sorted(worst.items()):
        print(
            f"{name:48}{step.error:13.3g}{'' if step.is_right else '  WRONG'} {step.fault}".strip()
        )


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    library = arguments.library or real_library("ggml")
    device = None if arguments.device == "strict" else open_device(arguments.device)
    print(device.facts if device else "the strict executor")
    print(f"\n{'variant':24}the output's error in each batch (at most {TOLERANCE:.4f})")
    results: list[BatchResult] = []
    for in_place in (False, True):
        options = TransformOptions(
            simd=arguments.simd, in_place=in_place, validate=not arguments.no_validate
        )
        for name in arguments.variant or VARIANTS:
            batches = run_block(
                Backend(library, options, device), VARIANTS[name], in_place=in_place
            )
            errors = "  ".join(f"{b.error:.4f}{'' if b.is_right else ' WRONG'}" for b in batches)
            print(f"{name + ', in place' * in_place:24}{errors}", flush=True)
            results += batches
    _print_kernels(step for batch in results for step in batch.steps)
    return 0 if all(batch.is_right for batch in results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RunnerError, TranslationError) as error:
        sys.exit(f"cannot run the block: {error}")
