"""Buffers that become uniform, or are left out, for a device with few storage buffers."""

from dataclasses import replace

import numpy as np
import pytest

from m2v_gates.inputs.sidecar import read_launches
from m2v_gates.measure.static_checks import static_faults
from m2v_gates.runner import Launch, open_device, run_kernel
from m2v_gates.strict import run_strictly
from metal2vulkan import TransformOptions, run_cascade, tensors
from metal2vulkan.target import DEFAULT

ARGUMENTS = "memory/constant_arguments"


def with_storage_buffers(count, **more):
    limits = {"maxPerStageDescriptorStorageBuffers": count, **more}
    return replace(DEFAULT, limits=tuple(sorted(limits.items())))


def uniform_bytes(module):
    bindings = module.reflection.bindings
    return {b.descriptor.binding: b.uniform_bytes for b in bindings if b.uniform_bytes}


@pytest.fixture
def checked(own):
    """Translates a case, and holds it to the static checks."""

    def translate(name, entry, **given):
        options = TransformOptions(simd="emulate", **given)
        module = run_cascade(own(name), None, options, entry=entry, isolate=False).unwrap()
        assert not list(static_faults(own(name), entry, options, module.spirv, module.reflection))
        return module

    return translate


def assert_computes(module, launch, slot, expected):
    """On the driver, under the validation layer, and in the strict executor."""

    def is_right(result):
        return result.buffers[slot].tolist() == list(expected)

    device = open_device("cpu", validation=True)
    result = run_kernel(module.spirv, module.reflection, launch, device=device)
    assert result.buffers[slot].tolist() == list(expected)
    assert result.messages == ()
    assert is_right(run_strictly(module.spirv, module.reflection, launch, is_right))


@pytest.mark.parametrize(
    ("count", "options", "uniform", "left_out"),
    [
        (6, {}, {}, []),
        (5, {}, {2: 16}, []),
        (3, {}, {2: 16, 3: 16, 4: 32}, []),
        (2, {}, {1: 48, 2: 16, 3: 16, 4: 32}, []),
        (1, {"tier": "raw"}, {1: 48, 2: 16, 3: 16, 4: 32}, [5]),
        (1, {"tier": "psb"}, {1: 48, 4: 32, 256: 48}, [5]),
        (0, {"tier": "bda"}, {256: 48}, []),
        (1, {"buffer_offsets": True}, {1: 304, 2: 272, 3: 272, 4: 288, 257: 32}, [5]),
    ],
)
def test_just_enough_buffers_move_and_the_results_stay(
    own, checked, count, options, uniform, left_out
):
    module = checked(ARGUMENTS, "members", profile=with_storage_buffers(count), **options)
    assert uniform_bytes(module) == uniform
    bindings = module.reflection.bindings
    assert [b.metal_index for b in bindings if b.unused and not b.descriptor] == left_out
    (stated,) = read_launches(own(ARGUMENTS, ".toml").decode(), "members")
    buffers = {slot: buffer.data for slot, buffer in stated.buffers.items()}
    offsets = {1: 248, 2: 252, 3: 1028, 4: 12} if "buffer_offsets" in options else {}
    for slot, offset in offsets.items():
        buffers[slot] = np.concatenate([np.full(offset, 0xEE, np.uint8), buffers[slot]])
    launch = Launch(buffers, groups=1, local_size=5, offsets=offsets)
    assert_computes(module, launch, 0, stated.expected[0].data.tolist())


def test_the_shapes_of_tensors_move(checked):
    module = checked("tensors/bound_product", "bound_product", profile=with_storage_buffers(3))
    assert uniform_bytes(module) == dict.fromkeys((224, 225, 226), tensors.SHAPE_BYTES)
    buffers = {
        0: np.float16([1, 2, 3, 99, 4, 5, 6, 99]),
        1: np.float16([[1, 10], [2, 20], [3, 30]]),
        2: np.full(6, 0.5, np.float32),
    }
    shapes = {0: tensors.pack_shape([3, 2], [1, 4]), 2: tensors.pack_shape([3, 2])}
    launch = Launch(buffers, groups=1, local_size=64, tensor_shapes=shapes)
    assert_computes(module, launch, 2, [0.5, 14.5, 140.5, 0.5, 32.5, 320.5])
