"""PyTorch's `lgamma`, bound as PyTorch binds it. It needs only the kernel's bytes and a device."""

import math

import numpy as np

from m2v_gates.runner import Launch, run_kernel
from metal2vulkan import TransformOptions, translate_reflected_with_options

ENTRY = "lgamma_dense_float_float"
PER_THREAD = 4
"""The elements that each thread computes. The last thread may have fewer."""


def lgamma_on_vulkan(data, device):
    """Translates the kernel's AIR, runs it, and checks its result. Returns the greatest error, as a
    share of the result or of 1, whichever is more."""
    twelve = np.float32(12)  # Below it `log_gamma` calls `gamma`, and from it on the reverse.
    edges = [np.nextafter(twelve, 0), twelve, np.nextafter(twelve, 13), 1, 2, 0, np.nan]
    x = np.concatenate([np.geomspace(1e-6, 1e30, 500), np.arange(-30, 30, 1 / 8) + 1 / 16, edges])
    x = x.astype(np.float32)
    expected = np.array([math.lgamma(value) if value else math.inf for value in x.tolist()])

    options = TransformOptions(dispatch_threads=True)
    spirv, reflection = translate_reflected_with_options(data, options=options)
    assert reflection.assumed_recursion_depth is None and len(x) % PER_THREAD
    buffers = {0: np.full(len(x) + 1, 7, np.float32), 1: x, 2: np.uint32([len(x)])}
    launch = Launch(buffers, threads=(-(-len(x) // PER_THREAD), 1, 1))
    result = run_kernel(spirv, reflection, launch, device=device)

    *actual, beyond = result.buffers[0]
    assert beyond == 7 and not result.overruns
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)
    finite = np.isfinite(expected)
    errors = np.abs(np.array(actual)[finite] - expected[finite])
    return float((errors / np.maximum(np.abs(expected[finite]), 1)).max())
