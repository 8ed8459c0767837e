"""Writes reflection.schema.json from the classes of `metal2vulkan.reflect` and their docstrings."""

from __future__ import annotations

import ast
import inspect
import json
from enum import Enum
from itertools import pairwise
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from metal2vulkan import reflect

SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string"}
ADDED = {"alternatives", "tensor_layout", "max_bytes", *reflect.SPARSE_FIELDS}
"""Fields that a stored reflection of the same version may lack."""


def field_descriptions(cls: type) -> dict[str, str]:
    found = {}
    for base in cls.__mro__[:-1]:
        (definition,) = ast.parse(inspect.getsource(base)).body
        assert isinstance(definition, ast.ClassDef)
        for pair in pairwise(definition.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return found


def schema_of(hint: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    if isinstance(hint, UnionType):
        return {"anyOf": [schema_of(get_args(hint)[0], definitions), {"type": "null"}]}
    if get_origin(hint) is tuple:
        items = get_args(hint)
        length = {} if items[-1] is ... else {"minItems": len(items), "maxItems": len(items)}
        return {"type": "array", "items": schema_of(items[0], definitions), **length}
    if issubclass(hint, Enum):
        return {"enum": [member.value for member in hint]}
    if hint in SCALARS:
        return {"type": SCALARS[hint]}
    if hint.__name__ not in definitions:
        definitions[hint.__name__] = None  # A struct's members are structs.
        definitions[hint.__name__] = object_schema(hint, definitions)
    return {"$ref": f"#/$defs/{hint.__name__}"}


def object_schema(cls: type, definitions: dict[str, Any]) -> dict[str, Any]:
    properties = {name: schema_of(hint, definitions) for name, hint in get_type_hints(cls).items()}
    for name, text in field_descriptions(cls).items():
        properties[name]["description"] = text
    summary = " ".join((cls.__doc__ or "").split())
    return {
        **({} if summary.startswith(f"{cls.__name__}(") else {"description": summary}),
        "type": "object",
        "properties": properties,
        "required": [name for name in properties if name not in ADDED],
        "additionalProperties": False,
    }


def render() -> str:
    definitions: dict[str, Any] = {}
    root = object_schema(reflect.ShaderReflection, definitions)
    root["properties"]["reflection_version"] = {"const": reflect.REFLECTION_VERSION}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "ShaderReflection"}
    return json.dumps({**head, **root, "$defs": definitions}, indent=2) + "\n"


if __name__ == "__main__":
    Path(reflect.__file__).with_name("reflection.schema.json").write_text(render(), "utf-8")
