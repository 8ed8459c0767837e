"""Bundles: a folder with one .npz of trials for each case, and the program that replays them."""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any, Final
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from m2v_gates.errors import GateError
from m2v_gates.execution.packing import pack, unpack
from m2v_gates.execution.renders import TexturedTrial
from m2v_gates.execution.trials import Trial
from m2v_gates.reference.result import Floats, Output
from m2v_gates.runner import Launch, Pointer

FORMAT: Final = 1
CASES: Final = "cases"

# What `replay` imports. Their packages' own `__init__` files are left out, except the runner's.
_SHIPPED: Final = {
    "metal2vulkan": ("contract", "dispatch", "errors", "options", "reflect"),
    "metal2vulkan.spirv": ("names",),
    "m2v_gates": ("errors",),
    "m2v_gates.execution": ("bundles", "packing", "png", "renders", "replay", "trials"),
    "m2v_gates.reference.graphics": ("expected", "scene"),
    "m2v_gates.reference": ("images", "launch", "result", "scalars"),
}
_MAIN: Final = b"""from m2v_gates.execution.replay import main

if __name__ == "__main__":
    raise SystemExit(main())
"""


@dataclass(frozen=True)
class BundledCase:
    id: str
    family: str
    trials: tuple[Trial, ...]


def export_case(folder: Path, case: str, family: str, trials: Sequence[Trial]) -> None:
    """Adds a case to a bundle, or replaces it. Several processes may write at once."""
    arrays: dict[str, Any] = {}

    def store(array: NDArray[Any]) -> str:
        name = hashlib.sha256(array.dtype.str.encode() + array.tobytes()).hexdigest()[:16]
        arrays[name] = array
        return name

    described = [
        {
            "name": trial.name,
            "spirv": store(np.frombuffer(trial.spirv, np.uint8)),
            "reflection": trial.reflection,
            "launch": asdict(trial.launch),
            "outputs": {slot: asdict(output) for slot, output in trial.outputs.items()},
            "varied": trial.varied,
        }
        for trial in trials
        if not isinstance(trial, TexturedTrial)
    ]
    renders = [pack(trial, store) for trial in trials if isinstance(trial, TexturedTrial)]
    index = {
        "format": FORMAT,
        "id": case,
        "family": family,
        "trials": described,
        "renders": renders,
    }
    text = json.dumps(index, default=store)
    archive = io.BytesIO()
    np.savez_compressed(archive, index=np.frombuffer(text.encode(), np.uint8), **arrays)
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", case)[-100:]
    digest = hashlib.sha256(case.encode()).hexdigest()[:8]
    _ship_program(folder)
    _write(folder / CASES / f"{stem}-{digest}.npz", archive.getvalue())


def read_case(path: Path) -> BundledCase:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            index = json.loads(arrays["index"].tobytes())
            if index["format"] > FORMAT:
                raise GateError(f"{path}: bundle format {index['format']} needs a newer release")
            trials = tuple(_trial(trial, arrays) for trial in index["trials"])
            renders = unpack(index.get("renders", []), arrays)
            return BundledCase(index["id"], index["family"], trials + renders)
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise GateError(f"{path} is not a bundled case: {error}") from None


def _trial(described: dict[str, Any], arrays: Any) -> Trial:
    def by_slot(table: dict[str, Any]) -> dict[int, Any]:
        return {int(slot): value for slot, value in table.items()}

    given = described["launch"]
    launch = Launch(
        {slot: arrays[name] for slot, name in by_slot(given["buffers"]).items()},
        threads=given["threads"],
        local_size=given["local_size"],
        constants=by_slot(given["constants"]),
        threadgroup_bytes=by_slot(given["threadgroup_bytes"]),
        pointers=[Pointer(**pointer) for pointer in given["pointers"]],
        offsets=by_slot(given["offsets"]),
    )
    outputs = {
        slot: Output(
            arrays[output["data"]],
            arrays[output["written"]],
            arrays[output["unstable"]],
            tuple(
                Floats(floats["element"], arrays[floats["offsets"]], arrays[floats["tolerance"]])
                for floats in output["floats"]
            ),
            output["element"],
        )
        for slot, output in by_slot(described["outputs"]).items()
    }
    spirv = arrays[described["spirv"]].tobytes()
    name, reflection = described["name"], described["reflection"]
    return Trial(name, spirv, reflection, launch, outputs, described["varied"])


@cache
def _ship_program(folder: Path) -> None:
    for package, modules in _SHIPPED.items():
        target = folder.joinpath(*package.split("."))
        _write(target / "__init__.py", b"")
        for module in modules:
            _write(
                target / f"{module}.py", (resources.files(package) / f"{module}.py").read_bytes()
            )
    for source in resources.files("m2v_gates.runner").iterdir():
        if source.name.endswith(".py"):
            _write(folder / "m2v_gates" / "runner" / source.name, source.read_bytes())
    _write(folder / "__main__.py", _MAIN)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(path)
