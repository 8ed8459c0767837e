"""Options that change how a host drives a module: constants, grids, offsets and features."""

from dataclasses import replace

import numpy as np
import pytest

from m2v_gates.inputs.sidecar import read_launches
from m2v_gates.runner import Pointer
from metal2vulkan import TransformOptions, run_cascade, specialize_function_constants
from metal2vulkan.errors import TierError, TranslationError

NARROW_STORAGE = ("storageBuffer8BitAccess", "storageBuffer16BitAccess")
TIERS = ("primary", "raw", "raw-threadgroup", "psb", "bda")


def slots(module):
    return {binding.metal_index for binding in module.reflection.bindings}


@pytest.mark.parametrize("route", ["baked", "specialized", "patched", "half patched"])
@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("scalars", "scalars"),
        ("vectors", "vectors"),
        ("defaults", "defaults"),
        ("arguments", "optional"),
    ],
)
def test_every_route_of_a_constant_computes_the_same(own, translate, vulkan, name, entry, route):
    launches = read_launches(own(f"constants/{name}", ".toml").decode(), entry)
    assert launches
    for launch in launches:
        given = list(launch.constants.items())
        baked = given if route == "baked" else []
        patched = {"patched": given, "half patched": given[::2]}.get(route, [])
        module = translate(own(f"constants/{name}"), entry, constants=baked)
        module = replace(module, spirv=specialize_function_constants(module.spirv, patched))
        left = dict(item for item in given if item not in baked + patched)
        buffers = {slot: buffer.data for slot, buffer in launch.buffers.items()}
        after = vulkan(module, buffers, groups=1, local_size=launch.threadgroup, constants=left)
        np.testing.assert_array_equal(after[0], launch.expected[0].data)


def test_an_argument_vanishes_only_when_it_is_baked_away(own, translate):
    text = own("constants/arguments")
    assert slots(translate(text, "optional")) == {0, 1, 2}
    assert slots(translate(text, "optional", constants={0: True})) == {0, 1, 2}
    assert slots(translate(text, "optional", constants={0: False})) == {0, 1}


@pytest.mark.parametrize("threads", [1, 7, 8, 9, 23, 24])
def test_a_partial_threadgroup_passes_its_barrier(own, translate, vulkan, threads):
    module = translate(own("threads/dispatch"), "reversed", dispatch_threads=True)
    values = np.arange(1, 25, dtype=np.uint32)
    after = vulkan(module, {0: np.zeros_like(values), 1: values}, threads=threads, local_size=8)
    expected = np.concatenate([values[:threads][n : n + 8][::-1] for n in range(0, threads, 8)])
    assert after[0].tolist() == [*expected, *[0] * (24 - threads)]


@pytest.mark.parametrize("grid", [(6, 4, 6), (5, 3, 4), (1, 4, 5), (2, 1, 1)])
def test_built_ins_describe_a_grid_that_is_cut_on_every_side(own, translate, vulkan, grid):
    size = np.array([3, 2, 3])
    module = translate(own("threads/positions"), "as_uint3", dispatch_threads=True)
    expected = np.zeros((6, 4, 6, 7, 4), np.uint32)
    after = vulkan(module, {0: expected}, threads=grid, local_size=tuple(size))
    for position in np.ndindex(*grid):
        group, local = divmod(np.array(position), size)
        actual_size = np.minimum(size, grid - group * size)
        row = (position, local, group, grid, actual_size, size, np.ceil(grid / size))
        expected[position[::-1]][:, :3] = row
    np.testing.assert_array_equal(after[0], expected)


@pytest.mark.parametrize("tier", TIERS)
def test_buffers_start_at_any_byte_that_their_type_allows(own, translate, vulkan, tier):
    module = translate(own("memory/layout"), "neighbours", buffer_offsets=True, tier=tier)
    source = np.arange(40, dtype=np.uint8)
    for first, second in ((0, 0), (1, 2), (2, 7), (7, 1)):
        buffers = {0: np.full(24, 99, np.uint8), 1: source}
        after = vulkan(module, buffers, groups=1, local_size=5, offsets={0: first, 1: second})
        copied = source[second:][:25].reshape(5, 5)[:, 2:].reshape(-1)
        assert after[0].tolist() == [*[99] * first, *copied, *[99] * (9 - first)]


@pytest.mark.parametrize("tier", TIERS)
def test_a_vector_is_read_at_an_offset_finer_than_vulkans(own, translate, vulkan, tier):
    module = translate(own("memory/layout"), "three_lanes", buffer_offsets=True, tier=tier)
    buffers = {0: np.zeros(12, np.float32), 1: np.arange(1, 9, dtype=np.float32)}
    after = vulkan(module, buffers, groups=1, local_size=2, offsets={0: 16, 1: 4})
    assert after[0].tolist() == [0, 0, 0, 0, 2, 3, 4, 0, 5, 6, 7, 0]


@pytest.mark.parametrize(
    ("name", "entry", "excluded", "tier"),
    [
        ("raw", "bytes", (), "primary"),
        ("raw", "bytes", NARROW_STORAGE[:1], "raw"),
        ("raw", "bytes", NARROW_STORAGE[1:], "primary"),
        ("raw", "packed_halves", NARROW_STORAGE[1:], "raw"),
        ("raw", "packed_halves", ("bufferDeviceAddress",), "primary"),
        ("raw-threadgroup", None, (*NARROW_STORAGE, "bufferDeviceAddress"), "raw-threadgroup"),
        ("psb", "nine_buffers", NARROW_STORAGE, "psb"),
        ("bda", "argument_buffer", NARROW_STORAGE, "bda"),
    ],
)
def test_excluded_features_drive_the_cascade(own, name, entry, excluded, tier):
    options = TransformOptions(excluded_features=excluded)
    cascade = run_cascade(own(f"tiers/{name}"), options=options, entry=entry, isolate=False)
    *passed, last = cascade.attempts
    assert [attempt.tier for attempt in cascade.attempts] == list(TIERS[: TIERS.index(tier) + 1])
    assert all(isinstance(attempt.error, TierError) for attempt in passed)
    assert set(excluded).isdisjoint(last.unwrap().reflection.required_features)


def test_addresses_work_without_narrow_storage(own, translate, vulkan):
    module = translate(own("tiers/bda"), "argument_buffer", excluded_features=NARROW_STORAGE)
    buffers = {
        1: np.uint64([3, 0, 0]),
        "to": np.zeros(4, np.uint32),
        "from": np.uint16([1, 2, 3, 4]),
    }
    pointers = [Pointer(1, 8, "to", 4), Pointer(1, 16, "from", 2)]
    after = vulkan(module, buffers, groups=1, local_size=3, pointers=pointers)
    assert after["to"].tolist() == [0, 6, 9, 12]


def test_a_feature_that_no_tier_avoids_is_named(own, translate):
    with pytest.raises(TranslationError, match="shaderInt64"):
        translate(own("atomics/long"), "extremes", excluded_features=["shaderInt64"])
