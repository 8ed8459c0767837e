"""Proves without a clock that a module does far more work than its AIR.

Each loop header gets a check, so that the module ends on any device and in any stage:

    loop {                  loop {
        ...         ->          if (atomicOr(flag, ++iterations > bound) || iterations > bound)
    }                               return;
                                ...
                            }

`iterations` is private to an invocation, and `flag` is in a buffer of its own. Only the flag is
looked at afterwards. Nothing is proved of a module that hangs outside a loop, as at a barrier, or
only in helper invocations, whose stores do not land.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from m2v_gates.execution.trials import Difference, Trial
from m2v_gates.runner import Device, RunnerError
from m2v_gates.runner.patching import ModulePatch, split_before
from m2v_gates.verdicts import VerdictReason
from metal2vulkan.spirv import Instruction
from metal2vulkan.spirv.names import Op, StorageClass

_ITERATIONS_PER_BLOCK: Final = 64
_SPARE_ITERATIONS: Final = 1 << 18
"""An iteration in the AIR runs at least one block. These two leave room for the loops that a
translator adds, as for a `memcpy`, an atomic that retries, or clearing threadgroup memory."""
_MOST_STEPS: Final = 50_000_000
"""No launch in a bundle that does not say its steps took more."""


class WorkCount:
    """`trial` is the given one with bounded loops. It differs only if one reaches the bound."""

    def __init__(self, given: Trial) -> None:
        steps = given.steps or _MOST_STEPS
        bound = _ITERATIONS_PER_BLOCK * steps + _SPARE_ITERATIONS
        self.excess = Difference(
            VerdictReason.Endless,
            f"{given.name}: one invocation runs over {bound} iterations of loops, and all threads "
            f"of the AIR together run {'' if given.steps else 'at most '}{steps} blocks",
        )
        patch = ModulePatch(given.spirv)
        self.has_loops = any(opcode == Op.LoopMerge for opcode, _ in patch.code)
        guard = _LoopGuard(patch, given, bound)
        patch.code = [
            each
            for function in split_before(patch.code, Op.Function)
            for each in guard.added_to(function)
        ]
        self.trial = given.flagging(patch, guard.buffer)


def count_on_device(trial: Trial, device: Device) -> Difference | None:
    """Run a trial with its loops bounded, and say so if it reaches the bound."""
    count = WorkCount(trial)
    try:
        found = count.trial.run(device) if count.has_loops else None
    except RunnerError:  # The device cannot count, which proves nothing.
        return None
    return count.excess if found and found.reason is VerdictReason.StrayBytes else None


class _LoopGuard:
    """Adds the check to the loops of a module."""

    def __init__(self, patch: ModulePatch, trial: Trial, bound: int) -> None:
        self._patch = patch
        self.buffer = patch.add_buffer(trial.reflection, trial.launch.buffers)
        self._zero, self._one, self._bound = map(patch.constant, (0, 1, bound))
        self._iterations = patch.variable(patch.word, StorageClass.Private, self._zero)
        self._relaxed = patch.atomic_operands()

    def added_to(self, function: list[Instruction]) -> Iterator[Instruction]:
        """Yield a function's code with a check in each loop.

        A header keeps its `OpLoopMerge`, and its branch moves to a new block after the check. So
        each `OpPhi` that named the header names that block.
        """
        blocks = split_before(function, Op.Label)
        moved = {
            block[0].operands[0]: self._patch.new_id()
            for block in blocks
            if any(opcode == Op.LoopMerge for opcode, _ in block)
        }
        for block in blocks:
            for opcode, words in block:
                if opcode == Op.Phi:
                    yield Instruction(opcode, tuple(moved.get(word, word) for word in words))
                elif opcode == Op.LoopMerge:
                    merge, target, *control = words
                    header = block[0].operands[0]
                    target = moved[header] if target == header else target
                    yield Instruction(opcode, (merge, target, *control))
                    yield from self._check(function[0].operands[0], moved[header])
                else:
                    yield Instruction(opcode, words)

    def _check(self, returned: int, onward: int) -> list[Instruction]:
        """The code from a header's branch to the label `onward`. `returned` is a type."""
        patch, code = self._patch, list[Instruction]()
        word, boolean = patch.word, patch.type(Op.TypeBool)
        start, stop, merge = patch.new_id(), patch.new_id(), patch.new_id()

        def do(opcode: int, *operands: int) -> None:
            code.append(Instruction(opcode, operands))

        do(Op.Branch, start)
        do(Op.Label, start)
        before = patch.value(code, Op.Load, word, self._iterations)
        do(Op.Store, self._iterations, patch.value(code, Op.IAdd, word, before, self._one))
        is_over = patch.value(code, Op.UGreaterThanEqual, boolean, before, self._bound)
        own = patch.value(code, Op.Select, word, is_over, self._one, self._zero)
        # Once one invocation is over the bound, the others need not get there.
        flag = patch.element(code, self.buffer, self._zero)
        others = patch.value(code, Op.AtomicOr, word, flag, *self._relaxed, own)
        either = patch.value(code, Op.BitwiseOr, word, own, others)
        must_stop = patch.value(code, Op.INotEqual, boolean, either, self._zero)
        do(Op.SelectionMerge, merge, 0)
        do(Op.BranchConditional, must_stop, stop, merge)
        do(Op.Label, stop)
        if returned == patch.type(Op.TypeVoid):
            do(Op.Return)
        else:
            do(Op.ReturnValue, patch.declare(Op.Undef, returned))
        do(Op.Label, merge)
        do(Op.Branch, onward)
        do(Op.Label, onward)
        return code
