"""Fixtures that write a small kernel and run it."""

import numpy as np
import pytest

from gates.tests.reference.kernels import kernel_text
from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.launch import Buffer, Launch
from m2v_gates.reference.scalars import decode


@pytest.fixture
def text():
    return kernel_text


@pytest.fixture
def run():
    """Runs a body, and returns the values in %out and the whole result."""

    def run(body, data=(0,), *, top="", element="i32", threads=32, group=None, count=None, **more):
        buffers = {
            0: data if isinstance(data, Buffer) else Buffer.of(element, data),
            1: Buffer.of(element, np.zeros(count or threads)),
        }
        launch = Launch(buffers, (threads, 1, 1), (group or threads, 1, 1), **more)
        result = Kernel(kernel_text(body, top)).run(launch, 1_000_000)
        return decode(element, result.outputs[1].data).tolist(), result

    return run
