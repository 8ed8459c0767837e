"""A llama block in double precision: its weights, and what it makes of a sequence of tokens."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from devtools.ggml.formats import Q4_0, Q4_K, Q6_K, Q8_0, Floats, QuantizedMatrix

WIDTH: Final = 256
HIDDEN_WIDTH: Final = 512
KV_WIDTH: Final = 128
"""Of the keys of all heads together, so two query heads share each. Likewise for values."""
VOCABULARY: Final = 50
EPS: Final = 1e-5
ROPE_BASE: Final = 10000.0

_MATRICES: Final = {
    "embedding": (Q4_K, VOCABULARY, WIDTH),
    "query": (Q4_0, WIDTH, WIDTH),
    "key": (Q8_0, KV_WIDTH, WIDTH),
    "value": (Q6_K, KV_WIDTH, WIDTH),
    "output": (Q4_K, WIDTH, WIDTH),
    "gate": (Q4_K, HIDDEN_WIDTH, WIDTH),
    "up": (Q4_0, HIDDEN_WIDTH, WIDTH),
    "down": (Q6_K, WIDTH, HIDDEN_WIDTH),
}


@dataclass(frozen=True)
class Model:
    head_width: int
    matrices: Mapping[str, QuantizedMatrix]
    gains: Mapping[str, Floats]
    """What follows each norm."""
    frequency_factors: Floats | None
    """Divisors of the rotary embedding's frequencies, as models with a long context have."""

    @classmethod
    def random(cls, head_width: int, *, has_frequency_factors: bool) -> Model:
        generator = np.random.default_rng(0)

        def floats(low: float, high: float, count: int) -> Floats:
            return generator.uniform(low, high, count).astype(np.float32).astype(np.float64)

        return cls(
            head_width,
            {name: QuantizedMatrix.random(*form, generator) for name, form in _MATRICES.items()},
            {name: floats(0.5, 1.5, WIDTH) for name in ("attention", "feed_forward", "result")},
            floats(1, 8, head_width // 2) if has_frequency_factors else None,
        )

    def forward(self, tokens: Sequence[int]) -> Floats:
        """A row for each token, normed as after a model's last block. It needs no cache."""
        x = self.matrices["embedding"].decode()[list(tokens)]
        x = x + self._project("output", self._attention(self._norm("attention", x)))
        normed = self._norm("feed_forward", x)
        gate = self._project("gate", normed)
        x = x + self._project("down", gate / (1 + np.exp(-gate)) * self._project("up", normed))
        return self._norm("result", x)

    def _norm(self, name: str, x: Floats) -> Floats:
        return np.asarray(x * self.gains[name] / np.sqrt(np.mean(x**2, 1, keepdims=True) + EPS))

    def _project(self, name: str, x: Floats) -> Floats:
        return x @ self.matrices[name].decode().T

    def _attention(self, x: Floats) -> Floats:
        queries, keys, values = (
            np.split(rows, rows.shape[1] // self.head_width, axis=1)
            for rows in (self._project(name, x) for name in ("query", "key", "value"))
        )
        heads = []
        for head, query in enumerate(queries):
            shared = head * len(keys) // len(queries)
            scores = self._rotate(query) @ self._rotate(keys[shared]).T / np.sqrt(self.head_width)
            weights = np.tril(np.exp(scores))
            heads.append(weights @ values[shared] / weights.sum(axis=1, keepdims=True))
        return np.hstack(heads)

    def _rotate(self, x: Floats) -> Floats:
        frequencies = ROPE_BASE ** -(np.arange(0, self.head_width, 2) / self.head_width)
        if self.frequency_factors is not None:
            frequencies /= self.frequency_factors
        angles = np.outer(np.arange(len(x)), frequencies)
        even, odd, cos, sin = x[:, ::2], x[:, 1::2], np.cos(angles), np.sin(angles)
        return np.stack([even * cos - odd * sin, even * sin + odd * cos], axis=2).reshape(x.shape)
