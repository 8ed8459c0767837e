"""Every error that the runner raises."""

from __future__ import annotations


class RunnerError(Exception):
    """The base class of the runner's errors."""


class NoDeviceError(RunnerError):
    """There is no Vulkan loader, driver, layer or device of the kind that was asked for."""


class DeviceLimitError(RunnerError):
    """The device lacks a feature that the module needs, or the work is over one of its limits."""


class ArgumentError(RunnerError, ValueError):
    """The arguments do not fit the module's reflection."""


class DriverError(RunnerError):
    """The driver refused a call, lost the device or did not finish in time."""
