from metal2vulkan.legalize.ssa import construct_ssa
from metal2vulkan.spv.printer import TreePrinter
from translator.tests.legalize.machine import Sketch

DECLARATIONS = [
    "@1: Pointer(Input, u32) = Variable [LocalInvocationIndex]",
    "@2: Pointer(Output, u32) = Variable",
]


def counting():
    b = Sketch()
    b.mul(b.thread, 3)
    with b.count(b.u32(0), b.thread) as trip:
        b.print(trip)
    return b.module


def test_the_structured_form():
    assert TreePrinter(counting()).body().splitlines() == [
        *DECLARATIONS,
        "%1: u32 = Load @1",
        "%2: u32 = IMul %1, u32 3",
        "v1 := u32 0",
        "loop:",
        "  %3: u32 = v1",
        "  %4: bool = UGreaterThanEqual %3, %1",
        "  if %4:",
        "    break",
        "  Store @2, %3",
        "  %5: u32 = IAdd %3, u32 1",
        "  v1 := %5",
    ]


def test_the_graph():
    module = counting()
    assert TreePrinter(module).graph(construct_ssa(module)).splitlines() == [
        *DECLARATIONS,
        "b0:",
        "  %1: u32 = Load @1",
        "  %2: u32 = IMul %1, u32 3  ; dead",
        "  branch -> b1",
        "b1: (merge b6, latch b5)",
        "  %3: u32 = Phi [u32 0, b0], [%4, b5]",
        "  branch -> b2",
        "b2: (merge b4)",
        "  %5: bool = UGreaterThanEqual %3, %1",
        "  branch %5 -> b3, b4",
        "b3:",
        "  branch -> b6",
        "b4:",
        "  Store @2, %3",
        "  %4: u32 = IAdd %3, u32 1",
        "  branch -> b5",
        "b5:",
        "  branch -> b1",
        "b6:",
        "  return",
    ]
