"""The parts of a case's id. Baselines outlive their cases, so the id is all there is to go by."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

_IN_FOLDER: Final = re.compile(r"(.*?\.(?:air|ll|metallib)|.*?[^:](?=:[^:])):(.*)", re.IGNORECASE)
"""`FILE:ENTRY`. Either part may hold colons of its own, as the entry point `math::add` does."""


class IdParts(NamedTuple):
    source: str
    file: str
    """Empty where the source is one library."""
    entry: str
    """Without the `@2` that tells namesakes apart. Empty for a file that cannot be read."""


def split_id(case_id: str) -> IdParts:
    source, _, label = case_id.partition("/")
    if ":" in label and (found := _IN_FOLDER.fullmatch(label)):
        file, label = found.groups()
    elif "." in label:
        return IdParts(source, label, "")
    else:
        file = ""
    name, at, number = label.rpartition("@")
    return IdParts(source, file, name if at and number.isdigit() else label)
