"""Types for the values that the untyped `vulkan` package gives and takes.

At run time each such value is a cffi object, and none of these classes has an instance. They let
mypy tell one kind of handle from another.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol


class VkHandle:
    """A handle of a Vulkan object. Each subclass has the name of its type in Vulkan."""


class VkInstance(VkHandle): ...


class VkPhysicalDevice(VkHandle): ...


class VkDevice(VkHandle): ...


class VkQueue(VkHandle): ...


class VkCommandPool(VkHandle): ...


class VkCommandBuffer(VkHandle): ...


class VkFence(VkHandle): ...


class VkDeviceMemory(VkHandle): ...


class VkBuffer(VkHandle): ...


class VkBufferView(VkHandle): ...


class VkImage(VkHandle): ...


class VkImageView(VkHandle): ...


class VkSampler(VkHandle): ...


class VkDescriptorPool(VkHandle): ...


class VkDescriptorSet(VkHandle): ...


class VkDescriptorSetLayout(VkHandle): ...


class VkShaderModule(VkHandle): ...


class VkPipelineLayout(VkHandle): ...


class VkPipeline(VkHandle): ...


class VkRenderPass(VkHandle): ...


class VkFramebuffer(VkHandle): ...


class VkQueryPool(VkHandle): ...


class VkStruct:
    """A Vulkan structure that the runner fills and hands to the driver."""


class VkMemoryRequirements(Protocol):
    size: int
    memoryTypeBits: int


class VkQueueFamilyProperties(Protocol):
    queueFlags: int
    timestampValidBits: int


class VkFormatProperties(Protocol):
    optimalTilingFeatures: int
    bufferFeatures: int


class VkMemoryType(Protocol):
    propertyFlags: int


class VkPhysicalDeviceMemoryProperties(Protocol):
    memoryTypeCount: int
    memoryTypes: Sequence[VkMemoryType]


class VkDebugUtilsMessengerCallbackData(Protocol):
    pMessage: object
