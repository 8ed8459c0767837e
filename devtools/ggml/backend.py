"""Translates ggml's kernels, and runs a dispatch on a Vulkan device or in the strict executor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Final

import numpy as np

from devtools.ggml.host import Dispatch
from devtools.ggml.tensors import ALIGNMENT, Bytes
from m2v_gates.runner import Device, KernelResult, Launch, run_kernel
from m2v_gates.runner.arguments import Array, Key
from m2v_gates.strict import RuleBroken, run_strictly
from metal2vulkan import ShaderReflection, TransformOptions, translate_reflected_with_options

_SCALARS: Final = {"long": "i8", "ulong": "u8", "int": "i4", "uint": "u4", "float": "f4"}


class KernelFault(Exception):
    """A kernel broke a rule of Vulkan, or gave a wrong result in the strict executor."""


@cache
def _translate(
    library: Path, kernel: str, options: TransformOptions
) -> tuple[bytes, ShaderReflection]:
    return translate_reflected_with_options(library, options=options, entry=f"kernel_{kernel}")


class Backend:
    def __init__(self, library: Path, options: TransformOptions, device: Device | None) -> None:
        """Without a device, kernels run in the strict executor."""
        self._library = library
        self._options = options
        self._device = device

    def run(self, dispatch: Dispatch, is_right: Callable[[Bytes], bool]) -> Bytes:
        """Returns what the buffer of `dst` holds afterwards. Raises `KernelFault`.

        The strict executor runs a kernel more than once, and asks `is_right` about each result.
        """
        # No descriptor can start at a column of the transposed value cache.
        is_unaligned = any(tensor.offset % ALIGNMENT for tensor in dispatch.tensors)
        options = replace(self._options, buffer_offsets=True) if is_unaligned else self._options
        spirv, reflection = _translate(self._library, dispatch.kernel, options)
        launch = _launch(dispatch, reflection)

        def output(result: KernelResult) -> Bytes:
            return np.asarray(result.buffers[len(dispatch.sources)], np.uint8)

        if self._device is None:
            try:
                result = run_strictly(spirv, reflection, launch, lambda r: is_right(output(r)))
            except RuleBroken as broken:
                raise KernelFault(str(broken)) from None
        else:
            result = run_kernel(spirv, reflection, launch, device=self._device)
        if result.overruns or result.messages:
            raise KernelFault("; ".join(result.messages) or "it wrote past the end of a buffer")
        return output(result)


def _launch(dispatch: Dispatch, reflection: ShaderReflection) -> Launch:
    """Binds each tensor's whole buffer at the tensor's offset, and the scalars by their names."""
    tensors, scalars = dict(enumerate(dispatch.tensors)), dispatch.scalars
    buffers: dict[Key, Array] = {slot: tensor.buffer.data for slot, tensor in tensors.items()}
    for binding in reflection.bindings:
        if binding.name and binding.type_name and binding.declared_size:
            buffers[binding.name] = np.array([scalars[binding.name]], _SCALARS[binding.type_name])
    return Launch(
        buffers,
        groups=dispatch.groups,
        local_size=dispatch.threadgroup,
        threadgroup_bytes={0: dispatch.threadgroup_bytes} if dispatch.threadgroup_bytes else {},
        offsets={slot: tensor.offset for slot, tensor in tensors.items()},
    )
