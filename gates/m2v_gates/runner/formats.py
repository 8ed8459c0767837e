"""VkFormats and other enumerants by name, and the formats that suit NumPy arrays."""

from __future__ import annotations

import re
from typing import Final

import numpy as np

from m2v_gates.runner.arguments import Array
from m2v_gates.runner.device import Device
from m2v_gates.runner.errors import ArgumentError, DeviceLimitError
from m2v_gates.runner.interface import ShaderInterface
from m2v_gates.runner.loader import vk

DEPTH_STENCIL_FORMAT: Final = "d32_sfloat_s8_uint"
"""The one format with a stencil that the runner uses."""

_NAME: Final = re.compile(r"((?:[rgbade]\d+)+)_([a-z]+)(?:_pack\d+)?")
_NUMERIC: Final = {
    ("f", "float"): "sfloat",
    ("u", "float"): "unorm",
    ("i", "float"): "snorm",
    ("u", "uint"): "uint",
    ("i", "sint"): "sint",
}
"""A format's numeric type, by the kind of the array's dtype and by what the shader sees."""
_BUFFER_FEATURES: Final = ("uniform_texel_buffer", "storage_texel_buffer", "vertex_buffer")
"""The format features that are asked of buffers. The others are asked of images."""
_WITHOUT_FORMAT: Final = {"read": 1 << 31, "write": 1 << 32}
"""VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT, and that for writing."""


def enumerant(prefix: str, name: str) -> int:
    """`enumerant("FILTER", "linear")` is VK_FILTER_LINEAR."""
    try:
        return int(getattr(vk, f"VK_{prefix}_{str(name).upper()}"))
    except AttributeError:
        raise ArgumentError(f"{name!r} is not a {prefix.lower().replace('_', ' ')}") from None


def plain_array(what: str, array: object, axes: int) -> Array:
    """Checks an array of texels or vertices, and gives it a channel axis if it has only `axes`."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiu":
        raise ArgumentError(f"{what} must be a NumPy array of numbers")
    if not array.dtype.isnative:
        raise ArgumentError(f"{what} is not in this machine's byte order")
    shaped = array[..., None] if array.ndim == axes else array
    if shaped.ndim != axes + 1 or not shaped.size or shaped.shape[-1] > 4:
        raise ArgumentError(
            f"{what} needs {axes} axes and then at most 4 channels, and its shape is {array.shape}"
        )
    return shaped


def component_of(format: str) -> str:
    """How shaders see a format: `float`, `sint` or `uint`."""
    return next((numeric for numeric in ("sint", "uint") if numeric in format.split("_")), "float")


def choose_format(what: str, array: Array, component: str, named: str | None) -> str:
    """The format of an array from `plain_array`: `named` if it fits, else one that follows from
    the dtype. Integers that a shader sees as floats are normalized."""
    dtype, channels = array.dtype, array.shape[-1]
    if named is None:
        numeric = _NUMERIC.get((dtype.kind, component))
        if not numeric or dtype.itemsize > (2 if numeric in ("unorm", "snorm") else 4):
            raise ArgumentError(f"{what} holds {component} values, and {dtype} is no format for it")
        return "".join(f"{c}{8 * dtype.itemsize}" for c in "rgba"[:channels]) + f"_{numeric}"
    named = named.lower()
    enumerant("FORMAT", named)
    if not (match := _NAME.fullmatch(named)):
        raise ArgumentError(f"{what}: the runner has no layout for {named}")
    size = sum(map(int, re.findall(r"\d+", match[1]))) // 8
    if size != dtype.itemsize * channels:
        raise ArgumentError(f"{what}: {named} takes {size} bytes, not {channels} of {dtype}")
    if component_of(named) != component:
        raise ArgumentError(f"{what} holds {component} values, and {named} does not")
    return named


def require_format(device: Device, what: str, format: str, *features: str) -> None:
    """Raises `DeviceLimitError` unless the format has these VkFormatFeatureFlagBits."""
    found = vk.vkGetPhysicalDeviceFormatProperties(device.physical, enumerant("FORMAT", format))
    for feature in features:
        offered = (
            found.bufferFeatures if feature in _BUFFER_FEATURES else found.optimalTilingFeatures
        )
        if not offered & enumerant("FORMAT_FEATURE", f"{feature}_bit"):
            raise DeviceLimitError(f"{what}: {device.facts.name} has no {feature} for {format}")


def require_unnamed_format(device: Device, what: str, format: str, access: str | None) -> None:
    """Raises `DeviceLimitError` unless a module that names no format can have this `access` to a
    texel buffer. Only a device that says so for each format can rule that out."""
    if not device.facts.has_extension("VK_KHR_format_feature_flags2"):
        return
    found = vk.VkFormatProperties3()
    head = vk.VkFormatProperties2(pNext=found)
    number = enumerant("FORMAT", format)
    vk.lib.vkGetPhysicalDeviceFormatProperties2(device.physical, number, vk.ffi.addressof(head))
    for use, bit in _WITHOUT_FORMAT.items():
        if use in (access or "").split("_") and not found.bufferFeatures & bit:
            raise DeviceLimitError(
                f"{what}: {device.facts.name} cannot {use} {format} unless it is named"
            )


def require_drawing(device: Device) -> None:
    if not device.can_draw:
        raise DeviceLimitError(f"{device.facts.name} has no queue that can draw")


def require_features(device: Device, *features: str, extensions: tuple[str, ...] = ()) -> None:
    """Raises `DeviceLimitError` unless the device has these features and extensions."""
    needs = ShaderInterface("fragment", required_features=features, required_extensions=extensions)
    device.facts.require(needs)
