"""Reads types."""

from __future__ import annotations

import re
from typing import Final

from metal2vulkan.errors import LimitError, UnsupportedError
from metal2vulkan.ir import types
from metal2vulkan.ir.types import Kind, Type
from metal2vulkan.limits import MAX_TYPE_DEPTH
from metal2vulkan.read.text import Tokens

_SIMPLE: Final = {t.name: t for t in (types.VOID, types.HALF, types.FLOAT, types.DOUBLE)}
_SIMPLE["bfloat"] = types.BFLOAT
_FOREIGN: Final = "fp128|x86_fp80|ppc_fp128|x86_amx|token|label|metadata|target|opaque"
_START: Final = re.compile(rf"i\d+$|[%<\[{{]|(ptr|void|half|float|double|bfloat|{_FOREIGN})$")


def check_depth(depth: int) -> None:
    if depth > MAX_TYPE_DEPTH:
        detail = f"types, constants or metadata nest more than {MAX_TYPE_DEPTH} deep"
        raise LimitError("nesting too deep", detail)


class TypeReader(dict[str, Type]):
    """Maps text to the first type in it. Flags and attributes before the type are passed over."""

    def __init__(self, definitions: dict[str, str], matrices: bool = False) -> None:
        self.definitions = definitions
        """The body of each `%name`."""
        self.matrices = matrices
        """Whether the module calls a function of simdgroup matrices."""

    def vector(self, element: Type, count: int) -> Type:
        is_float = element.kind in (Kind.Float, Kind.BFloat)
        if count == 64 and is_float and self.matrices:
            return types.matrix(element)
        return types.vector(element, count)

    def __missing__(self, text: str) -> Type:
        found = self[text] = self.read(Tokens(text))
        return found

    def read(self, tokens: Tokens, depth: int = 0) -> Type:
        check_depth(depth)
        while not _START.match(tokens.peek()):
            tokens.skip_word()
        token = tokens.take()
        if token in _SIMPLE:
            return _SIMPLE[token]
        if token[0] == "i":
            return types.integer(int(token[1:]))
        if token == "ptr":
            if not tokens.accept("addrspace"):
                return types.pointer(types.THREAD)
            _, space, _ = tokens.take(), tokens.take(), tokens.take()
            return types.pointer(int(space))
        if token[0] == "%":
            if token not in self:
                self[token] = self.read(Tokens(self.definitions[token]), depth + 1)
            return self[token]
        if token == "{" or (token == "<" and tokens.accept("{")):
            members = []
            while not tokens.accept("}"):
                members.append(self.read(tokens, depth + 1))
                tokens.accept(",")
            return types.struct(tuple(members), token == "<" and tokens.accept(">"))
        if token in "<[" and tokens.peek().isdigit():
            count, _ = int(tokens.take()), tokens.take()
            element = self.read(tokens, depth + 1)
            tokens.take()
            return self.vector(element, count) if token == "<" else types.array(element, count)
        raise UnsupportedError("unsupported type", tokens.text[:200])
