"""The `vulkan` package, imported on first use since the import fails without a Vulkan loader."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from m2v_gates.runner.errors import DriverError, NoDeviceError


class _Vulkan:
    def __getattr__(self, name: str) -> Any:
        try:
            package = importlib.import_module("vulkan")
        except (ImportError, OSError) as error:
            raise NoDeviceError(
                f"Vulkan is not available ({error}). It needs the `vulkan` package, a loader "
                "and a driver: on Debian, libvulkan1 and mesa-vulkan-drivers"
            ) from None
        # The package has no names for the bits that Vulkan 1.1 and later added, but its header has.
        value = getattr(package if hasattr(package, name) else package.lib, name)
        setattr(self, name, value)
        return value


vk: Any = _Vulkan()


@contextmanager
def driver_errors() -> Iterator[None]:
    """Turns a failing VkResult into a `DriverError`."""
    failures = (vk.VkError, vk.VkException)
    try:
        yield
    except failures as error:
        raise DriverError(f"the driver answered {type(error).__name__}") from error
