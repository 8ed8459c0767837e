import pytest

from metal2vulkan import canonicalize_spirv_bytes
from metal2vulkan.errors import TierError

COPY_BYTE = """
%from = getelementptr i8, ptr addrspace(1) %b0, i32 %i
%to = getelementptr i8, ptr addrspace(1) %b1, i32 %i
%v = load i8, ptr addrspace(1) %from
store i8 %v, ptr addrspace(1) %to
ret void
"""


def chosen_among(count, space):
    body, last, ptr = "", "%b0", f"ptr addrspace({space})"
    for n in range(1, count):
        body += f"%c{n} = icmp eq i32 %i, {n}\n"
        body += f"%p{n} = select i1 %c{n}, {ptr} %b{n}, {ptr} {last}\n"
        last = f"%p{n}"
    return body + f"store i32 %i, {ptr} {last}\nret void"


def test_capabilities_follow_from_use(kernel):
    words = kernel(COPY_BYTE.replace("i8", "i32"))
    assert words.capabilities() == {"Shader"}
    assert kernel(COPY_BYTE).capabilities() == {"Shader", "Int8", "StorageBuffer8BitAccess"}
    assert kernel(COPY_BYTE).capabilities("raw") == {"Shader", "Int8"}
    assert words.capabilities("bda") == {"Shader", "Int64", "PhysicalStorageBufferAddresses"}


def test_a_widened_index_needs_no_64_bit_arithmetic(kernel):
    body = "%w = zext i32 %i to i64\n%p = getelementptr i32, ptr addrspace(1) %b0, i64 %w\n"
    assert kernel(body + "store i32 1, ptr addrspace(1) %p\nret void").capabilities() == {"Shader"}


def test_a_byte_store_in_a_shared_word_is_atomic(kernel):
    listing = kernel(COPY_BYTE).listing("raw")
    assert "OpAtomicAnd" in listing and "OpAtomicOr" in listing and "OpStore" not in listing


def test_a_float3_store_touches_three_floats(kernel):
    body = "%v = load <3 x float>, ptr addrspace(1) %b0\nstore <3 x float> %v, ptr addrspace(1) %b1"
    assert kernel(body + "\nret void").listing().count("OpStore") == 3


@pytest.mark.parametrize(("align", "loads"), [(16, 1), (4, 4), (1, 16)])
def test_a_load_is_as_wide_as_its_alignment_allows(kernel, align, loads):
    body = f"""%p = getelementptr i8, ptr addrspace(1) %b0, i32 %i
    %v = load <4 x i32>, ptr addrspace(1) %p, align {align}
    store <4 x i32> %v, ptr addrspace(1) %b1
    ret void"""
    assert kernel(body).listing().count("OpLoad") == loads + 1  # And the thread's position.


def test_each_view_of_a_written_buffer_is_aliased(kernel):
    body = "store i32 %i, ptr addrspace(1) %b0\nstore i8 1, ptr addrspace(1) %b0\nret void"
    listing = kernel(body).listing()
    assert (listing.count("Aliased"), listing.count("NonWritable")) == (2, 1)


@pytest.mark.parametrize(
    ("space", "refusing", "accepting"),
    [(1, "raw-threadgroup", "psb"), (3, "raw", "raw-threadgroup")],
)
def test_more_than_eight_roots_need_a_later_tier(kernel, space, refusing, accepting):
    assert kernel(chosen_among(8, space), 8, space=space).listing().count("OpStore") == 8
    crowded = kernel(chosen_among(9, space), 9, space=space)
    with pytest.raises(TierError, match="more than 8 possible roots"):
        crowded.emit(refusing)
    assert crowded.listing(accepting).count("OpStore") == 1


@pytest.mark.parametrize(
    "body",
    [
        "%p = load ptr addrspace(1), ptr addrspace(1) %b0\nstore i32 1, ptr addrspace(1) %p",
        "store ptr addrspace(1) %b1, ptr addrspace(1) %b0",
        "%a = ptrtoint ptr addrspace(1) %b1 to i64\n%h = lshr i64 %a, 32\n"
        "store i64 %h, ptr addrspace(1) %b0",
        "%a = ptrtoint ptr addrspace(1) %b1 to i64\n%z = ptrtoint ptr addrspace(1) %b0 to i64\n"
        "%d = sub i64 %a, %z\nstore i64 %d, ptr addrspace(1) %b0",
    ],
)
def test_what_depends_on_real_addresses_needs_bda(kernel, body):
    subject = kernel(body + "\nret void")
    with pytest.raises(TierError, match="needs device addresses"):
        subject.emit("psb")
    reflection = subject.emit("bda").reflection
    assert "bufferDeviceAddress" in reflection.required_features
    assert [binding.kind for binding in reflection.bindings if binding.descriptor] == [
        "AddressTable"
    ]


def test_an_alignment_test_needs_no_address(kernel):
    body = "%a = ptrtoint ptr addrspace(1) %b1 to i64\n%low = and i64 %a, 15\n"
    emitted = kernel(body + "store i64 %low, ptr addrspace(1) %b0\nret void").emit()
    assert [binding.kind for binding in emitted.reflection.bindings] == ["Buffer", "Buffer"]


def test_a_table_longer_than_one_instruction_is_valid(kernel):
    table = f'@t = addrspace(2) constant [70000 x i8] c"{"abcdefg" * 10000}"'
    body = "%p = getelementptr i8, ptr addrspace(2) @t, i32 %i\n%v = load i8, ptr addrspace(2) %p\n"
    listing = kernel(body + "store i8 %v, ptr addrspace(1) %b0\nret void", outside=table).listing()
    assert "OpUDiv" in listing


@pytest.mark.parametrize("tier", ["primary", "raw", "raw-threadgroup", "psb", "bda"])
def test_emitted_bytes_are_canonical(kernel, tier):
    spirv = kernel(chosen_among(3, 1), 3).emit(tier).spirv
    assert canonicalize_spirv_bytes(spirv) == spirv


def test_no_two_views_share_a_struct(kernel):
    assert kernel(COPY_BYTE).listing().count("OpTypeStruct") == 2
