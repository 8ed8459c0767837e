"""Which buffers may become uniform buffers. The gates' tests run such modules."""

from dataclasses import replace

import pytest

from metal2vulkan import TransformOptions, open_library
from metal2vulkan.host import pipeline
from metal2vulkan.lower.context import Context
from metal2vulkan.lower.descriptors import plan_descriptors
from metal2vulkan.options import Tier
from metal2vulkan.target import DEFAULT
from translator.tests.cases import Translated, case, edited

ARGUMENTS = "memory/constant_arguments"
STORAGE = "maxPerStageDescriptorStorageBuffers"


def limited(**limits):
    return replace(DEFAULT, limits=tuple(sorted(limits.items())))


def planned(source=None, entry=None, limits=None, **options):
    """The plan for a device with no storage buffer at all: everything that can move."""
    source = source or case(ARGUMENTS).read_bytes()
    bindings = Translated(source, entry, **options).reflection.bindings
    options = TransformOptions(profile=limited(**{STORAGE: 0, **(limits or {})}), **options)
    program = pipeline.prepare(source, entry, None, options)
    return plan_descriptors(Context(program, Tier.Primary), bindings)


def test_a_module_within_the_limits_keeps_its_bytes():
    plain, fitting = (
        Translated(ARGUMENTS, None, profile=p) for p in (DEFAULT, limited(**{STORAGE: 6}))
    )
    assert (plain.spirv, plain.reflection) == (fitting.spirv, fitting.reflection)
    assert [b.name for b in plain.reflection.bindings if b.unused] == ["spare"]


def test_the_limit_of_a_set_counts_too():
    module = Translated(ARGUMENTS, None, profile=limited(maxDescriptorSetStorageBuffers=5))
    assert [row for row in module.layout if row[3] != "storage_buffer"] == [
        ("Buffer", 2, 2, "uniform_buffer", 1)
    ]


@pytest.mark.parametrize(
    ("limits", "uniform"),
    [
        ({}, {2: 16, 3: 16, 4: 32, 1: 48}),
        ({"maxPerStageDescriptorUniformBuffers": 3}, {2: 16, 3: 16, 4: 32}),
        ({"maxDescriptorSetUniformBuffers": 1}, {2: 16}),
        ({"maxUniformBufferRange": 32}, {2: 16, 3: 16, 4: 32}),
    ],
)
def test_uniform_buffers_keep_to_their_own_limits(limits, uniform):
    assert planned(limits=limits) == (uniform, {5})


@pytest.mark.parametrize(
    ("old", "new", "slot"),
    [
        ("%table, i64 3", "%table, i32 %i", 4),
        ("%table, i64 3", "%table, i64 -1", 4),
        ("%table, i64 3", "%table, i64 4095", 4),
        ('!"air.buffer_size", i32 40, ', "", 1),
        ("%params, i64 0, i32 3", "%params, i32 %i, i32 3", 1),
        ('i32 7, !"uchar", !"digits"', 'i32 1, !"uchar", !"digits"', 1),
        ("%total = load i64", "%total = load volatile i64", 1),
    ],
    ids=["index", "before", "long", "pointer", "past", "open array", "volatile"],
)
def test_a_buffer_whose_reads_have_no_bound_stays(old, new, slot):
    assert {1, 2, 3, 4} - planned(edited(ARGUMENTS, old, new)).uniform.keys() == {slot}


def test_a_buffer_that_a_store_may_change_stays():
    assert planned(in_place=True) == ({}, {5})


@pytest.mark.parametrize(("space", "uniform"), [(2, {1: 64}), (1, {})])
def test_a_shared_slot_moves_as_a_whole(space, uniform):
    text = f"""
@on.fc = internal addrspace(2) externally_initialized constant i8 undef,
  section "air.fc_initializer"
@on = internal addrspace(2) global i8 undef
@off = internal addrspace(2) global i8 undef
define internal void @init() section "air.static_init" {{
  %on = load i8, ptr addrspace(2) @on.fc
  %off = xor i8 %on, 1
  store i8 %on, ptr addrspace(2) @on
  store i8 %off, ptr addrspace(2) @off
  ret void
}}
@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [
  {{ i32, ptr, ptr }} {{ i32 65535, ptr @init, ptr null }}]
define void @k(ptr addrspace(1) noalias %out, ptr addrspace(2) %a, ptr addrspace({space}) %b) {{
  %x = load i32, ptr addrspace(2) %a
  %p = getelementptr i32, ptr addrspace({space}) %b, i32 15
  %y = load i32, ptr addrspace({space}) %p
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %out
  ret void
}}
!air.kernel = !{{!0}}
!air.function_constants = !{{!1}}
!0 = !{{ptr @k, !{{}}, !{{!2, !3, !4}}}}
!1 = !{{ptr addrspace(2) @on.fc, !"bool", !"on", i32 0, i1 true}}
!2 = !{{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1}}
!3 = !{{i32 1, !"air.function_constant", !5, !"air.buffer", !"air.location_index", i32 1, i32 1}}
!4 = !{{i32 2, !"air.function_constant", !6, !"air.buffer", !"air.location_index", i32 1, i32 1}}
!5 = !{{ptr addrspace(2) @on, !"bool", !"on"}}
!6 = !{{ptr addrspace(2) @off, !"bool", !"off"}}
"""
    plan = planned(text.encode())
    assert (plan.uniform if plan else {}) == uniform


def test_a_kernel_of_ggml_fits_the_least_that_vulkan_allows(real):
    air = open_library(real("ggml")).find("kernel_mul_mv_f32_f32").data
    profile = limited(**{STORAGE: 4, "maxPerStageDescriptorUniformBuffers": 12})
    bindings = Translated(air, None, profile=profile).reflection.bindings
    types = [binding.descriptor_type for binding in bindings]
    assert types.count("storage_buffer") == 4
    assert 0 < types.count("uniform_buffer") <= 12
    assert all(binding.unused for binding in bindings if not binding.descriptor)
