"""Draws, captures and textures, on GLSL with reflections written out here."""

import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from m2v_gates.runner import (
    ArgumentError,
    Attribute,
    Blend,
    DeviceLimitError,
    Frame,
    Geometry,
    Launch,
    Sampler,
    Stage,
    State,
    Stencil,
    Texture,
    capture_vertices,
    draw,
    run_kernel,
)

WHOLE = np.float32([[-1, 1, 0.5, 1], [3, 1, 0.5, 1], [-1, -3, 0.5, 1]])
TOP_LEFT = np.float32([[-1, 1, 0.5, 1], [0.1, 1, 0.5, 1], [-1, -0.1, 0.5, 1]])


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("glsl")

    @cache
    def compile_stage(suffix, text):
        source, module = folder / f"stage.{suffix}", folder / "stage.spv"
        source.write_text(f"#version 460\n{text}")
        options = "--quiet", "--target-env", "vulkan1.3"
        subprocess.run(["glslangValidator", *options, source, "-o", module], check=True)
        return module.read_bytes()

    return compile_stage


def variable(location, name, component="float", lanes=4, **more):
    return {"location": location, "name": name, "component": component, "lanes": lanes, **more}


def texture(view_type="2d", descriptor_type="sampled_image", binding=0, **image):
    usual = {"component": "float", "depth": False, "multisampled": False, "format": None}
    return {
        "kind": "Texture",
        "metal_index": binding,
        "name": f"t{binding}",
        "descriptor": {"set": 0, "binding": binding},
        "descriptor_type": descriptor_type,
        "descriptor_count": 1,
        "image": {"view_type": view_type, "level_views": 1, **usual, **image},
    }


@pytest.fixture
def place(compiled):
    text = "layout(location = 0) in vec4 corner; void main() { gl_Position = corner; }"
    reflection = {"stage": "vertex", "bindings": [], "vertex_attributes": [variable(0, "corner")]}
    return Stage(compiled("vert", text), reflection)


@pytest.fixture
def paint(compiled):
    def make(text, targets=("float",), **reflection):
        members = [variable(n, "out", component, index=0) for n, component in enumerate(targets)]
        usual = {"stage": "fragment", "bindings": [], "render_targets": members}
        return Stage(compiled("frag", text), usual | reflection)

    return make


@pytest.fixture
def red(paint):
    return paint("layout(location = 0) out vec4 color; void main() { color = vec4(1, 0, 0, .25); }")


@pytest.fixture
def drawn(device, place):
    def run(fragment, frame, state=None, corners=WHOLE):
        result = draw(place, fragment, Geometry({0: corners}), frame, state, device=device)
        assert result.messages == ()
        return result.frame

    return run


def test_y_points_up_and_clockwise_is_the_front(drawn, red):
    blank = Frame({0: np.zeros((4, 4, 4), np.uint8)})
    image = drawn(red, blank, State(cull="back"), TOP_LEFT).colors[0]
    assert np.argwhere(image[..., 0]).tolist() == [[0, 0], [0, 1], [1, 0]]
    assert not drawn(red, blank, State(cull="back"), TOP_LEFT[::-1]).colors[0].any()
    assert not blank.colors[0].any()


def test_a_viewport_is_given_as_in_metal(drawn, red):
    frame = drawn(red, Frame({0: np.zeros((4, 4), np.float32)}), State(viewport=(1, 0, 2, 1)))
    assert np.argwhere(frame.colors[0]).tolist() == [[0, 1], [0, 2]]


def test_several_targets_and_one_that_is_not_written(drawn, paint):
    text = """layout(location = 0) out vec4 a; layout(location = 1) out ivec4 b;
        void main() { a = vec4(1, 0, 0, 1); b = ivec4(-3); }"""
    swapped = Texture(np.zeros((1, 1, 4), np.uint8), format="B8G8R8A8_UNORM")
    colors = {0: swapped, 1: np.zeros((1, 1, 2), np.int16), 3: np.full((1, 1), 7, np.float32)}
    after = drawn(paint(text, ("float", "sint")), Frame(colors)).colors
    assert after[0].texels.tolist() == [[[0, 0, 255, 255]]]
    assert (after[1].tolist(), after[3].tolist()) == ([[[-3, -3]]], [[7]])


