"""Runs what is emulated and not merely mapped, and checks it against plain indexing."""

from pathlib import Path

import numpy as np
import pytest

from m2v_gates.runner import Launch, open_device, run_kernel
from m2v_gates.runner.textures import Sampler, Texture
from metal2vulkan import as_shadow
from translator.tests.cases import Translated

KERNELS = Path(__file__).with_name("kernels.ll")


@pytest.fixture(scope="module")
def run():
    device = open_device("cpu", validation=True)

    def run(module, threads, buffers, textures=(), samplers=()):
        launch = Launch(
            buffers, threads, local_size=(1, 1, 1), textures=dict(textures), samplers=dict(samplers)
        )
        result = run_kernel(module.spirv, module.reflection, launch, device=device)
        assert not result.messages
        return result.buffers, result.textures

    return run


def texels(*shape, first=0):
    return np.arange(first, first + 4 * np.prod(shape), dtype=np.float32).reshape(*shape, 4)


def blank(count):
    return {0: np.zeros((count, 4), np.float32)}


@pytest.mark.parametrize("width", [41, 61, 107, 1001])
def test_whole_pixel_coordinates_pick_the_texel_that_begins_there(run, width):
    whole = np.arange(width, dtype=np.float32)
    assert (np.floor(whole / np.float32(width) * np.float32(width)) != whole).any()
    image = texels(3, width)
    module = Translated("textures/constexpr_samplers", "pixel_on_edges")
    assert np.array_equal(run(module, width, blank(width), {0: image})[0][0], image[1])


def test_every_texel_of_every_cube_is_read(run):
    cubes = texels(2, 6, 5, 5)
    buffers, _ = run(
        Translated("textures/read_air27", "read_cube_array"), 300, blank(300), {0: cubes}
    )
    assert np.array_equal(buffers[0], cubes.reshape(-1, 4))


@pytest.mark.parametrize(("levels", "max_lod", "read"), [(1, 1000, 0), (2, 1000, 1), (2, 0.25, 0)])
def test_a_variable_offset_counts_texels_of_the_level_that_is_read(run, levels, max_lod, read):
    pyramid = [texels(32, 32), texels(16, 16, first=10_000)][:levels]
    textures, samplers = {0: Texture(pyramid[0], pyramid[1:])}, {0: Sampler(max_lod=max_lod)}
    buffers, _ = run(Translated(KERNELS, "every_offset"), 256, blank(256), textures, samplers)
    centre = len(pyramid[read]) // 2
    around = slice(centre - 8, centre + 8)
    assert np.array_equal(buffers[0].reshape(16, 16, 4), pyramid[read][around, around])


@pytest.mark.parametrize("level", [0, 1])
def test_a_write_reaches_its_level_alone(run, level):
    pyramid = [texels(4, 4), texels(2, 2)]
    buffers = {0: texels(16, first=500), 1: np.array([level], np.uint32)}
    module = Translated("textures/write_air27", "write_variable_level")
    written = run(module, 16, buffers, {0: Texture(pyramid[0], pyramid[1:])})[1][0]
    pyramid[level] = texels(*pyramid[level].shape[:2], first=500)
    assert all(map(np.array_equal, [written.texels, *written.mipmaps], pyramid))


def test_each_struct_of_an_argument_buffer_has_its_own_descriptors(run):
    module = Translated(KERNELS, "array_of_structs")
    layers = module.reflection.bindings[-1]
    assert (layers.argument_buffer.stride, layers.descriptor_count) == (24, 2)
    images = texels(6, 1, 1)
    buffers = blank(6) | {1: np.zeros(3 * 24, np.uint8)}
    buffers, _ = run(module, 6, buffers, {(1, 8): list(images)})
    assert np.array_equal(buffers[0], images.reshape(6, 4))


def test_the_packed_shadow_gives_the_children(run):
    children = [3, 1 << 40, (1 << 64) - 1]
    buffers = {0: np.zeros(4, np.uint64), 2: np.frombuffer(as_shadow.pack(children), np.uint8)}
    buffers, _ = run(Translated("graphics/acceleration_structure", "children"), 4, buffers)
    assert buffers[0].tolist() == [*children, 0]


@pytest.mark.parametrize("is_extended", [True, False])
def test_a_gather_takes_its_offset_on_any_device(run, is_extended):
    feature = "shaderImageGatherExtended"
    text = KERNELS.read_text().replace("air.sample_texture_2d", "air.gather_texture_2d")
    text = text.replace("i1 true, float 1.0, float 0.0, i32 0", "i32 0, i32 0")
    text = text.replace("i1, float, float, i32)", "i32, i32)")
    module = Translated(
        text.encode(), "every_offset", excluded_features=[] if is_extended else [feature]
    )
    assert (feature in module.features) == is_extended
    image = texels(27, 23)  # The point lies between rows 13 and 14, and columns 11 and 12.
    buffers, _ = run(module, 256, blank(256), {0: image}, {0: Sampler()})
    corners = [image[5 + y :, 3 + x :, 0][:16, :16] for y, x in ((1, 0), (1, 1), (0, 1), (0, 0))]
    assert np.array_equal(buffers[0].reshape(16, 16, 4), np.stack(corners, axis=-1))
