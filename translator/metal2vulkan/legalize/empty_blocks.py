"""Takes out the blocks that only jump. It runs after dead code has gone."""

from __future__ import annotations

from metal2vulkan.spv.graph import BasicBlock, FlowGraph


def remove_empty_blocks(graph: FlowGraph) -> None:
    """Lets a conditional branch go straight to where an empty arm would jump.

        0: branch c -> 1, 2
        1: branch -> 3          ->      0: branch c -> 3, 2

    An arm stays if both edges would then lead to one block, whose phis could not tell them apart.
    """
    removed: set[BasicBlock] = set()
    selections: dict[BasicBlock, BasicBlock] = {}
    for header in graph.blocks:
        if header.branch is None or header.merge is None:
            continue
        selections[header.merge] = header
        for n, arm in enumerate(header.targets):
            if (
                arm is not header.merge
                and _only_jumps(arm)
                and arm.targets[0] not in header.targets
            ):
                header.targets[n] = arm.targets[0]
                _replace_predecessor(arm.targets[0], arm, header)
                removed.add(arm)
    for header in graph.blocks:
        if header.latch is not None and (gone := _test_at_the_latch(header, selections)):
            removed.add(gone)
    graph.blocks[:] = [block for block in graph.blocks if block not in removed]


def _only_jumps(block: BasicBlock) -> bool:
    return not (block.merge or block.phis or block.nodes) and len(block.targets) == 1


def _replace_predecessor(block: BasicBlock, old: BasicBlock, new: BasicBlock) -> None:
    block.predecessors[block.predecessors.index(old)] = new


def _test_at_the_latch(
    header: BasicBlock, selections: dict[BasicBlock, BasicBlock]
) -> BasicBlock | None:
    """Moves a loop's last test into its latch, and returns the block that is then left over.

        loop { ...; if (c) break; }    ->    do { ... } while (!c)

    NVIDIA's compiler unrolls only the second form, and a GEMM is three times as fast for it.
    `selections` gives the header of each selection, by its merge block.
    """
    after, latch = header.merge, header.latch
    assert after is not None and latch is not None
    if not latch.predecessors:
        return None
    last = latch.predecessors[0]
    test = selections.get(last)
    if test is None or not _only_jumps(last) or {*test.targets} != {last, after}:
        return None
    assert test.branch is not None
    latch.branch, test.branch.block = test.branch, latch
    latch.targets = [header if target is last else target for target in test.targets]
    latch.predecessors = [test]
    test.branch, test.merge, test.targets = None, None, [latch]
    _replace_predecessor(after, test, latch)
    return last
