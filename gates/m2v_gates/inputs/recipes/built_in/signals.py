"""Fourier transforms, and random bits."""

from __future__ import annotations

import math
from typing import Final

from m2v_gates.inputs.recipes.interface import DataStyle, LaunchPlan, PlanValues, Search, recipe

_RADICES: Final = (2, 3, 4, 5, 6, 7, 8, 11, 13)
_RADER_SHAPES: Final = (
    (17, 3, (4, 4), (4,)),
    (31, 3, (6, 5), (3, 2)),
    (23, 5, (11, 2), (5,)),
    (53, 2, (13, 2, 2), (6,)),
    (73, 5, (8, 3, 3), (7, 2)),
    (29, 2, (7, 4), (8,)),
    (7, 3, (3, 2), (13, 11)),
)
"""A prime, a primitive root of it, the factors of the prime less one, and the other factors of the
length. Every radix is among both kinds of factors."""


def _steps(prefix: str, factors: tuple[int, ...]) -> dict[str, int]:
    """The function constants that say how many steps of each radix a transform takes."""
    return {f"{prefix}_{radix}_steps_": factors.count(radix) for radix in _RADICES}


def _transform(factors: tuple[int, ...], prime: int = 1, inverse: bool = False) -> LaunchPlan:
    """A batch of transforms whose length is the product of the factors and the prime."""
    n = math.prod(factors) * prime
    each = max(factors)
    values: PlanValues = {
        **_steps("radix", factors),
        **{"n": n, "n1": n, "n2": n, "length": n // 2 - 1, "inv_": inverse},
        **{"elems_per_thread_": each, "is_power_of_2_": n & (n - 1) == 0},
    }
    return LaunchPlan((1, 2, -(-n // each)), (2,), values)


def _batches(plan: LaunchPlan) -> list[LaunchPlan]:
    """The plan with two batch sizes, since a transform of real values takes two at a time."""
    count = 2 * plan.threadgroup[1]
    return [plan.given(batch_size=size) for size in (count, 2 * count - 1)]


@recipe("fft", "in out batch_size elems_per_thread_")
def fourier(search: Search) -> None:
    for factors in ((8, 4, 2), (7, 5, 3), (13, 6), (11, 2), (4, 4)):
        plan = _transform(factors, inverse=len(factors) == 2)
        if "n1" in search.names:
            plan = plan.but(threadgroup=(1, 4, plan.threadgroup[2]))
        search.keep(_batches(plan), new_blocks=True)


@recipe("fft", "in out batch_size elems_per_thread_ raders_g_q")
def rader(search: Search) -> None:
    """Rader's algorithm for a prime length, which needs the powers of a primitive root."""
    for number, (prime, root, inner, factors) in enumerate(_RADER_SHAPES):
        powers = [pow(root, n, prime) for n in range(prime - 1)]
        plan = _transform(factors, prime, inverse=number % 2 == 1)
        each = max(*inner, *factors)
        plan = plan.but(threadgroup=(1, 2, -(-math.prod(factors) * prime // each))).given(
            **_steps("rader", inner),
            elems_per_thread_=each,
            rader_n=prime,
            rader_m_=math.prod(factors),
            raders_g_q=powers,
            raders_g_minus_q=[pow(power, -1, prime) for power in powers],
        )
        search.keep(_batches(plan.but(is_extra=number >= 2)))


@recipe("random", "keys out odd bytes_per_key")
def random_bits(search: Search) -> None:
    plan = LaunchPlan((3, 2), (2, 2), {"keys": DataStyle.Bits})
    search.keep([plan.given(bytes_per_key=30)])
    search.keep([plan.given(bytes_per_key=28).but(flags=True)])
