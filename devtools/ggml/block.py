"""A llama block as llama.cpp builds it from ggml's operations, and a run of prefill and decode."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from devtools.ggml.backend import Backend
from devtools.ggml.formats import F16, F32, I32
from devtools.ggml.graph import Graph, Step
from devtools.ggml.model import EPS, KV_WIDTH, ROPE_BASE, VOCABULARY, WIDTH, Model
from devtools.ggml.operations import HALF_ULP
from devtools.ggml.tensors import Buffer, Tensor

_PADDING: Final = 32
"""Attention takes a multiple of this many keys, and the mask has a multiple of this many rows."""
_CONTEXT: Final = 64
BATCHES: Final = (31, 1, 1)
"""The tokens of the prefill and of each decode step.

The first decode step sees exactly 32 keys, so it goes without a mask. The second is the first to
see 64, which flash attention shares out between two simdgroups.
"""
TOLERANCE: Final = 16 * HALF_ULP
"""For an element of the block's output, whose root mean square is about 1.

About ten roundings to halves lie between a token and its output, each of which adds a random error
of at most a third of an ulp in root mean square. They sum to about one ulp. The rest is for the
largest of thousands of elements, and for softmax and the gate, which amplify errors.
"""


@dataclass(frozen=True)
class Variant:
    """The choices of a model and of its host that lead to other kernels."""

    head_width: int
    has_frequency_factors: bool
    uses_flash_attention: bool


VARIANTS: Final = {
    "softmax": Variant(64, has_frequency_factors=False, uses_flash_attention=False),
    "flash-64": Variant(64, has_frequency_factors=False, uses_flash_attention=True),
    "flash-128": Variant(128, has_frequency_factors=True, uses_flash_attention=True),
}


@dataclass(frozen=True)
class BatchResult:
    steps: list[Step]
    error: float
    """The greatest difference between the block's output and the NumPy model's."""

    @property
    def is_right(self) -> bool:
        return self.error <= TOLERANCE and all(step.is_right for step in self.steps)


def run_block(backend: Backend, variant: Variant, *, in_place: bool = False) -> list[BatchResult]:
    """Runs each of `BATCHES` in turn, on random weights and tokens."""
    model = Model.random(variant.head_width, has_frequency_factors=variant.has_frequency_factors)
    tokens = np.random.default_rng(1).integers(0, VOCABULARY, sum(BATCHES))
    block, expected = _Block(model, variant), model.forward(tokens.tolist())
    results = []
    for positions in np.split(np.arange(len(tokens)), np.cumsum(BATCHES[:-1])):
        graph = Graph(backend, in_place=in_place)
        output = block.evaluate(graph, tokens[positions], positions).read()
        results.append(BatchResult(graph.steps, float(np.abs(output - expected[positions]).max())))
    return results


class _Block:
    """The weights in one buffer, and the cache of keys and values in another."""

    def __init__(self, model: Model, variant: Variant) -> None:
        weights, cache, factors = Buffer(), Buffer(), model.frequency_factors
        self._variant = variant
        self._matrices = {k: weights.upload(m.format, m.blocks) for k, m in model.matrices.items()}
        self._gains = {name: weights.upload(F32, gain) for name, gain in model.gains.items()}
        self._factors = None if factors is None else weights.upload(F32, factors)
        self._keys = cache.upload(F16, np.zeros((_CONTEXT, KV_WIDTH)))
        self._values = cache.upload(F16, np.zeros((_CONTEXT, KV_WIDTH)))

    def evaluate(
        self, graph: Graph, tokens: NDArray[np.int64], positions: NDArray[np.int64]
    ) -> Tensor:
        """The output for the tokens that follow those in the cache."""
        x = graph.get_rows(self._matrices["embedding"], graph.buffer.upload(I32, tokens))
        heads = self._attention(graph, self._norm(graph, "attention", x), positions)
        x = graph.add(graph.mul_mat(self._matrices["output"], heads), x)
        normed = self._norm(graph, "feed_forward", x)
        gate = graph.silu(graph.mul_mat(self._matrices["gate"], normed))
        hidden = graph.mul(gate, graph.mul_mat(self._matrices["up"], normed))
        x = graph.add(graph.mul_mat(self._matrices["down"], hidden), x)
        return self._norm(graph, "result", x, keep=False)

    def _norm(self, graph: Graph, name: str, x: Tensor, *, keep: bool = True) -> Tensor:
        return graph.mul(graph.rms_norm(x, EPS, keep=keep), self._gains[name])

    def _by_head(self, rows: Tensor) -> Tensor:
        """Splits each token's row, so that the axes are elements, heads and tokens."""
        width = self._variant.head_width
        return rows.reshape(width, rows.ne[0] // width, rows.ne[1])

    def _attention(self, graph: Graph, x: Tensor, positions: NDArray[np.int64]) -> Tensor:
        width, first, count = self._variant.head_width, int(positions[0]), len(positions)
        length, scale = _padded(first + count), width**-0.5
        q, k, v = (graph.mul_mat(self._matrices[name], x) for name in ("query", "key", "value"))
        places = graph.buffer.upload(I32, positions)
        q, k = (graph.rope(self._by_head(t), places, self._factors, ROPE_BASE) for t in (q, k))
        graph.copy(k, self._keys.narrow(1, first, count))
        queries, keys = q.swap(1, 2), self._by_head(self._keys).swap(1, 2).narrow(1, 0, length)
        mask = self._mask(graph, positions, length)
        if self._variant.uses_flash_attention:
            graph.copy(v, self._values.narrow(1, first, count))
            values = self._by_head(self._values).swap(1, 2).narrow(1, 0, length)
            return graph.flash_attention(queries, keys, values, mask, scale).reshape(WIDTH, count)
        # A product runs along rows, so this cache of values has a column for each token.
        graph.copy(v.swap(0, 1), self._values.reshape(_CONTEXT, KV_WIDTH).narrow(0, first, count))
        values = self._values.reshape(_CONTEXT, width, KV_WIDTH // width).narrow(0, 0, length)
        weights = graph.soft_max(graph.mul_mat(keys, queries), mask, scale)
        heads = graph.mul_mat(values, weights).swap(1, 2)
        return graph.copy(heads, graph.buffer.allocate(F32, WIDTH, count))

    def _mask(self, graph: Graph, positions: NDArray[np.int64], length: int) -> Tensor | None:
        """Hides from each token the keys after its own. None if there are no such keys."""
        is_hidden = np.arange(length) > positions[:, None]
        if not is_hidden.any():
            return None
        mask = np.full((_padded(len(positions)), length), -np.inf)
        mask[: len(positions)][~is_hidden] = 0
        return graph.buffer.upload(F16 if self._variant.uses_flash_attention else F32, mask)


def _padded(count: int) -> int:
    return count + -count % _PADDING
