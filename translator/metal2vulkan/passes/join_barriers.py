"""Makes one barrier of those at which threads wait at once.

    if c:                       step = 0 if c else 2
        a; barrier; b           loop:
    else:                ->         switch step:
        x; barrier; y                   0: a; step = 1        2: x; step = 3
                                        1: b; break           3: y; break
                                    barrier

Vulkan wants all threads at the same barrier. Left alone, the two arms would run one after the
other, and `b` would not see what `x` stores. `analysis.rival_barriers` says where that matters.
"""

from __future__ import annotations

from functools import reduce
from operator import or_

from metal2vulkan.analysis.lockstep.flow import Flow
from metal2vulkan.analysis.ordering import ALL_FLAGS, DEVICE_SCOPE, is_barrier
from metal2vulkan.analysis.rival_barriers import Rivals
from metal2vulkan.ir.function import Block, Function, reverse_postorder
from metal2vulkan.ir.ops import Alloca, Branch, Instr, Load, Phi, Store, Switch
from metal2vulkan.ir.types import I32
from metal2vulkan.ir.values import Const, Value, bits_of
from metal2vulkan.passes.promote import promote_fields
from metal2vulkan.passes.specialize.fold import fold


def join_barriers(function: Function, rivals: Rivals) -> None:
    barriers = [instr for block in rivals.blocks for instr in block.body if is_barrier(instr)]
    branch = rivals.branch
    arriving = [part for block in rivals.blocks for part in _cut_at_barriers(block)]
    while branch in arriving:  # The branch ends the last part of its block.
        branch = branch.successors[0]
    starting = [_cut_edge(branch, target) for target in dict.fromkeys(branch.successors)]
    function.blocks = reverse_postorder(function.blocks[0])
    before = Flow(function)

    header, wait = Block("step"), Block("wait")
    steps = [_block_before(block.successors[0], block) for block in (*starting, *arriving)]
    numbers: list[Value] = [Const(I32, n) for n in range(len(steps))]
    wait.phis = [Phi(I32, numbers[len(starting) :], list(arriving))]
    wait.body, wait.end, wait.successors = [_strongest(barriers)], Branch([]), [header]
    header.phis = [Phi(I32, [*numbers[: len(starting)], wait.phis[0]], [*starting, wait])]
    header.end, header.successors = Switch(header.phis[0], range(1, len(steps))), steps
    for block in (*starting, *arriving):
        block.successors = [header if block in starting else wait]
    function.blocks = reverse_postorder(function.blocks[0])
    _carry_values(function, before, [*starting, *arriving])


def _block_before(target: Block, source: Block) -> Block:
    """A new block that jumps to `target`, and takes the place of `source` in its phis."""
    block = Block(target.name)
    block.end, block.successors = Branch([]), [target]
    target.rename_predecessor(source, block)
    return block


def _cut_edge(source: Block, target: Block) -> Block:
    block = _block_before(target, source)
    source.successors = [block if s is target else s for s in source.successors]
    return block


def _cut_at_barriers(block: Block) -> list[Block]:
    """Puts a jump in the place of each barrier. Returns the blocks that end with those jumps."""
    parts = []
    while (at := next((n for n, i in enumerate(block.body) if is_barrier(i)), None)) is not None:
        rest = Block(block.name)
        rest.body = block.body[at + 1 :]
        block.hand_over_end(rest)
        block.body, block.end, block.successors = block.body[:at], Branch([]), [rest]
        parts.append(block)
        block = rest
    return parts


def _strongest(barriers: list[Instr]) -> Instr:
    """A barrier that orders all that any of these does."""
    widest = max(barriers, key=lambda barrier: bits_of(barrier.args[-1]) == DEVICE_SCOPE)
    named = (bits_of(barrier.args[0]) for barrier in barriers)
    flags = reduce(or_, (ALL_FLAGS if bits is None else bits for bits in named))
    rest = (Const(arg.type, bits_of(arg) or 0) for arg in widest.args[1:])
    return widest.with_operands(widest.type, [Const(widest.args[0].type, flags), *rest])


def _carry_values(function: Function, before: Flow, jumps: list[Block]) -> None:
    """Restores SSA form. Each value that no longer dominates a use goes through a variable, which
    is then promoted to phis. `jumps` are the blocks that now lead to the new loop's header."""
    flow = Flow(function)
    variables: dict[Value, Alloca] = {}

    def reloaded(value: Value, block: Block, code: list[Instr]) -> Value:
        home = flow.block_of.get(value)
        if home is None or flow.dominates(home, block) or type(value) is Alloca:
            return value
        if value not in variables:
            variables[value] = Alloca(value.type)
        code.append(Load(value.type, variables[value], 1))
        return code[-1]

    objects: list[Instr] = []
    for block in function.blocks:
        body, block.body = block.body, []
        for instr in body:
            instr.args = [reloaded(arg, block, block.body) for arg in instr.args]
            (objects if type(instr) is Alloca else block.body).append(instr)
        block.end.args = [reloaded(arg, block, block.body) for arg in block.end.args]
    for phi in (phi for block in function.blocks for phi in block.phis):
        pairs = zip(phi.args, phi.sources, strict=True)
        phi.args = [reloaded(arg, source, source.body) for arg, source in pairs]
    for value, variable in variables.items():
        home = flow.block_of[value]
        at = 0 if type(value) is Phi else next(n for n, i in enumerate(home.body, 1) if i is value)
        home.body.insert(at, Store(value, variable, 1))
        # Without this, the values of one way would take up registers all through the others.
        for jump in (jump for jump in jumps if not before.dominates(home, jump)):
            jump.body.append(Store(Const(value.type, None), variable, 1))
    function.blocks[0].body[:0] = [*objects, *variables.values()]
    promote_fields(function)
    fold(function)
