"""Runs translated modules on a Vulkan device, driven by their reflection alone.

It needs numpy and the `vulkan` package, and of the translator only its contract's numbers.
"""

from m2v_gates.runner.buffers import Pointer
from m2v_gates.runner.compute import KernelResult, Launch, check_kernel, run_kernel
from m2v_gates.runner.device import Device, list_devices, open_device
from m2v_gates.runner.errors import (
    ArgumentError,
    DeviceLimitError,
    DriverError,
    NoDeviceError,
    RunnerError,
)
from m2v_gates.runner.facts import DeviceFacts

__all__ = [
    "ArgumentError",
    "Device",
    "DeviceFacts",
    "DeviceLimitError",
    "DriverError",
    "KernelResult",
    "Launch",
    "NoDeviceError",
    "Pointer",
    "RunnerError",
    "check_kernel",
    "list_devices",
    "open_device",
    "run_kernel",
]
