"""One rule makes one group, and another rule or an odd case makes another."""

import pytest

from m2v_gates.diffs.groups import group_cases
from m2v_gates.diffs.modules import module_diff

OPENING = """\
OpCapability Shader
%u = OpTypeInt 32 0
%h = OpTypeInt 16 0
%f = OpTypeFloat 32
%v = OpTypeVector %u 2
%b = OpTypeBool
%p = OpVariable %u Private
%q = OpVariable %u Workgroup
"""


def module(code, decorations=""):
    """`code` has `;` between instructions, sees %x and %y, and makes %r. `u8` is a constant."""
    words = {word for word in code.replace(";", " ").split() if word[1:].lstrip("-").isdecimal()}
    constants = {word for word in words if word[0] in "uhfv"}
    lines = []
    for name in sorted(constants):
        if name[0] == "v":
            lines.append(f"%lane{name} = OpConstant %u {name[1:]}")
            lines.append(f"%{name} = OpConstantComposite %v %lane{name} %lane{name}")
        else:
            lines.append(f"%{name} = OpConstant %{name[0]} {name[1:]}")
    lines += ["%main = OpFunction %u None %u", "%l = OpLabel", "%x = OpLoad %u %p"]
    lines.append("%y = OpLoad %u %q")
    for line in code.split(";"):
        lines.append(" ".join("%" * (word in constants) + word for word in line.split()))
    return decorations + OPENING + "\n".join([*lines, "OpStore %p %r", "OpReturn"])


def groups(*pairs):
    diffs = {f"{n:02}": module_diff(module(a), module(b)) for n, (a, b) in enumerate(pairs)}
    return group_cases(diffs)


def members(found):
    return [sorted(map(int, group.edits)) for group in found]


def shift(factor, count, t="u", x="%x"):
    return f"%r = OpIMul %{t} {x} {t}{factor}", f"%r = OpShiftLeftLogical %{t} {x} {t}{count}"


def negated(x="%x", y="%y"):
    return "%r = OpFSub %f %x %y", f"%n = OpFNegate %f {y}; %r = OpFAdd %f {x} %n"


def masked(mask, t="u", op="OpShiftLeftLogical", y="%y"):
    return f"%r = {op} %{t} %x {y}", f"%m = OpBitwiseAnd %{t} {y} {t}{mask}; %r = {op} %{t} %x %m"


SHIFTS = [shift(2, 1), shift(4, 2), shift(8, 3, "h"), shift(64, 6, "v"), shift(4, 2, x="u2")]
MASKS = [masked(31), masked(15, "h"), masked(31, op="OpShiftRightLogical"), masked(31, y="u31")]
CHAIN = (
    "%a = OpFSub %f %x f1; %c = OpFSub %f %a f2; %r = OpFSub %f %y %c",
    "%n = OpFNegate %f f1; %a = OpFAdd %f %x %n; %m = OpFNegate %f f2; %c = OpFAdd %f %a %m;"
    "%k = OpFNegate %f %c; %r = OpFAdd %f %y %k",
)
NESTED = (
    "%a = OpShiftLeftLogical %u u1 %x; %r = OpShiftRightLogical %u %y %a",
    "%m = OpBitwiseAnd %u %x u31; %a = OpShiftLeftLogical %u u1 %m; %n = OpBitwiseAnd %u %a u31;"
    "%r = OpShiftRightLogical %u %y %n",
)
SWAPS = [(f"%r = OpIAdd %u %x {y}", f"%r = OpIAdd %u {y} %x") for y in ("%y", "u3", "u4")]


@pytest.mark.parametrize(
    ("pairs", "rule"),
    [
        (SHIFTS, "IMul(a, b) -> ShiftLeftLogical(a, log2(b))"),
        ([*MASKS, NESTED], "a -> BitwiseAnd(a, width - 1)"),
        ([negated(), CHAIN], "FSub(a, b) -> FAdd(a, FNegate(b))"),
        (SWAPS, "IAdd(a, b) -> IAdd(b, a)"),
        (
            [(f"%r = OpIAdd %u %x u{n}", f"%r = OpISub %u %x u{2**32 - n}") for n in (1, 7, 9)],
            "IAdd(a, b) -> ISub(a, -b)",
        ),
        (  # No formula is known for the factor, and most cases have the same one.
            [
                (f"%r = OpUDiv %u %x u{n}", f"%r = OpIMul %u %x u{pow(n, -1, 2**32)}")
                for n in (3, 3, 3, 3, 5, 7)
            ],
            "UDiv(a, b) -> IMul(a, ?)",
        ),
        (
            [
                (
                    f"%r = OpAccessChain %u %p {indices}",
                    f"%r = OpInBoundsAccessChain %u %p {indices}",
                )
                for indices in ("%x", "u0 %x %y")
            ],
            "AccessChain(..) -> InBoundsAccessChain(..)",
        ),
    ],
)
def test_constants_types_neighbours_and_counts_split_no_rule(pairs, rule):
    (group,) = groups(*pairs)
    assert group.rules == [rule]


