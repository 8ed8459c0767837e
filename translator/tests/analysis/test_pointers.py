import pytest

from devtools.samples import ROOT
from metal2vulkan import TransformOptions, TranslationError, open_library
from metal2vulkan.analysis.pointers.facts import Span
from metal2vulkan.analysis.pointers.solver import find_pointer_roots
from metal2vulkan.analysis.uses import find_uses
from metal2vulkan.host import pipeline
from metal2vulkan.ir.printer import Printer
from metal2vulkan.options import Tier


def test_pointers_in_thread_memory_are_told_apart_by_their_place(kernel):
    body = """%s = alloca { ptr addrspace(1), [2 x ptr addrspace(1)] }
    store ptr addrspace(1) %b0, ptr %s
    %second = getelementptr i8, ptr %s, i32 8
    store ptr addrspace(1) %b1, ptr %second
    %any = getelementptr [2 x i64], ptr %second, i32 %i
    store i32 1, ptr %any
    %p = load ptr addrspace(1), ptr %second
    store i32 1, ptr addrspace(1) %p
    ret void"""
    program = kernel(body).program()
    target = program.function.blocks[0].body[-1].args[1]
    assert [root.slot for root in program.pointers.roots_of(target) if root.number] == [1]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (Span(0, 0, 8), Span(0, 8, 8), False),
        (Span(0, 0, 9), Span(0, 8, 8), True),
        (Span(24, 0, 8), Span(24, 8, 16), False),
        (Span(24, 0, 8), Span(0, 44, 8), True),
        (Span(24, 0, 8), Span(16, 8, 1), True),
    ],
)
def test_spans_overlap_modulo_their_strides(a, b, expected):
    assert a.overlaps(b) == b.overlaps(a) == expected


def test_the_analyses_leave_the_function_as_it_is(kernel):
    body = """%s = alloca [8 x i32]
    %p = getelementptr [4 x i32], ptr %s, i32 %i
    %v = load i32, ptr %p, align 4
    %unused = load i32, ptr addrspace(3) null
    store i32 %v, ptr addrspace(1) %b0
    ret void"""
    subject = kernel(body.replace("%unused = load", "%unused = load volatile"))
    function, inputs = subject.read(), subject.program().inputs
    before = str(Printer(function))
    assert "align 4" in before and "%unused" in before
    pointers, entry = find_pointer_roots(function, inputs), subject.program().entry
    find_uses(function, pointers, entry, TransformOptions())
    assert str(Printer(function)) == before


def test_lowering_leaves_the_program_as_it_is():
    def state(program):
        pointers = program.pointers
        roots = [sorted(vars(root).items(), key=str) for root in pointers.roots]
        return str(Printer(program.function)), dict(pointers.facts), repr(roots)

    lowered = 0
    for entry in open_library(ROOT / "corpus", isolate=False).entries:
        try:
            program = pipeline.prepare(entry.data, entry.name, None, TransformOptions())
            before = state(program)
            pipeline.emit(program, Tier.Bda)
        except TranslationError:
            continue
        assert state(program) == before, entry.label
        lowered += 1
    assert lowered > 250
