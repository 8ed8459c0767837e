"""Buffers are reached by address only where a result depends on where they lie."""

import pytest

from metal2vulkan import OptionError, TierError, TransformOptions, run_cascade

POINTERS = """%n = load i32, ptr addrspace(1) %b2
%c = icmp eq i32 %n, 0
%a = getelementptr i32, ptr addrspace(1) %b0, i32 %i
%b = getelementptr i32, ptr addrspace(1) %b1, i32 %n
%either = select i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b
%end = getelementptr i32, ptr addrspace(1) %either, i32 %n
%x = ptrtoint ptr addrspace(1) %a to i64
%y = ptrtoint ptr addrspace(1) %b to i64
%z = ptrtoint ptr addrspace(1) %either to i64
%given = load i64, ptr addrspace(1) %b2"""
MOVE = "llvm.memmove.p1.p1.i32(ptr addrspace(1) {}, ptr addrspace(1) {}, i32 {}, i1 {})"


def asking(kernel, question):
    answer = "%w = zext i1 %r to i32\nstore i32 %w, ptr addrspace(1) %b2\nret void"
    return kernel(f"{POINTERS}\n{question}\n{answer}", buffers=3)


def addressed(subject, **options):
    """The slots of the buffers that have no descriptor."""
    cascade = run_cascade(subject.text.encode(), None, TransformOptions(**options))
    reflection = cascade.unwrap().reflection
    return [binding.metal_index for binding in reflection.bindings if binding.descriptor is None]


@pytest.mark.parametrize(
    ("question", "slots"),
    [
        ("%r = icmp eq ptr addrspace(1) %b0, %b1", [0, 1]),
        ("%r = icmp ult ptr addrspace(1) %a, %b", [0, 1]),
        ("%r = icmp eq ptr addrspace(1) %either, %b0", [0, 1]),
        ("%r = icmp ugt i64 %x, %y", [0, 1]),
        ("%d = xor i64 %x, %y\n%r = icmp eq i64 %d, 0", [0, 1]),
        ("%d = sub i64 %z, %y\n%r = icmp eq i64 %d, 0", [0, 1]),
        ("%r = icmp eq i64 %x, %given", [0, 1]),
        ("%r = icmp ult ptr addrspace(1) %a, %b0", []),
        ("%r = icmp ult ptr addrspace(1) %either, %end", []),
        ("%r = icmp eq ptr addrspace(1) %either, null", []),
        ("%d = or i64 %x, %y\n%low = and i64 %d, 15\n%r = icmp eq i64 %low, 0", []),
    ],
)
def test_which_buffers_need_an_address(kernel, question, slots):
    assert addressed(asking(kernel, question)) == slots


def test_a_host_that_shares_no_buffer_keeps_its_descriptors(kernel):
    subject = asking(kernel, "%r = icmp eq ptr addrspace(1) %b0, %b1")
    assert addressed(subject, distinct_buffers=True) == []
    with pytest.raises(TierError, match="depends on where a buffer lies"):
        subject.emit("primary")
    with pytest.raises(OptionError, match="contradicts"):
        TransformOptions(distinct_buffers=True, in_place=True)


def test_a_move_between_buffers_that_may_overlap_compares_them(kernel):
    call = f"call void @{MOVE.format('%b0', '%b1', '%i', 'false')}\nret void"
    subject = kernel(call, outside=f"declare void @{MOVE.format('', '', '', '')}")
    assert (addressed(subject), addressed(subject, in_place=True)) == ([], [0, 1])


def test_a_buffer_that_another_may_overwrite_is_not_nonwritable(kernel):
    """NVIDIA's driver would reuse its loads."""
    subject = kernel(
        "%v = load i32, ptr addrspace(1) %b1\nstore i32 %v, ptr addrspace(1) %b0\nret void"
    )
    assert "NonWritable" in subject.listing()
    assert "NonWritable" not in subject.listing(in_place=True)


def test_in_place_orders_one_buffers_load_before_anothers_store(kernel):
    body = """%v = load i32, ptr addrspace(1) %b1
    call void @air.wg.barrier(i32 2, i32 1)
    store i32 %v, ptr addrspace(1) %b0
    ret void"""
    subject = kernel(body, outside="declare void @air.wg.barrier(i32, i32)")
    listings = subject.listing(), subject.listing(in_place=True)
    assert [(each.count("Aliased"), each.count("Coherent")) for each in listings] == [
        (1, 0),
        (2, 2),
    ]
