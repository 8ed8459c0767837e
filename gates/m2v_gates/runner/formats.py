"""VkFormats and other enumerants by name, and the formats that suit NumPy arrays."""

from __future__ import annotations

import re
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from m2v_gates.runner.device import Device
from m2v_gates.runner.errors import ArgumentError, DeviceLimitError
from m2v_gates.runner.loader import vk

_NAME: Final = re.compile(r"((?:[rgbade]\d+)+)_([a-z]+)(?:_pack\d+)?")
_NUMERIC: Final = {
    ("f", "float"): "sfloat",
    ("u", "float"): "unorm",
    ("i", "float"): "snorm",
    ("u", "uint"): "uint",
    ("i", "sint"): "sint",
}


def enumerant(prefix: str, name: str) -> int:
    """`enumerant("FILTER", "linear")` is VK_FILTER_LINEAR."""
    try:
        return int(getattr(vk, f"VK_{prefix}_{str(name).upper()}"))
    except AttributeError:
        raise ArgumentError(f"{name!r} is not a {prefix.lower().replace('_', ' ')}") from None


def plain_array(what: str, array: Any, axes: int) -> NDArray[Any]:
    """An array of `axes` axes and one more for its channels, which may be left out."""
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
    return next((numeric for numeric in ("sint", "uint") if numeric in format), "float")


def choose_format(what: str, array: NDArray[Any], component: str, named: str | None) -> str:
    """The format of a `plain_array`. Integers that a shader sees as floats are normalized."""
    dtype, channels = array.dtype, array.shape[-1]
    if named is None:
        numeric = _NUMERIC.get((dtype.kind, component))
        if not numeric or dtype.itemsize > (2 if numeric.endswith("norm") else 4):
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
        offered = found.bufferFeatures if "buffer" in feature else found.optimalTilingFeatures
        if not offered & enumerant("FORMAT_FEATURE", f"{feature}_bit"):
            raise DeviceLimitError(f"{what}: {device.facts.name} has no {feature} for {format}")


def require_drawing(device: Device) -> None:
    if not device.can_draw:
        raise DeviceLimitError(f"{device.facts.name} has no queue that can draw")


def require_features(device: Device, *features: str) -> None:
    """Raises `DeviceLimitError` unless the device has these features and extensions."""
    extensions = [name for name in features if name.startswith("VK_")]
    others = [name for name in features if name not in extensions]
    device.facts.require(
        {"stage": "fragment", "required_features": others, "required_extensions": extensions}
    )
