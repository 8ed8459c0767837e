"""What LLVM does for us: parse, verify, inline, run SROA and print."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, Final

import llvmlite.binding as llvm

from metal2vulkan.container.formats import is_bitcode
from metal2vulkan.errors import InputError, UnsupportedError
from metal2vulkan.read.guards import call_graph, check_aggregates

AIR_LAYOUT: Final = (
    "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16"
    "-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256"
    "-v512:512:512-v1024:1024:1024-n8:16:32"
)
_ATTRIBUTES: Final = re.compile(r"^attributes #\d+ = \{.*$", re.MULTILINE)


def normal_form(data: bytes) -> str:
    """The module as LLVM prints it, with allocas split, and calls inlined unless they recurse."""
    # A shared context would rename struct types after what it had parsed before.
    with llvm.create_context() as context:
        module = _parse(data, context)
        try:
            text = _printed(module)
            check_aggregates(text)
            if text.count("\ndefine ") > 1:
                module = _mark_for_inlining(module, text, context)
            elif " = alloca " not in text:
                return text
            _run_passes(module)
            return _printed(module)
        finally:
            module.close()


def stated_layout(data: bytes) -> str | None:
    """The module's own `target datalayout`, which `normal_form` replaces with `AIR_LAYOUT`."""
    with llvm.create_context() as context, _load(data, context) as module:
        return str(module.data_layout) or None


def _load(data: bytes, context: Any) -> Any:
    try:
        if is_bitcode(data):
            return llvm.parse_bitcode(data, context)
        if b"\0" in data:  # LLVM would stop reading there.
            raise InputError("not AIR", "neither bitcode nor LLVM IR text")
        return llvm.parse_assembly(data.decode("utf-8-sig"), context)
    except (RuntimeError, UnicodeError) as error:
        raise InputError("LLVM cannot read the module", _first_lines(error)) from None


def _parse(data: bytes, context: Any) -> Any:
    module = _load(data, context)
    try:
        module.verify()
        narrow = "-p:32" in module.data_layout
    except (RuntimeError, UnicodeError) as error:
        module.close()
        raise InputError("LLVM's verifier rejects the module", _first_lines(error)) from None
    if narrow:
        module.close()
        raise UnsupportedError("AIR with 32-bit pointers")
    module.data_layout = AIR_LAYOUT
    return module


def _first_lines(error: Exception) -> str:
    lines = [line.strip() for line in str(error).splitlines()]
    return "; ".join([line for line in lines if line and not line.startswith("LLVM ")][:2])[:400]


def _printed(module: Any) -> str:
    try:
        return str(module)
    except UnicodeError:
        raise InputError("LLVM cannot read the module", "it holds text that is not UTF-8") from None


def _mark_for_inlining(module: Any, text: str, context: Any) -> Any:
    names, called = call_graph(text)
    if not called:
        return module
    if " noinline" in text:  # No binding removes an attribute.
        text = _ATTRIBUTES.sub(lambda m: re.sub(" (noinline|optnone)(?= )", ' ""', m[0]), text)
        allowed = _parse(text.encode(), context)
        module.close()
        module = allowed
    defined = (function for function in module.functions if not function.is_declaration)
    for name, function in zip(names, defined, strict=True):
        if name in called:
            function.add_function_attribute("alwaysinline")
    return module


@cache
def _machine() -> Any:
    """A target machine, which the pass builder wants. None of our passes asks it anything."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine()


def _run_passes(module: Any) -> None:
    with (
        llvm.create_pipeline_tuning_options(0) as tuning,
        llvm.create_pass_builder(_machine(), tuning) as builder,
        llvm.create_new_module_pass_manager() as passes,
    ):
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_dead_code_elimination_pass()
        passes.run(module, builder)
