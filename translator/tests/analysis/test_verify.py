"""Each rule of the IR, broken on purpose."""

import pytest

from devtools.samples import ROOT
from metal2vulkan import CrashError, open_library, run_cascade
from metal2vulkan.analysis.verify import verify, verify_tree
from metal2vulkan.host import pipeline
from metal2vulkan.ir.ops import Branch, IntBinary, IntOp
from metal2vulkan.ir.tree import Code, Guard, Leave
from metal2vulkan.ir.types import FLOAT, I32, I64, array
from metal2vulkan.ir.values import Const, Param
from metal2vulkan.options import TransformOptions
from metal2vulkan.passes.structure import build_tree

DIAMOND = """%c = icmp eq i32 %i, 0
  br i1 %c, label %left, label %right
left:
  %a = add i32 %i, 1
  br label %join
right:
  %b = mul i32 %i, 3
  br label %join
join:
  %m = phi i32 [ %a, %left ], [ %b, %right ]
  %n = call i32 @air.popcount.i32(i32 %m)
  %v = xor i32 %n, %i
  store i32 %v, ptr addrspace(1) %b0
  ret void"""
POPCOUNT = "declare i32 @air.popcount.i32(i32)"


class Names:
    """A function's values and blocks, as attributes."""

    def __init__(self, function):
        self.function = function
        for thing in (*function.params, *function.instructions(), *function.blocks):
            setattr(self, thing.name, thing)


def setting(name, field, value):
    return lambda f: setattr(getattr(f, name), field, value(f))


def using(user, position, value):
    def plant(f):
        getattr(f, user).args[position] = value(f)

    return plant


@pytest.mark.parametrize(
    ("plant", "message"),
    [
        (using("v", 1, lambda f: f.a), "operand 1 does not dominate its use: %v"),
        (using("b", 0, lambda f: f.a), "operand 0 does not dominate its use: %b"),
        (using("m", 1, lambda f: f.a), "operand 1 does not dominate its use: %m"),
        (using("n", 0, lambda f: f.v), "operand 0 does not dominate its use: %n"),
        (using("v", 0, lambda f: f.v), "operand 0 does not dominate its use: %v"),
        (using("v", 0, lambda f: IntBinary(IntOp.Add, f.i, f.i)), "not defined in this function"),
        (using("v", 0, lambda f: Param(I32, "other", 0, False)), "not defined in this function"),
        (lambda f: f.left.body.clear(), "not defined in this function: %m"),
        (lambda f: f.right.body.append(f.a), "stands in two places: %a"),
        (lambda f: f.join.body.insert(0, f.join.phis.pop()), "stands in a block's body"),
        (setting("m", "sources", lambda f: [f.left, f.entry]), "one value for each predecessor"),
        (lambda f: f.m.args.pop(), "one value for each predecessor"),
        (setting("entry", "end", lambda f: Branch([])), "does not fit its 2 successors"),
        (lambda f: f.function.blocks.insert(1, f.function.blocks.pop()), "reverse postorder"),
        (using("a", 1, lambda f: Const(I64, 1)), "wrong types (i32, i64): %a"),
        (using("m", 0, lambda f: Const(FLOAT, 0)), "wrong types (float, i32): %m"),
        (using("n", 0, lambda f: Const(I64, 1)), "wrong types (i64): %n"),
        (setting("entry", "end", lambda f: Branch([f.i])), "wrong types (i32): br %i"),
    ],
)
def test_a_broken_rule_is_named(kernel, plant, message):
    function = kernel(DIAMOND, outside=POPCOUNT).read()
    assert verify(function) == []
    plant(Names(function))
    assert message in verify(function)[0]


def test_every_class_of_operation_rejects_an_operand_of_another_type():
    foreign, caught, missed = Const(array(I32, 77), 0), set(), set()
    for entry in open_library(ROOT / "corpus/values", isolate=False).entries:
        function = pipeline.prepare(entry.data, entry.name, None, TransformOptions()).function
        for instr in function.instructions():
            if instr.args and type(instr) not in caught:
                original, instr.args[-1] = instr.args[-1], foreign
                (caught if verify(function) else missed).add(type(instr))
                instr.args[-1] = original
    assert len(caught) >= 20 and not missed


def test_a_pass_that_breaks_dominance_is_a_crash_and_not_a_zero(kernel, monkeypatch):
    def broken(function, pointers):
        using("v", 1, lambda f: f.a)(Names(function))

    monkeypatch.setattr(pipeline, "settle_alignments", broken)
    monkeypatch.delenv("METAL2VULKAN_VERIFY")
    text = kernel(DIAMOND, outside=POPCOUNT).text.encode()
    error = run_cascade(text, isolate=False, verify=True).error
    assert type(error) is CrashError
    assert error.cause == "internal error (verifier, after alignment)"
    assert "does not dominate its use: %v: i32 = xor %n, %a" in error.detail
    monkeypatch.setenv("METAL2VULKAN_VERIFY", "1")
    assert run_cascade(text, isolate=False).error.cause == error.cause


@pytest.mark.parametrize(
    ("plant", "message"),
    [
        (lambda body, f: body.append(Code(f.left)), "'left' stands in two places"),
        (lambda body, f: body.remove(Code(f.join)), "exactly the function's blocks"),
        (lambda body, f: body.reverse(), "branched on before it has run"),
        (lambda body, f: body.append(Leave()), "outside every loop"),
        (lambda body, f: body.append(Guard([1], [])), "tested, but never set"),
    ],
)
def test_a_broken_tree_is_named(kernel, plant, message):
    function = kernel(DIAMOND, outside=POPCOUNT).read()
    tree = build_tree(function)
    assert verify_tree(function, tree) == []
    plant(tree.body, Names(function))
    assert message in verify_tree(function, tree)[0]
