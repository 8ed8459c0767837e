"""Images and samplers: their values against lavapipe, and their rules in pairs."""

import re
from dataclasses import replace

import numpy as np
import pytest

from m2v_gates.runner import ArgumentError, Launch, Sampler, Texture, run_kernel
from m2v_gates.strict import NotModelled, RuleBroken, run_strictly
from m2v_gates.strict.rules import (
    BREACH_RULES,
    FREEDOM_RULES,
    RACE_RULES,
    Breach,
    Freedom,
    RaceCause,
)
from m2v_gates.verdicts import VerdictReason as Reason
from metal2vulkan import disassemble

RANDOM = np.random.default_rng(3)
COMPONENTS = {"": "float", "i": "sint", "u": "uint"}
VIEW_TYPES = {
    **{f"{n}D{array}": f"{n}d{'_array' * bool(array)}" for n in "123" for array in ("", "Array")},
    **{"Cube": "cube", "CubeArray": "cube_array", "Buffer": None, "2DMS": "2d"},
}
DESCRIPTOR_TYPES = {
    "texture": ("sampled_image", "uniform_texel_buffer"),
    "image": ("storage_image", "storage_texel_buffer"),
}
UNIFORM = r"binding = (\d+)[^;]*uniform ([iu]?)(texture|image|sampler)(\w*) (\w+)(?:\[(\d)\])?"


def reflection(kernels, source, launch):
    """A binding for each image and sampler that the source declares, under its name."""
    bindings = []
    for number, sign, kind, shape, name, count in re.findall(UNIFORM, source):
        binding = {"kind": "Sampler", "descriptor_type": "sampler", "name": name}
        if kind != "sampler":
            image = {"view_type": VIEW_TYPES[shape], "component": COMPONENTS[sign]}
            image |= {"multisampled": "MS" in shape, "depth": "depth" in name}
            descriptor_type = DESCRIPTOR_TYPES[kind][shape == "Buffer"]
            binding |= {"kind": "Texture", "image": image, "descriptor_type": descriptor_type}
        place = {"set": 0, "binding": int(number)}
        bindings.append(binding | {"descriptor": place, "descriptor_count": int(count or 1)})
    return kernels.reflection(launch, *bindings)


def both(kernels, device, source, launch):
    """The result of lavapipe, and then those of the strict executor."""
    module, reflected = kernels.glsl(source), reflection(kernels, source, launch)
    expected = run_kernel(module, reflected, launch, device=device)
    return expected, kernels.results(module, launch, reflected)


def texels(*shape, dtype=np.float32):
    if np.dtype(dtype).kind == "f":
        return RANDOM.random(shape).astype(dtype)
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def mipmapped(layers, extent, channels=4, dtype=np.float32):
    shapes = [(*layers, *(max(1, n >> level) for n in extent), channels) for level in range(3)]
    first, *rest = (texels(*shape, dtype=dtype) for shape in shapes)
    return Texture(first, rest)


