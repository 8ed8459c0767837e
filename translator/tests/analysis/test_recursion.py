"""The calls that the walk rules out are made by no input of random programs."""

import numpy as np

from metal2vulkan.analysis.recursion.walk import Precision, TooDeep, TooLarge, Walk
from metal2vulkan.host import pipeline
from translator.tests.analysis.guarded_cycles import Program

PRECISIONS = [Precision(1, 3_000), Precision(32, 10_000)]


def every_input(seed):
    """Words with every half, and in a random order every pair of bytes."""
    halves = np.arange(1 << 16, dtype=np.uint32)
    return halves | np.random.default_rng(seed).permutation(halves) << 16


def depth_of(tree):
    return max((1 + depth_of(inner) for inner in tree.calls.values() if inner), default=0)


def check(seed):
    """Runs a program against each tree that a walk gives for it. Returns the depths proven."""
    program, depths = Program(seed), []
    module = pipeline.read_module(program.text)
    shader = module.read(module.entries[0])

    def on_call(tree, name):
        inner = {call.name: each for call, each in tree.calls.items()}
        assert name in inner, f"seed {seed}: {name} is made, but was ruled out\n{program.text}"
        return inner[name]

    for precision in PRECISIONS:
        try:
            tree = Walk(shader, precision, 12, False).run({})
        except (TooDeep, TooLarge):
            continue
        program.run(every_input(seed), on_call, tree)
        depths.append(depth_of(tree))
    return depths


def test_no_input_makes_a_call_that_was_ruled_out():
    depths = [depth for seed in range(60) for depth in check(seed)]
    assert sum(depth > 1 for depth in depths) >= 10, "too few programs put the proof to the test"
