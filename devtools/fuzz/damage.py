"""Ways to damage an input."""

from __future__ import annotations

import random
import re
from typing import Final

_EDGES: Final = (0, 1, 7, 0x7F, 0xFF, 0x8000, 0xFFFF, 1 << 24, 0x7FFFFFFF, 0xFFFFFFFF)
_TOKEN: Final = re.compile(rb'"[^"\n]*"|[%@!]?[\w.]+')
_TYPES: Final = (
    b"i1",
    b"i8",
    b"i16",
    b"i24",
    b"i32",
    b"i64",
    b"i128",
    b"half",
    b"float",
    b"double",
)
_VALUES: Final = (b"undef", b"poison", b"null", b"zeroinitializer", b"-1", b"0")


def damage_bytes(data: bytes, rng: random.Random) -> bytes:
    """A flipped bit, several, a truncation, a lost or repeated run, or an extreme number."""
    out = bytearray(data)
    # A third of the damage falls at the start, where the offsets and counts are.
    at = rng.randrange(min(len(out), 400) if rng.random() < 1 / 3 else len(out))
    match rng.choice(("flip", "flip", "flip", "flips", "truncate", "drop", "repeat", "number")):
        case "flip":
            out[at] ^= 1 << rng.randrange(8)
        case "flips":
            for _ in range(rng.randint(2, 8)):
                out[rng.randrange(len(out))] ^= 1 << rng.randrange(8)
        case "truncate":
            del out[at:]
        case "drop":
            del out[at : at + rng.randint(1, 16)]
        case "repeat":
            out[at:at] = out[at : at + rng.randint(1, 16)]
        case _:
            out[at & ~3 : (at & ~3) + 4] = rng.choice(_EDGES).to_bytes(4, "little")
    return bytes(out)


def damage_text(text: bytes, rng: random.Random) -> bytes:
    """Changes whole tokens or lines, so that LLVM often accepts the result."""
    tokens = _TOKEN.findall(text)
    lines = text.split(b"\n")
    at = rng.randrange(len(lines))
    found = list(_TOKEN.finditer(lines[at]))
    if not found or rng.random() < 0.15:
        lines[at : at + 1] = rng.choice(([], [lines[at]] * 2, [rng.choice(lines)]))
    elif rng.random() < 0.15:
        items = lines[at].split(b", ")
        item = rng.randrange(len(items))
        items[item : item + 1] = rng.choice(([], [rng.choice(items)], [items[item]] * 2))
        lines[at] = b", ".join(items)
    else:
        token = rng.choice(found)
        old = token[0]
        if old.isdigit():
            new = b"%d" % rng.choice((*_EDGES, 2, 3, 4, -1))
        elif old in _TYPES:
            new = rng.choice(_TYPES)
        elif old.startswith(b"%") and rng.random() < 0.5:
            new = rng.choice(_VALUES)
        else:
            new = rng.choice([other for other in tokens if other[0] == old[0]])
        if rng.random() < 0.3:
            return re.sub(rb"(?<![\w.%@!])" + re.escape(old) + rb"(?![\w.])", lambda _: new, text)
        lines[at] = lines[at][: token.start()] + new + lines[at][token.end() :]
    return b"\n".join(lines)
