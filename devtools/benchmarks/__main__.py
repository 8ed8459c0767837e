"""Measures speed and memory, with validation on and no cache. Exits 1 if a target is missed."""

from __future__ import annotations

import argparse
import os
import platform
import random
import sys
import tempfile
from pathlib import Path

from devtools.benchmarks import harness, hosts, real, scaling
from devtools.samples import real_library
from metal2vulkan import env_vars, open_library, tools

BENCHMARKS = {
    function.__name__: function
    for function in (
        real.phases,
        real.throughput,
        real.startup,
        hosts.serving,
        hosts.cache,
        scaling.scaling,
        real.library,
        harness.gates,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="|".join(BENCHMARKS), help="default: all")
    parser.add_argument("--sample", type=int, default=1000, help="the number of MLX kernels")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if unknown := set(args.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    os.environ.pop(env_vars.TRANSLATION_CACHE.name, None)
    sample = random.Random(args.seed).sample(open_library(real_library("mlx")).entries, args.sample)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"{tools.require_validator().version()}; {args.sample} kernels, seed {args.seed}")
    missed = False
    for name in args.names or BENCHMARKS:
        print(f"\n{name}. {BENCHMARKS[name].__doc__}")
        with tempfile.TemporaryDirectory() as scratch:
            for figure in BENCHMARKS[name](sample, Path(scratch)):
                print(figure, flush=True)
                missed |= not figure.met
    return int(missed)


sys.exit(main())
