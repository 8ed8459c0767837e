"""What a target chooses, and what it refuses."""

from dataclasses import replace

import pytest

import metal2vulkan as m2v
from metal2vulkan import SimdMode, TargetError, Tier, TierError, TransformOptions
from metal2vulkan.host import pipeline
from metal2vulkan.target import DEFAULT
from translator.tests.cases import case
from translator.tests.devices import COMPUTE, FRAGMENT, OPERATIONS, SIZE_CONTROL, device

SUM = "%s = call i32 @air.simd_sum.u.i32(i32 %i)\nstore i32 %s, ptr addrspace(1) %b0\nret void"
SUM_DECLARED = "declare i32 @air.simd_sum.u.i32(i32)"
IN_FRAGMENT = f"""{SUM_DECLARED}
define i32 @f(i32 %i) {{
  %s = call i32 @air.simd_sum.u.i32(i32 %i)
  ret i32 %s
}}
!air.fragment = !{{!0}}
!0 = !{{ptr @f, !{{!1}}, !{{!2}}}}
!1 = !{{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint"}}
!2 = !{{i32 0, !"air.fragment_input", !"user(i)", !"air.flat", !"air.arg_type_name", !"uint"}}
""".encode()


@pytest.fixture
def summing(kernel):
    return kernel(SUM, outside=SUM_DECLARED).text.encode()


def run(source, profile, entry=None, **options):
    source = case(source) if isinstance(source, str) else source
    options = TransformOptions(profile=profile, **options)
    return m2v.run_cascade(source, None, options, entry=entry, isolate=False)


def reflection(*args, **options):
    return run(*args, **options).unwrap().reflection


def refusal(*args, **options):
    """The message of a refusal, which must have come from the first tier alone."""
    cascade = run(*args, **options)
    assert isinstance(cascade.error, TargetError) and isinstance(cascade.error, TierError)
    assert len(cascade.attempts) == 1
    return str(cascade.error)


def limited(**limits):
    """A device that has everything but addresses and uniform buffers, which would get round."""
    limits["maxPerStageDescriptorUniformBuffers"] = 0
    return replace(DEFAULT, limits=tuple(limits.items()), excluded=("bufferDeviceAddress",))


def without(operation):
    return [each for each in OPERATIONS if each != operation]


@pytest.mark.parametrize(
    ("features", "facts", "mode"),
    [
        (SIZE_CONTROL, {}, "native"),
        (SIZE_CONTROL, {"sized": ()}, "native"),
        (SIZE_CONTROL, {"sizes": (8, 32)}, "native"),
        (SIZE_CONTROL, {"sizes": (32, 64)}, "native"),
        (SIZE_CONTROL, {"sizes": (32, 64), "sized": (FRAGMENT,)}, "cluster32"),
        (SIZE_CONTROL, {"sizes": (64, 128)}, "cluster32"),
        (SIZE_CONTROL, {"sizes": (4, 32), "sized": ()}, "emulate"),
        (SIZE_CONTROL, {"sizes": (16, 16)}, "emulate"),
        (SIZE_CONTROL[:1], {}, "emulate"),
        (SIZE_CONTROL[1:], {}, "emulate"),
        (SIZE_CONTROL, {"operations": without("arithmetic")}, "emulate"),
        (SIZE_CONTROL, {"operations": without("clustered")}, "native"),
        (SIZE_CONTROL, {"operations": without("clustered"), "sizes": (64, 64)}, "emulate"),
        (SIZE_CONTROL, {"sizes": (128, 128), "maxComputeWorkGroupInvocations": 64}, "emulate"),
        (SIZE_CONTROL, {"sizes": (8, 32), "maxComputeWorkgroupSubgroups": 1}, "emulate"),
    ],
)
def test_the_device_chooses_the_simd_mode(summing, features, facts, mode):
    target = device(*features, **facts)
    cascade = run(summing, target)
    assert cascade.unwrap().reflection.simd_mode == mode and len(cascade.attempts) == 1
    assert cascade.unwrap() == run(summing, target, simd=mode).unwrap()


