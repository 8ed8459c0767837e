"""Takes out the blocks that only jump, once it is known what is live."""

from __future__ import annotations

from metal2vulkan.legalize.blocks import BasicBlock, Layout


def shorten(layout: Layout) -> dict[BasicBlock, BasicBlock]:
    """Maps each block that goes to the one that phis now name in its place."""
    skipped: dict[BasicBlock, BasicBlock] = {}
    for header in layout.blocks:
        if header.branch is not None:
            for n, arm in enumerate(header.targets):
                is_arm = arm is not header.merge[0]
                if is_arm and _only_jumps(arm) and arm.targets[0] not in header.targets:
                    header.targets[n] = arm.targets[0]
                    skipped[arm] = header
    for header in layout.blocks:
        if len(header.merge) == 3:
            _test_at_the_latch(header, skipped)
    return skipped


def _only_jumps(block: BasicBlock) -> bool:
    if block.merge or block.phis or len(block.targets) != 1:
        return False
    return not any(node.live for node in block.nodes)


def _test_at_the_latch(header: BasicBlock, skipped: dict[BasicBlock, BasicBlock]) -> None:
    """NVIDIA's compiler unrolls only the second form, and a GEMM is three times as fast for it.

    loop { ...; if (c) break; }    ->    do { ... } while (!c)
    """
    after, latch = header.merge[0], header.predecessors[1]
    assert isinstance(after, BasicBlock)
    if not latch.predecessors:
        return
    last = latch.predecessors[0]
    if last.bypass is None or not _only_jumps(last):
        return
    test = last.bypass[0]
    if test.branch is None or test.merge[0] is not last or {*test.targets} != {last, after}:
        return
    latch.branch = test.branch
    latch.targets = [header if target is last else target for target in test.targets]
    test.branch, test.merge, test.targets = None, [], [latch]
    skipped[last] = latch
    for arm in after.predecessors:
        if skipped.get(arm) is test:
            skipped[arm] = latch
