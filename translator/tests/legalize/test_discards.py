"""`discard_fragment` on a device that cannot demote a thread to a helper."""

import numpy as np
import pytest

from translator.tests.cases import Translated, edited
from translator.tests.drawing import COVERED, X, Y, drawn

DEMOTE = "shaderDemoteToHelperInvocation"
SLOPE = 2 * (X | 1)
"""Of x * x at the centres of the pixels, between the two columns of a quad."""


def without_demotion(source, entry):
    module = Translated(source, entry, excluded_features=[DEMOTE])
    assert DEMOTE not in module.features and "DemoteTo" not in module.text
    return module


def test_a_discarded_thread_helps_its_neighbours_and_stores_nothing():
    module = without_demotion("graphics/discards", "between_stores")
    result, kept = drawn(module, {0: np.zeros(8, np.uint32)}), COVERED & (X % 3 != 0)
    assert np.array_equal(result.frame.colors[0], np.where(kept, SLOPE, -1))
    assert result.fragment.buffers[0][:5].tolist() == [COVERED.sum(), kept.sum(), kept.sum(), 0, 0]


def test_a_discarded_thread_goes_on_through_a_loop():
    color = drawn(without_demotion("graphics/discards", "in_a_loop")).frame.colors[0]
    assert np.array_equal(color, np.where(COVERED & (X + Y > 2) & (X != 6), 3 * SLOPE, -1))


def test_a_discarded_thread_counts_as_a_helper():
    color = drawn(without_demotion("graphics/derivatives", "helper")).frame.colors[0]
    assert np.array_equal(color, np.where(COVERED & (X % 2 == 0), X + 1.5, -1))


@pytest.mark.parametrize(
    ("case", "entry"), [("derivatives", "store_after_discard"), ("helper_retries", "on_a_buffer")]
)
def test_a_thread_that_no_neighbour_needs_ends_at_once(case, entry):
    module = without_demotion(f"graphics/{case}", entry)
    assert len(module.operands("Kill")) == 1
    assert module.text.index("OpKill") < module.text.rindex("OpAtomic")
    assert "OpLogicalNot" not in module.text


def test_a_loop_that_only_a_discard_leaves_ends():
    endless = edited(
        "graphics/discards", "br i1 %again, label %loop, label %after", "br label %loop"
    )
    module = without_demotion(endless, "in_a_loop")
    assert module.text.index("OpLoopMerge") < module.text.index("OpKill")
    assert (drawn(module).frame.colors[0] == -1).all()
