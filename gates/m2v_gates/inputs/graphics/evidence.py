"""The launches that judge a vertex function, a fragment function or a kernel with textures."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from m2v_gates.inputs.aliases import AllowedSharing
from m2v_gates.inputs.graphics.choices import SeededChoices
from m2v_gates.inputs.graphics.launches import LaunchMaker, read_written
from m2v_gates.inputs.graphics.textures import (
    HEIGHT,
    LAYERS,
    NEAREST,
    SMALL_EXTENTS,
    WIDTH,
    TextureExtents,
)
from m2v_gates.inputs.plan import extent
from m2v_gates.inputs.sharing import shared_renderings
from m2v_gates.inputs.sidecar import WrittenLaunch
from m2v_gates.reference.graphics.expected import Rendering
from m2v_gates.reference.graphics.stages import CompiledShader
from m2v_gates.reference.graphics.texels import MISSED_LEVEL, MISSED_TEXEL, MISSES
from m2v_gates.reference.launch import Launch
from m2v_gates.reference.machine import Machine, RunMode
from m2v_gates.reference.result import Evidence, Inconclusive, Reason
from m2v_gates.reference.scalars import Mask
from m2v_gates.reference.signature import DEVICE
from metal2vulkan.options import TransformOptions

_FUEL: Final = 3_000_000
_TOTAL_FUEL: Final = 30_000_000
_MAX_BYTES: Final = 1 << 20
_FILTER_SETS: Final = 3
"""How many of the sets of sampler filters get a launch each."""
_CANDIDATES: Final = 3
"""Of so many launches that are probed together, the one with the most variety is kept."""
_ROUNDS: Final = 4
"""How many sets of candidates are tried. Only the last may give a constant output."""
_PATIENCE: Final = 24
"""The search ends after so many launches in a row that reach nothing new: up to four times as
many while much has not been reached."""
_MAX_KEPT: Final = 24
_TRIES_OUT_OF_BOUNDS: Final = 12
_TEXEL_ACCESS: Final = re.compile(r"air\.(?:read|write|atomic_\w+)_(?:texture|depth)")
_GRIDS: Final[dict[int, list[tuple[tuple[int, ...], tuple[int, ...]]]]] = {
    1: [((WIDTH * HEIGHT,), (27,)), ((64,), (32,)), ((WIDTH,), (5,)), ((4,), (4,))],
    2: [((WIDTH, HEIGHT), (5, 3)), ((16, 16), (8, 8)), ((8, 8), (8, 8)), ((4, 4), (2, 2))],
    3: [((WIDTH, HEIGHT, LAYERS), (5, 3, 1)), ((8, 8, 1), (8, 8, 1)), ((4, 4, 1), (2, 2, 1))],
}
"""Threads and threadgroup sizes, by the lanes of a thread's position."""


@dataclass(frozen=True, eq=False)
class _GraphicsProbe:
    """One run of a launch."""

    launch: Launch
    choices: SeededChoices
    written: WrittenLaunch
    reached: Mask
    """For each block whether it ran, and then for each outcome of a comparison."""
    variety: int
    """How many different words the buffers that it stored to hold."""
    misses: frozenset[int]
    """The ways in which it accessed a texture out of bounds, as indices into `MISSES`."""


