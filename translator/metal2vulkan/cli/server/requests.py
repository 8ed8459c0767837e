"""Reads one request, and checks everything about it that needs no file."""

from __future__ import annotations

import json
from base64 import b64decode
from collections import Counter
from typing import Any, Final, NamedTuple

from metal2vulkan import limits
from metal2vulkan.cli.arguments import STAGES
from metal2vulkan.cli.server.options import fields_from_json, shown, unknown_name
from metal2vulkan.cli.server.outline import LineOutline
from metal2vulkan.errors import InputError, LimitError, OptionError, TranslationError
from metal2vulkan.host.isolation import typed_errors

_FIELDS: Final = ("id", "path", "air", "entry", "stage", "options")


class Request(NamedTuple):
    id: str
    """As JSON."""
    source: str | bytes
    """A path, or the bytes of a file."""
    entry: str | None
    stage: str
    options: dict[str, Any]
    """Fields of `TransformOptions`."""


class BadRequest(NamedTuple):
    id: str
    """As JSON. It is `null` if the line does not tell."""
    error: TranslationError


def parse_request(line: bytes | LineOutline) -> Request | BadRequest:
    if isinstance(line, LineOutline):
        detail = f"a line may have {limits.MAX_REQUEST_BYTES} bytes; give a large input as `path`"
        return BadRequest(line.id(), LimitError("request too large", detail))
    id = None
    try:
        with typed_errors():
            fields = _object(line)
            id = _id(fields)
            return _request(id, fields)
    except TranslationError as error:
        return BadRequest(id or LineOutline(line).id(), error)


def _bad(detail: str) -> InputError:
    return InputError("bad request", detail)


def _object(line: bytes) -> dict[str, Any]:
    # Parsed, a line of many small values takes some thirty times its size.
    if sum(map(line.count, (b",", b"[", b"{"))) > limits.MAX_REQUEST_VALUES:
        raise LimitError("request too large", f"it may hold {limits.MAX_REQUEST_VALUES} values")
    try:
        value = json.loads(line.decode("utf-8-sig"), object_pairs_hook=_without_repeats)
    except UnicodeError as error:
        raise _bad(f"the line is not UTF-8: {error}") from None
    except ValueError as error:
        raise _bad(f"the line is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise _bad(f"the line must be a JSON object, not {shown(value)}")
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise _bad(f"{shown(name)} is given twice")
    return members


def _id(fields: dict[str, Any]) -> str:
    if "id" not in fields:
        raise _bad("it has no `id`")
    try:
        return json.dumps(fields["id"], allow_nan=False)
    except ValueError:
        raise _bad("`id` holds NaN or an infinity, which JSON cannot give back") from None


def _request(id: str, fields: dict[str, Any]) -> Request:
    for name in fields:
        if name not in _FIELDS:
            raise _bad(unknown_name("field", name, _FIELDS))
    path, air, entry, stage = (_text(fields, name) for name in ("path", "air", "entry", "stage"))
    stage = "auto" if stage is None else stage.lower()
    if stage not in STAGES:
        raise OptionError("bad option", unknown_name("stage", stage, STAGES))
    return Request(id, _source(path, air), entry, stage, fields_from_json(fields.get("options")))


def _text(fields: dict[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if not isinstance(value, str | None):
        raise _bad(f"`{name}` must be a string, not {shown(value)}")
    return value


def _source(path: str | None, air: str | None) -> str | bytes:
    if air is None and path is not None:
        return path
    if air is None or path is not None:
        raise _bad("give either `path` or `air`")
    try:
        # Many encoders break their output into lines.
        return b64decode(air.replace("\r", "").replace("\n", ""), validate=True)
    except ValueError as error:
        raise _bad(f"`air` is not base64: {error}") from None
