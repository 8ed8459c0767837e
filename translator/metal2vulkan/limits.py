"""Limits on the input, all far above real shaders. Past one, translation raises `LimitError`."""

from typing import Final

MAX_INSTRUCTIONS: Final = 1_000_000
"""Instructions in an entry point once every call is inlined."""

MAX_LOOP_DEPTH: Final = 250
"""Loops inside one another. SPIR-V allows 1,023 nested constructs of all kinds."""

MAX_TYPE_DEPTH: Final = 100
"""Types, constants or metadata inside one another."""

MAX_OBJECT_BYTES: Final = 1 << 24
"""Bytes in one constant table, thread array or threadgroup array."""

MAX_VALUE_SCALARS: Final = 1 << 16
"""Scalars in one SSA value."""
