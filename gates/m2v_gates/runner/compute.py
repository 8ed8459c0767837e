"""Runs one kernel on NumPy arrays, driven by its reflection."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from numpy.typing import NDArray

from m2v_gates.runner.buffers import Buffers, Key, Pointer
from m2v_gates.runner.descriptors import Descriptors, bind_resources, push_constant_bytes
from m2v_gates.runner.device import Device, Scope, barrier, open_device
from m2v_gates.runner.errors import ArgumentError, DeviceLimitError
from m2v_gates.runner.facts import DeviceFacts, Reflection
from m2v_gates.runner.loader import vk
from m2v_gates.runner.shaders import Shader, constant_values, plain_reflection, threadgroup_values
from m2v_gates.runner.textures import Textures
from metal2vulkan.contract import LOCAL_SIZE_ID

Extent: TypeAlias = int | Sequence[int]
_Size: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Launch:
    """Everything that a host gives a kernel. Exactly one of `groups` and `threads` is set."""

    buffers: Mapping[Any, NDArray[Any]] = field(default_factory=dict)
    """By Metal index or argument name. An optional argument that is left out gets a dummy."""
    groups: Extent | None = None
    """Threadgroups in the grid, as in Metal's dispatchThreadgroups."""
    threads: Extent | None = None
    """Threads in the grid, as in Metal's dispatchThreads."""
    local_size: Extent | None = None
    """Threads in a threadgroup. The reflection has the default."""
    constants: Mapping[Any, Any] = field(default_factory=dict)
    """Function constants that were not baked, by index or name."""
    threadgroup_bytes: Mapping[Any, int] = field(default_factory=dict)
    """The length of each `[[threadgroup(n)]]` buffer."""
    pointers: Sequence[Pointer] = ()
    """The pointers inside argument buffers."""
    offsets: Mapping[Any, int] = field(default_factory=dict)
    """The byte at which a buffer starts within its array, under the same key."""
    textures: Mapping[Any, Any] = field(default_factory=dict)
    """Arrays or `Texture`s, by Metal index, by name, or by (buffer index, byte offset) for a member
    of an argument buffer. An array of textures is a list."""
    samplers: Mapping[Any, Any] = field(default_factory=dict)
    """`Sampler`s, likewise."""


@dataclass(frozen=True)
class KernelResult:
    buffers: dict[Key, NDArray[Any]]
    """New arrays, under the keys and with the shapes and types of those that were given."""
    overruns: tuple[Key, ...]
    """The buffers past whose end the kernel wrote."""
    messages: tuple[str, ...]
    """From the validation layer, if the device was opened with it."""
    seconds: tuple[float, ...]
    """The device's time for each timed repeat."""
    textures: dict[Any, Any] = field(default_factory=dict)
    """The writable ones, in the form in which they were given."""


@dataclass(frozen=True)
class _Step:
    local_size: _Size
    group_count: _Size
    push_constants: bytes


def _extent(name: str, given: Extent, least: int) -> tuple[int, int, int]:
    try:
        sizes = [operator.index(n) for n in (given if isinstance(given, Iterable) else [given])]
    except TypeError:
        sizes = []
    if not 1 <= len(sizes) <= 3 or not all(least <= n < 1 << 32 for n in sizes):
        raise ArgumentError(f"{name} must be one to three integers from {least} up, not {given!r}")
    x, y, z = [*sizes, 1, 1][:3]
    return x, y, z


