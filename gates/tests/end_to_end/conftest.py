"""The translator, the runner and the reference, each as one call."""

from pathlib import Path

import numpy as np
import pytest

from m2v_gates.execution.drivers import judge_device
from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.launch import Buffer, Launch
from m2v_gates.runner import Launch as HostLaunch
from m2v_gates.runner import run_kernel
from metal2vulkan import TransformOptions, open_library, run_cascade

CORPUS = Path(__file__).parents[3] / "corpus"


@pytest.fixture(autouse=True)
def verified(monkeypatch):
    monkeypatch.setenv("METAL2VULKAN_VERIFY", "1")


@pytest.fixture(scope="session")
def own():
    """`own("tiers/psb")` is the text of that file of the corpus."""
    return lambda name, suffix=".ll": (CORPUS / name).with_suffix(suffix).read_bytes()


@pytest.fixture(scope="session")
def mlx(real):
    library = open_library(real("mlx"))
    return lambda name: library.find(name).data


@pytest.fixture(scope="session")
def translate():
    def translate(data, entry=None, **given):
        options = TransformOptions(**{"simd": "emulate", **given})
        cascade = run_cascade(data, options=options, entry=entry, isolate=False)
        module = cascade.unwrap()
        assert cascade.validated
        return module

    return translate


@pytest.fixture(scope="session")
def vulkan():
    """Runs a module on lavapipe, and gives its buffers."""

    def run(module, buffers, **launch):
        device = judge_device({"device": "cpu"})
        launch = HostLaunch(buffers, **launch)
        result = run_kernel(module.spirv, module.reflection, launch, device=device)
        assert not result.overruns
        return result.buffers

    return run


@pytest.fixture(scope="session")
def reference():
    """Runs AIR in the reference, and gives its buffers as `vulkan` does."""

    def run(data, buffers, threads, local_size, constants, **more):
        given = {
            n: Buffer(np.frombuffer(array.tobytes(), np.uint8)) for n, array in buffers.items()
        }
        launch = Launch(given, threads, local_size, constants=constants, **more)
        outputs = Kernel(data).run(launch).outputs
        return {n: outputs[n].data.view(a.dtype).reshape(a.shape) for n, a in buffers.items()}

    return run
