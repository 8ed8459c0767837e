"""Finds out whether a launch reaches the count of iterations after which a driver ends loops.

Old lavapipes count the iterations of all of an invocation's loops together. From the cap on, each
loop runs once. So a short loop after the module's own code shows whether that was so:

    main() { ... }    ->    own() { ... }
                            main() { own(); n = 0; do n++; while (n < 8); if (n < 8) flag = 1; }
"""

from __future__ import annotations

from typing import Final

from m2v_gates.execution.old_lavapipe.editing import EntryWrapper
from m2v_gates.execution.trials import Trial
from m2v_gates.runner import Device
from m2v_gates.runner.patching import ModulePatch
from m2v_gates.verdicts import VerdictReason
from metal2vulkan.spirv.names import Op

_ITERATIONS: Final = 8
"""Well over two, since a compiler may move the first iteration out of the loop."""


def reaches_loop_cap(trial: Trial, device: Device) -> bool:
    """Run a trial with that last loop. Raises `RunnerError`."""
    patch = ModulePatch(trial.spirv)
    flags = patch.add_buffer(trial.reflection, trial.launch.buffers)
    code, word, boolean = patch.code, patch.word, patch.type(Op.TypeBool)
    zero, one = patch.constant(0), patch.constant(1)
    loop, after, count = patch.new_id(), patch.new_id(), patch.new_id()
    main = EntryWrapper(patch)
    main.call()
    # A zero from the buffer keeps the compiler from unrolling the loop.
    hidden = patch.value(code, Op.Load, word, patch.element(code, flags, one))
    wanted = patch.value(code, Op.IAdd, word, hidden, patch.constant(_ITERATIONS))
    main.do(Op.Branch, loop)
    main.do(Op.Label, loop)
    before = patch.value(code, Op.Phi, word, zero, main.first_block, count, loop)
    main.do(Op.IAdd, word, count, before, one)
    goes_on = patch.value(code, Op.ULessThan, boolean, count, wanted)
    main.do(Op.LoopMerge, after, loop, 0)
    main.do(Op.BranchConditional, goes_on, loop, after)
    main.do(Op.Label, after)
    # The compiler knows that `goes_on` is false here, but not that this is.
    is_short = patch.value(code, Op.ULessThan, boolean, count, patch.constant(_ITERATIONS))
    with main.ending_with_if(is_short):
        main.do(Op.Store, patch.element(code, flags, zero), one)
    found = trial.flagging(patch, flags).run(device)
    return found is not None and found.reason is VerdictReason.StrayBytes
