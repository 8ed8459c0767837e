"""A returning thread's last statements move only where a barrier could overtake them."""

import pytest

OUTSIDE = """@s = internal addrspace(3) global [64 x i32] undef
declare void @air.wg.barrier(i32, i32)"""
LOOP = """%n = load i32, ptr addrspace(1) %b1
%own = getelementptr i32, ptr addrspace(3) @s, i32 %i
%is_outside = icmp uge i32 %i, %n
%is_empty = icmp eq i32 %n, 0
br i1 {skips}, label %{skipped_to}, label %loop
loop:
%k = phi i32 [0, %entry], [%next, %loop]
store i32 %k, ptr addrspace(3) %own
call void @air.wg.barrier(i32 2, i32 1)
%next = add i32 %k, 1
%more = icmp ult i32 %next, {bound}
br i1 %more, label %loop, label %last
last:
%v = load i32, {source}
store i32 %v, ptr addrspace(1) %b0
br label %end
end:
ret void"""
SHARED, INPUT = "ptr addrspace(3) @s", "ptr addrspace(1) %b1"


@pytest.mark.parametrize(
    ("skips", "skipped_to", "bound", "source", "copies", "is_in_loop"),
    [
        ("%is_empty", "last", "%n", SHARED, 1, False),
        ("%is_outside", "end", "%n", SHARED, 1, False),
        ("%is_outside", "last", "%i", INPUT, 1, False),
        ("%is_outside", "last", "%n", SHARED, 2, False),
        ("%is_empty", "end", "%i", SHARED, 1, True),
        ("%is_outside", "last", "%i", SHARED, 2, True),
    ],
)
def test_where_the_last_load_stands(kernel, skips, skipped_to, bound, source, copies, is_in_loop):
    body = LOOP.format(skips=skips, skipped_to=skipped_to, bound=bound, source=source)
    subject = kernel(body, outside=OUTSIDE)
    blocks = subject.program().function.blocks
    assert [block.name for block in blocks].count("last") == copies
    header = next(block for block in blocks if block.name == "loop")
    assert (len(header.phis[0].sources) == 3) == is_in_loop
    subject.emit()
