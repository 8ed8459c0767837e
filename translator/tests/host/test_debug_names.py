"""The option `debug_names`."""

import pytest

from metal2vulkan import canonicalize_spirv_bytes, specialize_function_constants
from metal2vulkan.spirv import assemble, decode_string, parse
from metal2vulkan.spirv.names import Op
from translator.tests.cases import Translated, edited

ARGUMENTS = "memory/constant_arguments"
FIRST_WORD = {Op.Name: 1, Op.MemberName: 2}


def names(module):
    found = (each for each in parse(module.spirv).instructions if each.opcode in FIRST_WORD)
    return {decode_string(words[FIRST_WORD[opcode] :]) for opcode, words in found}


def stripped(spirv):
    module = parse(spirv)
    kept = [each for each in module.instructions if each.opcode not in FIRST_WORD]
    return assemble(module._replace(instructions=kept))


@pytest.mark.parametrize(
    ("name", "entry", "options", "expected"),
    [
        (ARGUMENTS, None, {}, "members out out_buffer data params spare i count is.odd"),
        (ARGUMENTS, None, {"dispatch_threads": True}, "dispatch first_threadgroup"),
        (ARGUMENTS, None, {"tier": "bda", "buffer_offsets": True}, "address_table offset_table"),
        (
            ARGUMENTS,
            None,
            {"profile": "vulkan1.1-plain"},
            "params threads_per_threadgroup_x count total_high",
        ),
        ("constants/shared_slots", "staged", {"dense_specialization_ids": True}, "mode"),
        ("constants/either_or_slot", None, {}, "few_or_many"),
        ("constants/vectors", "vectors", {}, "a_bool2_y a_bfloat3_z"),
        ("memory/threadgroup", "bytes_then_words", {}, "given given_bytes"),
        ("graphics/optional", "vertex_open", {}, "color corner tint"),
        ("graphics/fragment_outputs", "dual_source", {}, "color factor result squared"),
        ("textures/argument_buffer", "members", {}, "base color filter material"),
        ("tensors/bound_product", None, {}, "a a_shape"),
    ],
)
def test_names_are_added_and_nothing_else_changes(name, entry, options, expected):
    plain, named = (Translated(name, entry, debug_names=on, **options) for on in (False, True))
    assert set(expected.split()) <= names(named)
    assert names(plain) <= {"bfloat"}  # It marks a constant of that type.
    assert (stripped(named.spirv), named.reflection) == (stripped(plain.spirv), plain.reflection)


def test_a_load_with_no_name_takes_that_of_the_member():
    text = edited(ARGUMENTS, "%count ", "%1 ")
    assert "params.count" in names(Translated(text, None, debug_names=True))


def test_a_phi_has_its_name(kernel):
    body = """
      br label %loop
    loop:
      %trip = phi i32 [0, %entry], [%next, %loop]
      %next = add i32 %trip, 1
      store volatile i32 %trip, ptr addrspace(1) %b0
      %more = icmp ult i32 %next, %i
      br i1 %more, label %loop, label %done
    done:
      ret void"""
    assert {"trip", "next"} <= names(kernel(body).emit(debug_names=True))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (r"a\00b\0A%x = OpNop\FF", "a\\x00b\\x0a%x = OpNop\ufffd"),
        (r"gr\C3\B6\C3\9Fe \22\E2\80\AE", 'größe "\\xe2\\x80\\xae'),
        ("x" * 300_000, "x" * 1000),
    ],
    ids=["control", "unicode", "long"],
)
def test_any_bytes_in_a_name_stay_text(written, expected):
    text = edited(ARGUMENTS, '!"spare"', f'!"{written}"')
    assert expected in names(Translated(text, None, debug_names=True))


def test_a_name_does_not_change_how_a_constant_is_patched():
    text = edited("constants/scalars", '!"a_half"', '!"bfloat"')
    plain, named = (Translated(text, "scalars", debug_names=on) for on in (False, True))
    (index,) = (c.index for c in plain.reflection.function_constants if c.name == "bfloat")
    patched = (specialize_function_constants(m.spirv, {index: 1.5}) for m in (plain, named))
    assert len({canonicalize_spirv_bytes(stripped(spirv)) for spirv in patched}) == 1
