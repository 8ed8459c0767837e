"""Differences between two modules, without id noise."""

import random
import re
from itertools import pairwise

import pytest

from m2v_gates.diffs.alignment import align
from m2v_gates.diffs.modules import module_edits, reflection_edits
from metal2vulkan import disassemble, open_library, tools, translate_sanitized_native

MODULE = """\
; Bound: 20
OpCapability Shader
OpEntryPoint GLCompute %1 "main %2" %2
OpDecorate %2 Binding 0
OpDecorate %12 NoContraction
%3 = OpTypeInt 32 0
%4 = OpTypeStruct %3
%5 = OpTypePointer StorageBuffer %4
%2 = OpVariable %5 StorageBuffer
%6 = OpConstant %3 7
%7 = OpConstant %3 8
%1 = OpFunction %3 None %3
%9 = OpLabel
%10 = OpLoad %3 %2
%11 = OpIAdd %3 %10 %6
%12 = OpIAdd %3 %11 %6
%13 = OpIAdd %3 %12 %7
OpStore %2 %13
OpFunctionEnd
"""


def renumbered(text, seed=0):
    numbers = list(range(1, 100_000))
    random.Random(seed).shuffle(numbers)
    return re.sub(r'"[^"]*"|%(\d+)', lambda m: f"%{numbers[int(m[1])]}" if m[1] else m[0], text)


def changes(old, new):
    """The new module keeps its ids, and the old one gets others."""
    return [(edit.kind, *edit.lines) for edit in module_edits(renumbered(old), new)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("%12 =", "%19 = OpIAdd %3 %10 %6\n%12 =", [("body", "+ %19 = OpIAdd %u32 %10 %u32_7")]),
        ("OpEntry", "OpCapability Int8\nOpEntry", [("capability", "+ OpCapability Int8")]),
        (
            "Binding 0",
            "Binding 1",
            [("interface", "- OpDecorate %2 Binding 0", "+ OpDecorate %2 Binding 1")],
        ),
        ("OpDecorate %12 NoContraction\n", "", [("body", "- OpDecorate %12 NoContraction")]),
        (
            "OpIAdd %3 %11",
            "OpISub %3 %11",
            [("body", "- %12 = OpIAdd %u32 %11 %u32_7", "+ %12 = OpISub %u32 %11 %u32_7")],
        ),
        ("%2 %13", "%2 %12", [("body", "- OpStore %2 %13", "+ OpStore %2 %12")]),
        (
            "%6 = OpConstant %3 7\n%7 = OpConstant %3 8",
            "%7 = OpConstant %3 8\n%6 = OpConstant %3 7",
            [("body", "~ the same declarations in another order")],
        ),
    ],
)
def test_a_change_shows_as_itself_alone(old, new, expected):
    assert changes(MODULE, MODULE.replace(old, new)) == expected


def test_a_constant_with_another_value_shows_in_its_users():
    lines = [line for _, *some in changes(MODULE, MODULE.replace("%3 8", "%3 9")) for line in some]
    assert lines[-2:] == ["- %13 = OpIAdd %u32 %12 %u32_8", "+ %13 = OpIAdd %u32 %12 %u32_9"]


def test_equal_changes_share_a_signature_and_others_do_not():
    def signatures(new):
        return {edit.signature for edit in module_edits(MODULE, new)}

    first, second = (MODULE.replace(f"{n} = OpIAdd", f"{n} = OpISub") for n in ("%11", "%13"))
    assert (
        signatures(first)
        == signatures(second)
        != signatures(MODULE.replace("%11 = OpIAdd", "%11 = OpIMul"))
    )


def test_one_instruction_anywhere_in_a_real_kernel_is_one_line(real):
    entry = open_library(real("msplat")).find("project_and_sh_backward_kernel")
    text = disassemble(translate_sanitized_native(tools.sanitize(entry)))
    lines = text.splitlines()
    sums = [n for n, line in enumerate(lines) if re.search("= Op(FMul|FAdd|Load|Access)", line)]
    for n in random.Random(1).sample(sums, 8):
        copy = re.sub(r"^%\d+", "%99999", lines[n])
        (edit,) = module_edits(
            renumbered(text), "\n".join([*lines[: n + 1], copy, *lines[n + 1 :]])
        )
        assert [line[:2] for line in edit.lines] == ["+ "]


def test_an_opcode_that_turns_into_its_neighbours_is_replaced_in_place(real):
    entry = open_library(real("sdl2")).find("SDL_Copy_vertex")
    text = disassemble(translate_sanitized_native(tools.sanitize(entry)))
    edits = module_edits(renumbered(text), text.replace("OpFMul", "OpFAdd"))
    assert [edit.signature for edit in edits] == ["- OpFMul + OpFAdd"] * text.count("OpFMul")


def test_pairs_are_in_order_and_equal():
    dice = random.Random(2)
    for _ in range(200):
        old, new = ([dice.randrange(4) for _ in range(dice.randrange(30))] for _ in range(2))
        pairs = align([(old, new)], [])
        assert all(old[i] == new[j] for i, j in pairs)
        assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(pairs))
        assert len(align([(old, old)], [])) == len(old)


def test_features_are_capabilities_and_the_rest_of_a_reflection_is_interface():
    old = '{"required_features": ["b"], "local_size": [1]}'
    new = '{"required_features": ["a", "b"], "local_size": [2]}'
    assert [(edit.kind, *edit.lines) for edit in reflection_edits(old, new)] == [
        ("interface", "~ reflection local_size.0: 1 -> 2"),
        ("capability", "~ reflection required_features.a: added True"),
    ]
