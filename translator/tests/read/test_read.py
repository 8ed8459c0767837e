import pytest

from devtools.samples import ROOT, air, bitcode
from metal2vulkan import TransformOptions, open_library
from metal2vulkan.errors import InputError, LimitError, UnsupportedError
from metal2vulkan.host import pipeline
from metal2vulkan.ir import types
from metal2vulkan.options import Tier
from metal2vulkan.read.llvm import normal_form
from metal2vulkan.read.text import Strings, fields
from metal2vulkan.read.types import TypeReader

BARRIER = "declare i32 @air.wg.barrier(i32, i32)"
STORE = "store i32 %v, ptr addrspace(1) %b0\nret void"


def primary(data, entry=None):
    return pipeline.emit(
        pipeline.prepare(data, entry, None, TransformOptions()), Tier.Primary
    ).spirv


@pytest.mark.parametrize(
    ("text", "size", "align", "offsets"),
    [
        ("<3 x float>", 16, 16, ()),
        ("[3 x float]", 12, 4, ()),
        ("<3 x i8>", 4, 4, ()),
        ("i128", 16, 8, ()),
        ("i24", 4, 4, ()),
        ("{ i8, <3 x half>, i8 }", 24, 8, (0, 8, 16)),
        ("<{ i8, i32, ptr addrspace(1) }>", 13, 1, (0, 1, 5)),
    ],
)
def test_types_have_airs_layout(text, size, align, offsets):
    type = TypeReader({})[text]
    assert (type.size, type.align, type.offsets) == (size, align, offsets)


def test_attributes_before_a_type_are_passed_over():
    assert TypeReader({})["fast noundef range(i32 0, 5) align 4 half"] is types.HALF


def test_fields_split_only_outside_brackets():
    text = "{ <4 x float>, i8 } %a, <2 x i8> <i8 1, i8 2>, 0"
    assert fields(text) == ["{ <4 x float>, i8 } %a", "<2 x i8> <i8 1, i8 2>", "0"]


def test_quoted_text_comes_back_whole():
    strings = Strings('@"a, \\22b\\22" = c"\\00\\\\"')
    assert strings.text == '@"0" = c"1"'
    assert (strings.name('@"0"'), strings.data('c"1"')) == ('a, "b"', b"\0\\")


def test_names_that_look_like_syntax_change_nothing(kernel):
    body = "%p = getelementptr {0}, ptr addrspace(1) %b1, i32 %i, i32 1\nbr label %{1}\n{1}:\n"
    body += "%v = load i32, ptr addrspace(1) %p\n" + STORE
    plain = kernel(body.format("%s", "next"), outside="%s = type { i8, i32 }")
    name = '%"s, !a = { (label %x"'
    odd = kernel(body.format(name, '" ], [ ; to @f("'), outside=name + " = type { i8, i32 }")
    assert primary(odd.text) == primary(plain.text)


@pytest.mark.parametrize(
    ("literal", "bits"),
    [("1.5", 0x3FC00000), ("0xFFF0000000000000", 0xFF800000), ("0x7FF0000020000000", 0x7F800001)],
)
def test_float_constants_keep_their_bits(kernel, literal, bits):
    program = kernel(f"store float {literal}, ptr addrspace(1) %b0\nret void").program()
    assert program.function.blocks[0].body[0].args[0].value == bits


def test_text_and_bitcode_give_the_same_bytes():
    text = (ROOT / "corpus/control/calls.ll").read_text()
    name = pipeline.read_module(text).entries[0].name
    assert primary(text, name) == primary(bitcode(text), name) == primary(air(text), name)


def test_real_kernels_give_the_same_bytes_as_text(real):
    for entry in open_library(real("mlx")).entries[::900]:
        text = normal_form(entry.data)
        assert primary(text) == primary(entry.data), entry.name


def test_noinline_functions_are_inlined(kernel):
    helper = "define internal i32 @f(i32 %x) noinline optnone {\n%y = mul i32 %x, 7\nret i32 %y\n}"
    called = kernel("%v = call i32 @f(i32 %i) noinline\n" + STORE, outside=helper)
    assert primary(called.text) == primary(kernel("%v = mul i32 %i, 7\n" + STORE).text)


def test_recursion_is_refused_by_name(kernel):
    outside = "".join(
        f"define i32 @{a}(i32 %x) {{\n%y = call i32 @{b}(i32 %x)\nret i32 %y\n}}\n"
        for a, b in (("even", "odd"), ("odd", "even"))
    )
    with pytest.raises(UnsupportedError, match=r"recursion: .*even.*odd|recursion: .*odd.*even"):
        kernel("%v = call i32 @even(i32 %i)\n" + STORE, outside=outside).program()
    innocent = "%v = add i32 %i, 1\n" + STORE
    assert primary(kernel(innocent, outside=outside).text) == primary(kernel(innocent).text)


def test_inlining_that_would_explode_is_refused_before_it_starts(kernel):
    outside = "define i32 @f0(i32 %x) {\nret i32 %x\n}\n" + "".join(
        f"define i32 @f{n + 1}(i32 %x) {{\n%y = call i32 @f{n}(i32 %x)\n"
        f"%z = call i32 @f{n}(i32 %y)\nret i32 %z\n}}\n"
        for n in range(40)
    )
    with pytest.raises(LimitError, match="after inlining"):
        kernel("%v = call i32 @f40(i32 %i)\n" + STORE, outside=outside).program()


@pytest.mark.parametrize(
    ("body", "outside", "message"),
    [
        ("%v = va_arg ptr null, i32", "", "instruction va_arg"),
        ("%v = call i32 @air.novel(i32 %i)", "declare i32 @air.novel(i32)", "air.novel"),
        ("%v = call i32 @elsewhere()", "declare i32 @elsewhere()", "does not define: elsewhere"),
        (
            "%v = call i32 @air.simd_shuffle()",
            "declare i32 @air.simd_shuffle()",
            "form of air.simd",
        ),
        ("%f = load ptr, ptr addrspace(1) %b0\n%v = call i32 %f()", "", "indirect call"),
        ("%p = inttoptr i32 %i to ptr\n%v = load i32, ptr %p", "", "pointer from an integer"),
        ("%v = call i32 @air.wg.barrier(i32 2, i32 1)", BARRIER, "form of air.wg.barrier"),
        (
            "%ps = getelementptr i32, ptr addrspace(1) %b0, <2 x i32> <i32 0, i32 1>\n"
            "%p = extractelement <2 x ptr addrspace(1)> %ps, i32 %i\n"
            "%v = load i32, ptr addrspace(1) %p",
            "",
            "vector of pointers",
        ),
        ("%v = load i32, ptr addrspace(1) null", "", "null or undefined pointer"),
    ],
)
def test_what_has_no_translation_is_named(kernel, body, outside, message):
    with pytest.raises(UnsupportedError, match=message):
        kernel(f"{body}\n{STORE}", outside=outside).emit()


def test_a_parameter_without_metadata_is_bad_input(kernel):
    text = kernel("ret void").text.replace("i32 %i)", "i32 %i, i32 %extra)")
    with pytest.raises(InputError, match="each of the 4 parameters"):
        primary(text)


def test_a_switch_may_have_no_case(kernel):
    plain = kernel("%v = add i32 %i, 1\n" + STORE)
    switched = kernel("switch i32 %i, label %n []\nn:\n%v = add i32 %i, 1\n" + STORE)
    assert switched.listing().count("OpIAdd") == plain.listing().count("OpIAdd") == 1
