"""What a run does not show of LLVM's atomics. `corpus/atomics` has their values."""

import pytest

from metal2vulkan import TierError, UnsupportedError
from metal2vulkan.spirv.names import MemorySemantics, Scope
from translator.tests.lower.memory.test_ordering import constants_of

ALL = MemorySemantics.UniformMemory | MemorySemantics.WorkgroupMemory
ACQUIRE, RELEASE = ALL | MemorySemantics.Acquire, ALL | MemorySemantics.Release
BOTH = ALL | MemorySemantics.AcquireRelease
DEVICE, SHARED = "ptr addrspace(1) %b0", "ptr addrspace(3) @t"
OUTSIDE = "@t = internal addrspace(3) global [4 x i64] undef, align 8"


def having(kernel, body):
    return kernel(f"{body}\nstore i32 %i, ptr addrspace(1) %b1\nret void", outside=OUTSIDE)


@pytest.mark.parametrize(
    ("instruction", "opcode", "constants"),
    [
        (f"load atomic i32, {DEVICE} unordered, align 4", "AtomicLoad", [Scope.Device, 0]),
        (f"load atomic i32, {DEVICE} seq_cst, align 4", "AtomicLoad", [Scope.Device, ACQUIRE]),
        (f"store atomic i32 %i, {DEVICE} seq_cst, align 4", "AtomicStore", [Scope.Device, RELEASE]),
        (f"atomicrmw add {SHARED}, i32 %i acq_rel", "AtomicIAdd", [Scope.Workgroup, BOTH]),
        (
            f"cmpxchg {DEVICE}, i32 %i, i32 %i release acquire",
            "AtomicCompareExchange",
            [Scope.Device, BOTH, ACQUIRE],
        ),
        (
            f"atomicrmw nand {DEVICE}, i8 1 release",
            "AtomicCompareExchange",
            [Scope.Device, RELEASE, 0],
        ),
        ("fence acquire", "MemoryBarrier", [Scope.Device, BOTH]),
        ('fence syncscope("any, other") release', "MemoryBarrier", [Scope.Device, BOTH]),
        ('fence syncscope("workgroup") seq_cst', "MemoryBarrier", [Scope.Workgroup, BOTH]),
    ],
)
def test_orderings_and_scopes(kernel, instruction, opcode, constants):
    listing = having(kernel, instruction).listing()
    assert constants_of(listing, opcode) == [constants]
    assert "Coherent" in listing


def test_a_fence_for_one_thread_is_no_instruction(kernel):
    assert "Barrier" not in having(kernel, 'fence syncscope("singlethread") seq_cst').listing()


def test_each_memory_has_its_feature_for_64_bits(kernel):
    for pointer, word in ((DEVICE, "Buffer"), (SHARED, "Shared")):
        subject = having(kernel, f"atomicrmw add {pointer}, i64 1 monotonic")
        features = subject.emit().reflection.required_features
        assert [name for name in features if "Atomics" in name] == [f"shader{word}Int64Atomics"]
    with pytest.raises(TierError, match="64-bit atomic on threadgroup memory"):
        subject.emit("raw-threadgroup")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"atomicrmw add {DEVICE}, i128 1 monotonic", "atomic operation: add of i128"),
        (f"load atomic <4 x float>, {DEVICE} acquire, align 16", "atomic operation: on <4 x"),
        (f"atomicrmw add {DEVICE}, i32 1 monotonic, align 2", "not aligned to its size"),
        (f"atomicrmw add {SHARED}, i64 1 monotonic\nstore i32 0, {SHARED}", "narrower accesses"),
    ],
)
def test_what_cannot_be_atomic_is_refused(kernel, body, message):
    with pytest.raises(UnsupportedError, match=message):
        having(kernel, body).emit()
