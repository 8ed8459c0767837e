"""How deep recursion is unrolled, and what is refused. corpus/recursion has the right values."""

import re

import pytest

from metal2vulkan import LimitError, OptionError, TransformOptions, UnsupportedError
from metal2vulkan.ir.ops import Call
from translator.tests.cases import Translated, edited
from translator.tests.programs import command

DECLARATIONS = """
declare void @llvm.sideeffect()
declare float @air.fabs.f32(float)
declare float @air.fract.f32(float)
declare i32 @air.clamp.s.i32(i32, i32, i32)
declare i32 @air.convert.u.i32.f.f32(float)
declare i1 @air.any.v2i1(<2 x i1>)
"""


@pytest.fixture
def cycle(kernel):
    """A kernel that passes `%first` to `f(%x)`, which passes `%next` to itself while `%go` holds.

    `start` may use `%n`, an integer from a buffer, and `%u`, a float. Lines end at a `;` too.
    """

    def make(type, start, step, calls=1):
        call = "".join(f"%r{n} = call i32 @f({type} %next)\n" for n in range(calls))
        helper = f"""define internal i32 @f({type} %x) {{
            call void @llvm.sideeffect(); {step}; br i1 %go, label %more, label %done
            more:; {call} %sum = add i32 %r0, 1; ret i32 %sum
            done:; ret i32 1
        }}"""
        body = f"""%n = load i32, ptr addrspace(1) %b1; %u = load float, ptr addrspace(1) %b1
            {start or f"%first = load {type}, ptr addrspace(1) %b1"}
            %v = call i32 @f({type} %first); store i32 %v, ptr addrspace(1) %b0; ret void"""
        return kernel(body.replace(";", "\n"), outside=(DECLARATIONS + helper).replace(";", "\n"))

    return make


@pytest.fixture
def shallow(monkeypatch):
    """Makes the search for a bound give up sooner."""
    monkeypatch.setattr("metal2vulkan.passes.recursion.MAX_RECURSION_DEPTH", 40)


def copies(program):
    calls = (i for i in program.function.instructions() if isinstance(i, Call))
    return sum(call.callee.symbol == "llvm.sideeffect" for call in calls)


