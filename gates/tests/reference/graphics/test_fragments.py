"""Rasterization, interpolation and quads, on one triangle over 4 by 2 pixels."""

import numpy as np

from m2v_gates.reference.graphics.scene import FragmentDraw
from m2v_gates.reference.graphics.stages import CompiledShader
from m2v_gates.reference.launch import Buffer
from m2v_gates.reference.scalars import decode

FRAGMENT = """
declare float @air.dfdx.f32(float)
declare float @air.dfdy.f32(float)
declare float @air.fast_log.f32(float)
declare void @air.discard_fragment()
declare i32 @air.atomic.global.add.u.i32(ptr addrspace(1), i32, i32, i32, i1)
define float @f(float %v, ptr addrspace(1) %count) {{
  {body}
}}
!air.fragment = !{{!0}}
!0 = !{{ptr @f, !{{!1}}, !{{!2, !3}}}}
!1 = !{{!"air.render_target", i32 0, i32 0}}
!2 = !{{i32 0, !"air.fragment_input", !"user(v)", !"air.{interpolation}"}}
!3 = !{{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}}
"""
COUNT = "call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %count, i32 1, i32 0, i32 2, i1 1)"


def render(body, interpolation="perspective", w=1):
    """Corners are at pixels (0, 0), (4, 0) and (0, 2). With `w` 1, %v is 8 + x + 10 y."""
    draw = FragmentDraw(
        {0: Buffer.of("u32", [0])},
        (1, 1, 1),
        (1, 1, 1),
        size=(4, 2),
        positions=np.float32([[[-1, 1, 0, 1], [w, w, 0, w], [-1, -1, 0, 1]]]),
        varyings={"user(v)": np.float32([[[8], [12], [28]]])},
        layers=np.int32([0]),
        viewports=np.int32([0]),
        attachments={0: np.full((1, 2, 4, 1, 1), -1, np.float32)},
    )
    return CompiledShader(FRAGMENT.format(body=body, interpolation=interpolation)).run(draw)


def shade(*arguments, **keywords):
    result = render(*arguments, **keywords)
    image = result.returned[0]
    assert not image.unstable.any()
    assert (image.tolerance < 1e-3 * np.abs(image.values)).all()
    return image.values.reshape(2, 4).tolist(), decode("u32", result.outputs[0].data)[0]


def test_values_are_taken_at_the_centres_of_covered_pixels():
    assert shade("ret float %v")[0] == [[13.5, 14.5, 15.5, -1], [23.5, -1, -1, -1]]


def test_interpolation_modes():
    weights = np.array([5 / 8, 1 / 8 / 2, 2 / 8])
    corrected = np.float32(weights @ [8, 12, 28] / weights.sum())
    modes = ("perspective", "no_perspective", "flat")
    assert [shade("ret float %v", mode, w=2)[0][0][0] for mode in modes] == [corrected, 13.5, 8]


def test_derivatives_are_fine_and_use_helper_threads():
    square = "%s = fmul float %v, %v\n%d = call float @air.{}.f32(float %s)\nret float %d"
    assert shade(square.format("dfdx"))[0] == [[28, 28, 32, -1], [48, -1, -1, -1]]
    assert shade(square.format("dfdy"))[0] == [[370, 390, 410, -1], [370, -1, -1, -1]]


def unchecked(body):
    return render(body).returned[0].unstable.reshape(2, 4).astype(int).tolist()


def test_a_derivative_needs_all_four_threads_of_its_quad():
    body = """%in = fcmp olt float %v, 25.0
        br i1 %in, label %then, label %else
        then: %d = call float @air.dfdx.f32(float %v)
        ret float %d
        else: ret float %v"""
    assert unchecked(body) == [[0, 0, 1, 0], [0, 0, 0, 0]]


def test_a_discard_that_rests_on_an_open_value_leaves_its_pixel_unchecked():
    body = """%x = fsub float %v, 14.0
        %open = call float @air.fast_log.f32(float %x)
        %band = fsub float %open, 500.0
        %drop = fcmp ogt float %band, 0.0
        br i1 %drop, label %discard, label %rest
        discard: call void @air.discard_fragment()
        br label %rest
        rest: ret float %v"""
    assert unchecked(body) == [[1, 0, 0, 0], [0, 0, 0, 0]]


def test_helpers_and_discarded_threads_store_nothing_and_still_help():
    assert shade(f"{COUNT}\nret float %v")[1] == 4
    body = f"""%low = fcmp olt float %v, 14.0
        br i1 %low, label %discard, label %rest
        discard: call void @air.discard_fragment()
        br label %rest
        rest: {COUNT}
        %d = call float @air.dfdx.f32(float %v)
        ret float %d"""
    assert shade(body) == ([[-1, 1, 1, -1], [1, -1, -1, -1]], 3)
