"""A kernel whose tensors the host binds, from made-up launches to a replayed bundle."""

from dataclasses import replace

import pytest

from gates.tests.reference.tensor_kernels import bound_product
from m2v_gates.execution.bundles import read_case
from m2v_gates.execution.judging import judge
from m2v_gates.execution.replay import main
from m2v_gates.verdicts import Status, Subject, ValidModule
from metal2vulkan import TransformOptions, translate_reflected_with_options
from metal2vulkan.tensors import NULL_SHAPE

NULL_INPUTS = """
[[run]]
threadgroup = 32
tensors = { 0 = "null", 1 = "null", 2 = { extents = [2, 3] } }
buffers.2 = { type = "f32", count = 6 }
expected.2 = { type = "f32", values = [0, -1, 0] }
"""


def verdict(sidecar=None, tamper=lambda module: module, **settings):
    data = bound_product().text().encode()

    def translate(options):
        return tamper(ValidModule(*translate_reflected_with_options(data, options=options)))

    case = "own/bound.ll:k", "k", "kernel", data, sidecar, TransformOptions()
    return judge(Subject(*case, translate, lambda: None, {"device": "cpu", **settings}))


@pytest.mark.parametrize("device", ["cpu", "strict"])
@pytest.mark.parametrize("sidecar", [None, NULL_INPUTS], ids=["made up", "null"])
def test_it_matches(device, sidecar):
    assert verdict(sidecar, device=device).status is Status.Match


def test_a_shape_that_belongs_to_another_tensor_is_a_mismatch():
    def swap_shapes(module):
        bindings = [
            replace(b, metal_index=2 - b.metal_index) if b.kind == "TensorShape" else b
            for b in module.reflection.bindings
        ]
        return ValidModule(module.spirv, replace(module.reflection, bindings=tuple(bindings)))

    assert verdict(NULL_INPUTS, swap_shapes, device="strict").status is Status.Mismatch


def test_a_bundle_keeps_the_shapes(tmp_path, capsys):
    verdict(NULL_INPUTS, export=tmp_path)
    (path,) = (tmp_path / "cases").iterdir()
    shapes = read_case(path).trials[0].launch.tensor_shapes
    assert [shape == NULL_SHAPE for shape in shapes.values()] == [True, True, False]
    assert main(["--device", "cpu"], tmp_path) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == ["sidecar", "1", "0", "0"]
