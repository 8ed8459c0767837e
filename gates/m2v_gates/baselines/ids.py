"""The parts of a case's id. Baselines outlive their cases, so the id is all there is to go by."""

from __future__ import annotations

import re
from typing import Final, NamedTuple
from urllib.parse import quote

from m2v_gates.corpus.profiles import profile_of
from metal2vulkan.files import digest_suffix, safe_name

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


def ledger_stem(case_id: str) -> str:
    """How the names of a case's ledgers start. All sources share those of a profile."""
    name = profile_of(case_id)
    return f"profile.{name}" if name else case_id.partition("/")[0]


def quote_id(case_id: str) -> str:
    """An id as ledgers write it: one word, with no brace or comma."""
    return quote(case_id, "/:@")


def readable_stem(case_id: str) -> str:
    """The path of a case's readable files, without their suffixes.

    No id leads out of the folder, and no two ids share a path, even on a disk that ignores case.
    """

    def safe(part: str) -> str:
        name = safe_name(part)
        return name + digest_suffix(part) if name == part != part.lower() else name

    return "/".join(map(safe, case_id.replace(":", "/", 1).split("/", 8)))
