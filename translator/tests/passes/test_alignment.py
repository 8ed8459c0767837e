import pytest

from metal2vulkan.ir.ops import Load

TILE = "@tile = addrspace(3) global [64 x <4 x i32>] undef"


@pytest.mark.parametrize(
    ("base", "space", "offset", "align"),
    [("@tile", 3, 0, 16), ("@tile", 3, 8, 8), ("@tile", 3, 1, 4), ("%b1", 1, 0, 4)],
)
def test_an_offset_proves_an_alignment_except_in_a_buffer(kernel, base, space, offset, align):
    body = f"""%row = getelementptr <4 x i32>, ptr addrspace({space}) {base}, i32 %i
    %p = getelementptr i8, ptr addrspace({space}) %row, i32 {offset}
    %v = load i32, ptr addrspace({space}) %p, align 4
    store i32 %v, ptr addrspace(1) %b0
    ret void"""
    function = kernel(body, outside=TILE).program().function
    assert [i.align for i in function.instructions() if isinstance(i, Load)] == [align]
