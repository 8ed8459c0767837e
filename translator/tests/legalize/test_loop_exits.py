"""Values that leave a divergent loop do so through a phi of its merge block."""

import numpy as np
import pytest

from m2v_gates.runner import Launch, run_kernel
from metal2vulkan import TransformOptions, translate_reflected_with_options
from metal2vulkan.legalize.loop_exits import leave_loops_through_phis
from metal2vulkan.legalize.rewriting import nodes_in
from metal2vulkan.legalize.ssa import construct_ssa
from metal2vulkan.spirv.names import BuiltIn, Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import U32, Loop, Set, Var
from metal2vulkan.spv.verify import verify_body, verify_graph
from metal2vulkan.target import DEFAULT, PLAIN
from translator.tests.legalize.machine import Sketch, Thread, printed_alone

PREFIX_SUMS = b"""
define void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %i) {
entry:
  br label %sum
sum:
  %n = phi i32 [ 0, %entry ], [ %next, %sum ]
  %before = phi i32 [ 0, %entry ], [ %total, %sum ]
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %n
  %x = load i32, ptr addrspace(1) %from, align 4
  %total = add i32 %before, %x
  %next = add i32 %n, 1
  %more = icmp ult i32 %n, %i
  br i1 %more, label %sum, label %done
done:
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %total, ptr addrspace(1) %to, align 4
  ret void
}
!air.kernel = !{!0}
!0 = !{ptr @k, !{}, !{!1, !2, !3}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write"}
!3 = !{i32 2, !"air.thread_position_in_grid"}
"""


def summing(*, diverges=True, reads=True, waits=False, hands_on=True):
    b = Sketch()
    count, total = b.var(b.u32(0)), b.var(b.u32(0))
    with b.loop():
        term = b.load(b.module.builtin(BuiltIn.LocalInvocationIndex, U32)) if reads else b.thread
        b.set(total, b.add(b.get(total), term))
        b.set(count, b.add(b.get(count), 1))
        b.print(b.get(total))
        if waits:
            b.barrier()
        b.break_if(b.compare(Op.UGreaterThanEqual, b.get(count), b.thread if diverges else 3))
    if hands_on:
        b.print(b.get(total))
    return b.module


def test_a_sum_leaves_through_a_phi():
    module = summing()
    expected = printed_alone(Thread.run_body, module.body)
    assert leave_loops_through_phis(module) and verify_body(module) == []
    graph = construct_ssa(module)
    assert verify_graph(module, graph) == []
    (merge,) = (block.merge for block in graph.blocks if block.latch)
    (phi,) = merge.phis
    assert len(set(phi.args)) == 2
    assert printed_alone(Thread.run_graph, graph) == expected


def test_a_loop_in_another_gets_its_own_count():
    module = summing()
    start, *statements = module.body
    b = Builder(module)
    with b.inside(statements):
        last = b.get(next(each.var for each in reversed(statements) if isinstance(each, Set)))
        b.break_if(b.compare(Op.UGreaterThanEqual, last, 0))
    module.body = [start, Loop(statements), Set(Var(U32), last)]
    assert leave_loops_through_phis(module) and verify_body(module) == []
    assert sum(node.op == Op.BitwiseOr for node in nodes_in(module.body)) == 2


@pytest.mark.parametrize(
    "kind", [{"diverges": False}, {"reads": False}, {"waits": True}, {"hands_on": False}], ids=str
)
def test_other_loops_stay_as_they_are(kind):
    assert not leave_loops_through_phis(summing(**kind))


def test_only_small_subgroups_ask_for_it():
    assert PLAIN.may_be_a_cpu and not DEFAULT.may_be_a_cpu


def test_swiftshader_keeps_the_sums_of_lanes_that_left_early(swiftshader):
    module = translate_reflected_with_options(PREFIX_SUMS, options=TransformOptions(profile=PLAIN))
    terms = np.arange(1, 9, dtype=np.uint32)
    launch = Launch({0: terms, 1: np.zeros_like(terms)}, groups=1, local_size=8)
    assert (
        run_kernel(*module, launch, device=swiftshader).buffers[1].tolist()
        == terms.cumsum().tolist()
    )
