"""Random recursive programs, as AIR and as NumPy code that runs them on every input.

A program's functions take two bytes `a` and `b`, a half `h`, and a pointer to a byte `m` of the
caller's. Making a piece of a program writes its AIR, and gives the code that computes it.
"""

import itertools
import operator
import random

import numpy as np

U8, I8, F16 = np.uint8, np.int8, np.float16
TYPES = {"a": "i8", "b": "i8", "h": "half", "m": "i8", "own": "i8", "r": "i8", "k": "i8"}
BYTES = (0, 1, 1, 2, 2, 3, 4, 7, 8, 15, 16, 100, 127, 128, 254, 255)
HALVES = (0.0, 0.5, 0.5, 1.0, 1.0, -1.0, 2.0, 3.0, 12.0, -0.25, 6e-8, 60000.0, np.inf)
RELATIONS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt}
RELATIONS |= {"le": operator.le, "gt": operator.gt, "ge": operator.ge}


def signed(function):
    return lambda *xs: function(*(x.view(I8).astype(int) for x in xs)).astype(U8)


def quiet(x):
    return np.where(np.isnan(x), F16(np.nan), x)


BINARY = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
BINARY |= {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
BY_SMALL = {"shl": operator.lshift, "lshr": operator.rshift, "ashr": signed(operator.rshift)}
BY_SMALL |= {"udiv": operator.floordiv, "urem": operator.mod, "srem": signed(np.fmod)}
BY_SMALL |= {"sdiv": signed(lambda x, y: np.trunc(x / y).astype(int))}
FLOAT_BINARY = {"fadd": operator.add, "fsub": operator.sub, "fmul": operator.mul}
FLOAT_BINARY |= {"fdiv": operator.truediv}
CALLS = {
    "i8": {
        "air.min.u.i8": (("i8", "i8"), np.minimum),
        "air.max.s.i8": (("i8", "i8"), signed(np.maximum)),
        "air.abs.s.i8": (("i8",), signed(np.abs)),
        "air.convert.s.i8.f.f16": (
            ("half",),
            lambda x: np.nan_to_num(x).clip(-128, 127).astype(I8).view(U8),
        ),
    },
    "half": {
        "air.fabs.f16": (("half",), np.abs),
        "air.floor.f16": (("half",), np.floor),
        "air.fmin.f16": (("half", "half"), lambda x, y: np.fmin(quiet(x), quiet(y))),
        "air.saturate.f16": (("half",), lambda x: np.fmin(np.fmax(quiet(x), F16(0)), F16(1))),
        "air.convert.f.f16.u.i8": (("i8",), lambda x: x.astype(F16)),
    },
}


class Frame:
    """The variables of one call, for all the inputs that make it."""

    def __init__(self, on_call, place, **values):
        self.on_call, self.place, self.values = on_call, place, values
        self.everyone = np.ones(len(values["a"]), bool)
        self.values |= {name: np.zeros_like(values["a"]) for name in ("own", "r", "k")}

    def assign(self, name, value, active):
        self.values[name] = np.where(active, value, self.values[name])


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.count = self.random.choice((1, 1, 2, 2, 3))
        self.subjects = self.random.choice(("a", "a", "ab", "h", "h", "m", "am", "abhm"))
        """The variables that most guards test."""
        self.lines, self.functions = [], []
        for number in range(self.count):
            self.begin(f"internal i8 @f{number}(i8 %a0, i8 %b0, half %h0, ptr %m)")
            self.functions.append(self.sequence(self.statements(1), self.branch(2, True)))
            self.lines += [f"ret i8 {self.variable('r')[0]}", "}"]
        self.begin(
            "void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i)",
            "%m = alloca i8",
            "%from = getelementptr i32, ptr addrspace(1) %in, i32 %i",
            "%word = load i32, ptr addrspace(1) %from",
            "%low = trunc i32 %word to i16",
            "%h0 = bitcast i16 %low to half",
            "%bytes = bitcast i32 %word to <4 x i8>",
            "%a0 = extractelement <4 x i8> %bytes, i32 2",
            "%b0 = extractelement <4 x i8> %bytes, i32 3",
            "store i8 %b0, ptr %m",
        )
        narrowed = [self.narrowing(name) for name in "abm" if self.random.random() < 0.7]
        self.entry = self.sequence(*narrowed, self.call(0))
        self.lines.append("%to = getelementptr i8, ptr addrspace(1) %out, i32 %i")
        self.lines += [f"store i8 {self.variable('r')[0]}, ptr addrspace(1) %to", "ret void", "}"]

    @property
    def text(self):
        declarations = [
            f"declare {result} @{name}({', '.join(types)})"
            for result, calls in CALLS.items()
            for name, (types, _) in calls.items()
        ]
        buffer = '!"air.buffer", !"air.location_index", i32 {0}, i32 1, !"air.read_write"'
        nodes = [f"!{{i32 {n}, {buffer.format(n)}}}" for n in range(2)]
        nodes.append('!{i32 2, !"air.thread_position_in_grid"}')
        metadata = ["!air.kernel = !{!0}", f"!0 = !{{ptr @k, !{{}}, !{{{', '.join(nodes)}}}}}"]
        return "\n".join([*self.lines, *declarations, *metadata])

    def run(self, words, on_call, place):
        """The result for each input. `on_call(place, name)` is told of each call that is made, and
        gives the callee's `place`."""
        a, b = (words >> 16).astype(U8), (words >> 24).astype(U8)
        frame = Frame(on_call, place, a=a, b=b, h=words.astype(np.uint16).view(F16), m=b)
        with np.errstate(all="ignore"):
            self.entry(frame, frame.everyone)
        return frame.values["r"]

    def begin(self, header, *first):
        self.lines += [f"define {header} {{", *first]
        for name, type in TYPES.items():
            if name != "m":
                start = f"%{name}0" if name in "abh" else 0
                self.lines += [f"%{name} = alloca {type}", f"store {type} {start}, ptr %{name}"]

    # An expression is its text, and a function of a frame.

    def compute(self, text, function, *operands):
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text.format(*(each[0] for each in operands))}")
        return name, lambda frame: function(*(each[1](frame) for each in operands))

    def variable(self, name):
        text = self.compute(f"load {TYPES[name]}, ptr %{name}", None)[0]
        return text, lambda frame: frame.values[name]

    def constant(self, type, choices=None):
        if type == "half":
            value = F16(self.random.choice(HALVES))
            text = f"0xH{value.view(np.uint16):04X}"
        else:
            value = U8(self.random.choice(choices or BYTES))
            text = str(value.view(I8))
        return text, lambda frame: np.full(len(frame.everyone), value)

    def one_in(self, count):
        return not self.random.randrange(count)

    def pick(self, table):
        return self.random.choice(list(table.items()))

    def subject(self):
        return self.random.choice(self.subjects if self.random.random() < 0.85 else list(TYPES))

    def operand(self, type):
        if self.random.random() < 0.75:
            return self.constant(type)
        return self.variable("h" if type == "half" else self.random.choice("abmrk"))

    def expression(self, name, depth):
        """Something that is computed from a variable, and has its type."""
        type, kind = TYPES[name], self.random.random()
        if not depth:
            return self.variable(name)
        x = self.expression(name, self.random.randrange(depth))
        if kind < 0.08:
            operands = self.condition(0), x, self.expression(name, self.random.randrange(depth + 1))
            return self.compute(f"select i1 {{}}, {type} {{}}, {type} {{}}", np.where, *operands)
        if kind < 0.25:
            callee, (types, function) = self.pick(CALLS[type])
            first = x if types[0] == type else self.variable("h" if type == "i8" else "a")
            text = f"call {type} @{callee}({', '.join(t + ' {}' for t in types)})"
            return self.compute(text, function, first, *map(self.operand, types[1:]))
        if type == "half" and kind < 0.4:
            return self.compute("fneg half {}", operator.neg, x)
        if type == "i8" and kind < 0.65:
            op, function = self.pick(BY_SMALL) if kind < 0.5 else ("sub", operator.sub)
            return self.compute(f"{op} i8 {{}}, {{}}", function, x, self.constant(type, (1, 2, 3)))
        op, function = self.pick(BINARY if type == "i8" else FLOAT_BINARY)
        operands = self.random.sample([x, self.operand(type)], 2)
        return self.compute(f"{op} {type} {{}}, {{}}", function, *operands)

    def condition(self, depth):
        if depth and self.random.random() < 0.3:
            op = self.random.choice(("and", "or", "xor"))
            operands = self.condition(depth - 1), self.condition(depth - 1)
            return self.compute(f"{op} i1 {{}}, {{}}", BINARY[op], *operands)
        name, (word, relation) = self.subject(), self.pick(RELATIONS)
        x = self.expression(name, int(self.random.random() < 0.3))
        y, first = self.operand(TYPES[name]), self.random.random() < 0.5
        if name == "h":
            text = f"fcmp {'uo'[first]}{word} half {{}}, {{}}"
            test = lambda x, y: np.where(np.isnan(x) | np.isnan(y), not first, relation(x, y))  # noqa: E731
        elif first or word in ("eq", "ne"):
            text, test = f"icmp {'u' * (word not in 'eq ne')}{word} i8 {{}}, {{}}", relation
        else:
            text, test = f"icmp s{word} i8 {{}}, {{}}", lambda *xs: signed(relation)(*xs) != 0
        return self.compute(text, test, x, y)

    # A statement is a function of a frame and of the inputs that come to it.

    def sequence(self, *statements):
        return lambda frame, active: [each(frame, active) for each in statements]

    def assignment(self, name, value):
        self.lines.append(f"store {TYPES[name]} {value[0]}, ptr %{name}")
        return lambda frame, active: frame.assign(name, value[1](frame), active)

    def narrowing(self, name):
        mask = self.constant("i8", (1, 3, 3, 7, 0x83))
        value = self.compute("and i8 {}, {}", operator.and_, self.variable(name), mask)
        return self.assignment(name, value)

    def statements(self, depth):
        made = []
        for _ in range(self.random.choice((0, 0, 0, 1, 1, 2))):
            name, is_plain = self.subject(), not depth or self.random.random() < 0.6
            made.append(
                self.assignment(name, self.expression(name, 2))
                if is_plain and name != "k"
                else self.branch(1, False)
            )
        return self.sequence(*made)

    def arm(self, label, depth, calls, end):
        self.lines.append(f"{label}:")
        made = [self.statements(depth > 1)]
        if calls and depth > 1 and self.random.random() < 0.5:
            made.append(self.branch(depth - 1, True))
        elif calls:
            following = (len(self.functions) + 1) % self.count  # So all functions form one cycle.
            for callee in following, *self.random.choices(range(self.count), k=self.one_in(4)):
                made.append(self.loop(callee) if self.random.random() < 0.1 else self.call(callee))
        self.lines.append(f"br label %{end}")
        return self.sequence(*made)

    def branch(self, depth, calls):
        """A branch or a switch. With `calls`, one of its arms recurses."""
        end = f"end{next(self.numbers)}"
        if (name := self.subject()) != "h" and self.random.random() < 0.15:
            value, cases = self.expression(name, self.random.randrange(2)), [0, 1, 3]
            listed = " ".join(f"i8 {case}, label %{end}.{n + 1}" for n, case in enumerate(cases))
            self.lines.append(f"switch i8 {value[0]}, label %{end}.0 [{listed}]")
        else:
            value, cases = self.condition(2), [False]
            self.lines.append(f"br i1 {value[0]}, label %{end}.0, label %{end}.1")
        calling = self.random.randrange(len(cases) + 1) if calls else None
        arms = [self.arm(f"{end}.{n}", depth, n == calling, end) for n in range(len(cases) + 1)]
        self.lines.append(f"{end}:")

        def run(frame, active):
            selector = value[1](frame)
            masks = [~np.isin(selector, cases), *(selector == case for case in cases)]
            for arm, mask in zip(arms, masks, strict=True):
                if (active & mask).any():
                    arm(frame, active & mask)

        return run

    def loop(self, callee):
        """for (k = 0; k != (a & 3); ++k) call"""
        label = f"loop{next(self.numbers)}"
        start = self.assignment("k", self.constant("i8", [0]))
        trips = self.compute("and i8 {}, 3", lambda x: x & 3, self.variable("a"))
        self.lines += [f"br label %{label}", f"{label}:"]
        again = self.compute("icmp ne i8 {}, {}", operator.ne, self.variable("k"), trips)
        self.lines += [f"br i1 {again[0]}, label %{label}.body, label %{label}.end"]
        self.lines.append(f"{label}.body:")
        call = self.call(callee, first="k")
        step = self.assignment(
            "k", self.compute("add i8 {}, 1", lambda k: k + 1, self.variable("k"))
        )
        self.lines += [f"br label %{label}", f"{label}.end:"]

        def run(frame, active):
            start(frame, active)
            while (active := active & again[1](frame)).any():
                self.sequence(call, step)(frame, active)

        return run

    def call(self, callee, first=None):
        def argument(name):
            is_changed = self.random.random() < (0.9 if name in self.subjects else 0.2)
            return self.expression(name, self.random.choice((1, 1, 2)) * is_changed)

        cell = self.random.choice(("m", "own"))
        filled = self.assignment(cell, argument("m"))
        a, b, h = argument(first or "a"), argument("b"), argument("h")
        a, b = (b, a) if self.random.random() < 0.15 else (a, b)
        name = f"call{next(self.numbers)}"
        self.lines += [
            f"%{name} = call i8 @f{callee}(i8 {a[0]}, i8 {b[0]}, half {h[0]}, ptr %{cell})",
            f"%{name}.old = load i8, ptr %r",
            f"%{name}.thrice = mul i8 %{name}.old, 3",
            f"%{name}.sum = add i8 %{name}.thrice, %{name}",
            f"%{name}.new = add i8 %{name}.sum, 1",
            f"store i8 %{name}.new, ptr %r",
        ]

        def run(frame, active):
            filled(frame, active)
            given = {
                key: each[1](frame)[active] for key, each in zip("abh", (a, b, h), strict=True)
            }
            place = frame.on_call(frame.place, name)
            inner = Frame(frame.on_call, place, m=frame.values[cell][active], **given)
            self.functions[callee](inner, inner.everyone)
            frame.values[cell], result = frame.values[cell].copy(), frame.values["r"].copy()
            frame.values[cell][active] = inner.values["m"]
            result[active] = result[active] * 3 + inner.values["r"] + 1
            frame.values["r"] = result

        return run
