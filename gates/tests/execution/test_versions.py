"""The modules of a profile run on a device that is held to the profile's version of Vulkan."""

from dataclasses import replace

import pytest

from devtools.samples import ROOT
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import Origin
from m2v_gates.execution.bundles import read_case
from m2v_gates.execution.judging import judge
from m2v_gates.measure.executing import execute_case
from m2v_gates.runner import DeviceLimitError, open_device
from m2v_gates.runner.interface import read_interface
from m2v_gates.runner.shaders import constant_values
from metal2vulkan import TransformOptions, open_library, translate_reflected_with_options
from metal2vulkan.target import PLAIN, Target


@pytest.mark.parametrize("minor", [1, 2])
def test_an_older_host_finds_the_same_device_through_extensions(minor):
    new, old = open_device("cpu").facts, open_device("cpu", vulkan=(1, minor)).facts
    assert old.vulkan == (1, minor) and str(old) == str(new)
    assert "maintenance4" in new.features - old.features
    for name in ("shaderInt8", "bufferDeviceAddress", "shaderRoundingModeRTEFloat32"):
        assert old.has(name) == new.has(name)
    for name in ("maxSubgroupSize", "subgroupSupportedOperations", "maxMemoryAllocationSize"):
        assert old.limit(name) == new.limit(name)


@pytest.mark.parametrize(
    ("profile", "tier"), [(PLAIN, None), (Target("vulkan1.1", (1, 1)), "bda")], ids=["plain", "bda"]
)
def test_the_validation_layer_has_nothing_to_say(subject, profile, tier):
    options = TransformOptions(profile=profile, tier=tier)
    verdict = judge(subject(options=options, validation_layer=True))
    assert verdict.status == "match", verdict


def test_the_layer_judges_by_the_profiles_version(subject):
    def of_vulkan_1_3(module):
        return replace(module, spirv=module.spirv[:5] + b"\6" + module.spirv[6:])

    options = TransformOptions(profile=PLAIN)
    verdict = judge(subject(of_vulkan_1_3, options=options, validation_layer=True))
    assert verdict.reason in ("validation layer", "driver error")
    assert judge(subject(of_vulkan_1_3, validation_layer=True)).status == "match"


def test_a_bundle_keeps_the_profiles_version(subject, tmp_path):
    judge(subject(options=TransformOptions(profile=PLAIN), export=str(tmp_path)))
    (case,) = map(read_case, tmp_path.glob("cases/*.npz"))
    assert case.vulkan == (1, 1) and {trial.spirv[5] for trial in case.trials} == {3}


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"excluded_features": ["shaderRoundingModeRTEFloat32"]}, "mismatch"),
        ({"profile": PLAIN}, "match"),
    ],
)
def test_the_strict_executor_truncates_only_if_the_profile_could_forbid_it(
    project, options, status
):
    body = "bitcast float %sum to i32"
    text = project.kernel("sum", body).replace(
        "  %y =",
        "  %real = uitofp i32 %x to float\n  %sum = fadd float %real, 0x3FE6666660000000\n  %y =",
    )
    entry = open_library(project.write("sum.ll", text)).entries[0]
    case = Case("own/sum", Origin.Project, "sum", entry, TransformOptions(**options))
    assert execute_case(case, None, {}, {"strict": None})["strict"].verdict.status == status


def reflection_of(name, **options):
    data = (ROOT / "corpus" / name).read_bytes()
    return translate_reflected_with_options(data, options=TransformOptions(**options))[1]


def test_too_many_descriptors_for_one_stage_are_a_device_limit():
    facts = open_device("cpu").facts
    small = replace(facts, limits={**facts.limits, "maxPerStageDescriptorStorageBuffers": 0})
    with pytest.raises(DeviceLimitError, match="maxPerStageDescriptorStorageBuffers is 0"):
        small.require(reflection_of("constants/scalars.ll"))


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize(
    ("type_name", "value", "words"),
    [
        ("char", -2, [0xFE]),
        ("ushort", 0xABCD, [0xABCD]),
        ("half", 1.5, [0x3E00]),
        ("bfloat", 1.5, [0x3FC0]),
        ("long", -2, [0xFFFFFFFE, 0xFFFFFFFF]),
        ("ulong", 5 << 32 | 7, [7, 5]),
    ],
)
def test_a_constant_whose_type_is_lacking_goes_in_words(type_name, value, words, dense):
    reflection = reflection_of(
        "constants/scalars.ll", profile=PLAIN, dense_specialization_ids=dense
    )
    interface = read_interface(reflection)
    (index,) = (c.index for c in reflection.function_constants if c.type_name == type_name)
    values = constant_values(interface, {index: value})
    given = [values[interface.declared_id(index + (n << 20))] for n in range(len(words))]
    assert given == [word.to_bytes(4, "little") for word in words]
