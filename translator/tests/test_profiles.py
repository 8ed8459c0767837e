"""Reading Vulkan Profiles files, and the names of Vulkan's registry."""

import dataclasses
import json
import random
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from devtools.samples import ROOT
from metal2vulkan import OptionError, TransformOptions, registry
from metal2vulkan.legalize.features import NEEDS
from metal2vulkan.promotions import extension_for
from metal2vulkan.target import PLAIN, load_profile
from translator.tests.devices import COMPUTE, FRAGMENT, document, saved
from translator.tests.programs import command

FEATURES, PROPERTIES = "VkPhysicalDeviceFeatures", "VkPhysicalDeviceProperties"
PHONE = {
    "extensions": {
        "VK_KHR_shader_float16_int8": 1,
        "VK_KHR_shader_float_controls": 4,
        "VK_EXT_buffer_device_address": 2,
        "VK_EXT_sampler_filter_minmax": 2,
    },
    "features": {
        FEATURES: {"shaderInt16": True, "shaderInt64": False},
        "VkPhysicalDeviceFloat16Int8FeaturesKHR": {"shaderFloat16": True, "shaderInt8": False},
        "VkPhysicalDevice16BitStorageFeaturesKHR": {"storageBuffer16BitAccess": True},
        "VkPhysicalDevice8BitStorageFeatures": {"storageBuffer8BitAccess": True},
        "VkPhysicalDeviceBufferAddressFeaturesEXT": {"bufferDeviceAddress": True},
        "VkPhysicalDeviceNotInventedYetFeaturesKHR": {"notInventedYet": True},
    },
    "properties": {
        PROPERTIES: {
            "apiVersion": 1 << 22 | 1 << 12 | 128,
            "deviceName": "Téléphone",
            "limits": {
                "maxPerStageDescriptorStorageBuffers": 24,
                "maxStorageBufferRange": "134217728",
                "maxComputeWorkGroupSize": [1024, 1024, 64],
                "minTexelOffset": -8,
                "maxSamplerLodBias": 15.99,
            },
        },
        "VkPhysicalDeviceSubgroupProperties": {
            "subgroupSize": 64,
            "supportedStages": [COMPUTE, "VK_SHADER_STAGE_ALL"],
            "supportedOperations": 0b1011,
        },
        "VkPhysicalDeviceCooperativeMatrixPropertiesNV": {"supportedStages": [FRAGMENT]},
        "VkPhysicalDeviceFloatControlsPropertiesKHR": {
            "shaderRoundingModeRTEFloat32": True,
            "denormBehaviorIndependence": "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE_KHR",
            "roundingModeIndependence": 0,
        },
    },
    "formats": {"VK_FORMAT_R8_UNORM": {}},
}
TEXT = json.dumps(document(PHONE, "1.1.128"), indent=1, ensure_ascii=False)


def offers(*names, **limits):
    features = {FEATURES: dict.fromkeys(names, True)}
    return {"features": features, "properties": {PROPERTIES: {"limits": limits}}}


def test_a_phone_keeps_its_features_in_the_structs_of_extensions():
    phone = load_profile(saved(TEXT.encode()))
    assert (phone.name, phone.environment) == ("phone", "vulkan1.1")
    # Not 8-bit storage, whose extension is not listed; nor addresses, which are EXT's other kind.
    assert set(phone.offered) - set(PHONE["extensions"]) == {
        "shaderInt16",
        "shaderFloat16",
        "storageBuffer16BitAccess",
        "shaderRoundingModeRTEFloat32",
        "samplerFilterMinmax",
    }
    assert phone.limit("maxStorageBufferRange") == 1 << 27 and phone.limit("minTexelOffset") == -8
    assert phone.limits_by_axis("maxComputeWorkGroupSize") == (1024, 1024, 64)
    assert phone.limit("maxBoundDescriptorSets") is None
    assert (phone.subgroup_sizes, phone.subgroup_stages) == ((64, 64), ("kernel",))
    assert phone.subgroup_operations == ("ballot", "basic", "vote")
    assert (phone.denorm_independence, phone.rounding_independence) == ("none", "32_bit_only")


