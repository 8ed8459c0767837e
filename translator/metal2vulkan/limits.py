"""Limits on the input, all far above real shaders. Past one, translation raises `LimitError`."""

from typing import Final

MAX_INSTRUCTIONS: Final = 1_000_000
"""Instructions in an entry point once every call is inlined."""

MAX_INLINED_COPIES: Final = 4_000_000
"""Instructions that inlining copies, over all the functions of a module."""

MAX_RECURSION_DEPTH: Final = 256
"""Calls of recursive functions that are in progress at once."""

MAX_RECURSIVE_CALLS: Final = 10_000
"""Copies of recursive functions in an entry point."""

MAX_LOOP_DEPTH: Final = 250
"""Loops inside one another. SPIR-V allows 1,023 nested constructs of all kinds."""

MAX_TYPE_DEPTH: Final = 100
"""Types, constants or metadata inside one another."""

MAX_OBJECT_BYTES: Final = 1 << 24
"""Bytes in one constant table, thread array or threadgroup array."""

MAX_VALUE_SCALARS: Final = 1 << 16
"""Scalars in one SSA value."""

MAX_TENSOR_SLOTS: Final = 4096
"""Cells of a cooperative tensor in one thread."""

MAX_FILE_BYTES: Final = 1 << 33
"""Bytes in a metallib, a binary that embeds some or an archive, and in all that one unpacks to."""

MAX_ARCHIVE_MEMBERS: Final = 1_000_000
"""Members of an archive and of the archives in it."""

MAX_ARCHIVE_DEPTH: Final = 8
"""Archives inside one another. A `.tar.gz` counts as two."""

MAX_MODULE_BYTES: Final = 1 << 27
"""Bytes in one module, as bitcode or as text."""

MAX_PIPED_BYTES: Final = 1 << 30
"""Bytes of the input `-`, which is held in memory."""

MAX_REQUEST_BYTES: Final = 1 << 26
"""Bytes in one line of the server's input."""

MAX_REQUEST_VALUES: Final = 250_000
"""JSON values in one such line, counted by their commas and opening brackets."""

MAX_WORKER_BYTES: Final = 1 << 32
"""Address space of the process that translates."""

MAX_SECONDS: Final = 120.0
"""Time for one entry point, all tiers together. `METAL2VULKAN_TIMEOUT` overrides it."""

MAX_VALIDATOR_SECONDS: Final = 60.0
"""Time for spirv-val on one module. Past it there is no verdict: `ValidatorError`. A greater
`METAL2VULKAN_TIMEOUT` raises it."""