def _plan(reflection: Reflection, launch: Launch) -> list[_Step]:
    default = tuple(reflection.get("local_size") or (1, 1, 1))
    local = _extent("local_size", default if launch.local_size is None else launch.local_size, 1)
    declared = {constant["id"] for constant in reflection.get("specialization_constants", ())}
    if local != default and LOCAL_SIZE_ID not in declared:
        raise ArgumentError(f"this module's threadgroup size is fixed at {default}")
    if math.prod(local) > (most := reflection.get("max_threads_per_threadgroup") or math.inf):
        raise ArgumentError(f"this kernel allows {most} threads in a threadgroup, not {local}")
    if launch.groups is not None and launch.threads is None:
        x, y, z = map(operator.mul, _extent("groups", launch.groups, 0), local)
        threads = (x, y, z)
    elif launch.threads is not None and launch.groups is None:
        threads = _extent("threads", launch.threads, 0)
    else:
        raise ArgumentError("give either groups or threads")
    if 0 in threads:
        return []
    if push_constant_bytes(reflection):
        from metal2vulkan.dispatch import plan_dispatches

        plan = plan_dispatches(threads, local)
        return [_Step(tuple(d.local_size), tuple(d.group_count), d.push_constants) for d in plan]
    if any(map(operator.mod, threads, local)):
        raise ArgumentError(
            f"{threads} threads are not whole threadgroups of {local}: "
            "translate with dispatch_threads"
        )
    return [_Step(local, tuple(map(operator.floordiv, threads, local)), b"")]


def _subgroup_size(facts: DeviceFacts, reflection: Reflection) -> int | None:
    if not (lanes := reflection.get("subgroup_size")):
        return None
    exactly = reflection.get("simd_mode") != "cluster32"
    if (size := facts.subgroup_size(lanes, exactly=exactly)) is None:
        low, high = facts.limit("minSubgroupSize"), facts.limit("maxSubgroupSize")
        raise DeviceLimitError(
            f"the module needs subgroups of {'' if exactly else 'at least '}{lanes} lanes, and "
            f"{facts.name} has {low if low == high else f'{low} to {high}'}: "
            "translate with simd=emulate"
        )
    return size


