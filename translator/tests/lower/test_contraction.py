"""Each fast-math flag gives the driver no more freedom than it gives LLVM."""

import pytest

BODY = """%x = load float, ptr addrspace(1) %b0
%p = fmul {} float %x, %x
%r = fadd {} float %p, %x
store float %r, ptr addrspace(1) %b1
ret void"""


@pytest.mark.parametrize(
    ("of_product", "of_sum", "exact_steps", "is_fused"),
    [
        ("", "", 2, False),
        ("nnan ninf nsz", "nnan ninf nsz", 2, False),
        ("contract", "contract", 1, True),
        ("", "contract", 2, False),
        ("contract", "", 2, False),
        ("reassoc", "fast", 0, False),
    ],
)
def test_only_reassoc_lifts_no_contraction(kernel, of_product, of_sum, exact_steps, is_fused):
    listing = kernel(BODY.format(of_product, of_sum)).listing()
    assert listing.count("NoContraction") == exact_steps
    assert ("OpExtInst " in listing) == is_fused
