"""Unrolls call cycles, since SPIR-V has no recursion."""

from __future__ import annotations

from typing import Final

from metal2vulkan.analysis.deciding import name_constants
from metal2vulkan.analysis.recursion.shapes import calls_in
from metal2vulkan.analysis.recursion.walk import Precision, TooDeep, TooLarge, Walk
from metal2vulkan.errors import DecidingConstant, LimitError, UnsupportedError
from metal2vulkan.ir.ops import FloatCompare
from metal2vulkan.ir.shader import Shader
from metal2vulkan.limits import MAX_RECURSION_DEPTH
from metal2vulkan.options import TransformOptions
from metal2vulkan.passes.inline import inline_calls
from metal2vulkan.passes.specialize.constants import baked_constants
from metal2vulkan.passes.specialize.fold import fold
from metal2vulkan.passes.specialize.run import specialize

_OPTION: Final = "recursion_depth (--recursion-depth N)"
_QUICK: Final = Precision(max_paths=1, max_steps=300_000)
_CAREFUL: Final = Precision(max_paths=32, max_steps=200_000)
_PROMISED: Final = Precision(max_paths=1, max_steps=2_000_000)
"""The last resort, so it has the time for as many copies as the limits allow."""


def unroll_recursion(shader: Shader, options: TransformOptions) -> int | None:
    """Inlines recursive calls for as long as their guards allow a further one.

        f(n): return n ? n * f(n - 1) : 1       n = x & 1
        f(x & 1)                           ->   n ? n * 1 : 1

    If no bound can be shown, it goes as deep as the option `recursion_depth` says, and returns
    that depth. A guard that depends on a buffer, or on arithmetic that `analysis.ranges` does not
    follow, counts as one that may always hold.
    """
    _check_signatures(shader)
    baked, defined = baked_constants(shader, options), dict(options.constants)
    attempts = [(precision, MAX_RECURSION_DEPTH, False) for precision in _precisions(shader)]
    if options.recursion_depth is not None:
        attempts.append((_PROMISED, options.recursion_depth, True))
    failures: list[tuple[Walk, TooDeep | TooLarge]] = []
    for precision, depth, is_promised in attempts:
        walk = Walk(shader, precision, depth, is_promised)
        try:
            tree = walk.run(baked, defined)
        except (TooDeep, TooLarge) as failure:
            # If a more careful attempt only ran out of room, the first one has the real cause.
            if not failures or is_promised or isinstance(failure, TooDeep):
                failures.append((walk, failure))
            continue
        inline_calls(shader.function, shader.callees, tree)
        fold(shader.function)
        return depth if walk.was_cut else None
    walk, last = failures[-1]
    if isinstance(last, TooLarge):
        raise _too_large(walk, last, options.recursion_depth is not None)
    raise _unbounded(walk, shader, options)


def _precisions(shader: Shader) -> list[Precision]:
    """The ways to look for a bound, in order. Fast-math flags are believed only as a last resort:
    a program may see a NaN although its flags say that it does not."""
    functions = (shader.function, *shader.callees.values())
    tests = (i for f in functions for i in f.instructions() if isinstance(i, FloatCompare))
    has_flags = any(test.may_ignore_nan or test.may_ignore_infinity for test in tests)
    return [_QUICK, _CAREFUL, *[_CAREFUL._replace(trusts_fast_math=True)] * has_flags]


def _check_signatures(shader: Shader) -> None:
    for function in (shader.function, *shader.callees.values()):
        for call in calls_in(function.blocks, shader.callees):
            callee = shader.callees[call.symbol or ""]
            expected = [callee.result, *(param.type for param in callee.params)]
            if [value.type for value in (call, *call.args)] != expected:
                raise UnsupportedError("call that does not fit its function's type", callee.name)


def _too_large(walk: Walk, failure: TooLarge, is_promised: bool) -> LimitError:
    advice = f"give a smaller {_OPTION}" if is_promised else f"promise a depth with {_OPTION}"
    detail = f"recursion {_last_cycle(walk.stack)}: {failure}; {advice}"
    return LimitError("too many instructions", detail)


def _unbounded(walk: Walk, shader: Shader, options: TransformOptions) -> UnsupportedError:
    """The refusal names the open constants that could bound the cycle, or else turn it off."""
    reason = f"its guards do not show that it ends within {MAX_RECURSION_DEPTH} calls"
    detail = f"{_last_cycle(walk.stack)}; {reason}: promise a depth with {_OPTION}"
    error = UnsupportedError("recursion", detail)
    if constants := walk.open_constants():
        name_constants(error, [DecidingConstant(c.number, c.name) for c in constants], "or ")
    elif shader.constants:
        deciders = specialize(shader, options, lambda name: None).deciders
        deciders.blame(error, instrs=calls_in(shader.function.blocks, walk.stack[:1]))
    return error


def _last_cycle(stack: list[str]) -> str:
    """The innermost cycle among these calls, from the function of it that was called first."""
    positions: dict[str, int] = {}
    cycle = stack
    for position, name in enumerate(stack):
        if name in positions:
            cycle = stack[positions[name] : position]
        positions[name] = position
    start = min(range(len(cycle)), key=lambda n: stack.index(cycle[n]), default=0)
    return " -> ".join(cycle[start:] + cycle[: start + 1])