def test_a_given_mode_is_kept_or_refused(summing):
    assert reflection(summing, device(*SIZE_CONTROL), simd="emulate").simd_mode == "emulate"
    narrow = device(*SIZE_CONTROL, sizes=(8, 16))
    for mode in ("native", SimdMode.Native, "cluster32"):
        message = refusal(summing, narrow, simd=mode)
        assert "@air.simd_sum" in message and "phone has subgroups of 8 to 16" in message
        assert message.endswith("or give emulate")
    message = refusal(summing, device(*SIZE_CONTROL, operations=["basic"]), simd="native")
    assert "the subgroup operation arithmetic, for `%s: i32 = call @air.simd_sum" in message
    assert reflection("tiers/raw", narrow, "words_only", simd="native").simd_mode is None


def test_replacing_the_profile_chooses_afresh(summing):
    def mode(options):
        cascade = m2v.run_cascade(summing, None, options, isolate=False)
        return cascade.result and cascade.result.reflection.simd_mode

    plain = replace(TransformOptions(), profile="vulkan1.1-plain")
    assert plain.simd is SimdMode.Native and plain == TransformOptions(profile="vulkan1.1-plain")
    assert [mode(plain), mode(replace(plain, profile="vulkan1.3"))] == ["emulate", "native"]
    given = replace(plain, simd="native")
    assert given != plain and mode(given) is mode(replace(given, descriptor_set=1)) is None
    assert TransformOptions(simd="native") == TransformOptions()


def test_a_fragment_function_cannot_emulate():
    assert reflection(IN_FRAGMENT, device()).simd_mode == "native"
    wide = device(*SIZE_CONTROL, sizes=(32, 64), sized=(COMPUTE,))
    assert reflection(IN_FRAGMENT, wide).simd_mode == "cluster32"
    assert "phone has subgroups of 16" in refusal(IN_FRAGMENT, device(sizes=(16, 16)))
    assert "no subgroup operations in a fragment" in refusal(IN_FRAGMENT, "vulkan1.1-plain")


def test_defaults_follow_the_device(summing):
    small = reflection(summing, limited(maxComputeWorkGroupInvocations=48), simd="emulate")
    assert small.local_size == (48, 1, 1)
    wide = reflection(summing, device(*SIZE_CONTROL, sizes=(64, 64), maxStorageBufferRange=1 << 27))
    assert {c.id: c.default for c in wide.specialization_constants}[65539] == 64
    assert [binding.max_bytes for binding in wide.bindings] == [1 << 27] * 2


def test_a_threadgroup_that_is_given_must_fit(summing):
    target = limited(maxComputeWorkGroupInvocations=256, maxComputeWorkGroupSize=(128, 128, 64))
    message = refusal(summing, target, kernel_local_size=(32, 9, 1))
    assert "needs 288 invocations, and maxComputeWorkGroupInvocations is 256" in message
    message = refusal(summing, target, kernel_local_size=(1, 1, 65), simd="emulate")
    assert "needs 65 invocations along z, and maxComputeWorkGroupSize[2] is 64" in message
    assert reflection(summing, target, kernel_local_size=(1, 1, 65)).simd_mode == "native"
    message = refusal(summing, target, kernel_local_size=(13, 10, 1), simd="native")
    assert "one row of 160 invocations, and maxComputeWorkGroupSize[0] is 128" in message
    assert reflection(summing, target, kernel_local_size=(13, 10, 1)).simd_mode == "emulate"


