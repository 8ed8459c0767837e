"""Unsigned words become floats with one rounding, also on SwiftShader."""

import numpy as np

from m2v_gates.runner import Launch, run_kernel
from metal2vulkan import TransformOptions, disassemble, translate_reflected_with_options

CONVERTS = """
define void @k(ptr addrspace(1) %words, i32 %i) {
  %at = getelementptr inbounds i32, ptr addrspace(1) %words, i32 %i
  %word = load i32, ptr addrspace(1) %at, align 4
  %x = and i32 %word, MASK
  %real = uitofp i32 %x to float
  store float %real, ptr addrspace(1) %at, align 4
  ret void
}
!air.kernel = !{!0}
!0 = !{ptr @k, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}
!2 = !{i32 1, !"air.thread_position_in_grid"}
"""


def converting(mask, profile="vulkan1.1-plain"):
    text = CONVERTS.replace("MASK", str(mask)).encode()
    return translate_reflected_with_options(text, options=TransformOptions(profile=profile))


def test_words_with_the_top_bit_round_to_nearest(swiftshader):
    words = np.random.default_rng(1).integers(0, 1 << 32, 256, np.uint32)
    words[:4] = 0, 0xFFFFFFFE, 0xC0000080, 0xC00000A0
    result = run_kernel(*converting(-2), Launch({0: words}, groups=4), device=swiftshader)
    expected = (words & 0xFFFFFFFE).astype(np.float64).astype(np.float32)
    assert result.buffers[0].view(np.float32).tolist() == expected.tolist()


def test_only_what_may_round_twice_is_split():
    modules = converting(-2), converting(0x7FFFFFFE), converting(-2, "vulkan1.3")
    assert [disassemble(spirv).count("OpConvertUToF") for spirv, _ in modules] == [2, 1, 1]
