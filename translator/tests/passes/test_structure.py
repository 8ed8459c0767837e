import random

import pytest

from metal2vulkan.analysis.cycles import find_cycles
from metal2vulkan.analysis.verify import verify_tree
from metal2vulkan.errors import LimitError
from metal2vulkan.ir.function import Block, Function, reverse_postorder
from metal2vulkan.ir.ops import Branch, Switch
from metal2vulkan.ir.printer import Printer
from metal2vulkan.ir.tree import Code, Fork, Goto, Guard, Repeat
from metal2vulkan.ir.types import I1, I32, VOID
from metal2vulkan.ir.values import Const
from metal2vulkan.limits import MAX_LOOP_DEPTH
from metal2vulkan.passes.structure import MAX_NESTING, build_tree

STEPS = 60


def function_of(successors):
    blocks = [Block() for _ in successors]
    for block, targets in zip(blocks, successors, strict=True):
        block.successors = [blocks[target] for target in targets]
        if len(targets) > 2:
            block.end = Switch(Const(I32, None), range(len(targets) - 1))
        elif targets:
            block.end = Branch([Const(I1, None)] * (len(targets) - 1))
    return Function("f", [], VOID, reverse_postorder(blocks[0]))


def walk_graph(function, rng):
    path = [function.blocks[0]]
    while path[-1].successors and len(path) < STEPS:
        path.append(rng.choice(path[-1].successors))
    return path


class TreeWalk:
    """Runs a tree with the decisions that gave `wanted`."""

    def __init__(self, tree, wanted):
        self.tree, self.wanted, self.path, self.label = tree, wanted, [], None

    def run(self, items):
        """Gives "leave" or "stop" when it does not fall off the end."""
        for item in items:
            if outcome := self.step(item):
                return outcome
        return None

    def step(self, item):
        if isinstance(item, Code):
            self.path.append(item.block)
            if len(self.path) >= len(self.wanted):
                return "stop" if item.block.successors else None
            if isinstance(item.block.end, Switch):
                self.label = self.tree.labels[self.wanted[len(self.path)]]
            return None
        if isinstance(item, Goto):
            self.label = item.label if self.tree.reads_label else None
            return None
        if isinstance(item, Guard):
            return self.run(item.body) if self.label in item.labels else None
        if isinstance(item, Fork):
            if isinstance(item.test, int):
                first = self.label < item.test
            else:
                first = item.test.successors[0] is self.wanted[len(self.path)]
            return self.run(item.then if first else item.otherwise)
        if isinstance(item, Repeat):
            while not (outcome := self.run(item.body)):
                pass
            return None if outcome == "leave" else outcome
        return "leave"


def items_with_depth(items, depth=0):
    for item in items:
        yield item, depth
        for name in ("then", "otherwise", "body"):
            yield from items_with_depth(getattr(item, name, ()), depth + 1)


def test_random_graphs_keep_every_path_and_duplicate_no_block():
    irreducible = 0
    for seed in range(3000):
        rng = random.Random(seed)
        size = rng.randint(2, 14)
        graph = [rng.choices(range(1, size), k=rng.choice((0, 1, 2, 2, 2, 4))) for _ in range(size)]
        function = function_of(graph)
        tree = build_tree(function)
        assert verify_tree(function, tree) == []
        placed = [item.block for item, _ in items_with_depth(tree.body) if isinstance(item, Code)]
        assert sorted(placed, key=tree.labels.get) == function.blocks
        numbered = [[tree.labels[s] for s in block.successors] for block in function.blocks]
        irreducible += any(len(c.entries) > 1 for c in find_cycles(numbered)[0].values())
        for _ in range(4):
            walk = TreeWalk(tree, walk_graph(function, rng))
            walk.run(tree.body)
            assert walk.path == walk.wanted, seed
    assert irreducible > 600


@pytest.mark.parametrize(
    "graph",
    [
        pytest.param([[1, 2], [3], [3], []], id="diamond"),
        pytest.param([[1], [2, 3], [1], []], id="while"),
        pytest.param([[1], [2, 4], [3, 4], [1], []], id="two-breaks"),
        pytest.param([[1, 4], [2, 4], [3, 4], [4], []], id="early-returns"),
    ],
)
def test_structured_source_needs_no_label(graph):
    assert not build_tree(function_of(graph)).reads_label


def test_a_long_run_of_early_returns_stays_shallow():
    count = 2000
    tree = build_tree(function_of([[n + 1, count] for n in range(count)] + [[]]))
    assert max(depth for _, depth in items_with_depth(tree.body)) <= MAX_NESTING + 2


def nested_loops(count):
    body = "br label %h0\n"
    for n in range(count):
        after = f"l{n - 1}" if n else "done"
        body += (
            f"h{n}:\nbr label %h{n + 1}\nl{n}:\n%v{n} = load volatile i32, ptr addrspace(1) %b0\n"
        )
        body += f"%c{n} = icmp eq i32 %v{n}, {n}\nbr i1 %c{n}, label %h{n}, label %{after}\n"
    return body + f"h{count}:\nbr label %l{count - 1}\ndone:\nret void"


def test_loops_nest_up_to_the_limit(kernel):
    deepest = kernel(nested_loops(MAX_LOOP_DEPTH))
    program = deepest.program()
    assert program.tree.describe(Printer(program.function)).count("loop:") == MAX_LOOP_DEPTH
    with pytest.raises(LimitError, match="loops in one another"):
        kernel(nested_loops(MAX_LOOP_DEPTH + 1)).program()


def test_a_loop_with_no_exit_is_valid(kernel):
    body = "br label %l\nl:\nstore i32 %i, ptr addrspace(1) %b0\nbr label %l"
    assert "OpUnreachable" in kernel(body).listing()


def test_a_loop_that_tests_at_its_end_is_a_do_while(kernel):
    listing = kernel(nested_loops(1)).listing()
    assert "OpLoopMerge" in listing and "OpSelectionMerge" not in listing