TEXTURES = {
    "texture1DArray line": mipmapped([3], [8], 2),
    "texture2D plane": mipmapped([], [4, 8]),
    "texture3D volume": mipmapped([], [4, 2, 8], 1, np.float16),
    "textureCubeArray cubes": mipmapped([2, 6], [4, 4]),
    "texture2DArray depths": mipmapped([2], [4, 4], 1),
    "itexture2D signs": mipmapped([], [4, 4], 2, np.int8),
    "texture2DMS samples": texels(2, 3, 4, 4),
    "textureBuffer row": texels(16, 2, dtype=np.int16),
}
SHADOW = "sampler2DArrayShadow(depths, compares)"
SAMPLED = [
    "textureLod(sampler1DArray(line, s), p.xy * vec2(1, 2), p.w)",
    "textureLod(sampler2D(plane, s), p.xy, p.w)",
    "textureLodOffset(sampler2D(plane, s), p.xy, p.w, ivec2(-3, 2))",
    "textureGrad(sampler2D(plane, s), p.xy, vec2(exp2(1 + i % 2) / 8, 0), vec2(0, 0.1))",
    "textureLodOffset(sampler3D(volume, s), p.xyz, p.w, ivec3(1, 0, -1))",
    "textureLod(samplerCubeArray(cubes, s), vec4(p.xyz - 0.51, p.w), p.w)",
    "textureGrad(samplerCubeArray(cubes, s), vec4(p.xy / 4, -1, 0), vec3(1, 0, 0), vec3(0))",
    f"textureGrad({SHADOW}, vec4(p.xyw, fract(p.z)), vec2(0.01), vec2(0)).xxxx",
    "textureGather(sampler2D(plane, s), p.xy, 2)",
    "textureGatherOffset(sampler2D(plane, s), p.xy, ivec2(i % 5, -1), 3)",
    "textureGatherOffsets(sampler2D(plane, s), p.xy, FOUR, 1)",
    "textureGather(samplerCubeArray(cubes, s), vec4(p.x - 0.51, 0.1, 1, 1))",
    f"textureGather({SHADOW}, p.xyw, fract(p.z))",
    "texelFetchOffset(plane, ivec2(i % 3, i % 2), 1, ivec2(1, 0))",
    "texelFetch(sampler3D(volume, s), ivec3(i % 8, i % 2, i % 3), 0)",
    "texelFetch(signs, ivec2(i % 4, i % 3), 0)",
    "texelFetch(samples, ivec2(i % 3, i % 2), int(i % 4))",
    "texelFetch(row, int(i % 16))",
    "vec4(textureSize(cubes, int(i % 3)), textureQueryLevels(cubes))",
    "vec4(textureSize(samples), textureSamples(samples), textureSize(row))",
    "vec4(textureSize(volume, 2), textureSize(line, 1).y)",
]
WRONG_IN_MESA_22 = "textureGatherOffsets(", "textureSize(cubes, int(i"
"""That lavapipe gives other values for these than Mesa 26 does, and crashes on the whole kernel."""
SAMPLING = f"""layout(local_size_x = 48) in;
layout(binding = 0) buffer In {{ vec4 x[]; }};
layout(binding = 1) buffer Out {{ vec4 y[]; }};
layout(binding = 2) uniform sampler s;
layout(binding = 3) uniform samplerShadow compares;
{"".join(f"layout(binding = {n}) uniform {each};" for n, each in enumerate(TEXTURES, 4))}
const ivec2 FOUR[] = {{{{0, 0}}, {{2, 1}}, {{-1, 3}}, {{1, -2}}}};
void main() {{
    vec4 p = x[i];
    CALLS
}}"""
MODES = "repeat", "mirrored_repeat", "clamp_to_border"


def sampling(calls):
    stores = "".join(f"y[i * {len(calls)} + {n}] = {call};" for n, call in enumerate(calls))
    return SAMPLING.replace("CALLS", stores)


@pytest.mark.parametrize(
    ("sampler", "comparison"),
    [
        (Sampler(), "less"),
        (Sampler("linear", "linear", "linear", *MODES), "greater_or_equal"),
        (
            Sampler(
                "nearest", "linear", "nearest", *MODES[::-1], border_color="float_opaque_white"
            ),
            "greater",
        ),
        (Sampler("linear", "nearest", "linear", mip_lod_bias=0.25, max_lod=1.5), "less_or_equal"),
    ],
)
def test_sampling_and_fetching(kernels, device, sampler, comparison):
    # No point is at the edge of a texel, and no level halfway between two.
    x = np.float32((np.random.default_rng(4).integers(-40, 100, (48, 4)) + 0.3) / 64)
    x[:, 3] = np.resize([-1, 0.25, 0.75, 1.25, 1.75, 3], 48)
    wrong = WRONG_IN_MESA_22 if "Mesa 22." in device.facts.driver else ()
    calls = [call for call in SAMPLED if not any(each in call for each in wrong)]
    launch = Launch(
        {0: x, 1: np.zeros((48, len(calls), 4), np.float32)},
        groups=1,
        textures={name.split()[1]: texture for name, texture in TEXTURES.items()},
        samplers={"s": sampler, "compares": replace(sampler, compare_op=comparison)},
    )
    expected, results = both(kernels, device, sampling(calls), launch)
    for result in results:
        for n, call in enumerate(calls):
            actual, wanted = result.buffers[1][:, n], expected.buffers[1][:, n]
            np.testing.assert_allclose(actual, wanted, atol=2e-3, err_msg=call)


