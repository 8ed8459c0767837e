"""Writes many similar ids as one pattern, in the notation of a shell's brace expansion.

    lib/{abs,neg}_{float,half}   is   lib/abs_float lib/abs_half lib/neg_float lib/neg_half

The ids must be quoted, so that none holds a brace, a comma or a space.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Final
from zlib import crc32

_WORD: Final = re.compile(r"[A-Za-z]+|[0-9]+|.")
_MEAN_RUN: Final = 32
_LONGEST_RUN: Final = 256
"""The most ids that one pattern may stand for."""


def runs_of(ids: Iterable[str]) -> Iterator[list[str]]:
    """Sort ids, and cut them into runs that suit a pattern each.

    An id's own hash says whether a run starts with it. So one id more or less changes its run, and
    does not shift all later ones.
    """
    run: list[str] = []
    for each in sorted(ids):
        if run and (crc32(each.encode()) % _MEAN_RUN == 0 or len(run) == _LONGEST_RUN):
            yield run
            run = []
        run.append(each)
    if run:
        yield run


def contract(ids: Iterable[str]) -> str:
    """A pattern for exactly these ids. `expand` may give them in another order."""
    return _contract(sorted({tuple(_WORD.findall(each)) for each in ids}))


def expand(pattern: str) -> list[str]:
    """The ids of a pattern. Raises `ValueError` if it is malformed, or stands for too many."""
    # For each open brace, what comes before it, and its choices so far.
    enclosing: list[tuple[list[str], list[str]]] = []
    ids = [""]
    for token in re.findall(r"[{,}]|[^{,}]+", pattern):
        if token == "{":
            enclosing.append((ids, []))
            ids = [""]
        elif token not in ",}":
            ids = [each + token for each in ids]
        elif not enclosing:
            raise ValueError(f"{token!r} is outside braces")
        else:
            heads, choices = enclosing[-1]
            choices += ids
            if len(heads) * len(choices) > _LONGEST_RUN:
                raise ValueError("a pattern stands for too many cases")
            ids = [""]
            if token == "}":
                enclosing.pop()
                ids = [head + choice for head in heads for choice in choices]
    if enclosing:
        raise ValueError("a brace is not closed")
    return ids


def _contract(names: Sequence[tuple[str, ...]]) -> str:
    """The pattern of sorted names, each a tuple of words."""
    if len(names) == 1:
        return "".join(names[0])
    start = _shared_words(names)
    end = _shared_words([name[start:][::-1] for name in names])
    middles = sorted(name[start : len(name) - end] for name in names)
    heads: dict[str, list[str]] = defaultdict(list)  # By the pattern of what follows them.
    for head, alike in groupby(middles, key=lambda middle: middle[:1]):
        heads[_contract([middle[1:] for middle in alike])].append("".join(head))
    choices = [choice for tail, words in heads.items() for choice in _joined(words, tail)]
    first = names[0]
    return "".join((*first[:start], _either(choices), *first[len(first) - end :]))


def _shared_words(names: Sequence[tuple[str, ...]]) -> int:
    """How many words all the names start with."""
    columns = enumerate(zip(*names, strict=False))
    return next((n for n, words in columns if len(set(words)) > 1), min(map(len, names)))


def _joined(heads: list[str], tail: str) -> list[str]:
    return [_either(heads) + tail] if tail else heads


def _either(choices: Sequence[str]) -> str:
    return choices[0] if len(choices) == 1 else f"{{{','.join(choices)}}}"