def with_more(pair, old, new):
    return f"{pair[0]}; {old}", f"{pair[1]}; {new}"


@pytest.mark.parametrize(
    ("pairs", "odd"),
    [
        (SHIFTS, shift(16, 5)),
        (SHIFTS, shift(12, 3)),
        (SHIFTS, (shift(8, 3)[0], shift(8, 3, x="%y")[1])),
        (SHIFTS, (shift(8, 3)[0], "%r = OpShiftRightLogical %u %x u3")),
        ([shift(8, 3)] * 2, shift(8, 4)),
        (MASKS, masked(30)),
        ([negated()], negated("%y", "%x")),
        (SWAPS, ("%r = OpISub %u %x %y", "%r = OpISub %u %y %x")),
        (SHIFTS, with_more(shift(8, 3), "OpStore %q %x", "OpStore %q %y")),
        (SHIFTS, with_more(shift(8, 3), "OpStore %q u1", "OpStore %q u2")),
        (SHIFTS, with_more(shift(8, 3), "OpStore %q %x; OpNop", "OpNop")),
        (SHIFTS, with_more(shift(8, 3), "OpStore %q %x Volatile", "OpStore %q %x")),
        (
            SHIFTS,
            with_more(
                shift(8, 3),
                "%z = OpLoad %h %q; OpStore %q %x; OpStore %q %y; OpStore %p %z",
                "OpStore %q %x; OpStore %q %y; %z = OpLoad %h %q; OpStore %p %z",
            ),
        ),
        (
            SHIFTS,
            with_more(
                shift(8, 3),
                "%z = OpIMul %u %y u16; OpStore %q %z",
                "%z = OpShiftLeftLogical %u %y u3; OpStore %q %z",
            ),
        ),
    ],
)
def test_an_odd_case_is_a_group_of_its_own(pairs, odd):
    assert members(groups(*pairs, odd)) == [list(range(len(pairs))), [len(pairs)]]


def test_a_lost_decoration_sets_a_case_apart():
    exact = "OpDecorate %r NoContraction\n"
    old, new = negated()
    found = group_cases(
        {
            "0": module_diff(module(old), module(new)),
            "1": module_diff(module(old, exact), module(new, exact)),
            "2": module_diff(module(old, exact), module(new)),
        }
    )
    assert members(found) == [[0, 1], [2]]
    assert found[1].rules[0] == "- Decorate NoContraction"


def test_two_rules_with_the_same_instructions_are_two_groups():
    def changed(formula):
        return [(f"%r = OpIAdd %u %x u{n}", f"%r = OpIAdd %u %x u{formula(n)}") for n in (3, 5, 9)]

    found = groups(*changed(lambda n: n + 1), *changed(lambda n: 4 * n))
    assert members(found) == [[0, 1, 2], [3, 4, 5]]


def test_cases_that_only_combine_rules_are_one_last_group():
    others = [(f"OpStore %q %{v}", f"OpStore %q %{v} {flag}") for v, flag in ("xA", "yB")]
    same = ("%r = OpNot %u %x",) * 2
    pure = [shift(8, 3), *(with_more(same, *other) for other in others)]
    found = groups(*pure, *(with_more(shift(8, 3), *other) for other in others))
    assert members(found) == [[0], [1], [2], [3, 4]]
    assert found[3].includes == {"03": {0, 1}, "04": {0, 2}}


def test_a_new_empty_block_does_not_hide_swapped_targets():
    def branching(targets, block=""):
        arms = "%t = OpLabel; OpStore %q %x; OpBranch %e; %e = OpLabel; %r = OpNot %u %x"
        return f"OpBranchConditional %x {targets}; {block}{arms}"

    old, empty = branching("%t %e"), "%n = OpLabel; OpBranch %e; "
    right, wrong = branching("%t %n", empty), branching("%n %t", empty)
    assert members(groups((old, right), (old, right), (old, wrong))) == [[0, 1], [2]]
