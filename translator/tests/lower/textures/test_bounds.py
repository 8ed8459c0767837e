"""Out of bounds, reads give zero and writes are ignored: on a driver and in the strict executor."""

import itertools

import numpy as np
import pytest

from m2v_gates.runner import Launch, open_device, run_kernel
from m2v_gates.runner.images import DeviceImage
from m2v_gates.runner.textures import Texture
from m2v_gates.strict import run_strictly
from translator.tests.cases import Translated

ROBUST = "robustImageAccess"
SIZES = {"x": 5, "y": 5, "z": 2, "l": 2, "f": 6, "s": 4}
AXES = {
    "1d": "x",
    "1d_array": "lx",
    "2d": "yx",
    "2d_array": "lyx",
    "2d_ms": "yxs",
    "2d_ms_array": "lyxs",
    "3d": "zyx",
    "cube": "fyx",
    "cube_array": "lfyx",
    "buffer": "x",
}
LAST = 0xFFFFFFFF
WRAPS_TO_A_FACE = 0x2AAAAAAB
"""A layer that, times six, is 2 in 32 bits."""
PLACES = np.array(
    list(
        itertools.product(
            (0, 2, 5, LAST), (1, 5), (1, 2, WRAPS_TO_A_FACE), (2, 3), (0, 1, 2, 4, 16, 32, LAST)
        )
    ),
    np.uint32,
)
"""As corpus/textures/out_of_bounds.ll takes them."""


@pytest.fixture(scope="module", params=["driver", "strict"])
def run(request):
    def run(module, threads, buffers, texture):
        launch = Launch(buffers, threads, local_size=(1, 1, 1), textures={0: texture})
        if request.param == "strict":
            return run_strictly(module.spirv, module.reflection, launch)
        device = open_device("cpu", validation=True)
        result = run_kernel(module.spirv, module.reflection, launch, device=device)
        assert not result.messages
        return result

    return run


def pyramid(shape, channels=4, dtype=np.float32):
    """Two levels, if the shape can have more than one. No texel is zero."""
    axes = AXES[shape]
    for level in range(2 if "y" in axes and "s" not in axes else 1):
        sizes = [SIZES[axis] >> level * (axis in "xyz") for axis in axes]
        count = np.prod(sizes) * channels
        yield (10_000 * level + 10 + np.arange(count)).astype(dtype).reshape(*sizes, channels)


def named(shape, levels, has_level=True):
    """For each place that is in bounds: its number, its level and its index in that."""
    axes = AXES[shape]
    for number, (x, y, z, half, last) in enumerate(PLACES.tolist()):
        index = tuple({"x": x, "y": y, "z": z, "l": z, "f": 2 * half, "s": last}[a] for a in axes)
        level = last if has_level and "s" not in axes and shape != "buffer" else 0
        if level < len(levels) and all(map(int.__lt__, index, levels[level].shape)):
            yield number, level, index


def assert_holds(texture, levels):
    for actual, expected in zip([texture.texels, *texture.mipmaps], levels, strict=True):
        assert np.array_equal(actual, expected)


@pytest.mark.parametrize("excluded", [(), (ROBUST,)])
@pytest.mark.parametrize(
    "name",
    [
        *(shape for shape in AXES if shape != "1d"),
        *("depth_2d", "depth_cube", "depth_cube_array"),
        *("writable_2d", "writable_3d", "writable_cube_array", "writable_buffer"),
    ],
)
def test_a_read(run, name, excluded):
    if name == "writable_buffer" and "Mesa 22." in open_device("cpu").facts.driver:
        pytest.skip("Mesa 22's lavapipe offers no read of a texel buffer without a format")
    shape, channels = (
        name.removeprefix("depth_").removeprefix("writable_"),
        1 if "depth" in name else 4,
    )
    levels = list(pyramid(shape, channels))
    if "depth" in name:
        levels = [level / 16384 for level in levels]
    expected = np.zeros((len(PLACES), channels), np.float32)
    for number, level, index in named(shape, levels):
        expected[number] = levels[level][index]
    assert expected.any()
    module = Translated("textures/out_of_bounds", f"read_{name}", excluded_features=excluded)
    buffers = {0: np.ones_like(expected), 1: PLACES}
    result = run(module, len(PLACES), buffers, Texture(levels[0], levels[1:]))
    assert np.array_equal(result.buffers[0], expected)


