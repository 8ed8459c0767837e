"""ggml's operations on tensors. Each runs at once, and is checked on the inputs that it had."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from devtools.ggml import host, operations
from devtools.ggml.backend import Backend, KernelFault
from devtools.ggml.formats import F16, F32, Floats
from devtools.ggml.tensors import Buffer, Bytes, Tensor


@dataclass(frozen=True)
class Step:
    """How one dispatch went."""

    kernel: str
    lacks_source: bool
    """The first source stood in for an absent one."""
    is_in_place: bool
    error: float
    """As a share of the bound. Infinite if a byte outside the result changed, or for a `fault`."""
    fault: str = ""

    @property
    def is_right(self) -> bool:
        return self.error <= 1


def _read(tensor: Tensor | None) -> Floats | None:
    return tensor.read() if tensor else None


class Graph:
    """The operations on one batch of tokens, whose results share one buffer."""

    def __init__(self, backend: Backend, *, in_place: bool) -> None:
        """With `in_place`, a result overwrites the first source wherever ggml's allocator would.

        That is so for the operations on single elements or rows, unless `keep` says that the source
        is needed later.
        """
        self.buffer = Buffer()
        self.steps: list[Step] = []
        self._backend = backend
        self._in_place = in_place

    def get_rows(self, table: Tensor, indices: Tensor) -> Tensor:
        dst = self.buffer.allocate(F32, table.ne[0], indices.size)
        expected = operations.get_rows(table.read(), indices.read())
        return self._run(host.get_rows(table, indices, dst), expected)

    def rms_norm(self, x: Tensor, eps: float, *, keep: bool = False) -> Tensor:
        dispatch = host.rms_norm(x, eps, self._like(x, keep=keep))
        return self._run(dispatch, operations.rms_norm(x.read(), eps))

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        dispatch = host.binary("add", a, b, self._like(a))
        return self._run(dispatch, operations.add(a.read(), b.read()))

    def mul(self, a: Tensor, b: Tensor) -> Tensor:
        dispatch = host.binary("mul", a, b, self._like(a))
        return self._run(dispatch, operations.mul(a.read(), b.read()))

    def silu(self, x: Tensor) -> Tensor:
        return self._run(host.silu(x, self._like(x)), operations.silu(x.read()))

    def copy(self, x: Tensor, dst: Tensor) -> Tensor:
        """The shapes may differ: elements go in order."""
        expected = operations.copy(x.read(), to_halves=dst.format is F16)
        return self._run(host.copy(x, dst), expected)

    def rope(self, x: Tensor, positions: Tensor, factors: Tensor | None, base: float) -> Tensor:
        expected = operations.rope(x.read(), positions.read(), _read(factors), base)
        return self._run(host.rope(x, positions, factors, base, self._like(x)), expected)

    def soft_max(self, x: Tensor, mask: Tensor | None, scale: float) -> Tensor:
        expected = operations.soft_max(x.read(), _read(mask), scale)
        return self._run(host.soft_max(x, mask, scale, self._like(x)), expected)

    def mul_mat(self, a: Tensor, b: Tensor) -> Tensor:
        dst = self.buffer.allocate(F32, a.ne[1], *b.ne[1:])
        rounds = a.format is not F16 and host.is_tiled(a, b)
        expected = operations.mul_mat(a.read(), b.read(), rounds_to_halves=rounds)
        return self._run(host.mul_mat(a, b, dst), expected)

    def flash_attention(
        self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, scale: float
    ) -> Tensor:
        """The sources' axes are elements, tokens and heads. The result has heads before tokens."""
        dst = self.buffer.allocate(F32, *q.swap(1, 2).ne)
        expected = operations.flash_attention(q.read(), k.read(), v.read(), _read(mask), scale)
        return self._run(host.flash_attention(q, k, v, mask, scale, dst), expected)

    def _like(self, x: Tensor, *, keep: bool = False) -> Tensor:
        return x if self._in_place and not keep else self.buffer.allocate(F32, *x.ne)

    def _run(self, dispatch: host.Dispatch, expected: operations.Expected) -> Tensor:
        """Runs a dispatch and records its step.

        A wrong result is replaced by the right one, so that later steps are judged on their own.
        """
        dst, fault = dispatch.dst, ""

        def error_of(after: Bytes) -> float:
            only_dst = dst.buffer.data.copy()
            dst.within(only_dst)[...] = dst.within(after)
            if not np.array_equal(only_dst, after):
                return math.inf
            return expected.share_of_bound(dst.format.decode(dst.within(after)))

        try:
            after = self._backend.run(dispatch, lambda data: error_of(data) <= 1)
            error = error_of(after)
        except KernelFault as caught:
            error, fault = math.inf, str(caught)
        step = Step(
            dispatch.kernel, None in dispatch.sources, dst == dispatch.sources[0], error, fault
        )
        self.steps.append(step)
        if step.is_right:
            dst.buffer.data = after
        else:
            dst.within(dst.buffer.data)[...] = expected.values.reshape(dst.ne[::-1])
        return dst
