"""Random programs on the SPIR-V tree, and a plain interpreter for each of the tree's two forms."""

import operator
import random

from metal2vulkan.spirv.names import BuiltIn, MemorySemantics, Op, Scope, StorageClass
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.module import ModuleTree, Surplus
from metal2vulkan.spv.nodes import BOOL, U32, Break, Constant, Everyone, Get, If, Loop, Node, Set

_OPERATIONS = {
    Op.IAdd: operator.add,
    Op.IMul: operator.mul,
    Op.BitwiseAnd: operator.and_,
    Op.BitwiseOr: operator.or_,
    Op.ShiftRightLogical: operator.rshift,
    Op.IEqual: operator.eq,
    Op.INotEqual: operator.ne,
    Op.ULessThan: operator.lt,
    Op.UGreaterThanEqual: operator.ge,
    Op.LogicalAnd: operator.and_,
    Op.LogicalNot: operator.not_,
    Op.Select: lambda condition, a, b: a if condition else b,
}


class Sketch(Builder):
    """A builder on a new module, whose programs read the thread's number and print values."""

    def __init__(self):
        super().__init__(ModuleTree())
        self.module.body = self.body
        self.output = self.module.variable(StorageClass.Output, U32)
        self.thread = self.load(self.module.builtin(BuiltIn.LocalInvocationIndex, U32))

    def print(self, value):
        self.store(self.output, value)

    def keep_threads(self, count, of):
        """Puts the body under the test that masks off a flat workgroup's surplus."""
        statements, self.body = self.body[1:], self.body[:1]
        is_thread = self.compare(Op.ULessThan, self.thread, count)
        self.module.surplus = Surplus(is_thread, self.bits(BOOL, int(count == of)))
        self.module.body = [*self.body, If(is_thread, statements, [])]

    def leave(self):
        self.body.append(Break())

    def barrier(self):
        self.control_barrier(Scope.Workgroup, Scope.Workgroup, MemorySemantics.WorkgroupMemory)

    def meet(self, value):
        """A barrier for the whole threadgroup, after which each active thread prints `value`."""
        with self.everyone() as active:
            self.barrier()
            with self.when(active):
                self.print(value)


class RandomProgram:
    """Nested branches and loops over three variables, in which threads take different paths.

    In a `calm` one, most values are the same in all threads."""

    def __init__(self, seed, meetings=False, calm=False):
        self.rng, self.meetings, self.calm = random.Random(seed), meetings, calm
        b = self.b = Sketch()
        start = b.u32(seed) if calm else b.thread
        self.variables = [b.var(b.add(b.mul(start, 37), n)) for n in range(3)]
        values = self.statements([start, b.u32(seed)], depth=3, in_loop=False)
        for value in (*values[-2:], *map(b.get, self.variables)):
            b.print(value)

    def value(self, values):
        b, rng = self.b, self.rng
        return b.get(rng.choice(self.variables)) if rng.random() < 0.5 else rng.choice(values)

    def condition(self, values):
        value = self.b.thread if self.calm and self.rng.random() < 0.3 else self.value(values)
        bits = self.b.binary(Op.ShiftRightLogical, value, self.rng.randrange(4))
        return self.b.compare(Op.IEqual, self.b.binary(Op.BitwiseAnd, bits, 1), 0)

    def statements(self, values, depth, in_loop):
        """Appends some. Returns `values`, and the results that a thread is sure to have after
        them."""
        b, rng, values = self.b, self.rng, list(values)
        for _ in range(rng.randint(0, 14 if depth == 3 else 4)):
            kind = rng.choice("ssvvpm" + "iiglb" * (depth > 0))
            if kind == "s":
                b.set(rng.choice(self.variables), b.add(b.mul(self.value(values), 3), 1))
            elif kind == "v":
                values.append(b.binary(Op.IAdd, self.value(values), self.value(values)))
            elif kind in "pm":
                (b.meet if kind == "m" and self.meetings else b.print)(self.value(values))
            elif kind == "i":
                branch = b.branch(self.condition(values))
                for arm in (branch.then, branch.otherwise):
                    with b.inside(arm):
                        self.statements(values, depth - 1, in_loop)
            elif kind == "g":  # A use that its definition does not dominate, under the same test.
                condition = self.condition(values)
                with b.when(condition):
                    inner = self.statements(values, depth - 1, in_loop)
                with b.when(condition):
                    b.print(inner[-1])
            elif kind == "l":
                values.append(self.loop(values, depth - 1))
            elif in_loop:
                with b.when(self.condition(values)):
                    self.statements(values, depth - 1, in_loop)
                    b.leave()
        return values

    def loop(self, values, depth):
        """A loop of a few trips. Returns a result from the thread's last trip."""
        b, trips = self.b, self.b.var(self.b.u32(0))
        limit, test_first = b.binary(Op.BitwiseAnd, self.value(values), 3), self.rng.random() < 0.5
        with b.loop():
            trip = b.add(b.get(trips), 1)
            result = b.binary(Op.IAdd, trip, self.value(values))
            b.set(trips, trip)
            done = b.compare(Op.UGreaterThanEqual, trip, limit)
            if test_first:
                b.break_if(done)
            self.statements([*values, result], depth, in_loop=True)
            if not test_first:
                b.break_if(done)
        return result


