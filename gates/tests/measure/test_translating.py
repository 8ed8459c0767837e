"""The jobs that translate inside a worker."""

from contextlib import closing
from functools import partial

from m2v_gates.measure.translating import warm_up
from m2v_gates.workers.process import Worker


def test_warming_up_loads_llvm_unless_another_translator_does_the_work():
    has_llvm = partial(eval, "'llvmlite.binding' in __import__('sys').modules")
    for outside, expected in ((None, True), ("another", False)):
        with closing(Worker(warm_up=partial(warm_up, outside))) as worker:
            assert worker.run(has_llvm, 60) is expected
