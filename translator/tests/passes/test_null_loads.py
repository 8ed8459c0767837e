import pytest

from metal2vulkan.errors import UnsupportedError

THROUGH_NULL = """
%array = alloca [8 x i32]
%from = getelementptr i32, ptr addrspace(3) null, i32 %i
%v = load i32, ptr addrspace(3) %from
%next = add i32 %v, 1
%slot = getelementptr i32, ptr %array, i32 %i
store i32 %next, ptr %slot
%first = load i32, ptr %array
store i32 %first, ptr %slot
%out = getelementptr i32, ptr addrspace(1) %b0, i32 %i
store i32 %i, ptr addrspace(1) %out
"""


def test_a_load_through_null_that_nothing_observes_is_dropped(kernel):
    listing = kernel(THROUGH_NULL + "ret void").listing()
    assert "StorageBuffer" in listing and "OpStore" in listing and "Workgroup " not in listing


@pytest.mark.parametrize(
    "use",
    [
        "store i32 %next, ptr addrspace(1) %b1",
        "%back = load i32, ptr %array\nstore i32 %back, ptr addrspace(1) %b1",
        "call void @llvm.memcpy.p1.p0.i32(ptr addrspace(1) %b1, ptr %array, i32 32, i1 false)",
        "%to = getelementptr i32, ptr addrspace(1) %b1, i32 %v\nstore i32 1, ptr addrspace(1) %to",
        "%c = icmp eq i32 %v, 0\nbr i1 %c, label %a, label %z\n"
        "a:\nstore i32 1, ptr addrspace(1) %b1\nbr label %z\nz:",
    ],
)
def test_a_load_through_null_that_may_matter_is_refused(kernel, use):
    outside = "declare void @llvm.memcpy.p1.p0.i32(ptr addrspace(1), ptr, i32, i1)"
    with pytest.raises(UnsupportedError, match="null or undefined pointer"):
        kernel(f"{THROUGH_NULL}{use}\nret void", outside=outside).emit()
