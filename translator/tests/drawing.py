"""Draws one triangle with a fragment function, under the validation layer."""

import numpy as np

from m2v_gates.runner import Frame, Geometry, Stage, State, draw, open_device
from m2v_gates.runner.helper_shaders import Passthrough, passthrough_shader

SIDE = 8
Y, X = np.indices((SIDE, SIDE))
COVERED = X + Y < SIDE - 1
"""By the triangle below, whose long edge cuts through quads."""
CORNERS = np.float32([[-1, 1, 0, 1], [0.875, 1, 0, 1], [-1, -0.875, 0, 1]])


def drawn(module, buffers=(), colors=None):
    """The varying at location 0 is the pixel's x + 8y."""
    wires = [Passthrough("position", "float", 4), Passthrough(0, "float", 1)]
    geometry = Geometry({0: CORNERS, 1: np.float32([[-4.5], [3], [55.5]])})
    result = draw(
        Stage(*passthrough_shader("vertex", wires)),
        Stage(module.spirv, module.reflection, dict(buffers)),
        geometry,
        Frame(colors or {0: np.full((SIDE, SIDE), -1, np.float32)}),
        State(),
        device=open_device("cpu", validation=True),
    )
    assert not result.messages
    return result