def test_depth_and_stencil_tests(drawn, red):
    depth, stencil = np.float32([[1, 0, 1]]), np.uint8([[5, 5, 6]])
    tests = State(depth_compare="less", stencil=Stencil("equal", 5, "increment_and_wrap", "zero"))
    frame = drawn(red, Frame({0: np.zeros((1, 3), np.float32)}, depth, stencil), tests)
    assert frame.colors[0].tolist() == [[1, 0, 0]]
    assert (frame.depth.tolist(), frame.stencil.tolist()) == ([[0.5, 0, 1]], [[6, 5, 0]])


def test_depth_alone_needs_no_fragment_stage(drawn):
    assert drawn(None, Frame(depth=np.ones((1, 2), np.float32))).depth.tolist() == [[0.5, 0.5]]


def test_blending_with_one_source_and_with_two(drawn, red, paint):
    frame = Frame({0: np.full((1, 1, 4), 4, np.float32)})
    assert drawn(red, frame, State(blend={0: Blend()})).colors[0][0, 0, :2].tolist() == [3.25, 3]
    text = """layout(location = 0, index = 0) out vec4 a;
        layout(location = 0, index = 1) out vec4 b;
        void main() { a = vec4(1); b = vec4(.5, .25, 0, 1); }"""
    two = paint(text, render_targets=[variable(0, "a", index=0), variable(0, "b", index=1)])
    after = drawn(two, frame, State(blend={0: Blend("one", "src1_color")}))
    assert after.colors[0].tolist() == [[[3, 2, 1, 5]]]


def test_every_sample_of_every_layer_goes_in_and_comes_back(drawn, paint):
    text = """layout(location = 0) out vec4 color;
        void main() { color = vec4(1); gl_SampleMask[0] = 4; }"""
    numbers = np.arange(2 * 3 * 5 * 4, dtype=np.uint8).reshape(2, 3, 5, 4)
    given = Frame({0: numbers}, np.float32(numbers / 128), numbers, multisampled=True, layered=True)
    frame = drawn(paint(text), given)
    for before, after, value in [
        (numbers, frame.colors[0], 255),
        (given.depth, frame.depth, 0.5),
        (numbers, frame.stencil, 0),
    ]:
        expected = before.copy()
        expected[0, :, :, 2] = value
        assert np.array_equal(after, expected)


def test_a_colour_is_fetched(drawn, paint):
    text = """layout(input_attachment_index = 1, binding = 97) uniform subpassInput behind;
        layout(location = 0) out vec4 color; void main() { color = 2 * subpassLoad(behind); }"""
    fetched = texture(descriptor_type="input_attachment", binding=97)
    fragment = paint(text, bindings=[fetched | {"kind": "ColorInput", "metal_index": 1}])
    frame = drawn(fragment, Frame({0: np.float32([[0, 0]]), 1: np.float32([[3, 4]])}))
    assert frame.colors[0].tolist() == [[6, 8]]


def test_capture_of_instances_bases_and_normalized_attributes(device, compiled):
    text = """layout(location = 0) in vec4 color; layout(location = 2) in int shift;
        layout(location = 1) out ivec3 ids;
        void main() {
            gl_Position = color;
            ids = ivec3(gl_VertexIndex, gl_InstanceIndex, shift);
        }"""
    attributes = [variable(0, "color"), variable(2, "shift", "sint", 1)]
    reflection = {"stage": "vertex", "bindings": [], "vertex_attributes": attributes}
    shifts = Attribute(np.int16([9, -1, -2]), per_instance=True)
    geometry = Geometry({"color": np.uint8([9, 255, 0]), 2: shifts}, None, [1, 0], 1, 2, 1)
    capture = capture_vertices(Stage(compiled("vert", text), reflection), geometry, device=device)
    assert capture.outputs[1].tolist() == [[[2, 1, -1], [1, 1, -1]], [[2, 2, -2], [1, 2, -2]]]
    assert capture.outputs["position"][0].tolist() == [[0, 0, 0, 1], [1, 0, 0, 1]]
    assert capture.messages == ()


