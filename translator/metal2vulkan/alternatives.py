"""Tells a host which of the arguments that share a slot its function constants enable."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Final

from metal2vulkan.reflect import ConditionOp, ConditionStep

_OPERATIONS: Final[dict[ConditionOp, Callable[..., int]]] = {
    ConditionOp.Add: operator.add,
    ConditionOp.Sub: operator.sub,
    ConditionOp.Mul: operator.mul,
    ConditionOp.Div: operator.floordiv,
    ConditionOp.Rem: operator.mod,
    ConditionOp.Shl: operator.lshift,
    ConditionOp.Shr: operator.rshift,
    ConditionOp.And: operator.and_,
    ConditionOp.Or: operator.or_,
    ConditionOp.Xor: operator.xor,
    ConditionOp.Equal: operator.eq,
    ConditionOp.Less: operator.lt,
    ConditionOp.Resize: int,
    ConditionOp.Select: lambda test, then, otherwise: then if test else otherwise,
}


def holds(condition: Sequence[ConditionStep], specialization: Mapping[int, int]) -> bool:
    """Whether an `Alternative.condition` holds. `specialization` has the bits of each
    specialization constant that the host sets, by id. The others are 0."""
    values: list[int] = []
    for step in condition:
        if step.op is ConditionOp.Specialization:
            value = specialization.get(step.operands[0], 0)
        elif step.op is ConditionOp.Number:
            value = step.operands[0]
        else:
            value = _OPERATIONS[step.op](*(values[operand] for operand in step.operands))
        values.append(value % (1 << step.bits))
    return values[-1] != 0
