"""Times four translated MLX kernels against GLSL of the same algorithms, on a GPU.

Both sides get the same buffers and grid, are checked against NumPy, and are timed in turns with
timestamp queries. The device needs subgroups of 32 lanes.
"""

from __future__ import annotations

import argparse
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Final

import numpy as np
from numpy.typing import NDArray

from devtools.samples import real_library
from m2v_gates.runner import Device, Launch, RunnerError, open_device, run_kernel
from metal2vulkan import ShaderReflection, TransformOptions, translate_reflected_with_options

HERE: Final = Path(__file__).parent
TARGET: Final = 1.15
ROUNDS: Final = 2
BUSY_SECONDS: Final = 2.0
"""An idle GPU takes a few tenths of a second to reach its working clock."""
MAX_REPEATS: Final = 8000
ROWS: Final = 4096
WIDTH: Final = 4096


@dataclass(frozen=True)
class Work:
    """An MLX kernel, a launch of it, and what buffer `output` must hold afterwards."""

    entry: str
    launch: Launch
    output: int
    expected: NDArray[np.floating]
    constants: dict[int, bool] = field(default_factory=dict)


def _random(*shape: int) -> NDArray[np.float32]:
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def add() -> Work:
    a, b = _random(2, ROWS * WIDTH)
    buffers = {0: a, 1: b, 2: np.zeros_like(a), 3: np.array([a.size], "u4")}
    return Work("vvn_Addfloat32", Launch(buffers, threads=a.size // 2, local_size=256), 2, a + b)


def softmax() -> Work:
    x = _random(ROWS, WIDTH)
    buffers = {0: x, 1: np.zeros_like(x), 2: np.array([WIDTH], "u4")}
    launch = Launch(buffers, groups=ROWS, local_size=WIDTH // 4)
    return Work("block_softmax_float32", launch, 1, np.exp(x) / np.exp(x).sum(1, keepdims=True))


def rms_norm() -> Work:
    x, weights = _random(ROWS, WIDTH), _random(WIDTH)
    scalars = np.array([1e-5], "f4"), np.array([WIDTH], "u4"), np.array([1], "u4")
    buffers = dict(enumerate((x, weights, np.zeros_like(x), *scalars)))
    expected = weights * x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5)
    return Work("rmsfloat32", Launch(buffers, groups=ROWS, local_size=WIDTH // 4), 2, expected)


def gemm() -> Work:
    n = 2048
    a, b = _random(2, n, n)
    shape = struct.pack("<8i3q3i4x", *[n] * 6, n // 64, n // 64, 0, 0, 0, 0, n // 16, 1)
    buffers = {0: a, 1: b, 3: np.zeros_like(a), 4: np.frombuffer(shape, "u1")}
    return Work(
        "steel_gemm_fused_nn_float32_float32_bm64_bn64_bk16_wm2_wn2",
        Launch(buffers, groups=(n // 64, n // 64), local_size=(32, 2, 2)),
        3,
        a @ b,
        # No batch, no addend, and sizes that are whole tiles.
        {10: False, 100: False, 110: False, 200: True, 201: True, 202: True},
    )


WORKS: Final[tuple[Callable[[], Work], ...]] = (add, softmax, rms_norm, gemm)


def compile_glsl(name: str) -> bytes:
    compiler = shutil.which("glslang") or "glslangValidator"
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.spv")
        arguments = ["--quiet", "--target-env", "vulkan1.3", "-o", str(module)]
        subprocess.run([compiler, *arguments, HERE / f"{name}.comp"], check=True)
        return module.read_bytes()


def seconds(spirv: bytes, reflection: ShaderReflection, work: Work, device: Device) -> float:
    """Checks a module's result, then times it: the median of the later half of many runs."""
    run = partial(run_kernel, spirv, reflection, work.launch, device=device)
    first = run(timed_repeats=4)
    margin = 1e-4 * float(np.abs(work.expected).max())
    np.testing.assert_allclose(first.buffers[work.output], work.expected, 1e-4, margin)
    repeats = min(MAX_REPEATS, 10 + int(BUSY_SECONDS / min(first.seconds)))
    return statistics.median(run(timed_repeats=repeats).seconds[repeats // 2 :])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m devtools.output_speed", description=__doc__)
    parser.add_argument("--device", help="an index, a kind such as discrete, or part of a name")
    device = open_device(parser.parse_args().device)
    library = real_library("mlx")
    print(f"{device.facts}\n{'kernel':10}{'ours, us':>12}{'GLSL, us':>12}{'ratio':>8}")
    worst = 0.0
    for make in WORKS:
        work = make()
        options = TransformOptions(constants=work.constants)
        spirv, reflection = translate_reflected_with_options(
            library, options=options, entry=work.entry
        )
        sides = spirv, compile_glsl(make.__name__)
        rounds = [[seconds(s, reflection, work, device) for s in sides] for _ in range(ROUNDS)]
        ours, theirs = np.median(rounds, axis=0)
        worst = max(worst, ours / theirs)
        print(f"{make.__name__:10}{ours * 1e6:12.1f}{theirs * 1e6:12.1f}{ours / theirs:8.2f}")
    print(f"target: at most {TARGET}, {'met' if worst <= TARGET else 'missed'}")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RunnerError as error:
        sys.exit(f"cannot run the benchmark: {error}")
