"""Each rule of the SPIR-V tree, broken on purpose."""

import pytest

from metal2vulkan.legalize.ssa import construct_ssa
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.nodes import BOOL, F32, U32, U64, Node, Var, vec
from metal2vulkan.spv.verify import verify_body, verify_graph
from translator.tests.legalize.machine import Sketch


def is_first(b):
    return b.compare(Op.IEqual, b.thread, 0)


def used_before_it_is_computed(b):
    b.print(b.add(b.thread, 1))
    b.body[-2:] = b.body[-1], b.body[-2]


def used_in_the_other_arm(b):
    branch = b.branch(is_first(b))
    with b.inside(branch.then):
        value = b.add(b.thread, 1)
    with b.inside(branch.otherwise):
        b.print(value)


def used_after_the_arm_that_breaks(b):
    with b.loop():
        with b.when(is_first(b)):
            value = b.add(b.thread, 1)
            b.leave()
        b.print(value)


def set_only_on_an_earlier_trip(b):
    var = Var(U32)
    with b.loop():
        b.print(b.get(var))
        b.set(var, b.thread)


def everyone_unannounced(b):
    b.meet(b.thread)
    b.module.has_everyone = False


@pytest.mark.parametrize(
    ("plant", "message"),
    [
        (used_before_it_is_computed, "no path computes an operand before it is used: Store"),
        (used_in_the_other_arm, "no path computes an operand"),
        (used_after_the_arm_that_breaks, "no path computes an operand"),
        (lambda b: b.print(Node(Op.IAdd, U32, [b.thread] * 2)), "no path computes an operand"),
        (set_only_on_an_earlier_trip, "no path sets the variable before it is read: %2: u32 = v1"),
        (lambda b: b.body.append(b.thread), "stands in two places"),
        (lambda b: b.leave(), "a break stands outside every loop"),
        (everyone_unannounced, "does not say that it has one"),
        (lambda b: b.branch(b.thread), "wrong types: if %1:"),
        (lambda b: b.set(Var(F32), b.thread), "wrong types: v1 := %1"),
    ],
)
def test_a_broken_rule_of_the_body_is_named(plant, message):
    b = Sketch()
    plant(b)
    assert message in verify_body(b.module)[0]


@pytest.mark.parametrize(
    "plant",
    [
        lambda b, x: b.op(Op.IAdd, U32, x, b.bits(U64, 1)),
        lambda b, x: b.op(Op.IAdd, U32, x),
        lambda b, x: b.op(Op.IAdd, U32, x, 1),
        lambda b, x: b.op(Op.FMul, U32, x, x),
        lambda b, x: b.op(Op.IEqual, U32, x, x),
        lambda b, x: b.op(Op.FOrdLessThan, BOOL, x, x),
        lambda b, x: b.op(Op.ShiftLeftLogical, U32, x, b.bits(vec(U32, 2), 1)),
        lambda b, x: b.op(Op.UConvert, U32, x),
        lambda b, x: b.op(Op.Bitcast, U64, x),
        lambda b, x: b.op(Op.Select, U32, x, x, x),
        lambda b, x: b.op(Op.CompositeConstruct, vec(U32, 3), x, x),
        lambda b, x: b.op(Op.CompositeExtract, U32, b.vector([x, x]), 2),
        lambda b, x: b.op(Op.Load, F32, b.output),
        lambda b, x: b.store(b.output, b.const(F32, 1)),
        lambda b, x: b.store(x, x),
        lambda b, x: b.ext(Glsl.Sqrt, F32, x),
        lambda b, x: b.op(Op.Dot, F32, b.effect(Op.Store, b.output, x), x),
    ],
)
def test_an_operand_of_the_wrong_type_is_named(plant):
    b = Sketch()
    plant(b, b.thread)
    assert verify_body(b.module)[0].startswith("wrong types: ")


def test_a_value_from_a_finished_arm_or_from_before_a_break_may_be_used():
    b = Sketch()
    with b.when(is_first(b)):
        early = b.add(b.thread, 1)
    with b.loop(), b.when(is_first(b)):
        late = b.add(early, 1)
        b.leave()
    b.print(late)
    assert verify_body(b.module) == []


def bypass_the_phi(header, then, otherwise, merge):
    merge.nodes[0].args[1] = then.nodes[0]


def kill_an_operand(header, then, otherwise, merge):
    then.nodes[0].live = False


@pytest.mark.parametrize(
    ("plant", "message"),
    [
        (bypass_the_phi, "the definition of operand 1 does not dominate its use: Store"),
        (lambda *blocks: blocks[3].phis[0].args.reverse(), "operand 0 does not dominate its use"),
        (lambda *blocks: blocks[0].nodes.reverse(), "operand 0 does not dominate its use"),
        (kill_an_operand, "operand 0 is no live node"),
        (lambda *blocks: blocks[3].phis[0].args.pop(), "one value for each predecessor"),
        (lambda *blocks: blocks[1].predecessors.clear(), "block 1: its predecessors are not"),
        (lambda *blocks: setattr(blocks[0], "merge", None), "block 3: paths join in it"),
        (lambda *blocks: blocks[0].targets.pop(), "block 0: its branch does not fit"),
        (lambda *blocks: blocks[2].nodes.append(blocks[1].nodes[0]), "stands in two places"),
    ],
)
def test_a_broken_rule_of_the_graph_is_named(plant, message):
    b = Sketch()
    b.print(b.choose(is_first(b), lambda: b.add(b.thread, 1), lambda: b.add(b.thread, 2)))
    graph = construct_ssa(b.module)
    assert verify_graph(b.module, graph) == []
    plant(*graph.blocks)
    assert message in verify_graph(b.module, graph)[0]


def test_a_pointer_that_would_need_a_phi_is_named():
    b = Sketch()
    with b.when(is_first(b)):
        pointer = b.element(b.output, U32)
    b.store(pointer, b.thread)
    assert "a phi of a pointer" in verify_graph(b.module, construct_ssa(b.module))[0]