COUNT_DOWN = "%go = icmp ne i32 %x, 0; %next = add i32 %x, -1"
SIGNED_COUNT_DOWN = "%go = icmp sgt i32 %x, 0; %next = add i32 %x, -1"
BOUNDED = {
    "a constant": ("i32", "%first = add i32 5, 0", COUNT_DOWN, 6),
    "a mask": ("i32", "%first = and i32 %n, 3", COUNT_DOWN, 4),
    "a remainder": ("i32", "%first = urem i32 %n, 5", COUNT_DOWN, 5),
    "a shift": ("i32", "%first = lshr i32 %n, 29", COUNT_DOWN, 8),
    "a clamp": ("i32", "%first = call i32 @air.clamp.s.i32(i32 %n, i32 1, i32 6)", COUNT_DOWN, 7),
    "a select": (
        "i32",
        "%c = icmp sgt i32 %n, 2; %first = select i1 %c, i32 2, i32 %n",
        SIGNED_COUNT_DOWN,
        3,
    ),
    "a test in the caller": (
        "i32",
        "%c = icmp ult i32 %n, 3; br i1 %c, label %y, label %z; z:; ret void; y:;"
        "%first = add i32 %n, 0",
        COUNT_DOWN,
        3,
    ),
    "a fraction": (
        "i32",
        "%f = call float @air.fract.f32(float %u); %g = fmul float %f, 3.5;"
        "%first = call i32 @air.convert.u.i32.f.f32(float %g)",
        COUNT_DOWN,
        4,
    ),
    "a byte": ("i8", "", "%go = icmp ne i8 %x, 0; %next = add i8 %x, -1", 256),
    "halving": ("i32", "", "%go = icmp ugt i32 %x, 1; %next = lshr i32 %x, 1", 32),
    "parity": ("i32", "", "%go = trunc i32 %x to i1; %next = add i32 %x, 1", 2),
    "alignment": (
        "i32",
        "",
        "%low = and i32 %x, 3; %go = icmp eq i32 %low, 1; %next = mul i32 %x, 3",
        2,
    ),
    "a range of two tests": (
        "i32",
        "",
        "%a = icmp sgt i32 %x, 10; %b = icmp slt i32 %x, 14; %go = and i1 %a, %b;"
        "%next = add i32 %x, 1",
        4,
    ),
    "the lanes of a vector": (
        "<2 x i32>",
        "%w = load <2 x i32>, ptr addrspace(1) %b1; %first = and <2 x i32> %w, <i32 3, i32 7>",
        "%c = icmp ne <2 x i32> %x, zeroinitializer; %go = call i1 @air.any.v2i1(<2 x i1> %c);"
        "%next = lshr <2 x i32> %x, <i32 1, i32 1>",
        4,
    ),
    "negation": ("float", "", "%go = fcmp olt float %x, 0.0; %next = fneg float %x", 2),
    "fabs": (
        "float",
        "",
        "%go = fcmp olt float %x, -1.0; %next = call float @air.fabs.f32(float %x)",
        2,
    ),
    "a reflection": ("float", "", "%go = fcmp olt float %x, 0.5; %next = fsub float 1.0, %x", 2),
    "a reciprocal": ("float", "", "%go = fcmp ogt float %x, 1.0; %next = fdiv float 1.0, %x", 2),
    "NaN replaced": ("float", "", "%go = fcmp uno float %x, %x; %next = fadd float 1.0, 0.0", 2),
    "no NaN by the flags": (
        "float",
        "",
        "%go = fcmp nnan ult float %x, 0.0; %next = fneg float %x",
        2,
    ),
    "no infinity by the flags": (
        "half",
        "",
        "%go = fcmp fast ogt half %x, 1.0; %next = fmul half %x, 0.5",
        17,
    ),
}
ENDLESS = {
    "any integer": ("i32", "", COUNT_DOWN),
    "a step over zero": (
        "i32",
        "%first = and i32 %n, 3",
        "%go = icmp ne i32 %x, 0; %next = add i32 %x, -2",
    ),
    "a negative remainder": ("i32", "%first = srem i32 %n, 5", COUNT_DOWN),
    "the least integer": ("i32", "", "%go = icmp slt i32 %x, 0; %next = sub nsw i32 0, %x"),
    "a shift of -1": ("i32", "", "%go = icmp ne i32 %x, 0; %next = ashr i32 %x, 1"),
    "one test written both ways": (
        "<2 x i32>",
        "",
        "%a = extractelement <2 x i32> %x, i32 0; %b = extractelement <2 x i32> %x, i32 1;"
        "%less = icmp ult i32 %a, %b; br i1 %less, label %on, label %done;"
        "on:; %go = icmp ugt i32 %b, %a; %next = freeze <2 x i32> %x",
    ),
    "undef": ("i32", "%first = add i32 undef, 0", COUNT_DOWN),
    "NaN": ("float", "", "%go = fcmp ult float %x, 0.0; %next = fneg float %x"),
    "other flags": ("float", "", "%go = fcmp ninf nsz ult float %x, 0.0; %next = fneg float %x"),
    "zero": ("float", "", "%go = fcmp ole float %x, 0.0; %next = fneg float %x"),
    "the mirror itself": ("float", "", "%go = fcmp ole float %x, 0.5; %next = fsub float 1.0, %x"),
    "infinity": ("half", "", "%go = fcmp ogt half %x, 1.0; %next = fmul half %x, 0.5"),
    "a sum that rounds": ("float", "", "%go = fcmp ogt float %x, 0.0; %next = fadd float %x, -1.0"),
}


@pytest.mark.parametrize("name", BOUNDED)
def test_a_cycle_is_unrolled_as_far_as_its_guard_allows(cycle, name):
    *parts, depth = BOUNDED[name]
    program = cycle(*parts).program(recursion_depth=1)
    assert (copies(program), program.assumed_recursion_depth) == (depth, None)


@pytest.mark.parametrize("name", ENDLESS)
def test_a_cycle_that_one_input_never_leaves_is_refused(cycle, name, shallow):
    with pytest.raises(UnsupportedError, match=r"^recursion: f -> f; .* recursion_depth"):
        cycle(*ENDLESS[name]).program()


def test_a_promised_depth_is_stated_in_the_reflection(cycle, shallow):
    endless = cycle(*ENDLESS["any integer"])
    assert copies(endless.program(recursion_depth=5)) == 5
    assert endless.emit(recursion_depth=5).reflection.assumed_recursion_depth == 5
    assert Translated("recursion/given", "elsewhere").reflection.assumed_recursion_depth is None


@pytest.mark.parametrize("depth", [0, -1, 257, 2.0, True, "3"])
def test_a_bad_depth(depth):
    with pytest.raises(OptionError, match="recursion_depth must be from 1 to 256"):
        TransformOptions(recursion_depth=depth)


def test_the_flag(cycle, tmp_path):
    (tmp_path / "f.ll").write_text(cycle(*ENDLESS["any integer"]).text)
    assert command("f.ll", "--recursion-depth", "4").returncode == 0


