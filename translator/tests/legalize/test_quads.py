"""Quad functions in a fragment function, on a device that has no subgroup operations there."""

import numpy as np
import pytest

from metal2vulkan.target import Target
from translator.tests.cases import Translated, edited
from translator.tests.drawing import COVERED, SIDE, X, Y, drawn

NO_SUBGROUPS = Target("t", subgroup_stages=("kernel",))


def test_a_shuffle_reads_helpers_on_the_plainest_device():
    module = Translated("graphics/quad_helper", None, profile="vulkan1.1-plain")
    assert not module.features and not module.reflection.subgroup_operations
    assert np.allclose(
        drawn(module).frame.colors[0], np.where(COVERED, (X ^ 1) + SIDE * Y, -1), atol=1e-3
    )


@pytest.mark.parametrize(
    "entry", ["shuffles", "reductions", "in_a_branch", "in_a_loop", "after_discard", "vectors"]
)
def test_derivatives_give_the_bits_that_quad_instructions_give(entry):
    def colors(module):
        targets = module.reflection.render_targets
        blank = {each.location: np.zeros((SIDE, SIDE, 4), np.uint32) for each in targets}
        return np.array(list(drawn(module, colors=blank).frame.colors.values()))

    source = "graphics/quads"
    if entry in ("shuffles", "reductions"):  # With values that fill all 32 bits.
        source = edited(source, "urem i32 %square, 251", "mul i32 %square, -1640531535")
    module = Translated(source, entry, profile=NO_SUBGROUPS)
    assert "GroupNonUniform" not in module.text and not module.reflection.required_extensions
    expected = colors(Translated(source, entry))
    assert len(np.unique(expected)) > 8
    assert np.array_equal(colors(module), expected)
