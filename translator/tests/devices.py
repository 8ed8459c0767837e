"""Made-up devices, as the Vulkan Profiles files that vulkaninfo would write of them."""

import json
from pathlib import Path

from metal2vulkan.registry import struct_of
from metal2vulkan.target import load_profile

COMPUTE, FRAGMENT = "VK_SHADER_STAGE_COMPUTE_BIT", "VK_SHADER_STAGE_FRAGMENT_BIT"
OPERATIONS = ("basic", "arithmetic", "ballot", "shuffle", "clustered", "quad")
SIZE_CONTROL = ("subgroupSizeControl", "computeFullSubgroups")


def document(block, version="1.3.0"):
    return {
        "capabilities": {"device": block},
        "profiles": {"phone": {"api-version": version, "capabilities": ["device"]}},
    }


def saved(contents, name="phone.json"):
    path = Path(name)
    path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())
    return path


def device(*names, sizes=(32, 32), operations=OPERATIONS, sized=(COMPUTE,), **limits):
    """The target of a Vulkan 1.3 device with these features and float controls."""
    block = {
        "features": {},
        "properties": {
            "VkPhysicalDeviceProperties": {"limits": limits},
            "VkPhysicalDeviceVulkan11Properties": {
                "subgroupSupportedStages": [COMPUTE, FRAGMENT],
                "subgroupSupportedOperations": [
                    f"VK_SUBGROUP_FEATURE_{name.upper()}_BIT" for name in operations
                ],
            },
            "VkPhysicalDeviceVulkan13Properties": {
                "minSubgroupSize": sizes[0],
                "maxSubgroupSize": sizes[1],
                "requiredSubgroupSizeStages": list(sized),
            },
        },
    }
    for name in names:
        struct = struct_of(name, (1, 3))
        section = block["features" if struct.has_features else "properties"]
        section.setdefault(struct.name, {})[name] = True
    return load_profile(saved(document(block)))
