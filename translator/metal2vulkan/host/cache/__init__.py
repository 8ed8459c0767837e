"""The optional cache of translations on disk.

`store.py` keeps bytes under a key, `keys.py` says which jobs are the same, and `cascades.py` turns
a result into bytes and back. A worker does all this itself, so the key describes the code that
really translates. It loads LLVM only when it misses.
"""

import time
from typing import Final

IMPORTED: Final = time.time_ns()
"""When this process imported the package: before it translated anything, cache or no cache."""
