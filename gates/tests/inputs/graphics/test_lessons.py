"""The search learns from a vertex function's faults which ids and inputs it can take."""

import numpy as np
import pytest

from devtools.samples import ROOT
from m2v_gates.inputs.graphics.evidence import gather_graphics
from m2v_gates.reference.result import Inconclusive, Reason
from metal2vulkan import TransformOptions

TABLES = (ROOT / "corpus/graphics/vertex_tables.ll").read_text()


def evidence(entry, text=TABLES):
    return gather_graphics(text, entry, None, TransformOptions())


def positions(found):
    rows = np.concatenate([r.returned["position"].values.reshape(-1, 4) for r in found.results])
    return set(map(tuple, rows.tolist()))


def test_a_full_screen_triangle_draws_each_of_its_corners():
    assert positions(evidence("triangle")) == {(-1, -1, 0, 1), (3, -1, 0, 1), (-1, 3, 0, 1)}


def test_vertices_and_instances_are_each_held_to_their_own_table():
    corners = {(x + eye, y, 0, 1) for x in (-1, 1) for y in (-1, 1) for eye in (-0.25, 0.25)}
    assert positions(evidence("quad_for_each_eye")) == corners


def test_a_table_in_a_vector_is_not_overrun():
    assert positions(evidence("strip_in_vectors")) == {
        (x, y, 0, 1) for x in (-1, 1) for y in (-1, 1)
    }


@pytest.mark.parametrize("entry", ["skinned", "pulled_by_bytes", "pulled_by_index"])
def test_indices_and_strides_are_restrained_and_still_vary(entry):
    assert len(positions(evidence(entry))) > 2


def test_an_array_of_one_at_the_end_of_a_struct_has_an_entry_for_every_vertex():
    found = evidence("open_ended")
    assert all(len(result.launch.indices) == 24 for result in found.results)
    assert len(positions(found)) >= 4


def test_code_that_faults_is_made_to_work_and_not_only_avoided():
    assert {(0.5,) * 4, (1, -1, 0, 1)} <= positions(evidence("table_in_one_mode"))


def test_the_reason_is_that_of_the_launch_that_got_furthest():
    """Most launches overrun the table. Those that do not have no answer for another reason."""
    text = TABLES.replace(
        "  ret <4 x float> %all\n",
        "  %open = call <4 x float> @air.fast_log.v4f32(<4 x float> zeroinitializer)\n"
        "  %sum = fadd <4 x float> %all, %open\n  ret <4 x float> %sum\n",
    )
    with pytest.raises(Inconclusive) as raised:
        evidence("triangle", text + "declare <4 x float> @air.fast_log.v4f32(<4 x float>)\n")
    assert raised.value.reason is Reason.Unstable
