"""How far into a buffer a module reaches, and whose stores it sees."""

import numpy as np
import pytest

from devtools.samples import ROOT
from m2v_gates.runner import ArgumentError, Launch
from m2v_gates.strict import RuleBroken, run_strictly
from metal2vulkan import TransformOptions, disassemble, translate_reflected_with_options


def translated(name, **options):
    path = ROOT / f"corpus/memory/{name}.ll"
    return translate_reflected_with_options(path, options=TransformOptions(**options))


@pytest.mark.parametrize(
    ("options", "bounds"),
    [
        ({}, [0xF000_0000, 0x8000_0000, 0xF000_0000]),
        ({"tier": "raw"}, [0xF000_0000] * 3),
        ({"large_buffers": True}, [None] * 4),
    ],
)
def test_the_reflection_bounds_each_buffer_that_has_a_descriptor(options, bounds):
    _, reflection = translated("large_index", **options)
    assert [binding.max_bytes for binding in reflection.bindings] == bounds


def test_bytes_that_only_dead_code_loads_do_not_lower_the_bound():
    _, reflection = translate_reflected_with_options(
        ROOT / "corpus/memory/layout.ll", entry="struct_members"
    )
    assert {binding.max_bytes for binding in reflection.bindings} == {0xF000_0000}


def test_the_runner_refuses_a_buffer_past_the_bound():
    spirv, reflection = translated("large_index")
    large = np.broadcast_to(np.uint8(0), (1 << 31) + 16)  # It takes no memory.
    buffers = {"out": np.zeros(1, np.uint32), "in": large, "where": np.zeros(1, np.uint64)}
    with pytest.raises(ArgumentError, match="reaches 2147483648: translate with large_buffers"):
        run_strictly(spirv, reflection, Launch(buffers, groups=1, local_size=1))


def test_an_offset_of_4_gib_is_not_cut_to_the_start_of_the_buffer():
    spirv, reflection = translated("large_offset", large_buffers=True)
    buffers = {0: np.uint32([10, 11]), 1: np.uint64([(1 << 32) + 4]), 2: np.uint32([0])}
    with pytest.raises(RuleBroken, match="out of bounds"):
        run_strictly(spirv, reflection, Launch(buffers, groups=1, local_size=1))


@pytest.mark.parametrize(("tier", "count"), [("primary", 2), ("raw", 2), ("bda", 1)])
def test_device_coherent_accesses_are_coherent(tier, count):
    assert disassemble(translated("coherent", tier=tier)[0]).count("Coherent") == count


def test_a_volatile_access_to_system_coherent_memory_is_made_each_time(kernel):
    load = "air.load.system_coherent.volatile.i32.p1i32"
    body = f"""br label %wait
    wait:
    %flag = call i32 @{load}(ptr addrspace(1) %b0)
    %unset = icmp eq i32 %flag, 0
    br i1 %unset, label %wait, label %done
    done:
    ret void"""
    listing = kernel(body, outside=f"declare i32 @{load}(ptr addrspace(1))").listing()
    assert listing.count("Coherent") == listing.count("Volatile") == 1