@pytest.mark.parametrize(
    ("limit", "needed", "shader", "options", "place"),
    [
        ("maxPerStageDescriptorStorageBuffers", 2, "tiers/raw:words_only", {}, "argument in"),
        ("maxDescriptorSetStorageBuffers", 2, "tiers/raw:words_only", {}, "argument in"),
        ("maxPerStageResources", 2, "tiers/raw:words_only", {}, "argument in"),
        ("maxBoundDescriptorSets", 5, "tiers/raw:words_only", {"descriptor_set": 4}, "out"),
        ("maxPushConstantsSize", 44, "tiers/raw:words_only", {"dispatch_threads": True}, ""),
        ("maxStorageBufferRange", 16, "graphics/pair:paint", {}, "argument tint"),
        ("maxPerStageDescriptorSamplers", 1, "textures/offsets:constant_2d", {}, "argument s"),
        ("maxDescriptorSetSampledImages", 1, "textures/offsets:constant_2d", {}, "argument t"),
        (
            "maxPerStageDescriptorStorageImages",
            16,
            "textures/out_of_bounds:read_writable_2d",
            {},
            "argument t, with a view of each of 16 levels,",
        ),
        ("maxDescriptorSetInputAttachments", 1, "graphics/framebuffer_fetch:blend", {}, "behind"),
        ("minTexelOffset", -8, "textures/offsets:constant_2d", {}, "i32 0x0)`"),
        ("maxTexelOffset", 7, "textures/offsets:constant_2d", {}, "i32 0x0)`"),
        ("maxTexelGatherOffset", 7, "textures/gather:gather_variable_offset", {}, "i32 0x0)`"),
        ("maxComputeSharedMemorySize", 256, "simd/divergence:second_stage", {}, "@shared"),
        (
            "maxComputeSharedMemorySize",
            512,
            "simd/divergence:second_stage",
            {"simd": "emulate"},
            "the 256 that simd=emulate takes for 64 threads",
        ),
        ("maxVertexInputAttributes", 14, "graphics/vertex_inputs:attributes", {}, ""),
        ("maxVertexOutputComponents", 20, "graphics/pair:place", {}, "varying color"),
        ("maxFragmentInputComponents", 10, "graphics/pair:paint", {}, "varying uv"),
        ("maxClipDistances", 3, "graphics/vertex_outputs:clip_distances", {}, "output plane"),
        (
            "maxMultiviewViewCount",
            2,
            "graphics/vertex_inputs:amplified",
            {"amplification_count": 2},
            "(--amplification-count)",
        ),
        ("maxColorAttachments", 4, "graphics/fragment_outputs:sparse_targets", {}, ""),
        ("maxFragmentDualSrcAttachments", 1, "graphics/fragment_outputs:dual_source", {}, "result"),
        ("maxFragmentCombinedOutputResources", 1, "graphics/framebuffer_fetch:blend", {}, ""),
    ],
)
def test_a_module_may_reach_a_limit_and_not_pass_it(limit, needed, shader, options, place):
    source, entry = shader.split(":")
    assert run(source, limited(**{limit: needed}), entry, **options).error is None
    allowed = needed - (1 if needed > 0 else -1)
    message = refusal(source, limited(**{limit: allowed}), entry, **options)
    assert message.startswith(f"exceeds the device's {limit}: ") and f" {needed}" in message
    assert f"{limit} is {allowed} on" in message and f"{place} does not fit" in message


def test_the_stages_of_a_pair_count_together():
    pair = m2v.translate_pair(case("graphics/pair"))
    total = sum(b.descriptor_type == "storage_buffer" for s in pair for b in s.reflection.bindings)
    options = TransformOptions(profile=limited(maxDescriptorSetStorageBuffers=total - 1))
    with pytest.raises(TargetError, match=f"with both stages, it needs {total} storage buffers"):
        m2v.translate_pair(case("graphics/pair"), options=options)


def test_too_many_buffers_are_reached_by_address(kernel):
    stores = "".join(f"store i32 %i, ptr addrspace(1) %b{n}\n" for n in range(5))
    source = kernel(stores + "ret void", buffers=5).text.encode()
    cascade = run(source, device("bufferDeviceAddress", maxPerStageDescriptorStorageBuffers=4))
    assert [attempt.tier for attempt in cascade.attempts] == [Tier.Primary, Tier.Bda]
    assert sum(bool(b.descriptor) for b in cascade.unwrap().reflection.bindings) == 1
    assert "needs 5 storage" in refusal(source, device(maxPerStageDescriptorStorageBuffers=4))


