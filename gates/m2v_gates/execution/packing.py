"""Trials with images as JSON values and arrays, for bundles."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from m2v_gates import runner
from m2v_gates.execution.renders import FragmentTrial, TexturedTrial, VertexTrial
from m2v_gates.reference.graphics.expected import Expected
from m2v_gates.reference.result import Floats, Output

_CLASSES: Final = {
    kind.__name__: kind
    for kind in (
        *(TexturedTrial, VertexTrial, FragmentTrial, Expected, Output, Floats),
        *(runner.Launch, runner.Pointer, runner.Texture, runner.Sampler, runner.Stage),
        *(runner.Geometry, runner.Frame, runner.State, runner.Stencil, runner.Blend),
    )
}
"""All that reading a bundle may construct."""


def pack(value: Any, store: Callable[[NDArray[Any]], str]) -> Any:
    """What JSON lacks becomes an object whose one key says what it is."""
    if is_dataclass(value):
        members = {field.name: pack(getattr(value, field.name), store) for field in fields(value)}
        return {type(value).__name__: members}
    if isinstance(value, np.ndarray):
        return {"array": [store(value.reshape(-1)), value.shape]}
    if isinstance(value, bytes):
        return {"bytes": store(np.frombuffer(value, np.uint8))}
    if isinstance(value, Mapping):
        return {"mapping": [pack(pair, store) for pair in value.items()]}
    return [pack(item, store) for item in value] if isinstance(value, list | tuple) else value


def unpack(packed: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    """Lists come back as tuples."""
    if isinstance(packed, list):
        return tuple(unpack(item, arrays) for item in packed)
    if not isinstance(packed, dict):
        return packed
    ((kind, content),) = packed.items()
    if kind == "array":
        return arrays[content[0]].reshape(content[1])
    if kind == "bytes":
        return arrays[content].tobytes()
    if kind == "mapping":
        return dict(unpack(content, arrays))
    return _CLASSES[kind](**{name: unpack(item, arrays) for name, item in dict(content).items()})
