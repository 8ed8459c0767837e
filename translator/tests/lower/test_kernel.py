"""A kernel on subgroups declares a flat workgroup, and masks off what that adds."""

import re
import subprocess

import numpy as np
import pytest

from devtools.samples import ROOT
from m2v_gates.runner import Launch, open_device, run_kernel
from metal2vulkan import OptionError, TransformOptions, run_cascade
from metal2vulkan.lower import kernel as kernel_interface
from metal2vulkan.lower import run, threads
from translator.tests.cases import Translated

# Each trip passes a simdgroup's sum to the thread before. The number of trips is read from %b{}.
ROTATION = """
%count = load i32, ptr addrspace(1) %b1
%trips = load i32, ptr addrspace(1) %b{}
%mine = getelementptr i32, ptr addrspace(3) @t, i32 %i
%after = add i32 %i, 1
%wrapped = urem i32 %after, %count
%next = getelementptr i32, ptr addrspace(3) @t, i32 %wrapped
br label %loop
loop:
%trip = phi i32 [0, %entry], [%done, %loop]
%x = phi i32 [%i, %entry], [%y, %loop]
%sum = call i32 @air.simd_sum.u.i32(i32 %x)
store i32 %sum, ptr addrspace(3) %mine
call void @air.wg.barrier(i32 2, i32 1)
%y = load i32, ptr addrspace(3) %next
call void @air.wg.barrier(i32 2, i32 1)
%done = add i32 %trip, 1
%again = icmp ult i32 %done, %trips
br i1 %again, label %loop, label %end
end:
%out = getelementptr i32, ptr addrspace(1) %b0, i32 %after
store i32 %y, ptr addrspace(1) %out
ret void
"""
OUTSIDE = """
@t = internal addrspace(3) global [64 x i32] undef
declare void @air.wg.barrier(i32, i32)
declare i32 @air.simd_sum.u.i32(i32)
"""


def declared_size(spirv, constants):
    """The `WorkgroupSize` once spirv-opt has specialized the module."""
    values = " ".join(f"{number}:{value}" for number, value in constants.items())
    passes = ["--freeze-spec-const", "--fold-spec-const-op-composite"]
    command = ["spirv-opt", f"--set-spec-const-default-value={values}", *passes, "-", "-o", "-"]
    folded = subprocess.run(command, input=spirv, capture_output=True, check=True).stdout
    text = subprocess.run(["spirv-dis"], input=folded, capture_output=True).stdout.decode()
    (size,) = re.findall(r"%gl_WorkGroupSize = OpConstantComposite %v3uint (.*)", text)
    return tuple(int(n) for n in re.findall(r"%uint_(\d+)", size))


@pytest.mark.parametrize(
    ("simd", "given", "width"),
    [
        ("native", (8, 8, 1), 64),
        ("native", (3, 5, 7), 128),
        ("cluster32", (8, 4, 1), 128),
        ("cluster32", (8, 4, 1, 64), 64),
    ],
)
def test_the_workgroup_is_one_row_of_whole_subgroups(simd, given, width):
    module = Translated("simd/narrow_threadgroup", None, simd=simd)
    assert declared_size(module.spirv, dict(enumerate(given, 65536))) == (width, 1, 1)
    assert {"computeFullSubgroups", "subgroupSizeControl"} <= module.features
    assert module.reflection.local_size == (64, 1, 1)


def test_an_emulated_kernel_keeps_its_shape():
    module = Translated("simd/narrow_threadgroup", None, simd="emulate")
    assert declared_size(module.spirv, {65536: 3, 65537: 5}) == (3, 5, 1)
    assert "computeFullSubgroups" not in module.features


