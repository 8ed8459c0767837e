import pytest

from metal2vulkan.analysis.verify import verify
from metal2vulkan.errors import OptionError, UnsupportedError
from metal2vulkan.ir.printer import Printer

OUTSIDE = """
@n.MTL_FC_INIT_3_i = internal addrspace(2) externally_initialized constant i32 undef
@copy = internal addrspace(2) global i32 undef
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
  [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr null }]
declare i1 @air.is_function_constant_defined(ptr addrspace(2))
define internal void @init() {
  %d = call i1 @air.is_function_constant_defined(ptr addrspace(2) @n.MTL_FC_INIT_3_i)
  br i1 %d, label %given, label %default
given:
  %n = load i32, ptr addrspace(2) @n.MTL_FC_INIT_3_i
  %m = sdiv i32 %n, 2
  store i32 %m, ptr addrspace(2) @copy
  ret void
default:
  store i32 9, ptr addrspace(2) @copy
  ret void
}
"""
COPY = "%v = load i32, ptr addrspace(2) @copy\n"
STORE = "store i32 %v, ptr addrspace(1) %b0\nret void"


def test_a_given_constant_is_folded_through_a_branching_initializer(kernel):
    subject = kernel(COPY + STORE, outside=OUTSIDE)
    function = subject.program(constants={3: -7}).function
    (store,) = [instr for block in function.blocks for instr in block.body]
    assert store.args[0].value == -3 & 0xFFFFFFFF
    ids = [c.id for c in subject.emit(constants={3: -7}).reflection.specialization_constants]
    assert ids == [65536, 65537, 65538]


def test_a_constant_that_is_not_given_is_specialized(kernel):
    reflection = kernel(COPY + STORE, outside=OUTSIDE).emit().reflection
    assert [c.id for c in reflection.specialization_constants] == [3, 65536, 65537, 65538, 131084]


@pytest.mark.parametrize("value", [1.5, 1 << 32, (1, 2), b"\0"])
def test_a_value_that_does_not_fit_is_refused(kernel, value):
    with pytest.raises(OptionError, match="bad function constant"):
        kernel(COPY + STORE, outside=OUTSIDE).program(constants={3: value})


@pytest.mark.parametrize("value", [0, 2])
def test_a_loop_entered_by_its_other_entrance_keeps_both_exits(kernel, value):
    body = """%k = load i32, ptr addrspace(2) @copy
      %first = icmp eq i32 %k, 0
      br i1 %first, label %a, label %b
    a:
      %x = load volatile i1, ptr addrspace(1) %b1
      br i1 %x, label %b, label %done
    b:
      %y = load volatile i1, ptr addrspace(1) %b1
      br i1 %y, label %a, label %done
    done:
      %v = phi i32 [ 11, %a ], [ 22, %b ]
    """
    function = kernel(body + STORE, outside=OUTSIDE).program(constants={3: value}).function
    assert verify(function) == []
    (phi,) = function.blocks[-1].phis
    assert sorted(arg.value for arg in phi.args) == [11, 22], str(Printer(function))


def test_a_constant_whose_lanes_are_no_whole_bytes_is_refused(kernel):
    outside = "@n.MTL_FC_INIT_0_b = addrspace(2) externally_initialized constant <2 x i1> undef"
    with pytest.raises(UnsupportedError, match="function constant of an unsupported type"):
        kernel("ret void", outside=outside).program()


@pytest.mark.parametrize(
    ("start", "test", "loops"),
    [
        ("0", "icmp sgt i32 %n, -1", 0),
        ("0", "icmp sgt i32 %n, 0", 1),
        ("%i", "icmp sgt i32 %n, -1", 1),
        ("0", "icmp sgt i32 %n, %i", 1),
    ],
)
def test_only_a_loop_that_always_leaves_in_its_first_test_is_removed(kernel, start, test, loops):
    body = f"""br label %before
    before:
      br label %header
    header:
      %n = phi i32 [ {start}, %before ], [ %next, %body ]
      %leaves = {test}
      br i1 %leaves, label %done, label %body
    body:
      store i32 %n, ptr addrspace(1) %b1
      %next = add i32 %n, 1
      br label %header
    done:
      store i32 %n, ptr addrspace(1) %b0
      ret void"""
    assert kernel(body).listing().count("OpLoopMerge") == loops
