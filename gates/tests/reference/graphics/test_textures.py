"""The texture unit, against values worked out from Metal's rules."""

import re

import numpy as np
import pytest

from m2v_gates.reference.graphics.stages import CompiledShader
from m2v_gates.reference.images import HostSampler, HostTexture, PixelFormat
from m2v_gates.reference.launch import Buffer, Launch
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.scalars import decode

KERNEL = """
@state = addrspace(2) constant [2 x i64] [i64 {word}, i64 0]
declare {{ <4 x float>, i8 }} @air.{name}.v4f32(ptr addrspace(1), {types})
define void @k(ptr addrspace(1) %t, ptr addrspace(2) %s, ptr addrspace(1) %out) {{
  %both = call {{ <4 x float>, i8 }} @air.{name}.v4f32(ptr addrspace(1) %t, {operands})
  %texel = extractvalue {{ <4 x float>, i8 }} %both, 0
  store <4 x float> %texel, ptr addrspace(1) %out, align 16
  ret void
}}
!air.kernel = !{{!0}}
!0 = !{{ptr @k, !{{}}, !{{!1, !2, !3}}}}
!1 = !{{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample"}}
!2 = !{{i32 1, !"air.sampler", !"air.location_index", i32 0, i32 1}}
!3 = !{{i32 2, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.write"}}
"""
BOUND, CONSTEXPR = "ptr addrspace(2) %s", "ptr addrspace(2) @state"
LINEAR = {"mag_filter": "linear", "min_filter": "linear"}


def vector(*lanes):
    type = "float" if isinstance(lanes[0], float) else "i32"
    return f"<{len(lanes)} x {type}> <{', '.join(f'{type} {lane}' for lane in lanes)}>"


def grey(*levels, shape="2d"):
    """One channel. Each level is (y, x), or (layer, y, x)."""
    arrays = [np.array(level, np.float32, ndmin=3)[:, None, :, :, None, None] for level in levels]
    return HostTexture(shape, tuple(arrays), PixelFormat("sfloat", 32, 1))


ROW = grey([[10, 20, 30, 40]])
SQUARE = grey([[1, 2], [3, 4]], [[100]])
CUBE = grey(np.arange(24).reshape(6, 2, 2), shape="cube")


def stored(name, operands, texture, word=0, kernel=KERNEL, further=False, **sampler):
    types = [re.match(r"<.*?>|ptr addrspace\(2\)|\w+", operand)[0] for operand in operands]
    text = kernel.format(name=name, types=", ".join(types), operands=", ".join(operands), word=word)
    handles = {"textures": {0: (texture,)}, "samplers": {0: (HostSampler(**sampler),)}}
    launch = Launch({0: Buffer.of("f32", [0] * 4)}, (1, 1, 1), (1, 1, 1), **handles)
    return CompiledShader(text).run(launch, further=further).outputs[0]


def texel(*arguments, **keywords):
    output = stored(*arguments, **keywords)
    assert not output.unstable[:4].any()
    return decode("f32", output.data).tolist()


def sample(texture, u, v, level=0.0, offset=(0, 0), handle=BOUND, **more):
    operands = [handle, vector(u, v), "i1 true", vector(*offset), "i1 true", f"float {level}"]
    return texel("sample_texture_2d", operands, texture, **more)


@pytest.mark.parametrize(
    ("mode", "left", "right"),
    [
        ("clamp_to_edge", 10, 40),
        ("repeat", 30, 10),
        ("mirrored_repeat", 20, 40),
        ("clamp_to_border", 0, 0),
    ],
)
def test_address_modes(mode, left, right):
    assert [sample(ROW, u, 0.5, s_address=mode)[0] for u in (-0.375, 1.125)] == [left, right]


def test_missing_channels_are_zero_and_one_in_the_border_too():
    assert sample(ROW, 0.375, 0.5) == [20, 0, 0, 1]
    border = {"s_address": "clamp_to_border", "border_color": "opaque_white"}
    assert sample(ROW, 2.125, 0.5, **border) == [1, 0, 0, 1]


def test_bilinear_filter_and_offset():
    assert sample(SQUARE, 0.375, 0.5, **LINEAR)[0] == 2.25
    assert sample(ROW, 0.25, 0.5, offset=(2, 0), **LINEAR)[0] == 35


@pytest.mark.parametrize(("mip", "value"), [("none", 1), ("nearest", 100), ("linear", 75.25)])
def test_mip_filters(mip, value):
    assert sample(SQUARE, 0.25, 0.25, 0.75, mip_filter=mip)[0] == value


