"""Bindings of textures and samplers, and the ways round what Vulkan forbids."""

import pytest

from metal2vulkan import InputError, OptionError, UnsupportedError
from metal2vulkan.reflect import ArgumentBufferMember, Image, SamplerState
from translator.tests.cases import Translated, edited

BORDER = {f"address_mode_{axis}": "clamp_to_border" for axis in "uvw"}
LINEAR = {"mag_filter": "linear", "min_filter": "linear"}


@pytest.mark.parametrize(
    ("name", "entry", "layout"),
    [
        (
            "arrays",
            "chosen_by_pixel",
            [
                ("Texture", 31, 63, "sampled_image", 1),
                ("Texture", 32, 128, "sampled_image", 1),
                ("Sampler", 15, 79, "sampler", 1),
                ("StaticSampler", 0, 80, "sampler", 1),
            ],
        ),
        (
            "arrays",
            "by_pointer",
            [("TextureArray", 0, 32, "sampled_image", 3), ("Sampler", 1, 65, "sampler", 2)],
        ),
        (
            "arrays",
            "unused",
            [
                ("Texture", 0, 32, "sampled_image", 1),
                ("StorageImage", 127, 223, "storage_image", 1),
                ("Sampler", 0, 64, "sampler", 1),
            ],
        ),
        (
            "argument_buffer",
            "members",
            [
                ("Buffer", 1, 1, "storage_buffer", 1),
                ("EmbeddedArgBufferTexture", 0, 258, "sampled_image", 1),
                ("Sampler", 1, 259, "sampler", 1),
                ("EmbeddedArgBufferTexture", 3, 260, "sampled_image", 2),
            ],
        ),
        (
            "gather",
            "compare_and_sample",
            [
                ("Texture", 0, 32, "sampled_image", 1),
                ("StaticSampler", 0, 80, "sampler", 1),
                ("StaticSampler", None, 258, "sampler", 1),
            ],
        ),
        (
            "write_air27",
            "write_level",
            [("Buffer", 0, 0, "storage_buffer", 1), ("StorageImage", 0, 32, "storage_image", 2)],
        ),
    ],
)
def test_bindings(name, entry, layout):
    module = Translated(f"textures/{name}", entry, descriptor_set=3)
    assert module.layout == layout
    declared = module.decorated("DescriptorSet 3")
    numbers = {word for group in declared for word in group if word.startswith("Binding")}
    assert numbers == {f"Binding {row[2]}" for row in layout}


def test_members_say_where_they_lie():
    _, *members = Translated("textures/argument_buffer", "members").reflection.bindings
    assert [m.argument_buffer for m in members] == [ArgumentBufferMember(1, n) for n in (0, 8, 32)]


@pytest.mark.parametrize(
    ("name", "entry", "image"),
    [
        ("read_air27", "read_2d_ms_array", Image("2d_array", "float", multisampled=True)),
        ("read_air27", "read_depth_cube", Image("cube", "float", depth=True)),
        ("read_air28", "read_buffer_1d", Image(None, "float")),
        ("atomics", "signed", Image("2d_array", "sint", format="r32_sint")),
        ("write_air27", "write_variable_level", Image("2d", "float", level_views=16)),
    ],
)
def test_images(name, entry, image):
    bindings = Translated(f"textures/{name}", entry).reflection.bindings
    assert next(binding.image for binding in bindings if binding.image) == image