@pytest.mark.parametrize("count", [16, 21])
@pytest.mark.parametrize(("trips_from", "votes"), [(2, False), (0, True)])
def test_the_surplus_is_inactive_and_meets_each_barrier(
    kernel, monkeypatch, count, trips_from, votes
):
    """Lavapipe's subgroups are too small for a real module, so simdgroups shrink to their size."""
    device = open_device("cpu", validation=True)
    lanes = device.facts.limit("maxSubgroupSize")
    for module in (kernel_interface, run, threads):
        monkeypatch.setattr(module, "SIMD_WIDTH", lanes)
    spirv, reflection, _ = kernel(ROTATION.format(trips_from), 3, OUTSIDE).emit()
    assert (reflection.threadgroup_memory.fixed > 256) == votes

    buffers = {0: np.full(32, 3, "u4"), 1: np.array([count], "u4"), 2: np.array([3], "u4")}
    launch = Launch(buffers, groups=1, local_size=count)
    result = run_kernel(spirv, reflection, launch, device=device)
    x = np.arange(count)
    for _ in range(3):
        x = np.roll([x[n - n % lanes :][:lanes].sum() for n in range(count)], -1)
    assert result.buffers[0].tolist() == [3, *x, *[3] * (31 - count)]
    assert result.messages == ()


def test_barriers_in_uniform_flow_cost_nothing(kernel):
    body = ROTATION.format(2).replace("call i32 @air.simd_sum.u.i32(i32 %x)", "add i32 %x, 1")
    listing = kernel(body, 3, OUTSIDE).listing()
    assert (listing.count("OpControlBarrier"), listing.count("OpBranchConditional")) == (2, 1)


# The threads from %b1[0] up to %b1[1] stay, and add what their mirror image holds, %b1[2] times.
MIRROR = """
%mine = getelementptr CELL, ptr addrspace(3) @t, i32 %i
%float = uitofp i32 %i to float
%first = insertelement CELL zeroinitializer, float %float, i32 0
store CELL %first, ptr addrspace(3) %mine
%given = load <4 x i32>, ptr addrspace(1) %b1
%from = extractelement <4 x i32> %given, i32 0
%to = extractelement <4 x i32> %given, i32 1
%trips = extractelement <4 x i32> %given, i32 2
%above = icmp uge i32 %i, %from
%below = icmp ult i32 %i, %to
%stays = and i1 %above, %below
br i1 %stays, label %loop, label %end
loop:
%trip = phi i32 [0, %entry], [%done, %loop]
%x = phi float [0.0, %entry], [%y, %loop]
call void @air.wg.barrier(i32 2, i32 1)
%other = sub i32 15, %i
%theirs = getelementptr CELL, ptr addrspace(3) @t, i32 %other
%cell = load CELL, ptr addrspace(3) %theirs
%term = extractelement CELL %cell, i32 0
%y = fadd float %x, %term
%out = getelementptr float, ptr addrspace(1) %b0, i32 %i
store float %y, ptr addrspace(1) %out
%done = add i32 %trip, 1
%again = icmp ne i32 %done, %trips
br i1 %again, label %loop, label %end
end:
ret void
""".replace("CELL", "<2 x float>")


@pytest.mark.parametrize(("start", "stop", "trips"), [(0, 9, 2), (15, 16, 3), (0, 0, 0)])
def test_a_kernel_that_fills_threadgroup_memory_votes_without_more(kernel, start, stop, trips):
    outside = OUTSIDE.replace("64 x i32", "4096 x <2 x float>")
    spirv, reflection, _ = kernel(MIRROR, 2, outside).emit()
    assert reflection.threadgroup_memory.fixed == 32768

    buffers = {0: np.zeros(16, "f4"), 1: np.array([start, stop, trips, 0], "u4")}
    launch = Launch(buffers, groups=1, local_size=16)
    result = run_kernel(spirv, reflection, launch, device="cpu")
    assert result.buffers[0].tolist() == [(15 - i) * trips * (start <= i < stop) for i in range(16)]


def test_the_threadgroup_stays_within_the_kernels_maximum():
    def local_size(**options):
        path = ROOT / "corpus/threads/max_threads.ll"
        return run_cascade(path, None, TransformOptions(**options)).unwrap().reflection.local_size

    assert TransformOptions().kernel_local_size == (64, 1, 1)
    assert local_size() == (16, 1, 1)
    assert local_size(kernel_local_size=(4, 4, 1)) == (4, 4, 1)
    for size in ((64, 1, 1), (4, 4, 2)):
        with pytest.raises(OptionError, match="more threads than the kernel's maximum of 16"):
            local_size(kernel_local_size=size)