def test_the_longer_gradient_picks_the_level():
    def with_gradient(step):
        gradients = [vector(0.125, 0.0), vector(0.0, step), "i1 false", vector(0, 0)]
        operands = [BOUND, vector(0.25, 0.25), *gradients]
        return texel("sample_texture_2d_grad", operands, SQUARE, mip_filter="nearest")[0]

    assert [with_gradient(0.375), with_gradient(1.0)] == [1, 100]


def with_gradients(texture, across, down, **sampler):
    """The sample at the middle of a texel of each level, or None if it has no one answer."""
    gradients = [vector(*(step / 8 for step in steps)) for steps in (across, down)]
    operands = [BOUND, vector(0.0625, 0.0625), *gradients, "i1 false", vector(0, 0)]
    try:
        return texel("sample_texture_2d_grad", operands, texture, **sampler)[0]
    except Inconclusive as failure:
        assert failure.reason is Reason.Unstable
        return None


def solid_levels(*values):
    return grey(*(np.full((8 >> level, 8 >> level), value) for level, value in enumerate(values)))


@pytest.mark.parametrize(
    ("step", "level"),
    [
        ((1.5, 0.0), 1),  # From 0.58 to 1.08.
        ((1.875, 0.0), 1),  # From 0.91 to 1.41.
        ((1.4375, 0.0), None),  # From 0.52, which four bits may round to 0.5.
        ((2.25, 0.0), None),  # Exactly 1.17, but a device may take up to 1.67.
        ((1.5, 1.5), None),  # Exactly 1.08, but anything from 0.58 to 2.08.
        ((0.25, 0.25), 0),
        ((3.0, 3.0), 2),
    ],
)
def test_a_derived_level_is_the_range_that_vulkan_allows(step, level):
    texture = solid_levels(0, 1, 2)
    assert with_gradients(texture, step, (0.0, 0.125), mip_filter="nearest") == level


def test_a_sample_has_an_answer_where_the_levels_in_its_range_agree():
    steps = (2.0, 1.0), (0.0, 1.0)
    textures = solid_levels(5, 6, 7), solid_levels(5), solid_levels(5, 5, 5)
    answers = [with_gradients(texture, *steps, mip_filter="linear") for texture in textures]
    assert answers == [None, 5, 5]


def test_the_choice_between_magnifying_and_minifying_is_part_of_the_range():
    ramp = grey([[0, 8, 16, 24]] * 4)
    filters = {"mag_filter": "linear", "min_filter": "nearest", "s_address": "repeat"}
    answers = [with_gradients(ramp, (x, 0.0), (0.0, 0.0), **filters) for x in (1.0, 1.75, 3.0)]
    assert answers == [6, None, 0]


def test_a_cube_s_gradient_has_no_level_if_a_step_leaves_the_face():
    levels = [np.full((6, 4 >> level, 4 >> level), level) for level in range(2)]

    def at(z):
        steps = vector(0.0, 0.0, 0.125), vector(0.0, 0.0, 0.0)
        operands = [BOUND, vector(1.0, 0.125, z), *steps]
        cube = grey(*levels, shape="cube")
        return texel("sample_texture_cube_grad", operands, cube, mip_filter="nearest")[0]

    assert at(0.75) == 0
    with pytest.raises(Inconclusive, match="unstable"):
        at(0.9375)


def test_constexpr_samplers():
    nearest, linear, pixels = 0x007BFF0000080049, 0x007BFF0000080A49, 1 << 15
    assert sample(ROW, 0.3125, 0.5, handle=CONSTEXPR, word=nearest)[0] == 20
    assert sample(ROW, 0.3125, 0.5, handle=CONSTEXPR, word=linear)[0] == 17.5
    assert sample(ROW, 2.0, 0.0, handle=CONSTEXPR, word=nearest | pixels)[0] == 30
    assert sample(ROW, 0.3125, 0.25, handle=CONSTEXPR, word=linear | 2 << 58)[0] == 20


def test_gather_goes_counterclockwise_from_the_lower_left():
    operands = [BOUND, vector(0.5, 0.5), "i1 false", vector(0, 0), "i32 0"]
    assert texel("gather_texture_2d", operands, SQUARE) == [3, 4, 2, 1]