def check_kernel(facts: DeviceFacts, reflection: Any, launch: Launch) -> None:
    """Raises `DeviceLimitError` or `ArgumentError` where `run_kernel` would, and runs nothing."""
    reflection = plain_reflection(reflection)
    if reflection["stage"] != "kernel":
        raise ArgumentError(f"this is a {reflection['stage']} function, not a kernel")
    facts.require(reflection)
    subgroup = _subgroup_size(facts, reflection)
    constant_values(reflection, launch.constants)
    Buffers(reflection, launch.buffers, launch.pointers, launch.offsets)
    memory = reflection.get("threadgroup_memory", {})
    shared = sum(threadgroup_values(reflection, launch.threadgroup_bytes).values())
    for step in _plan(reflection, launch):
        threads = math.prod(step.local_size)
        facts.within("the threadgroup size", threads, "maxComputeWorkGroupInvocations")
        for axis, name in enumerate("xyz"):
            size, count = step.local_size[axis], step.group_count[axis]
            facts.within(f"the threadgroup size in {name}", size, "maxComputeWorkGroupSize", axis)
            facts.within(f"the group count in {name}", count, "maxComputeWorkGroupCount", axis)
        needed = memory.get("fixed", 0) + memory.get("per_thread", 0) * threads + shared
        facts.within("the threadgroup memory in bytes", needed, "maxComputeSharedMemorySize")
        if subgroup:
            count = -(-threads // subgroup)
            facts.within("the number of subgroups", count, "maxComputeWorkgroupSubgroups")


def _pipeline(
    scope: Scope,
    spirv: bytes,
    reflection: Reflection,
    descriptors: Descriptors,
    launch: Launch,
    local: _Size,
) -> Any:
    device = scope.device
    sizes = threadgroup_values(reflection, launch.threadgroup_bytes)
    sizes.update(enumerate(local, LOCAL_SIZE_ID))
    values = {number: struct.pack("<I", size) for number, size in sizes.items()}
    values.update(constant_values(reflection, launch.constants))
    subgroup = _subgroup_size(device.facts, reflection)

    def create() -> Any:
        members: dict[str, Any] = {}
        if subgroup and device.facts.can_require_subgroup_size:
            required = vk.VkPipelineShaderStageRequiredSubgroupSizeCreateInfo
            members["pNext"] = required(requiredSubgroupSize=subgroup)
        # Vulkan promises full subgroups only to workgroups whose width is a multiple of theirs.
        if subgroup and local[0] % subgroup == 0:
            members["flags"] = vk.VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
        shader = Shader(scope, spirv, reflection)
        stage = shader.stage(values, **members)
        info = vk.VkComputePipelineCreateInfo(stage=stage, layout=descriptors.layout)
        return vk.vkCreateComputePipelines(device.handle, vk.VK_NULL_HANDLE, 1, info, None)[0]

    layout = descriptors.signature, push_constant_bytes(reflection)
    return device.pipeline((bytes(spirv), layout, subgroup, *values.items()), create)


def _time(
    scope: Scope, dispatch: Callable[[Any], None], repeats: int, timeout: float | None
) -> tuple[float, ...]:
    device = scope.device
    if not device.timestamp_bits:
        raise DeviceLimitError(f"{device.facts.name} has no timestamp queries")
    count = 2 * repeats
    pool = scope.create("QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=count)

    def record(commands: Any) -> None:
        finished = vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
        vk.vkCmdResetQueryPool(commands, pool, 0, count)
        for query in range(0, count, 2):
            barrier(commands)
            vk.vkCmdWriteTimestamp(commands, finished, pool, query)
            dispatch(commands)
            vk.vkCmdWriteTimestamp(commands, finished, pool, query + 1)

    device.submit(record, timeout)
    ticks = vk.ffi.new("uint64_t[]", count)
    flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
    vk.vkGetQueryPoolResults(device.handle, pool, 0, count, 8 * count, ticks, 8, flags)
    period, wrap = device.facts.limit("timestampPeriod") * 1e-9, 1 << device.timestamp_bits
    return tuple((ticks[n + 1] - ticks[n]) % wrap * period for n in range(0, count, 2))


def run_kernel(
    spirv: bytes,
    reflection: Any,
    launch: Launch,
    *,
    device: Device | int | str | None = None,
    timed_repeats: int = 0,
    timeout: float | None = None,
) -> KernelResult:
    """Runs a kernel and returns its buffers. The arrays of `launch` are left as they are.

    `reflection` is a `ShaderReflection` or its JSON form. `timed_repeats` runs it so many times
    more, after the results are read.
    """
    if not isinstance(device, Device):
        device = open_device(device)
    plain = plain_reflection(reflection)
    check_kernel(device.facts, plain, launch)
    steps = _plan(plain, launch)
    buffers = Buffers(plain, launch.buffers, launch.pointers, launch.offsets)
    textures = Textures(device, plain, launch.textures, launch.samplers)
    bound = (buffers, textures)
    with device.scope() as scope:
        arena, descriptors = bind_resources(scope, [plain], bound)
        layout = descriptors.layout
        pipelines = {
            local: _pipeline(scope, spirv, plain, descriptors, launch, local)
            for local in dict.fromkeys(step.local_size for step in steps)
        }

        def dispatch(commands: Any) -> None:
            point = vk.VK_PIPELINE_BIND_POINT_COMPUTE
            descriptors.bind(commands, point)
            for step in steps:
                vk.vkCmdBindPipeline(commands, point, pipelines[step.local_size])
                if size := push_constant_bytes(plain):
                    data = vk.ffi.from_buffer(step.push_constants.ljust(size, b"\0"))
                    stage = vk.VK_SHADER_STAGE_COMPUTE_BIT
                    vk.vkCmdPushConstants(commands, layout, stage, 0, size, data)
                vk.vkCmdDispatch(commands, *step.group_count)

        def record(commands: Any) -> None:
            arena.upload(commands)
            for resource in bound:
                resource.before(commands)
            dispatch(commands)
            for resource in bound:
                resource.after(commands)
            arena.download(commands)

        device.submit(record, timeout)
        for resource in bound:
            resource.collect()
        seconds = _time(scope, dispatch, timed_repeats, timeout) if timed_repeats > 0 else ()
    messages = device.take_messages()
    return KernelResult(buffers.results, buffers.overruns, messages, seconds, textures.results)