def test_a_later_version_needs_no_extension_and_counts_as_1_3():
    block = {**PHONE, "properties": {}}
    later = load_profile(saved(document(block, "1.4.303")))
    assert later.vulkan == (1, 3) and later.has("storageBuffer8BitAccess")
    assert not later.has("bufferDeviceAddress")
    assert load_profile(saved(document(PHONE, "1.4.303"))).vulkan == (1, 1)  # Its `apiVersion`.


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(encoding):
    path = saved(TEXT.replace("\n", "\r\n").encode(encoding), "My Phone #2 (new).JSON")
    assert load_profile(str(path)) == load_profile(saved(TEXT.encode()))


def test_structs_that_disagree_promise_the_lesser():
    summary = {"VkPhysicalDeviceVulkan12Features": {"shaderFloat16": False}}
    block = {**PHONE, "features": PHONE["features"] | summary}
    assert not load_profile(saved(document(block))).has("shaderFloat16")


def test_blocks_alternatives_and_required_profiles():
    base = document(offers("shaderInt16", maxColorAttachments=4, minTexelOffset=-16), "1.0.68")
    saved(base, "base.json")
    saved(b"{", "another.json")
    blocks = {
        "must": offers("dualSrcBlend", maxColorAttachments=6, minTexelOffset=-8),
        "one": offers("shaderInt64", "geometryShader", maxClipDistances=8, maxViewports=2),
        "other": offers("shaderInt64", maxClipDistances=6, maxColorAttachments=8),
        "wished": offers("shaderFloat64"),
    }
    new = {"capabilities": ["must", ["one", "other"]], "optionals": ["wished"]}
    profiles = {
        "new": {"api-version": "1.2.0", "profiles": ["phone"], **new},
        "newer": {"api-version": "1.3.0", "profiles": ["new", "phone"], "capabilities": []},
    }
    saved({"capabilities": blocks, "profiles": profiles}, "two.json")
    target = load_profile("two.json#new")
    assert target.offered == ("dualSrcBlend", "shaderInt16", "shaderInt64")
    limits = {"maxColorAttachments": 6, "minTexelOffset": -16, "maxClipDistances": 6}
    assert dict(target.limits) == limits
    assert load_profile("two.json#newer") == replace(target, name="newer", vulkan=(1, 3))
    with pytest.raises(OptionError, match=r"choose one as two\.json#NAME, among new, newer"):
        load_profile("two.json")
    Path("base.json").unlink()
    with pytest.raises(OptionError, match=r"profiles\.new\.profiles\.0: .* the required phone"):
        load_profile("two.json#new")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (TEXT, "", "it is empty; give the file"),
        (TEXT, "=====\nVULKANINFO", "it is not JSON; give the file"),
        (TEXT, "[]", "expected an object"),
        (TEXT, "[" * 100_000, "not JSON that can be read"),
        (TEXT, f'{{"{PROPERTIES}": {{}}}}', "the format of a vulkaninfo before 1.3"),
        (TEXT[200:], "", r"line \d+, column \d+: not JSON .* cut short"),
        ('"shaderInt64": false', '"shaderInt64": "no"', r'shaderInt64: .* or false, not "no"'),
        ('"shaderInt64"', '"shaderInt46"', "no such feature; did you mean shaderInt64"),
        (": 24", ": -24", r"limits\.maxPerStageDescriptorStorageBuffers: expected a whole"),
        (": 24", ": true", "expected a whole number"),
        ("1024,\n", "", "maxComputeWorkGroupSize: expected 3 numbers"),
        ('Size": 64', 'Size": 48', "subgroupSize: expected a power of two"),
        (COMPUTE, "compute", r"supportedStages\.0: expected a name that starts with VK_"),
        ("_NONE_KHR", "_SOME", "denormBehaviorIndependence: expected a Vk"),
        ("1.1.128", "1.0.61", "api-version: it is for Vulkan 1.0"),
        ("1.1.128", "new", "api-version: expected a version"),
        ('"api-version"', '"version"', 'profiles.phone: "api-version" is missing'),
        ('"device": {', '"gpu": {', 'capabilities.0: "capabilities" has no block "device"'),
        ('"api-version"', '"profiles": ["phone"], "api-version"', "it requires itself"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_file_is_named_with_the_place(old, new, message):
    assert old in TEXT
    with pytest.raises(OptionError, match=rf"^bad profile: phone\.json: .*{message}"):
        TransformOptions(profile=saved(TEXT.replace(old, new).encode()))


def test_any_value_in_any_place_is_read_or_refused():
    chance, values = random.Random(1), [None, True, -1, 1e400, 0.5, "", "x", [], [[]], {}, {"a": 1}]
    refused = 0
    for _ in range(300):
        holder = damaged = json.loads(TEXT)
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list)) or chance.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = chance.choice(values)
        try:
            hash(load_profile(saved(damaged)))
        except OptionError:
            refused += 1
    assert 150 < refused < 300


