import random

from metal2vulkan.analysis.dominance import Dominance


def reached(successors, without=None):
    seen, work = set(), [0]
    while work:
        node = work.pop()
        if node not in seen and node != without:
            seen.add(node)
            work += successors[node]
    return seen


def test_a_node_dominates_what_cannot_be_reached_without_it():
    for seed in range(500):
        rng = random.Random(seed)
        size = rng.randint(2, 12)
        successors = [rng.choices(range(1, size), k=rng.randint(0, 2)) for _ in range(size)]
        for node in range(1, size):
            successors[rng.randrange(node)].append(node)
        successors.append([rng.randrange(1, size)])  # One node that nothing reaches.
        dominance = Dominance(successors)
        for a in range(size + 1):
            without = reached(successors, without=a)
            found = [dominance.dominates(a, b) for b in range(size + 1)]
            assert found == [b not in without for b in range(size + 1)], (seed, a)
