"""What a sidecar says of a draw's inputs, textures and samplers."""

import re

import numpy as np
import pytest

from m2v_gates.inputs.graphics.launches import read_written
from m2v_gates.inputs.graphics.textures import (
    DeclaredTexture,
    TextureExtents,
    make_sampler,
    make_texture,
)
from m2v_gates.reference.launch import LaunchError


def test_a_draw_keeps_its_tables_apart_from_its_launch():
    sidecar = "[[draw]]\ninputs.uv = [-1, 2.5]\ntextures.3 = { levels = 1 }"
    (draw,) = read_written(sidecar, "f", "fragment")
    assert (draw.ranges, draw.textures) == ({"uv": (-1, 2.5)}, {3: {"levels": 1}})
    assert not draw.launch.textures


@pytest.mark.parametrize("ends", ["1", "[1]", "[2, 1]", "[false, 1]", "['a', 'b']", "[0, 1e10]"])
def test_a_range_is_two_ascending_numbers(ends):
    with pytest.raises(LaunchError, match=re.escape("inputs.uv must be [least, greatest]")):
        read_written(f"[[draw]]\ninputs.uv = {ends}", "f", "fragment")


def test_a_written_setting_replaces_only_its_own_part_of_a_sampler():
    made_up, written = (
        vars(make_sampler(0, False, settings, np.random.default_rng(0), "samplers.0"))
        for settings in ({}, {"mag_filter": "nearest"})
    )
    assert made_up["mag_filter"] == "linear"
    assert written == {**made_up, "mag_filter": "nearest"}
    with pytest.raises(LaunchError, match="mag_filter must be one of nearest, linear"):
        make_sampler(0, False, {"mag_filter": "cubic"}, np.random.default_rng(0), "samplers.0")


@pytest.mark.parametrize(
    ("type_name", "shape", "levels", "first"),
    [
        ("texturecube_array<half, sample>", "cube_array", 3, (18, 1, 15, 15, 1, 4)),
        ("depth2d_ms<float, read>", "2d_ms", 1, (1, 1, 9, 15, 4, 1)),
        ("texture_buffer<uint, read>", "buffer", 1, (1, 1, 1, 15, 1, 4)),
    ],
)
def test_a_made_up_texture_has_the_shape_of_its_type(type_name, shape, levels, first):
    type, generator = DeclaredTexture.parse(type_name), np.random.default_rng(0)
    texture = make_texture(type, {}, TextureExtents(), 4, generator, "")
    assert (texture.shape, len(texture.levels), texture.levels[0].shape) == (shape, levels, first)
