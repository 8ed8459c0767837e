"""What a module is and needs in each version of Vulkan."""

import pytest

from metal2vulkan import TranslationError, translate_pair, translate_passthrough
from metal2vulkan.options import TransformOptions
from metal2vulkan.target import Target
from translator.tests.cases import Translated, case

VERSIONS = [(1, 1), (1, 2), (1, 3)]
OLDEST = Target("t", (1, 1))


@pytest.mark.parametrize(("vulkan", "minor"), [((1, 1), 3), ((1, 2), 5), ((1, 3), 6)])
def test_each_version_takes_its_newest_spirv(vulkan, minor):
    options = TransformOptions(profile=Target("t", vulkan))
    pair = translate_pair(case("graphics/pair"), options=options)
    passthrough = translate_passthrough(case("graphics/quad_helper"), options=options)
    for spirv in (pair.vertex.spirv, pair.fragment.spirv, passthrough):
        assert spirv[4:8] == bytes([0, minor, 1, 0])


@pytest.mark.parametrize(
    ("name", "entry", "extension", "core_from"),
    [
        ("tiers/bda", "linked_list", "VK_KHR_buffer_device_address", (1, 2)),
        ("atomics/long", "extremes", "VK_KHR_shader_atomic_int64", (1, 2)),
        ("graphics/derivatives", "of_half4", "VK_KHR_shader_float16_int8", (1, 2)),
        ("graphics/derivatives", "of_float", "VK_KHR_shader_float_controls", (1, 2)),
        ("graphics/quads", "vectors", "VK_KHR_shader_subgroup_extended_types", (1, 2)),
        ("textures/indexed", "samplers", "VK_EXT_descriptor_indexing", (1, 2)),
        ("textures/constexpr_samplers", "minimum", "VK_EXT_sampler_filter_minmax", (1, 2)),
        (
            "graphics/vertex_outputs",
            "layer_and_viewport",
            "VK_EXT_shader_viewport_index_layer",
            (1, 2),
        ),
        ("graphics/derivatives", "helper", "VK_EXT_shader_demote_to_helper_invocation", (1, 3)),
        ("textures/out_of_bounds", "read_writable_2d", "VK_EXT_image_robustness", (1, 3)),
        ("simd/every_reduction", "of_floats", "VK_EXT_subgroup_size_control", (1, 3)),
    ],
)
def test_an_extension_is_named_until_it_is_core(name, entry, extension, core_from):
    for vulkan in VERSIONS:
        reflection = Translated(name, entry, profile=Target("t", vulkan)).reflection
        assert (extension in reflection.required_extensions) == (vulkan < core_from)


def test_a_feature_without_its_extension_is_done_without(kernel):
    shader = kernel(
        "%x = load i8, ptr addrspace(1) %b0\nstore i8 %x, ptr addrspace(1) %b1\nret void"
    )
    assert "SPV_KHR_8bit_storage" in shader.listing(profile=OLDEST)
    hollow = Target("t", (1, 1), ("shaderInt8", "storageBuffer8BitAccess"))
    assert not Translated(shader.text.encode(), None, profile=hollow).features


def test_a_scalar_condition_is_repeated_for_spirv_1_3(kernel):
    shader = kernel(
        "%x = load <2 x i32>, ptr addrspace(1) %b0\n%c = icmp eq i32 %i, 0\n"
        "%r = select i1 %c, <2 x i32> %x, <2 x i32> zeroinitializer\n"
        "store <2 x i32> %r, ptr addrspace(1) %b1\nret void"
    )
    assert "OpCompositeConstruct" in shader.listing(profile=OLDEST)
    assert "OpCompositeConstruct" not in shader.listing(profile=Target("t", (1, 2)))


def test_a_storage_image_needs_a_format_or_a_feature_below_1_3():
    feature, extension = "shaderStorageImageWriteWithoutFormat", "VK_KHR_format_feature_flags2"

    def needs(target, **options):
        module = Translated("textures/write_air18", "write_2d", profile=target, **options)
        return {*module.features, *module.reflection.required_extensions} & {feature, extension}

    assert needs(Target("t")) == set()
    assert needs(Target("t", (1, 2))) == {feature}
    assert needs(Target("t", (1, 2), (extension,))) == {extension}
    assert needs("vulkan1.1-plain", storage_formats={0: "r8g8b8a8_unorm"}) == set()
    with pytest.raises(TranslationError, match=feature):
        needs("vulkan1.1-plain")


@pytest.mark.parametrize(
    ("entry", "offered"),
    [
        ("layer_and_viewport", ("geometryShader", "multiViewport")),
        ("primitive_id", ("tessellationShader",)),
    ],
)
@pytest.mark.parametrize("vulkan", VERSIONS)
def test_a_fragment_function_reads_a_builtin_by_any_feature_that_has_it(entry, offered, vulkan):
    module = Translated("graphics/fragment_inputs", entry, profile=Target("t", vulkan, offered))
    assert module.features == set(offered)


def test_without_multiview_there_is_only_the_first_view():
    name, entry, excluded = "graphics/vertex_inputs", "amplified", ["multiview"]
    module = Translated(name, entry, excluded_features=excluded)
    assert "ViewIndex" not in module.text
    assert not module.reflection.vertex_builtins.uses_view_index
    with pytest.raises(TranslationError, match="multiview"):
        Translated(name, entry, excluded_features=excluded, amplification_count=2)
