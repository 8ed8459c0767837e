"""Launches that show a wrong level of detail, although a device has freedom in deriving one.

Vulkan lets a derived level lie anywhere in a range (see `reference.graphics.levels`), and a sample
has an answer only if the whole range gives one value. Two things make that common:

- Varyings change along the axes of the texture, where the range is narrowest. Each triangle has a
  slope of its own, so that some are just on either side of each change of level.
- Neighbouring levels hold one colour, so that a blend of them does not depend on its weights.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.inputs.graphics.choices import LevelTest, SeededChoices
from m2v_gates.inputs.graphics.search import GraphicsProbe, GraphicsSearch
from m2v_gates.inputs.graphics.textures import LAYERS, NEAREST, TRILINEAR, TextureExtents
from m2v_gates.inputs.sidecar import WrittenLaunch
from m2v_gates.reference.graphics.sample_log import ANSWERED

_TESTS: Final = ((range(0), NEAREST), (range(1, 32), TRILINEAR), (range(2), TRILINEAR))
"""The levels that hold one colour, and the set of filters, of each launch."""
_SHIFTS: Final = (0, -4, 4, -8, 8)
"""Of the slopes, in levels. They make up for a function that scales its coordinates."""
_EXTENTS: Final = (TextureExtents(), TextureExtents(), TextureExtents((21, 13, LAYERS)))
"""Of each candidate. The last moves a level that no varying controls by half a level."""


def keep_level_tests(search: GraphicsSearch, written: WrittenLaunch) -> None:
    """Keeps up to three launches on textures with mip levels."""

    def probe(test: LevelTest, filter_set: int, extents: TextureExtents) -> GraphicsProbe | None:
        choices = SeededChoices(next(search.seeds), extents=extents, level_test=test)
        return search.probe(written, choices, filter_set)

    answered = {}
    for shift in _SHIFTS:
        tries = (probe(LevelTest(shift), NEAREST, extents) for extents in _EXTENTS[:2])
        answered[shift] = max((one.levels_answered for one in tries if one), default=0)
        if answered[shift] > len(ANSWERED.array) // 2:
            break
    shift = max(answered, key=answered.__getitem__)
    count = len(search.kept)
    for solid, filter_set in _TESTS:
        tries = (probe(LevelTest(shift, solid), filter_set, extents) for extents in _EXTENTS)
        probes = list(filter(None, tries))
        most = max((one.levels_answered for one in probes), default=0)
        search.keep([one for one in probes if one.levels_answered >= max(1, most / 2)], True)
    if len(search.kept) == count:
        # A function that asks for the level itself has a close answer only far from level 0.
        for shift in _SHIFTS[1:3]:
            search.keep([probe(LevelTest(shift), TRILINEAR, _EXTENTS[0])], True)