STORAGE = """layout(local_size_x = 24) in;
layout(binding = 0, rgba8) uniform image2DArray layers;
layout(binding = 1, rg16f) uniform image3D volume;
layout(binding = 2, r8_snorm) uniform imageCube cube;
layout(binding = 3, rg16i) uniform iimageBuffer row;
layout(binding = 4, r32ui) uniform uimage1D counts[2];
void main() {
    ivec3 at = ivec3(i % 2, i / 2 % 2, i / 4);
    vec4 x = imageLoad(layers, at) + imageLoad(volume, at) / 4 - imageLoad(cube, at);
    if (i == 7) return;
    imageStore(layers, at, x.wzyx - 0.25);
    imageStore(volume, at, round(x * 64) / 8);
    imageStore(cube, at, x - 1);
    imageStore(row, int(i), imageLoad(row, int(i)).yxzw / 2 + imageSize(layers).xyzz);
    imageStore(row, int(i) + imageSize(row), ivec4(1));
    imageAtomicAdd(counts[0], int(i % 3), i);
    imageAtomicMax(counts[1], int(i % 3), i << 27);
}"""


def test_storage_images_of_each_kind_of_format(kernels, device):
    textures = {
        "layers": texels(6, 2, 2, 4, dtype=np.uint8),
        "volume": texels(6, 2, 2, 2, dtype=np.float16),
        "cube": Texture(texels(6, 2, 2, dtype=np.int8), format="R8_SNORM"),
        "row": texels(24, 2, dtype=np.int16),
        "counts": [texels(3, dtype=np.uint32), texels(3, dtype=np.uint32)],
    }
    textures["cube"].texels[1, 1, 1] = -128
    expected, results = both(kernels, device, STORAGE, Launch(groups=1, textures=textures))
    for actual in (result.textures for result in results):
        for name in "layers", "volume", "row", "counts":
            np.testing.assert_array_equal(actual[name], expected.textures[name], name, strict=True)
        np.testing.assert_array_equal(actual["cube"].texels, expected.textures["cube"].texels)
        assert actual["cube"].texels[1, 1, 1] == -128


X = np.arange(1, 65, dtype=np.uint32)
RULES = """layout(local_size_x = 64) in;
layout(binding = 0) buffer Out { uint y[]; };
layout(binding = 1, r32ui) coherent uniform uimage1D scratch;
layout(binding = 2) uniform utexture1D given[2];
layout(binding = 3) uniform sampler s;
void main() {
    uint x = texelFetch(given[nonuniformEXT(i % 2)], int(i), 0).x;
    x += textureLod(usampler1D(given[0], s), 2.0, 0).x - 64;
    imageStore(scratch, int(i), uvec4(x));
    memoryBarrierImage();
    barrier();
    y[i] = imageLoad(scratch, int(63 - i)).x;
    barrier();
}"""
LAUNCH = Launch(
    {0: 0 * X}, groups=1, textures={"scratch": 0 * X, "given": [X, X]}, samplers={"s": Sampler()}
)
UNDEFINED = Reason.UndefinedValue, FREEDOM_RULES[Freedom.UndefinedResult]
OUTSIDE = Reason.AccessOutOfBounds, BREACH_RULES[Breach.OutOfBounds]


def forbidden(breach):
    return Reason.ForbiddenAccess, BREACH_RULES[breach]


def run(kernels, module=None, launch=LAUNCH, source=RULES):
    reflected = reflection(kernels, source, launch)
    module = module or kernels.glsl(RULES)
    return run_strictly(module, reflected, launch, lambda r: (r.buffers[0] == X[::-1]).all())


def assert_breaks(instruction, reason, rule, *arguments, **more):
    with pytest.raises(RuleBroken) as raised:
        run(*arguments, **more)
    assert raised.value.reason == reason, raised.value
    assert re.match(rf"`(%\d+ = )?Op{instruction} ", raised.value.detail), raised.value
    assert rule in raised.value.detail


def test_a_kernel_that_keeps_the_rules_passes(kernels):
    assert (run(kernels).textures["scratch"] == X).all()
    assert not LAUNCH.textures["scratch"].any()


