"""Modules for a host that sets no specialization constant, run by such a host."""

import numpy as np
import pytest

from metal2vulkan.contract import LOCAL_SIZE_ID, THREADGROUP_BYTES_ID
from metal2vulkan.errors import OptionError, UnsupportedError

SHARED = """
define void @k(ptr addrspace(1) %out, ptr addrspace(3) %a, ptr addrspace(3) %b, i32 %i) {
entry:
  br label %fill
fill:
  %n = phi i32 [ %i, %entry ], [ %next, %fill ]
  %pa = getelementptr inbounds <4 x i32>, ptr addrspace(3) %a, i32 %n
  %v = insertelement <4 x i32> zeroinitializer, i32 %n, i32 3
  store <4 x i32> %v, ptr addrspace(3) %pa, align 16
  %pb = getelementptr inbounds i32, ptr addrspace(3) %b, i32 %n
  %m = mul i32 %n, 1000
  store i32 %m, ptr addrspace(3) %pb, align 4
  %next = add i32 %n, 64
  %go = icmp ult i32 %next, 512
  br i1 %go, label %fill, label %read
read:
  call void @air.wg.barrier(i32 2, i32 1)
  %stride = mul i32 %i, 8
  %far = sub i32 511, %stride
  %qa = getelementptr inbounds <4 x i32>, ptr addrspace(3) %a, i32 %far
  %w = load <4 x i32>, ptr addrspace(3) %qa, align 16
  %x = extractelement <4 x i32> %w, i32 3
  %qb = getelementptr inbounds i32, ptr addrspace(3) %b, i32 %far
  %y = load i32, ptr addrspace(3) %qb, align 4
  %r = add i32 %x, %y
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}
declare void @air.wg.barrier(i32, i32)
!air.kernel = !{!0}
!0 = !{ptr @k, !{}, !{!1, !2, !3, !4}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_type_size", i32 16}
!3 = !{i32 2, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"uint"}
!4 = !{i32 3, !"air.thread_index_in_threadgroup"}
"""


def lengths(module):
    constants = module.reflection.specialization_constants
    return [c.default for c in constants if c.id >= THREADGROUP_BYTES_ID]


@pytest.mark.parametrize(
    ("element", "size"),
    [
        ('!"air.arg_type_name", !"half3"', 512 * 8),
        ('!"air.arg_type_name", !"packed_float3"', 512 * 12),
        ('!"air.arg_type_size", i32 20, !"air.arg_type_name", !"Cell"', 512 * 20),
        ('!"air.arg_type_size", i32 4096', 32768),
    ],
)
def test_a_length_follows_from_the_element(translate, element, size):
    text = SHARED.replace('!"air.arg_type_name", !"uint"', element).encode()
    assert lengths(translate(text, threadgroup_elements=512)) == [512 * 16, size]
    assert lengths(translate(text)) == [1024, 1024]


def test_a_length_that_cannot_be_known_is_refused(translate):
    with pytest.raises(UnsupportedError, match="no stated size: Cell"):
        translate(SHARED.replace('"uint"', '"Cell"').encode(), threadgroup_elements=512)
    with pytest.raises(OptionError, match="threadgroup_elements must be positive"):
        translate(SHARED.encode(), threadgroup_elements=0)


def test_zero_constants_leave_nothing_open(own, translate):
    reflection = translate(own("constants/vectors"), zero_constants=True).reflection
    assert {constant.baked for constant in reflection.function_constants} == {True}
    ids = [constant.id - LOCAL_SIZE_ID for constant in reflection.specialization_constants]
    assert ids == [0, 1, 2]


@pytest.mark.parametrize(
    ("given", "expected"), [({}, [81, 108, 216, 2781]), ({0: 0}, [0, 1, 5, 100])]
)
def test_a_default_bounds_recursion(own, translate, vulkan, given, expected):
    """`levels` is 3 unless it is defined, and a constant that is only zeroed is not."""
    symbol = "ptr addrspace(2) @levels.MTL_FC_INIT_0_j"
    default = f"""%has = call i1 @air.is_function_constant_defined({symbol})
        %levels = select i1 %has, i32 %given, i32 3
        store i32 %levels,"""
    text = own("recursion/given").decode().replace("store i32 %given,", default)
    text += "declare i1 @air.is_function_constant_defined(ptr addrspace(2))\n"
    module = translate(text.encode(), "by_constant", zero_constants=True, constants=given)
    buffers = {0: np.zeros(4, np.uint32), 1: np.uint32([0, 1, 5, 100])}
    assert vulkan(module, buffers, groups=1, local_size=4)[0].tolist() == expected
