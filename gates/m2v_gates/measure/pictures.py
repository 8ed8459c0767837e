"""The pictures of a mismatch. Workers send them in the verdict, and the controller writes them."""

from __future__ import annotations

import base64
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from m2v_gates.storage import digest
from m2v_gates.verdicts import Verdict, VerdictExtra
from metal2vulkan.env_vars import REPRO_DIR
from metal2vulkan.files import safe_name, write_atomic


def save_pictures(verdict: Verdict, case: str) -> Verdict:
    """Writes expected.png, actual.png and difference.png, and says where in the verdict."""
    if not (pictures := verdict.extra.get("pictures")):
        return verdict
    root = REPRO_DIR.get() or f"{tempfile.gettempdir()}/m2v-gates-pictures-{os.getuid()}"
    folder = Path(root) / f"{safe_name(case)[-80:]}-{digest(case, length=8)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in pictures.items():
            write_atomic(folder / f"{safe_name(name)}.png", base64.b64decode(text))
    except OSError as error:
        return replace(verdict, detail=f"{verdict.detail}; no pictures were written: {error}")
    extra: VerdictExtra = {**verdict.extra, "picture_folder": str(folder)}
    return replace(verdict, detail=f"{verdict.detail}; pictures in {folder}", extra=extra)
