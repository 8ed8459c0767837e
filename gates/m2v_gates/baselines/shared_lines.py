"""Lets the cases of a large ledger share lines, with nothing left out.

    lib/abs_float 78447f2ba2ed primary -
    lib/abs_half 4c33a5f26f9d primary -     ->     lib/abs_{float,half}=eER_K6LtTDOl8m-d primary -

A shared line has a pattern in the place of the id. In a floor, the digests of the cases' inputs
follow it, in its order and in base64. It depends on no other line, so git may merge it like any.
"""

from __future__ import annotations

import re
from base64 import b64decode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Final

from m2v_gates.baselines.braces import contract, expand, runs_of

MANY_CASES: Final = 1000
"""Fewer cases than this are written one by one, which is easier to read and to search."""
_DIGEST_BYTES: Final = 6
_CELLS: Final = re.compile(r"(?:([0-9a-f]{12}) )?(.*)")


def shared_lines(cells: Mapping[str, Sequence[str]], may_share: Collection[str]) -> Iterator[str]:
    """Write the lines whose `cells` are given by quoted id. Neighbours share those that are equal
    but for a leading digest.
    """
    for run in runs_of(cells):
        alike: dict[tuple[str, bool], dict[str, str]] = defaultdict(dict)
        for quoted in run:
            for text in cells[quoted]:
                if quoted in may_share and (found := _CELLS.fullmatch(text)):
                    alike[found[2], bool(found[1])][quoted] = found[1] or ""
                else:
                    yield f"{quoted} {text}"
        for (rest, _), digests in sorted(alike.items()):
            yield f"{_first_cells(digests)} {rest}"


def separate_lines(line: str) -> list[str]:
    """A line for each case on this one. Raises `ValueError` if a shared line is damaged."""
    first, *cells = line.split() or [""]
    rest = " ".join(cells)
    if "{" not in first:
        return [f"{first} {rest}".rstrip()]
    pattern, has_digests, encoded = first.partition("=")
    ids = expand(pattern)
    if not has_digests:
        return [f"{quoted} {rest}" for quoted in ids]
    joined = b64decode(encoded, b"-_", validate=True)
    if len(joined) != len(ids) * _DIGEST_BYTES:
        raise ValueError("it has not one digest for each case")
    digests = joined.hex(" ", _DIGEST_BYTES).split()
    return [f"{quoted} {digest} {rest}" for quoted, digest in zip(ids, digests, strict=True)]


def _first_cells(digests: Mapping[str, str]) -> str:
    """What stands for the ids and the digests of the cases on one line."""
    pattern = contract(digests)
    joined = "".join(digests[quoted] for quoted in expand(pattern))
    if not joined:
        return pattern
    if len(digests) == 1:
        return f"{pattern} {joined}"
    return f"{pattern}={urlsafe_b64encode(bytes.fromhex(joined)).decode()}"