def test_a_refusal_names_the_constants_that_would_bound_the_depth(shallow):
    with pytest.raises(UnsupportedError, match=r"refine -> refine.* decide it: 0 \(levels\)"):
        Translated("recursion/given", "by_constant")
    with pytest.raises(UnsupportedError) as raised:
        Translated("recursion/given", "by_promise")
    assert not raised.value.constants


def test_a_constant_may_turn_a_cycle_off(shallow):
    call = "  %r = call i32 @triangle(i32 %x)\n"
    test = "%l = load i32, ptr addrspace(2) @levels\n%on = icmp ne i32 %l, 0\n"
    branch = f"br i1 %on, label %yes, label %no\nno:\nret void\nyes:\n{call}"
    text = edited("recursion/given", call, test + branch)
    assert (
        Translated(text, "by_promise", constants={0: 0}).reflection.assumed_recursion_depth is None
    )
    with pytest.raises(UnsupportedError, match="it can be turned off") as raised:
        Translated(text, "by_promise")
    assert [constant.name for constant in raised.value.constants] == ["levels"]


def test_too_many_copies_are_refused_unless_a_depth_is_promised(cycle, monkeypatch):
    monkeypatch.setattr("metal2vulkan.analysis.recursion.walk.MAX_RECURSIVE_CALLS", 100)
    wide = cycle("i32", "%first = and i32 %n, 31", COUNT_DOWN, calls=2)
    with pytest.raises(LimitError, match=r"f -> f: .* more than 100 copies; promise a depth"):
        wide.program()
    with pytest.raises(LimitError, match="give a smaller recursion_depth"):
        wide.program(recursion_depth=7)
    assert copies(wide.program(recursion_depth=6)) == 63


def test_a_store_through_another_pointer_undoes_a_bound(kernel, shallow):
    helper = """define internal void @f(ptr %count, ptr %other) {
        %n = load i32, ptr %count
        %less = sub i32 %n, 1
        store i32 %less, ptr %count
        store i32 2, ptr %other
        %go = icmp ne i32 %n, 0
        br i1 %go, label %more, label %done
    more:
        call void @f(ptr %count, ptr %other)
        br label %done
    done:
        ret void
    }"""
    body = """%a = alloca [2 x i32]
        %b = getelementptr i32, ptr %a, i32 INDEX
        store i32 2, ptr %a
        call void @f(ptr %a, ptr %b)
        ret void"""
    assert kernel(body.replace("INDEX", "1"), outside=helper).emit()
    for index in "0", "%i":
        with pytest.raises(UnsupportedError, match="recursion"):
            kernel(body.replace("INDEX", index), outside=helper).program()


def test_what_a_call_stores_undoes_a_bound(kernel, shallow):
    helper = """define internal void @f(ptr %count, i32 %next) {
        %n = load i32, ptr %count
        store i32 %next, ptr %count
        %go = icmp ne i32 %n, 0
        br i1 %go, label %more, label %done
    more:
        call void @f(ptr %count, i32 %next)
        br label %done
    done:
        ret void
    }"""
    call = "call void @f(ptr %a, i32 %i)\n"
    start = "%a = alloca i32\nstore i32 0, ptr %a\n"
    assert kernel(f"{start}{call}ret void", outside=helper).emit()
    with pytest.raises(UnsupportedError, match="recursion"):
        kernel(f"{start}{call}{call}ret void", outside=helper).program()


def test_a_counter_of_an_irreducible_loop_has_no_bound(cycle, shallow):
    loop = """%odd = trunc i32 %n to i1; br i1 %odd, label %p, label %q
        p:; %a = phi i32 [0, %entry], [%c, %q]; br label %q
        q:; %first = phi i32 [1, %entry], [%a, %p]; %c = add i32 %first, 1
        %stay = icmp ne i32 %c, %n; br i1 %stay, label %p, label %out; out:"""
    with pytest.raises(UnsupportedError, match="recursion"):
        cycle("i32", loop, COUNT_DOWN).program()
    masked = loop.replace("%first", "%b") + "; %first = and i32 %b, 1"
    assert copies(cycle("i32", masked, COUNT_DOWN).program()) == 2


def test_a_call_of_another_type_is_refused(cycle):
    wrong = cycle("i32", "", COUNT_DOWN)
    wrong.text = re.sub(r"@f\(i32 %next\)", "@f()", wrong.text)
    with pytest.raises(UnsupportedError, match="does not fit its function's type: f"):
        wrong.program()
