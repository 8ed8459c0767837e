"""The calls that LLVM cannot inline for us, which are those of recursive functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from metal2vulkan.ir.function import Function
from metal2vulkan.ir.intrinsics.lookup import find_callee
from metal2vulkan.ir.ops import Alloca, Call
from metal2vulkan.ir.types import I1, I64, VOID, Type
from metal2vulkan.ir.values import Const, Param, Value


def on_cycles(calls: Mapping[str, Sequence[str]]) -> set[str]:
    """The functions that call themselves, directly or not."""
    graph = {name: set(callees) for name, callees in calls.items()}
    found: set[str] = set()
    while True:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            # One function stands for the whole cycle, so that cycles through it are found next.
            kept, *others = cycle = dict.fromkeys(error.args[1])
            found.update(cycle)
            graph[kept] = graph[kept].union(*map(graph.pop, others)).difference(cycle)
            for callees in graph.values():
                if not callees.isdisjoint(others):
                    callees.difference_update(others)
                    callees.add(kept)
        else:
            return found


def copy_arguments(function: Function, by_value: Mapping[Param, Type]) -> None:
    """Makes a function start with its own copy of what each `byval` parameter points to."""
    for param, content in by_value.items():
        variable = Alloca(content)
        function.replace({param: variable})
        args: list[Value] = [variable, param, Const(I64, content.size), Const(I1, 0)]
        name = f"llvm.memcpy.p0.p{param.type.space}.i64"
        memcpy = find_callee(name, VOID, tuple(arg.type for arg in args))
        assert memcpy is not None
        function.blocks[0].body[:0] = [variable, Call(VOID, args, memcpy, (content.align, 1))]