@pytest.mark.parametrize(
    ("entry", "number", "state"),
    [
        (
            "repeat_and_mirror",
            0,
            {"address_mode_u": "repeat", "address_mode_v": "mirrored_repeat", **LINEAR},
        ),
        ("clamp_to_zero", 1, BORDER),
        ("white_border", 2, {**BORDER, "border_color": "float_opaque_white"}),
        ("integer_border", 2, {**BORDER, "border_color": "int_opaque_white"}),
        (
            "trilinear_clamped",
            3,
            {**LINEAR, "mipmap_mode": "linear", "min_lod": 0.5, "max_lod": 1.5},
        ),
        ("no_mip_filter", 4, {"min_filter": "linear"}),
        ("sampler_bias", 5, {"mip_lod_bias": 1.0, "max_lod": 1000.0}),
        ("minimum", 6, {**LINEAR, "reduction_mode": "min"}),
        ("pixel_on_edges", 7, {"pixel_coordinates": True}),
    ],
)
def test_constexpr_samplers(entry, number, state):
    sampler = Translated("textures/constexpr_samplers", entry).reflection.bindings[-1]
    assert (sampler.metal_index, sampler.descriptor.binding) == (number, 80 + number)
    assert sampler.sampler_state == SamplerState(**{"max_lod": 0.25, **state})


def test_a_sampler_compares_only_where_it_is_asked_to():
    _, *samplers = Translated("textures/gather", "compare_and_sample").reflection.bindings
    assert [sampler.sampler_state.compare_op for sampler in samplers] == ["less", None]


def test_a_storage_format_is_given_or_absent():
    unknown = Translated("textures/read_write", "any_format")
    assert unknown.operands("TypeImage")[0].endswith("Unknown")
    named = Translated("textures/read_write", "any_format", storage_formats={0: "R8G8_unorm"})
    assert named.operands("TypeImage")[0].endswith("Rg8")
    assert "WithoutFormat" not in named.text
    assert "shaderStorageImageExtendedFormats" in named.features


@pytest.mark.parametrize(
    ("name", "entry", "format"),
    [
        ("read_write", "any_format", "r32_uint"),
        ("atomics", "unsigned", "r16_uint"),
        ("levels", "bias", "r32_sfloat"),
    ],
)
def test_a_storage_format_must_fit(name, entry, format):
    with pytest.raises(OptionError, match=format):
        Translated(f"textures/{name}", entry, storage_formats={0: format})


@pytest.mark.parametrize(
    ("name", "entry", "operand"),
    [
        ("levels", "bias", "Bias"),
        ("levels", "in_vertex", "Lod"),
        ("levels", "in_kernel", "Lod"),
        ("argument_buffer", "members", None),
        # The lanes of a quad part, so the derivatives are taken before they do.
        ("arrays", "chosen_by_pixel", "Grad"),
        ("arrays", "by_pointer", "Grad"),
    ],
)
def test_the_level_is_implicit_only_where_vulkan_defines_it(name, entry, operand):
    module = Translated(f"textures/{name}", entry)
    implicit = operand in (None, "Bias")
    samples = module.operands("ImageSampleImplicitLod" if implicit else "ImageSampleExplicitLod")
    assert len(samples) == len(module.operands("SampledImage")) > 0
    assert {next(iter(sample.split()[3:]), None) for sample in samples} == {operand}


def test_only_a_variable_index_is_non_uniform():
    assert not Translated("textures/arrays", "by_value").decorated("NonUniform")
    module = Translated("textures/arrays", "by_pointer")
    assert len(module.decorated("NonUniform")) == 5  # Two pointers, two loads and their pair.
    assert "shaderSampledImageArrayNonUniformIndexing" in module.features
    assert "shaderSampledImageArrayDynamicIndexing" in module.features


@pytest.mark.parametrize(
    ("name", "entry", "kinds"),
    [
        ("arrays", "by_value", []),
        ("arrays", "by_pointer", ["SampledImage"]),
        ("write_air27", "write_level", []),
        ("write_air27", "write_variable_level", ["StorageImage"]),
        ("out_of_bounds", "read_writable_level_2", []),
        ("indexed", "samplers", ["SampledImage"]),
        ("indexed", "writable", ["StorageImage"]),
        ("indexed", "texel_buffers", ["StorageTexelBuffer", "UniformTexelBuffer"]),
    ],
)
def test_a_variable_index_needs_the_features_of_its_kind(name, entry, kinds):
    features = Translated(f"textures/{name}", entry).features
    assert {feature for feature in features if feature.endswith("Indexing")} == {
        f"shader{kind}Array{how}Indexing" for kind in kinds for how in ("Dynamic", "NonUniform")
    }