class Thread:
    """Its `run_` methods are generators that yield each barrier. A missing value is an error."""

    def __init__(self, number, shared=None):
        self.number, self.shared = number, shared
        self.values, self.printed = {}, []

    def of(self, node):
        return node.bits if isinstance(node, Constant) else self.values[node]

    def step(self, node):
        if node.op == Op.ControlBarrier:
            yield node
        elif node.op == Op.Store:
            self.printed.append(self.of(node.args[1]))
        elif node.op == Op.AtomicStore:
            self.shared[node.args[0]] = self.of(node.args[3])
        elif node.op == Op.AtomicIAdd:
            self.shared[node.args[0]] += self.of(node.args[3])
        elif node.op == Op.Load:
            is_input = node.args[0].args[0] == StorageClass.Input
            self.values[node] = self.number if is_input else self.shared[node.args[0]]
        else:
            self.values[node] = _OPERATIONS[node.op](*map(self.of, node.args)) & 0xFFFFFFFF

    def run_body(self, body):
        """Returns whether it met a `Break`. An `Everyone` runs as if the thread were alone."""
        for statement in body:
            if isinstance(statement, Get):
                self.values[statement] = self.values[statement.var]
            elif isinstance(statement, Node):
                yield from self.step(statement)
            elif isinstance(statement, Set):
                self.values[statement.var] = self.of(statement.value)
            elif isinstance(statement, If):
                arm = statement.then if self.of(statement.condition) else statement.otherwise
                if (yield from self.run_body(arm)):
                    return True
            elif isinstance(statement, Loop):
                while not (yield from self.run_body(statement.body)):
                    pass
            elif isinstance(statement, Everyone):
                self.values[statement.active] = True
                yield from self.run_body(statement.body)
            else:
                return True
        return False

    def run_graph(self, graph):
        previous, block = None, graph.blocks[0]
        while True:
            if block.phis:
                edge = block.predecessors.index(previous)
                self.values |= {phi: self.of(phi.args[edge]) for phi in block.phis}
            for node in block.nodes:
                if node.live:
                    yield from self.step(node)
            if not block.targets:
                assert block is graph.exit
                return
            taken = 1 if block.branch and not self.of(block.branch.args[0]) else 0
            previous, block = block, block.targets[taken]


def printed_alone(run, program, threads=8):
    """What each thread prints, with barriers ignored. `run` is one of `Thread`'s methods."""
    group = [Thread(number) for number in range(threads)]
    for thread in group:
        list(run(thread, program))
    return [thread.printed for thread in group]


def printed_together(graph, threads=8):
    """The same for a threadgroup. All of its threads must reach the same barriers in turn."""
    shared = {}
    group = [Thread(number, shared) for number in range(threads)]
    for barriers in zip(*(thread.run_graph(graph) for thread in group), strict=True):
        assert len(set(barriers)) == 1
    return [thread.printed for thread in group]
