"""All the bytes of one piece of work in one VkBuffer, so that it costs two allocations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from m2v_gates.runner.device import Scope, barrier
from m2v_gates.runner.loader import vk

Bytes: TypeAlias = NDArray[np.uint8]

RANGE_PADDING: Final = 16
_ALIGNMENT: Final = 256
"""The most that Vulkan lets a device ask of a buffer offset."""
_FILL: Final = 0xA5


def as_bytes(data: NDArray[Any] | bytes) -> Bytes:
    """The bytes of an array in C order, without a copy where possible."""
    if isinstance(data, np.ndarray):
        return np.ascontiguousarray(data).reshape(-1).view(np.uint8)
    return np.frombuffer(data, np.uint8)


@dataclass(frozen=True)
class Span:
    """A place in the arena."""

    offset: int
    size: int

    @property
    def padded(self) -> int:
        return max(1, -(-self.size // RANGE_PADDING)) * RANGE_PADDING


class Arena:
    """Reserve spans with `add`, then `allocate`; `upload` and `download` record the copies."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.buffer: Any = None
        """The VkBuffer on the device, fit for any use."""
        self._contents: list[tuple[Span, Bytes]] = []
        self._size = _ALIGNMENT
        self._staging: Any = None
        self._host: Bytes = np.empty(0, np.uint8)

    def add(self, data: NDArray[Any] | bytes) -> Span:
        """Reserves a span that will hold `data`, with filler after it that shows stray writes."""
        content = as_bytes(data)
        span = Span(self._size, content.size)
        self._contents.append((span, content))
        self._size += (span.padded // _ALIGNMENT + 2) * _ALIGNMENT
        return span

    def allocate(self) -> None:
        device = self.scope.device
        device.facts.within("the size of all buffers", self._size, "maxMemoryAllocationSize")
        copies = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
        uses = copies
        for use in ("STORAGE", "UNIFORM_TEXEL", "STORAGE_TEXEL", "VERTEX", "INDEX"):
            uses |= getattr(vk, f"VK_BUFFER_USAGE_{use}_BUFFER_BIT")
        self.buffer, _ = self._buffer(
            uses | vk.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
            preferred=vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
            chain=vk.VkMemoryAllocateFlagsInfo(flags=vk.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT),
        )
        self._staging, memory = self._buffer(
            copies,
            required=vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT
            | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
            preferred=vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
        )
        mapped = vk.vkMapMemory(device.handle, memory, 0, self._size, 0)
        self._host = np.frombuffer(mapped, np.uint8)
        self._host[:] = _FILL
        for span, content in self._contents:
            self.view(span)[:] = content

    def _buffer(self, usage: int, **memory_options: Any) -> tuple[Any, Any]:
        handle = self.scope.device.handle
        buffer = self.scope.create("Buffer", size=self._size, usage=usage)
        needs = vk.vkGetBufferMemoryRequirements(handle, buffer)
        memory = self.scope.allocate(needs, **memory_options)
        vk.vkBindBufferMemory(handle, buffer, memory, 0)
        return buffer, memory

    def view(self, span: Span) -> Bytes:
        """The host's side of a span. It is gone when the scope ends: copy what you keep."""
        return self._host[span.offset : span.offset + span.size]

    def overrun(self, span: Span) -> bool:
        """Whether the filler after a span was written."""
        end = span.offset + span.size
        return bool((self._host[end : end + _ALIGNMENT] != _FILL).any())

    def address(self, span: Span) -> int:
        """The device address of a span."""
        info = vk.VkBufferDeviceAddressInfo(buffer=self.buffer)
        handle = self.scope.device.handle
        return int(vk.lib.vkGetBufferDeviceAddress(handle, vk.ffi.addressof(info))) + span.offset

    def upload(self, commands: Any) -> None:
        self._copy(commands, self._staging, self.buffer)

    def download(self, commands: Any) -> None:
        barrier(commands)
        self._copy(commands, self.buffer, self._staging)

    def _copy(self, commands: Any, source: Any, target: Any) -> None:
        vk.vkCmdCopyBuffer(commands, source, target, 1, vk.VkBufferCopy(size=self._size))
        barrier(commands)
