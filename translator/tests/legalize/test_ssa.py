"""SSA construction, and the passes that clean up after it."""

from metal2vulkan.legalize.dead_code import remove_dead_code
from metal2vulkan.legalize.empty_blocks import remove_empty_blocks
from metal2vulkan.legalize.ssa import construct_ssa
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.verify import verify_body, verify_graph
from translator.tests.legalize.machine import RandomProgram, Sketch, Thread, printed_alone


def phis(graph):
    return [phi for block in graph.blocks for phi in block.phis]


def test_random_programs_print_the_same_after_each_pass():
    phi_count = removed = rotated = 0
    for seed in range(400):
        module = RandomProgram(seed).b.module
        assert verify_body(module) == [], seed
        expected = printed_alone(Thread.run_body, module.body)
        graph = construct_ssa(module)
        removed += len(graph.blocks)
        for step in (lambda graph: None, remove_dead_code, remove_empty_blocks):
            step(graph)
            assert verify_graph(module, graph) == [], seed
            assert printed_alone(Thread.run_graph, graph) == expected, seed
        phi_count += len(phis(graph))
        removed -= len(graph.blocks)
        rotated += sum(bool(block.latch and block.latch.branch) for block in graph.blocks)
    assert min(phi_count, removed, rotated) > 100


def test_a_variable_that_two_arms_set_gets_one_phi():
    b = Sketch()
    b.print(b.choose(b.compare(Op.IEqual, b.thread, 0), lambda: b.u32(5), lambda: b.u32(7)))
    (phi,) = phis(construct_ssa(b.module))
    assert [value.bits for value in phi.args] == [5, 7]


def test_a_variable_that_a_construct_does_not_set_passes_it_without_a_phi():
    b = Sketch()
    var = b.var(b.thread)
    for n in range(20):
        with b.count(b.u32(0), b.u32(n)), b.when(b.compare(Op.IEqual, b.thread, n)):
            b.print(b.get(var))
    assert len(phis(construct_ssa(b.module))) == 20  # The loops' own counters.


def test_a_result_from_a_finished_arm_gets_zero_on_the_path_that_skips_it():
    b = Sketch()
    condition = b.compare(Op.IEqual, b.thread, 0)
    with b.when(condition):
        result = b.add(b.thread, 9)
    with b.when(condition):
        b.print(result)
    (phi,) = phis(construct_ssa(b.module))
    assert phi.args == [result, b.u32(0)]


def test_what_no_effect_needs_gets_no_phi_and_is_removed():
    b = Sketch()
    unused = b.var(b.thread)
    with b.count(b.u32(0), b.thread) as trip:
        b.set(unused, b.mul(b.get(unused), 3))
        b.print(trip)
    graph = construct_ssa(b.module)
    remove_dead_code(graph)
    assert len(phis(graph)) == 1
    assert Op.IMul not in [node.op for block in graph.blocks for node in block.nodes]


def test_statements_after_a_loop_with_no_exit_are_left_out():
    b = Sketch()
    with b.loop():
        b.print(b.thread)
    b.print(b.u32(1))
    graph = construct_ssa(b.module)
    assert graph.exit is None and verify_graph(b.module, graph) == []
    assert sum(node.op == Op.Store for block in graph.blocks for node in block.nodes) == 1
