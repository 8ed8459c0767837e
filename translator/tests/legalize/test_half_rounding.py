"""A product keeps NVIDIA's compiler from dropping a rounding to half, and costs others nothing."""

import pytest

WIDENED = "\n%w = fpext half %y to float\nstore float %w, ptr addrspace(1) %b1\nret void"
NARROWED = "%x = load float, ptr addrspace(1) %b0\n%h = fptrunc float %x to half\n"
RELOADED = (
    "%p = getelementptr half, ptr addrspace({0}) {1}, i32 %i\n%y = load half, ptr addrspace({0}) %p"
)
SHARED = "\n".join(f"@{name} = internal addrspace(3) global [64 x half] undef" for name in "st")


@pytest.mark.parametrize(
    ("between", "products"),
    [
        ("%y = bitcast half %h to half", 1),
        ("%c = icmp eq i32 %i, 3\n%y = select i1 %c, half %h, half 0.0", 1),
        ("%b = bitcast half %h to i16\n%m = and i16 %b, 32767\n%y = bitcast i16 %m to half", 1),
        ("%y = fadd half %h, %h", 0),
        ("%y = fadd fast half %h, %h", 1),
        ("%y = load half, ptr addrspace(1) %b0\nstore half %h, ptr addrspace(1) %b1", 0),
        ("store half %h, ptr addrspace(1) %b1\n" + RELOADED.format(1, "%b1"), 1),
        ("store half %h, ptr addrspace(3) @s\n" + RELOADED.format(3, "@s"), 1),
        ("store half %h, ptr addrspace(3) @s\n" + RELOADED.format(3, "@t"), 0),
    ],
    ids=[
        "at once",
        "selected",
        "as bits",
        "after exact arithmetic",
        "after fast arithmetic",
        "another half",
        "through a buffer",
        "through threadgroup memory",
        "another variable",
    ],
)
def test_only_a_half_that_is_widened_as_it_is_gets_a_product(kernel, between, products):
    assert (
        kernel(NARROWED + between + WIDENED, outside=SHARED).listing().count("OpFMul") == products
    )