def test_address_mode_4_clamps_to_the_border():
    state = Translated("textures/border_mode4", None).reflection.bindings[-1].sampler_state
    assert {name: getattr(state, name) for name in BORDER} == BORDER
    assert state.border_color == "float_opaque_white"


def test_one_sampler_cannot_clamp_to_zero_and_to_a_colour():
    white = 179016985676349732
    zero_along_s, colour = white & ~7, 3 << 56
    with pytest.raises(UnsupportedError, match="both to zero and to an opaque border"):
        Translated(edited("textures/border_mode4", str(white), str(zero_along_s)), None)
    module = Translated(
        edited("textures/border_mode4", str(white), str(zero_along_s & ~colour)), None
    )
    assert module.reflection.bindings[-1].sampler_state.border_color == "float_transparent_black"
    with pytest.raises(UnsupportedError, match="address mode 5"):
        Translated(edited("textures/border_mode4", str(white), str(white + 1)), None)


def test_a_device_coherent_texture_is_a_coherent_storage_image():
    module = Translated("textures/sharing", "device_coherent")
    assert [row[3] for row in module.layout] == ["storage_image"] * 2
    assert ["Aliased" in group for group in module.decorated("Coherent")] == [True, True]
    plain = Translated(edited("textures/sharing", ".device_coherent.", ".u."), "device_coherent")
    assert [row[3] for row in plain.layout] == ["sampled_image", "storage_image"]
    assert not plain.decorated("Coherent")


def test_device_coherence_costs_nothing_where_no_texture_is_written():
    source = edited("textures/cube_read_outside", "_cube.v4f32", "_cube.device_coherent.v4f32")
    assert Translated(source, None).spirv == Translated("textures/cube_read_outside", None).spirv


def test_a_variable_offset_is_cheap_on_level_zero():
    assert (
        len(Translated("textures/offsets", "variable_on_level_zero").operands("SampledImage")) == 1
    )
    assert (
        len(Translated("textures/offsets", "variable_on_any_level").operands("SampledImage")) == 257
    )


@pytest.mark.parametrize(("flags", "coherent"), [("3", 0), ("4", 1), ("%i", 1)])
def test_a_barrier_orders_the_writes_to_a_texture_that_is_never_read(flags, coherent):
    barrier = f"call void @air.wg.barrier(i32 {flags}, i32 1)\nret void\n}}\n"
    declaration = "declare void @air.wg.barrier(i32, i32)"
    source = edited("textures/write_air18", "ret void\n}", barrier + declaration)
    assert len(Translated(source, None).decorated("Coherent")) == coherent


def test_a_texture_that_is_baked_away_has_no_binding():
    assert [b.optional for b in Translated("textures/optional", "open").reflection.bindings] == [
        *[True] * 3,
        False,
    ]
    off = Translated("textures/optional", "off", constants={0: False})
    assert off.layout == [("Sampler", 0, 64, "sampler", 1)]


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        ("texture2d<float", "texture3d<float", InputError, "wrong type"),
        ("texture2d<float", "texture2d<ulong", UnsupportedError, "ulong"),
        ('i32 0, i32 1, !"air.sample"', 'i32 128, i32 1, !"air.sample"', UnsupportedError, "range"),
        ("sample_texture_2d.", "sample_texture_2d_array.", UnsupportedError, "unsupported form"),
        ("sample_texture_2d.", "smear_texture_2d.", UnsupportedError, "air.smear_texture_2d"),
    ],
)
def test_a_wrong_texture_is_named(old, new, error, message):
    with pytest.raises(error, match=message):
        Translated(edited("textures/pixel_sampler_option", old, new), None)