@pytest.mark.parametrize(
    ("entry", "options"),
    [
        ("read_2d", {}),
        ("read_writable_2d", {}),
        ("read_writable_2d", {"excluded_features": [ROBUST], "storage_formats": {0: "r32_sfloat"}}),
    ],
)
def test_an_alpha_that_the_format_lacks_is_one(run, entry, options):
    places = np.array([[5, 0, 0, 0, 0], [0, 0, 0, 0, 1]], np.uint32)
    module = Translated("textures/out_of_bounds", entry, **options)
    result = run(module, 2, {0: np.ones((2, 4), np.float32), 1: places}, next(pyramid("2d", 1)))
    assert result.buffers[0].tolist() == [[0, 0, 0, 1]] * 2


@pytest.mark.parametrize("shape", ["1d", "2d", "2d_array", "3d", "cube", "cube_array", "buffer"])
def test_a_write(run, shape):
    levels = list(pyramid(shape))
    outside = np.delete(PLACES, [number for number, _, _ in named(shape, levels)], axis=0)
    module = Translated("textures/out_of_bounds", f"write_{shape}")
    texture = Texture(levels[0], levels[1:])
    assert_holds(run(module, len(outside), {1: outside}, texture).textures[0], levels)

    expected = list(pyramid(shape))
    inside = {(level, index): number for number, level, index in named(shape, levels)}
    for level, index in inside:
        expected[level][index] = level, 3, 4, 5
    written = run(module, len(inside), {1: PLACES[list(inside.values())]}, texture)
    assert_holds(written.textures[0], expected)


@pytest.mark.parametrize("shape", ["2d", "cube_array", "buffer"])
def test_an_atomic(run, shape):
    given = next(pyramid(shape, 1, np.uint32))
    expected = given.copy()
    for _, _, index in named(shape, [given], has_level=False):
        expected[index] += 1
    module = Translated("textures/out_of_bounds", f"count_{shape}")
    assert np.array_equal(run(module, len(PLACES), {1: PLACES}, given).textures[0], expected)


@pytest.mark.parametrize(("width", "count"), [(8, 1), (8, 3), (8, 4), (2, 2), (1, 1)])
def test_a_write_reaches_only_the_levels_that_the_texture_has(run, width, count):
    module = Translated("textures/write_missing_level", None)
    for level in range(6):
        levels = [np.zeros((width >> n, width >> n, 4), np.float32) for n in range(count)]
        result = run(module, 1, {0: np.uint32([level])}, Texture(levels[0], levels[1:]))
        if level < count:
            levels[level][0, 0] = 1
        assert_holds(result.textures[0], levels)


def test_a_filler_with_the_size_of_a_later_level_is_told_apart(monkeypatch):
    """The host gives only level 0, and fills the binding with a view of one texel."""
    view = DeviceImage.view
    monkeypatch.setattr(DeviceImage, "view", lambda image, level: view(image, level=level and 2))
    levels = [np.zeros((width, width, 4), np.float32) for width in (4, 2, 1)]
    module = Translated("textures/write_missing_level", None)
    textures = {0: Texture(levels[0], levels[1:])}
    launch = Launch({0: np.uint32([2])}, 1, local_size=(1, 1, 1), textures=textures)
    result = run_kernel(module.spirv, module.reflection, launch, device=open_device("cpu"))
    assert_holds(result.textures[0], levels)


def test_a_read_outside_a_face_takes_no_other(run):
    cube, expected = next(pyramid("cube")), np.zeros((12, 4), np.float32)
    expected[:5] = cube[0, 0]
    result = run(Translated("textures/cube_read_outside", None), 12, {0: expected + 1}, cube)
    assert np.array_equal(result.buffers[0], expected)


def test_an_access_to_level_0_of_an_image_has_no_check():
    read = Translated("textures/read_write", "any_format")
    assert ROBUST in read.features
    assert len(read.operands("ImageQuerySize")) == 2  # The shader's own.
    assert not read.operands("Select")
    assert ROBUST not in Translated("textures/write_missing_level", None).features