@pytest.mark.parametrize("profile", ["vulkan1.2", "absent.json#a", "", 13, None, "a\0"])
def test_what_is_no_profile(profile):
    with pytest.raises(OptionError, match=r"profile takes vulkan1\.3, vulkan1\.1-plain or a file"):
        TransformOptions(profile=profile)


def test_a_folder_is_no_profile_and_a_name_may_have_capitals():
    assert load_profile("Vulkan1.1-Plain") is PLAIN
    with pytest.raises(OptionError, match="Is a directory"):
        load_profile(".")


def test_a_repro_bundle_holds_the_profile(shader, tmp_path):
    saved(document(offers(maxComputeWorkGroupInvocations=128)))
    done = command(shader, "--profile", "phone.json", "--local-size", "256,1,1")
    assert done.returncode == 2 and done.stderr.count("is 128 on phone") == 1
    Path("phone.json").unlink()
    (script,) = (tmp_path / "repros").glob("*/repro.sh")
    assert "is 128 on phone" in subprocess.run([script], capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("shaderInt46", "shaderInt64"),
        ("SHADERINT8 ", "shaderInt8"),
        ("VK_KHR_8_bit_storage", "VK_KHR_8bit_storage"),
        ("shaderDenormPreserveF16", "shaderDenormPreserveFloat16"),
    ],
)
def test_a_misspelt_name_gets_the_nearest(name, meant):
    with pytest.raises(OptionError, match=rf"{name!r} is no feature.*did you mean {meant}\?"):
        TransformOptions(excluded_features=["shaderInt16", name])


@pytest.mark.parametrize("name", ["", "zzzz", 7, "maxComputeSharedMemorySize"])
def test_other_names_are_refused(name):
    with pytest.raises(OptionError, match="is no feature, boolean property or extension"):
        TransformOptions(excluded_features=[name])


def test_every_name_of_a_reflection_or_of_the_contract_can_be_excluded():
    page = (ROOT / "docs/module-contract.md").read_text("utf-8")
    names = set(
        re.findall(r"`((?:shader|robust|storageBuffer)[A-Z\d]\w+|VK_[A-Z]+_[a-z]\w+)`", page)
    )
    names |= {
        name for row in NEEDS.values() for name in (row.feature, row.vulkan_extension) if name
    }
    assert set(TransformOptions(excluded_features=names).excluded_features) == names
    for name in names:
        if extension := extension_for(name, (1, 1)):
            assert name in registry.members_of(extension)


def test_an_extension_takes_its_features_along():
    def left(extension, *names):
        return list(filter(TransformOptions(excluded_features=extension).target.has, names))

    assert left("VK_KHR_shader_float16_int8", "shaderInt8", "shaderInt16") == ["shaderInt16"]
    assert left("VK_KHR_shader_float_controls", "shaderRoundingModeRTEFloat32") == []
    assert left("VK_EXT_sampler_filter_minmax", "samplerFilterMinmax") == []
    assert left("VK_EXT_buffer_device_address", "bufferDeviceAddress") == ["bufferDeviceAddress"]


def test_the_struct_of_a_name_follows_the_version():
    def structs(name):
        found = (registry.struct_of(name, (1, minor)) for minor in (1, 2, 3))
        return [struct.name.removeprefix("VkPhysicalDevice") for struct in found]

    assert structs("shaderInt64") == ["Features"] * 3
    assert structs("shaderInt8") == ["ShaderFloat16Int8Features", *["Vulkan12Features"] * 2]
    assert structs("robustImageAccess") == [*["ImageRobustnessFeatures"] * 2, "Vulkan13Features"]
    assert not registry.struct_of("shaderDenormPreserveFloat16", (1, 3)).has_features


@pytest.mark.parametrize("given", [{}, {"profile": "vulkan1.1-plain", "simd": "emulate"}])
def test_options_come_back_from_json(given):
    options = TransformOptions(**given)
    assert TransformOptions(**json.loads(json.dumps(dataclasses.asdict(options)))) == options