def test_a_tier_that_needs_narrow_storage_is_given_up_early(monkeypatch):
    tiers, legalize = [], pipeline.legalize
    monkeypatch.setattr(pipeline, "legalize", lambda *a: tiers.append(a[2]) or legalize(*a))
    assert reflection("tiers/raw", "vulkan1.1-plain", "bytes").tier is Tier.Raw
    assert tiers == [Tier.Raw]
    assert "storageBuffer8BitAccess, for" in refusal("tiers/raw", device(), "bytes", tier="primary")


@pytest.mark.parametrize(
    ("shader", "message"),
    [
        ("graphics/fragment_outputs:dual_source", "dualSrcBlend, for factor (air.render_target)"),
        ("graphics/fragment_outputs:stencil", "(air.stencil); leave it out with omitted_outputs"),
        ("graphics/fragment_outputs:ordered_buffer", "PixelInterlock, fragmentStoresAndAtomics, "),
        ("graphics/vertex_outputs:clip_distances", "shaderClipDistance, for "),
        ("graphics/fragment_inputs:interpolant_perspective", "sampleRateShading, for `%"),
        ("textures/out_of_bounds:read_writable_2d", "t (air.texture); name the texture's format"),
        ("tiers/bda:argument_buffer", "loaded from a buffer, in `%"),
        ("tiers/bda:from_an_integer", "= inttoptr %sum`, and bufferDeviceAddress is not in the"),
        ("tiers/psb:nine_buffers", "too many buffers, in `%s8"),
    ],
)
def test_a_lacking_feature_is_named_with_what_needs_it(shader, message):
    source, entry = shader.split(":")
    found = refusal(source, "vulkan1.1-plain", entry)
    assert message in found and "the module" not in found


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("%x = icmp eq i64 %a, %b", "give distinct_buffers"),
        ("%x = sub i64 %a, %b", ""),
        ("store i64 %a, ptr addrspace(1) %b1", ""),
    ],
)
def test_the_instruction_that_needs_an_address_is_named(kernel, line, remedy):
    numbers = "%a = ptrtoint ptr addrspace(1) %b0 to i64\n%b = ptrtoint ptr addrspace(1) %b1 to i64"
    kept = f"store {'i1' if 'icmp' in line else 'i64'} %x, ptr addrspace(1) %b0" * ("%x" in line)
    source = kernel(f"{numbers}\n{line}\n{kept}\nret void").text.encode()
    message = refusal(source, DEFAULT, excluded_features=["bufferDeviceAddress"])
    assert ("in `%x" if kept else "in `store %a") in message and message.endswith(remedy)


def test_an_excluded_feature_keeps_its_cause():
    excluded = {"excluded_features": ["dualSrcBlend"]}
    message = refusal("graphics/fragment_outputs", DEFAULT, "dual_source", **excluded)
    assert message.startswith("needs an excluded feature: dualSrcBlend")


@pytest.mark.parametrize(
    ("denormals", "rounding", "lacking", "wanted"),
    [
        ("all", "all", "RTEFloat16", {"DenormPreserveFloat16", "RoundingModeRTEFloat32"}),
        ("32_bit_only", "none", "RTEFloat16", {"DenormPreserveFloat16"}),
        ("none", "none", "RTEFloat64", {"RoundingModeRTEFloat16", "RoundingModeRTEFloat32"}),
    ],
)
def test_float_controls_keep_to_the_devices_independence(
    kernel, denormals, rounding, lacking, wanted
):
    body = "%f = uitofp i32 %i to float\n%h = fptrunc float %f to half\n%s = fadd half %h, %h\n"
    target = replace(DEFAULT, denorm_independence=denormals, rounding_independence=rounding)
    emitted = kernel(body + "store half %s, ptr addrspace(1) %b0\nret void").emit(
        profile=target, excluded_features=[f"shaderRoundingMode{lacking}"]
    )
    asked = {name.removeprefix("shader") for name in emitted.reflection.required_features}
    assert {name for name in asked if name.startswith(("Denorm", "Rounding"))} == wanted