@pytest.mark.parametrize("indices", [[], [5], [7, 7, 0, 1 << 20], [3, 1, 4, 1, 5]])
def test_capture_of_any_indices_and_each_way_out(device, compiled, indices):
    text = """layout(binding = 3) readonly buffer Given { int shift; };
        layout(location = 0) out int number;
        void main() {
            number = gl_VertexIndex + shift;
            if (gl_VertexIndex % 2 == 1) return;
            number = -number;
        }"""
    given = {"kind": "Buffer", "metal_index": 0, "name": "given"}
    reflection = {"stage": "vertex", "bindings": [given | {"descriptor": {"set": 0, "binding": 3}}]}
    stage = Stage(compiled("vert", text), reflection, {"given": np.int32([10])})
    capture = capture_vertices(stage, Geometry(indices=indices), device=device)
    assert capture.outputs[0].shape == (1, len(indices), 1)
    assert capture.outputs[0].ravel().tolist() == [(n + 10) * (1 if n % 2 else -1) for n in indices]
    assert (list(capture.vertex.buffers), capture.messages) == (["given"], ())


def test_a_kernel_samples_a_mipmap_and_writes_an_image(device, compiled):
    text = """layout(binding = 0) uniform textureCubeArray cubes;
        layout(binding = 1) writeonly uniform image3D volume;
        layout(binding = 2) uniform utextureBuffer numbers;
        layout(binding = 3) uniform sampler nearest;
        void main() {
            float texel = textureLod(samplerCubeArray(cubes, nearest), vec4(0, -1, 0, 1), 1).r;
            uint number = texelFetch(numbers, 2).r;
            imageStore(volume, ivec3(2, 1, 0), vec4(texel, number, 0, 0));
        }"""
    bindings = [
        texture("cube_array"),
        texture("3d", "storage_image", 1),
        texture(None, "uniform_texel_buffer", 2, component="uint"),
        texture(None, "sampler", 3) | {"kind": "Sampler", "image": None},
    ]
    faces = np.arange(12, dtype=np.float32).reshape(2, 6, 1, 1)
    textures = {
        0: Texture(np.zeros((2, 6, 2, 2), np.float32), [faces]),
        "t1": np.zeros((2, 2, 3, 2), np.float16),
        2: np.uint8([5, 6, 7]),
    }
    launch = Launch(groups=1, textures=textures, samplers={3: Sampler()})
    reflection = {"stage": "kernel", "bindings": bindings}
    result = run_kernel(compiled("comp", text), reflection, launch, device=device)
    assert result.textures["t1"][0, 1, 2].tolist() == [9, 7]
    assert (list(result.textures), np.count_nonzero(result.textures["t1"])) == (["t1"], 2)
    assert result.messages == ()


GREY = np.zeros((2, 2), np.float32)