@pytest.mark.parametrize(
    ("old", "new", "instruction", "reason", "rule"),
    [
        (r"OpMemoryBarrier.*", "", "ImageRead", Reason.DataRace, RACE_RULES[RaceCause.NoBarrier]),
        (
            r" (2056|0x00000808)\n",
            " 72\n",
            "ImageRead",
            Reason.DataRace,
            RACE_RULES[RaceCause.NoBarrier],
        ),
        (r".* Coherent", "", "ImageRead", Reason.DataRace, RACE_RULES[RaceCause.NotCoherent]),
        ("Coherent", "NonWritable", "ImageWrite", *forbidden(Breach.NonWritable)),
        ("Coherent", "NonReadable", "ImageRead", *forbidden(Breach.NonReadable)),
        (r"OpDecorate.* NonUniform", "", "ImageFetch", *forbidden(Breach.DivergentDescriptor)),
        ("R32ui", "Rgba8ui", "ImageWrite", *forbidden(Breach.WrongDescriptor)),
        (r"(OpImageFetch.*)Zero", r"\1Sign", "ImageFetch", *forbidden(Breach.WrongDescriptor)),
    ],
)
def test_a_change_to_the_module_breaks_a_rule(kernels, old, new, instruction, reason, rule):
    text, count = re.subn(old, new, disassemble(kernels.glsl(RULES)))
    assert count
    assert_breaks(instruction, reason, rule, kernels, kernels.assemble(text))


@pytest.mark.parametrize(
    ("old", "new", "instruction", "reason", "rule"),
    [
        ("int(i), 0).x", "int(i), 0).x + texelFetch(given[0], 64, 0).x", "ImageFetch", *UNDEFINED),
        ("- i)).x", "- i)).x + imageLoad(scratch, -1).x", "ImageRead", *UNDEFINED),
        ("i % 2", "i % 3", "ImageFetch", *OUTSIDE),
        ("barrier();\n}", "imageAtomicOr(scratch, 64, 0); }", "AtomicOr", *OUTSIDE),
    ],
)
def test_what_lies_outside_an_image(kernels, old, new, instruction, reason, rule):
    assert_breaks(instruction, reason, rule, kernels, kernels.glsl(RULES.replace(old, new)))


@pytest.mark.parametrize("sampler", [Sampler(compare_op="less"), Sampler("linear")])
def test_a_sampler_that_does_not_suit_gives_an_undefined_value(kernels, sampler):
    launch = replace(LAUNCH, samplers={"s": sampler})
    assert_breaks("ImageSampleExplicitLod", *UNDEFINED, kernels, launch=launch)


def test_a_view_must_have_the_type_that_the_module_declares(kernels):
    launch = replace(LAUNCH, textures={**LAUNCH.textures, "scratch": X[None]})
    source = RULES.replace("uimage1D", "uimage1DArray")
    assert_breaks("ImageWrite", *forbidden(Breach.WrongDescriptor), kernels, None, launch, source)


@pytest.mark.parametrize(
    ("scratch", "sampler", "error", "message"),
    [
        (Texture(X, format="a2b10g10r10_uint_pack32"), Sampler(), NotModelled, "a2b10g10r10"),
        (X, Sampler("cubic_ext"), NotModelled, "cubic_ext"),
        (Texture(X, format="r16_uint"), Sampler(), ArgumentError, "no texel of r16_uint"),
        (Texture(X, format="r32_sfloat"), Sampler(), ArgumentError, "holds uint values"),
        (Texture(X, [X]), Sampler(), ArgumentError, r"level 1 must be \(32,\)"),
    ],
)
def test_what_cannot_be_bound_is_named(kernels, scratch, sampler, error, message):
    textures = {**LAUNCH.textures, "scratch": scratch}
    with pytest.raises(error, match=message):
        run(kernels, launch=replace(LAUNCH, textures=textures, samplers={"s": sampler}))


def test_an_image_that_the_reflection_lacks_is_named(kernels):
    source = RULES.replace("binding = 1", "binding = 9")
    with pytest.raises(ArgumentError, match="binding 1, where its reflection has no texture"):
        run(kernels, source=source)


def test_an_error_in_the_middle_of_a_run_reaches_the_caller(kernels):
    sampler = Sampler(max_anisotropy=4)
    launch = Launch(
        {0: np.ones((48, 4), np.float32), 1: np.zeros((48, len(SAMPLED), 4), np.float32)},
        groups=1,
        textures={name.split()[1]: texture for name, texture in TEXTURES.items()},
        samplers={"s": sampler, "compares": sampler},
    )
    source = sampling(SAMPLED)
    with pytest.raises(NotModelled, match="anisotropic"):
        run_strictly(kernels.glsl(source), reflection(kernels, source, launch), launch)
