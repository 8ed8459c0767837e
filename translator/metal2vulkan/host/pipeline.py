"""The steps from one module's bytes to one tier's SPIR-V."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Final, TypeAlias

from metal2vulkan.analysis.pointers.solver import PointerFacts
from metal2vulkan.analysis.refusals import refuse_by_name
from metal2vulkan.errors import CrashError, InputError, UnsupportedError
from metal2vulkan.ir.printer import Printer
from metal2vulkan.ir.verify import verify as find_faults
from metal2vulkan.limits import MAX_LOOP_DEPTH
from metal2vulkan.lower.program import Program
from metal2vulkan.lower.run import Emitted, lower
from metal2vulkan.meta import EntryPoint
from metal2vulkan.options import Stage, Tier, TransformOptions
from metal2vulkan.passes.specialize.run import specialize
from metal2vulkan.passes.structure import build_tree
from metal2vulkan.read.llvm import normal_form
from metal2vulkan.read.module import ParsedModule

__all__ = ["Emitted", "Program", "Trace", "emit", "normal_form", "prepare", "read_module"]

Trace: TypeAlias = Callable[[str, Callable[[], str]], None]
"""Called after each pass with its name, and a function that prints its result."""

_KINDS: Final = {"ci": "Core Image", "intersection": "ray-intersection"}
_FRAMES: Final = 16 * MAX_LOOP_DEPTH


@contextmanager
def _elbow_room() -> Iterator[None]:
    """Walks of the tree recurse once for each level, which `MAX_LOOP_DEPTH` bounds. And a pass
    makes little garbage until it ends, so looking for any would take a third of its time."""
    collects = gc.isenabled()
    gc.disable()
    sys.setrecursionlimit(sys.getrecursionlimit() + _FRAMES)
    try:
        yield
    finally:
        sys.setrecursionlimit(sys.getrecursionlimit() - _FRAMES)
        if collects:
            gc.enable()


@lru_cache(maxsize=1)
def _read(data: bytes) -> tuple[str, ParsedModule]:
    """The entry points of one module are usually translated one after another."""
    text = normal_form(data)
    return text, ParsedModule(text)


def read_module(data: bytes | str) -> ParsedModule:
    """`data` is bitcode, wrapped or bare, or IR text."""
    return _read(data.encode() if isinstance(data, str) else bytes(data))[1]


@_elbow_room()
def prepare(
    data: bytes | str,
    entry: str | None,
    stage: Stage | None,
    options: TransformOptions,
    trace: Trace | None = None,
    verify: bool = False,
) -> Program:
    """Does the work that all tiers share."""
    note = trace or (lambda name, printer: None)
    text, module = _read(data.encode() if isinstance(data, str) else bytes(data))
    note("llvm", lambda: text)
    chosen = _choose(module, entry, stage)
    if chosen.stage is None:
        kind = _KINDS.get(chosen.kind, chosen.kind)
        raise UnsupportedError(f"{kind} functions are not supported", chosen.name)
    unit = module.unit(chosen)
    function = unit.function
    note("read", lambda: str(Printer(function)))
    inputs, outputs = specialize(unit, chosen, module.constants, dict(options.constants))
    note("specialize", lambda: str(Printer(function)))
    if verify and (faults := find_faults(function)):
        raise CrashError("internal error (broken IR)", faults[0])
    refuse_by_name(function, (*inputs, *outputs))
    pointers = PointerFacts(function, inputs)
    note("memory", lambda: pointers.describe(Printer(function)))
    tree = build_tree(function)
    note("structure", lambda: str(tree))
    constants = {c.number: (c, unit.globals[c.symbol.name].content) for c in module.constants}
    return Program(
        chosen,
        chosen.stage,
        options,
        module.fast_math,
        function,
        inputs,
        outputs,
        constants,
        module.static_samplers,
        tree,
        pointers,
    )


@_elbow_room()
def emit(program: Program, tier: Tier, trace: Trace | None = None) -> Emitted:
    """Raises `TierError` when a later tier may do."""
    emitted = lower(program, tier, trace is not None)
    if trace:
        from metal2vulkan.spirv import disassemble

        trace(f"emit {tier}", lambda: disassemble(emitted.spirv))
    return emitted


def _choose(module: ParsedModule, name: str | None, stage: Stage | None) -> EntryPoint:
    if name is not None:
        found = [module.by_name[name]] if name in module.by_name else []
    else:
        found = list(module.entries)
    if len(found) > 1 and stage is not None:
        found = [entry for entry in found if entry.stage is stage] or found
    if not module.entries:
        raise InputError("no entry point", "no !air.kernel, !air.vertex or !air.fragment")
    if len(found) != 1:
        listed = ", ".join(entry.name for entry in module.entries[:8])
        cause = "several entry points" if found else f"no entry point {name}"
        raise InputError(cause, f"choose among {listed}{', ...' * (len(module.entries) > 8)}")
    if stage is not None and found[0].stage not in (stage, None):
        raise InputError("wrong stage", f"{found[0].name} is a {found[0].kind}, not a {stage}")
    return found[0]