@pytest.mark.parametrize(
    ("function", "results"),
    [
        ("less", [1, 1, 0, 0]),
        ("less_equal", [1, 1, 1, 0]),
        ("greater", [0, 0, 0, 1]),
        ("greater_equal", [0, 0, 1, 1]),
        ("equal", [0, 0, 1, 0]),
        ("not_equal", [1, 1, 0, 1]),
        ("always", [1, 1, 1, 1]),
        ("never", [0, 0, 0, 0]),
    ],
)
def test_the_reference_value_is_on_the_left_of_a_comparison(function, results):
    operands = [BOUND, "i32 1", vector(0.5, 0.5), "float 2.0", "i1 false", vector(0, 0)]
    assert texel("gather_compare_depth_2d", operands, SQUARE, compare_func=function) == results


def test_cube_faces_and_the_filter_across_their_edges():
    def toward(*direction, **sampler):
        operands = [BOUND, vector(*direction), "i1 true", "float 0.0"]
        return texel("sample_texture_cube", operands, CUBE, **sampler)[0]

    # The top right of +x, the bottom left of -y, and the top left of -z.
    assert [toward(1.0, 0.5, -0.5), toward(-0.5, -1.0, -0.5), toward(0.5, 0.5, -1.0)] == [1, 14, 20]
    assert toward(1.0, 0.0, -1.0, **LINEAR) == (1 + 3 + 20 + 22) / 4


def test_a_read_out_of_bounds_is_zero_but_for_an_alpha_that_the_format_lacks():
    assert texel("read_texture_2d", [vector(4, 0), "i32 0"], ROW) == [0, 0, 0, 1]
    assert texel("read_texture_2d", [vector(0, 0), "i32 1"], ROW) == [0, 0, 0, 1]
    assert texel("read_texture_cube", [vector(0, 0), "i32 6", "i32 0"], CUBE) == [0, 0, 0, 1]
    white = HostTexture("2d", (np.ones((1, 1, 1, 1, 1, 4), np.float32),), PixelFormat("sfloat"))
    assert texel("read_texture_2d", [vector(0, -1), "i32 0"], white) == [0, 0, 0, 0]


@pytest.mark.parametrize("mode", [0, 4])
def test_both_codes_of_clamp_to_border_take_its_colour(mode):
    white = 0x027BFF0000080048 | mode
    assert sample(ROW, 2.125, 0.5, handle=CONSTEXPR, word=white) == [1, 0, 0, 1]


def test_what_metal_leaves_open_has_no_answer():
    for undefined in (
        lambda: sample(ROW, 0.5, 0.5),
        lambda: sample(SQUARE, 0.25, 0.25, 0.5, mip_filter="nearest"),
    ):
        with pytest.raises(Inconclusive) as raised:
            undefined()
        assert raised.value.reason is Reason.Unstable


def test_a_small_weight_may_round_to_zero():
    """The blend is 1/1024 of the way from a texel of 0 to one of 1."""
    is_zero = """%zero = fcmp oeq <4 x float> %texel, zeroinitializer
        %flag = uitofp <4 x i1> %zero to <4 x float>
        store <4 x float> %flag"""
    operands = [BOUND, vector(0.25 + 2**-11, 0.5), "i1 false", vector(0, 0), "i1 true", "float 0.0"]
    kernel = KERNEL.replace("store <4 x float> %texel", is_zero)
    output = stored("sample_texture_2d", operands, grey([[0, 1]]), kernel=kernel, **LINEAR)
    assert output.unstable[::4].tolist() == [True, False, False, False]


def test_further_runs_find_a_value_that_only_a_small_error_gives():
    """The blend is 0.5, and eight runs all step over the narrow band just above it."""
    in_band = """%x = extractelement <4 x float> %texel, i32 0
        %above = fcmp ogt float %x, 0.500244140625
        %below = fcmp olt float %x, 0.50048828125
        %within = and i1 %above, %below
        %first = uitofp i1 %within to float
        %flag = insertelement <4 x float> zeroinitializer, float %first, i32 0
        store <4 x float> %flag"""
    operands = [BOUND, vector(0.5, 0.5), "i1 false", vector(0, 0), "i1 true", "float 0.0"]
    given = {"kernel": KERNEL.replace("store <4 x float> %texel", in_band), **LINEAR}
    found = (
        stored("sample_texture_2d", operands, grey([[0, 1]]), further=f, **given)
        for f in (False, True)
    )
    assert [output.unstable[0] for output in found] == [False, True]


def test_operands_that_fit_no_form_are_named():
    with pytest.raises(Inconclusive, match=r"not supported.*air\.read_texture_2d"):
        texel("read_texture_2d", ["float 0.0"], ROW)
