"""Reads parsed JSON into the dataclasses, enums and TypedDicts that annotations describe."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import (
    NotRequired,
    TypeAlias,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

Json: TypeAlias = "bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None"

T = TypeVar("T")
_Reader: TypeAlias = Callable[[object], object]


def from_json(kind: type[T], plain: object) -> T:
    """Convert what `json.loads` gave into a `kind`, checking every value on the way.

    Raises `TypeError` or `ValueError` for a wrong type, an unknown or missing key, or a string that
    its enum lacks.
    """
    return cast(T, _reader(cast(object, kind))(plain))


@cache
def _reader(kind: object) -> _Reader:
    """Make the function that converts and checks the values of one annotation."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _union_reader(arguments)
    if origin in (dict, Mapping):
        key, value = map(_reader, arguments)
        return lambda plain: {key(k): value(v) for k, v in _expect(dict, plain).items()}
    if origin is tuple and arguments[-1] is not ...:
        parts = [_reader(argument) for argument in arguments]
        return lambda plain: tuple(r(v) for r, v in zip(parts, _expect(list, plain), strict=True))
    if origin in (tuple, list, Sequence):
        item = _reader(arguments[0])
        if origin is list:
            return lambda plain: list(map(item, _expect(list, plain)))
        return lambda plain: tuple(map(item, _expect(list, plain)))
    assert isinstance(kind, type), kind
    if issubclass(kind, Enum):
        return kind
    if is_dataclass(kind) or is_typeddict(kind):
        return _record_reader(kind)
    if kind is float:
        return lambda plain: plain if type(plain) is int else _expect(float, plain)
    return lambda plain: _expect(kind, plain)


def _expect(kind: type[T], plain: object) -> T:
    if type(plain) is not kind:
        raise TypeError(f"{plain!r:.60} is no {kind.__name__}")
    return plain


def _union_reader(kinds: Sequence[object]) -> _Reader:
    *readers, last = (_reader(kind) for kind in kinds if kind is not NoneType)

    def read(plain: object) -> object:
        if plain is None and NoneType in kinds:
            return None
        for reader in readers:
            with suppress(TypeError, ValueError):
                return reader(plain)
        return last(plain)

    return read


def _record_reader(kind: type) -> _Reader:
    readers = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
    # A dataclass's constructor checks for missing keys itself. `__required_keys__` overlooks a
    # `NotRequired` under `from __future__ import annotations`.
    hints = get_type_hints(kind, include_extras=True)
    listed: frozenset[str] = getattr(kind, "__required_keys__", frozenset())
    required = {name for name in listed if get_origin(hints[name]) is not NotRequired}

    def read(plain: object) -> object:
        table = _expect(dict, plain)
        if unknown := table.keys() - readers.keys():
            raise TypeError(f"{kind.__name__} has no key {min(unknown)!r}")
        if missing := required - table.keys():
            raise TypeError(f"{kind.__name__} needs the key {min(missing)!r}")
        return kind(**{name: readers[name](value) for name, value in table.items()})

    return read
