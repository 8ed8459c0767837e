import numpy as np
import pytest

from m2v_gates.inputs.buffers import _encoded


@pytest.mark.parametrize(("element", "dtype"), [("u64", "u8"), ("i64", "i8"), ("i32", "i4")])
def test_a_number_beyond_64_bits_wraps(element, dtype):
    numbers = np.array([2**64 + 3, -(2**64) + 5])
    assert _encoded(element, numbers).view(dtype).tolist() == [3, 5]