@pytest.mark.parametrize(
    ("binding", "given", "message"),
    [
        (texture(), {}, r"nothing was given for Texture 0 \(t0\)"),
        (texture(), {0: GREY, "t0": GREY}, "both by index and by name"),
        (texture(), {0: GREY, "other": GREY}, "no texture is named 'other'. There are: t0"),
        (texture(), {0: [GREY, GREY]}, "has 1 elements, not 2"),
        (texture(), {0: "grey"}, "must be a NumPy array"),
        (texture(), {0: GREY.astype(">f4")}, "byte order"),
        (texture(), {0: GREY[0]}, "needs 2 axes"),
        (texture(), {0: GREY.astype(float)}, "float64 is no format"),
        (texture(component="uint"), {0: GREY}, "holds uint values"),
        (texture(), {0: Texture(GREY, format="rgba")}, "'rgba' is not a format"),
        (texture(), {0: Texture(GREY, format="r8_unorm")}, "r8_unorm takes 1 bytes"),
        (texture(), {0: Texture(GREY, format="bc1_rgb_unorm_block")}, "no layout"),
        (texture(), {0: Texture(GREY, [GREY])}, r"level 1 must be \(1, 1\)"),
        (texture(), {0: Texture(GREY, [GREY[:1, :1]] * 2)}, "room for 2 levels"),
        (texture("cube"), {0: np.zeros((6, 2, 3), np.float32)}, "6 square faces"),
        (texture(depth=True), {0: np.zeros((2, 2, 4), np.float32)}, "depth is one channel"),
        (texture(multisampled=True), {0: np.zeros((2, 2, 3), np.float32)}, "2, 4 or 8 samples"),
        (texture(format="r32_uint"), {0: Texture(GREY, format="r32_sfloat")}, "translated for"),
    ],
)
def test_a_texture_that_does_not_fit(device, binding, given, message):
    reflection = {"stage": "kernel", "bindings": [binding]}
    with pytest.raises(ArgumentError, match=message):
        run_kernel(b"", reflection, Launch(groups=1, textures=given), device=device)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"geometry": Geometry()}, r"nothing was given for attribute 0 \(corner\)"),
        ({"geometry": Geometry({0: WHOLE, "uv": WHOLE})}, "no attribute is named 'uv'"),
        ({"geometry": Geometry({0: WHOLE}, indices=[0, 1, 3])}, "needs 4 rows, not 3"),
        ({"geometry": Geometry({0: WHOLE}, indices=[0, 1, -1])}, "integers from 0 up"),
        ({"geometry": Geometry({0: WHOLE}, instances=-1)}, "integers from 0 up"),
        ({"frame": Frame()}, "attachments of one size"),
        ({"frame": Frame({0: GREY}, GREY[:1])}, "attachments of one size"),
        ({"frame": Frame({"color": GREY})}, "go by their index"),
        ({"state": State("quads")}, "'quads' is not a primitive topology"),
        ({"state": State(depth_compare="<")}, "'<' is not a compare op"),
        ({"state": State(viewport=(0, 0, 0, 2))}, "a viewport"),
        ({"state": State(blend={1: Blend()})}, "the frame lacks it"),
        ({"state": State(blend={0: Blend("src1_color")})}, "second source that is not written"),
    ],
)
def test_a_draw_that_does_not_fit(device, place, red, change, message):
    usual = {"geometry": Geometry({0: WHOLE}), "frame": Frame({0: GREY})}
    with pytest.raises(ArgumentError, match=message):
        draw(place, red, device=device, **usual | change)


def test_stages_that_do_not_go_together(drawn, place, red):
    reads = replace(red, reflection=red.reflection | {"varyings": [variable(0, "uv", tag="uv")]})
    with pytest.raises(ArgumentError, match=r"does not write uv at location 0.*translate_pair"):
        drawn(reads, Frame({0: GREY}))
    with pytest.raises(ArgumentError, match="the fragment stage is given a vertex function"):
        drawn(place, Frame({0: GREY}))


def test_what_the_device_lacks_is_named(drawn, red):
    needy = replace(red, reflection=red.reflection | {"required_features": ["warpDrive"]})
    with pytest.raises(DeviceLimitError, match="lacks warpDrive"):
        drawn(needy, Frame({0: GREY}))
    shared_exponent = Texture(np.zeros((2, 2), np.uint32), format="e5b9g9r9_ufloat_pack32")
    with pytest.raises(DeviceLimitError, match="no color_attachment for e5b9g9r9"):
        drawn(red, Frame({0: shared_exponent}))