class _GraphicsSearch:
    """The launches kept so far for one shader, and the means to try more."""

    def __init__(self, shader: CompiledShader, options: TransformOptions) -> None:
        self.shader = shader
        self.maker = LaunchMaker(shader, options)
        self.kept: list[tuple[_GraphicsProbe, Rendering]] = []
        self.covered = np.zeros(shader.source.blocks - 1 + len(shader.outcomes), np.bool_)
        self.failure: Inconclusive | None = None
        """Why the first launch that failed did so."""
        self._seeds = itertools.count()
        self._fuel = _TOTAL_FUEL

    def probe(
        self, written: WrittenLaunch, choices: SeededChoices, filter_set: int
    ) -> _GraphicsProbe | None:
        """Makes a launch and runs it once, growing a buffer that it overruns. None at a fault."""
        launch: Launch | None = self.maker.make(written, choices, filter_set)
        while launch and self._fuel > 0:
            machine = self.shader.machine(launch, _FUEL)
            self.shader.outcomes[:] = MISSES.array[:] = 0
            try:
                run = machine.run(RunMode())
            except Inconclusive as failure:
                launch = _grown(machine, written)
                self._fuel -= _FUEL if failure.reason is Reason.Timeout else 0
                self.failure = self.failure or (None if launch else failure)
                continue
            self._fuel -= run.steps
            words = [data[: len(data) // 4 * 4].view(np.uint32) for data in run.data.values()]
            variety = sum(len(np.unique(stored)) for stored in words)
            reached = np.concatenate([machine.coverage[1:], self.shader.outcomes]) != 0
            misses = frozenset(np.flatnonzero(MISSES.array).tolist())
            return _GraphicsProbe(launch, choices, written, reached, variety, misses)
        return None

    def _result(self, probe: _GraphicsProbe) -> Rendering | None:
        """What the probe's launch must compute. None if that is inconclusive."""
        name = probe.written.launch.name or f"launch {len(self.kept) + 1}"
        try:
            return self.shader.run(replace(probe.launch, name=name), _FUEL)
        except Inconclusive as failure:
            self.failure = self.failure or failure
            return None

    def keep(self, probes: Iterable[_GraphicsProbe | None], constant_too: bool) -> bool:
        """Keeps the conclusive probe with the most variety, and says whether there was one.

        It must give several values, unless `constant_too`.
        """
        for probe in sorted(filter(None, probes), key=lambda probe: -probe.variety):
            result = self._result(probe)
            if result and (result.varied or (constant_too and result.extremes)):
                self.kept.append((probe, result))
                self.covered |= probe.reached
                return True
        return False

    def keep_one(self, written: WrittenLaunch, filter_set: int) -> bool:
        """Keeps one launch whose samplers have this set of filters, if it can find one."""
        for left in reversed(range(_ROUNDS)):
            choices = [SeededChoices(next(self._seeds)) for _ in range(_CANDIDATES)]
            probes = [self.probe(written, one, filter_set) for one in choices]
            if self.keep(probes, constant_too=not left):
                return True
        return False

    def keep_out_of_bounds(self, written: WrittenLaunch, extents: TextureExtents) -> None:
        """Keeps a launch on such textures that names a missing level, and one that is out of bounds
        in another way, as far as there are any."""
        wanted = {MISSED_LEVEL, MISSED_TEXEL}
        for _ in range(_TRIES_OUT_OF_BOUNDS):
            probe = self.probe(written, SeededChoices(next(self._seeds), extents=extents), NEAREST)
            if probe and probe.misses & wanted and (result := self._result(probe)):
                self.kept.append((probe, _counting_ignored_writes(result)))
                wanted -= probe.misses
            if not wanted:
                return

    def explore(self, written: WrittenLaunch) -> None:
        """Keeps launches that reach a new block or outcome of a comparison.

        Two turns in three try a new launch, and the third mutates one that was kept.
        """
        since_new = 0
        for turn in itertools.count():
            missing = int(np.count_nonzero(~self.covered))
            if not missing or since_new >= min(_PATIENCE + missing, 4 * _PATIENCE):
                return
            since_new += 1
            choices = SeededChoices(next(self._seeds), sweep=turn // 3 + turn % 3 * 16)
            if turn % 3 == 2 and self.kept:
                choices = self.kept[turn // 3 % len(self.kept)][0].choices.mutated(choices.seed)
            probe = self.probe(written, choices, NEAREST)
            if not probe or not (new := probe.reached & ~self.covered).any():
                continue
            # A zero factor can hide what is new, so a mutation with more variety is better.
            near = [choices.mutated(next(self._seeds)) for _ in range(_CANDIDATES)]
            others = filter(None, (self.probe(written, one, NEAREST) for one in near))
            kept = self.keep(
                [probe, *(p for p in others if p.reached[new].all())], constant_too=True
            )
            # Samples on the edges of texels have an answer only under a linear filter.
            if kept or self.keep(
                [self.probe(written, replace(choices, made=0), 0)], constant_too=True
            ):
                since_new = 0 if len(self.kept) < _MAX_KEPT else 4 * _PATIENCE


def _counting_ignored_writes(result: Rendering) -> Rendering:
    """The noise that a texture must keep where a write is ignored is evidence too."""
    return replace(result, varied=True) if result.textures else result


def _grown(machine: Machine, written: WrittenLaunch) -> Launch | None:
    """The launch with more of the made-up buffer that it ran past, if that may be longer."""
    launch, (key, offset) = machine.launch, machine.overrun or (-1, 0)
    if key not in launch.buffers or key in written.launch.buffers or not 0 < offset < _MAX_BYTES:
        return None
    # A reference into constant memory has a fixed length. One into device memory may head an array.
    buffer, argument = launch.buffers[key], machine.bound[key].argument
    if buffer.pointers or (argument and argument.buffer_size and argument.space != DEVICE):
        return None
    longer = replace(buffer, data=np.tile(buffer.data, 2 * offset // len(buffer.data) + 2))
    return replace(launch, buffers={**launch.buffers, key: longer})


def _grids(shader: CompiledShader) -> Iterator[WrittenLaunch]:
    """Empty launches on the grids to try. A draw has one, whose grid means nothing."""
    signature = shader.signature
    grids = _GRIDS[signature.grid_axes] if signature.stage == "kernel" else []
    for threads, size in (*grids, ((1,), (1,))):
        if np.prod(size) <= (signature.max_threads or np.inf):
            yield WrittenLaunch(Launch({}, extent(threads), extent(size)))


def _make_up(search: _GraphicsSearch) -> None:
    """Keeps a launch for each set of filters on the first grid that works, and then explores.
    Last come textures so small that reads and writes go out of bounds."""
    grids = list(_grids(search.shader))
    working = next((grid for grid in grids if search.keep_one(grid, 0)), None)
    if working:
        takes_samplers = bool(search.kept[0][1].launch.samplers)
        for filter_set in range(1, _FILTER_SETS if takes_samplers else 2):
            search.keep_one(working, filter_set)
    search.explore(working or grids[0])
    if search.kept and search.shader.calls(_TEXEL_ACCESS):
        for extents in SMALL_EXTENTS:
            search.keep_out_of_bounds(working or grids[0], extents)


def gather_graphics(
    data: bytes | str, entry: str | None, sidecar: str | None, options: TransformOptions
) -> Evidence:
    """The conclusive launches of a shader: the sidecar's, or else made-up ones.

    It runs them in this process. Raises `Inconclusive`, or `LaunchError` for a bad sidecar.
    """
    shader = CompiledShader(data, entry)
    if options.amplification_count > 1:
        raise Inconclusive(Reason.Unsupported, "a render pass of several views")
    search = _GraphicsSearch(shader, options)
    written = read_written(sidecar, entry, shader.signature.stage) if sidecar else []
    for filter_set, one in enumerate(written):
        search.failure = None
        if not search.keep_one(one, filter_set) and search.failure:
            raise Inconclusive(search.failure.reason, f"{one.launch.name}: {search.failure.detail}")
    if not written:
        _make_up(search)
    results = [result for _, result in search.kept]
    if not written:
        results += list(shared_renderings(shader, results, AllowedSharing.of(options), _FUEL))
    if len({value for result in results for value in result.extremes}) > 1:
        results = [replace(result, varied=True) for result in results]
    results = [replace(r, varied=True) if r.launch.expected else r for r in results]
    if not any(result.varied for result in results):
        trivial = Inconclusive(Reason.Trivial, "it gives one value, or none")
        raise search.failure if search.failure and not results else trivial
    stage = shader.signature.stage
    family = "sidecar" if written else "textures" if stage == "kernel" else stage
    return Evidence(tuple(results), family, shader.source.traits)
