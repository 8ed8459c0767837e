"""The AIR of a vertex function that draws one triangle over the whole viewport.

With a = index & 1 and b = index >> 1, the position is (4a - 1, 1 - 4b, 0, 1) and each varying is
(2a, 2b, 0, 1), cut to its width.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from metal2vulkan.reflect import Varying

_TEMPLATE: Final = """
target triple = "air64-apple-macosx14.0.0"

define {result} @passthrough(i32 %index) {{
  %a = and i32 %index, 1
  %b = lshr i32 %index, 1
  %a00 = insertelement <4 x i32> <i32 0, i32 0, i32 0, i32 1>, i32 %a, i32 0
  %ab0 = insertelement <4 x i32> %a00, i32 %b, i32 1
  %corner = uitofp <4 x i32> %ab0 to <4 x float>
  %scaled = fmul fast <4 x float> %corner, <float 4.0, float -4.0, float 1.0, float 1.0>
  %position = fadd fast <4 x float> %scaled, <float -1.0, float 1.0, float 0.0, float 0.0>
  %float = fmul fast <4 x float> %corner, <float 2.0, float 2.0, float 1.0, float 1.0>
  %i32 = mul <4 x i32> %ab0, <i32 2, i32 2, i32 1, i32 1>
  %out0 = insertvalue {result} undef, <4 x float> %position, 0
  {body}
  ret {result} %out{count}
}}

!air.vertex = !{{!0}}
!air.compile_options = !{{!1}}
!0 = !{{ptr @passthrough, !{{{outputs}}}, !{{!{{i32 0, !"air.vertex_id"}}}}}}
!1 = !{{!"air.compile.fast_math_enable"}}
"""
_TYPE_NAMES: Final = {"float": "float", "sint": "int", "uint": "uint"}


def _string(text: str) -> str:
    return '!"' + "".join(f"\\{byte:02X}" for byte in text.encode(errors="surrogateescape")) + '"'


def passthrough_air(varyings: Sequence[Varying]) -> str:
    scalars = ["float" if varying.component == "float" else "i32" for varying in varyings]
    types = [
        scalar if varying.lanes == 1 else f"<{varying.lanes} x {scalar}>"
        for scalar, varying in zip(scalars, varyings, strict=True)
    ]
    result = "<{ " + ", ".join(["<4 x float>", *types]) + " }>"
    body, outputs = [], ['!{!"air.position"}']
    for n, (varying, scalar, type) in enumerate(zip(varyings, scalars, types, strict=True), 1):
        source, lanes = f"<4 x {scalar}> %{scalar}", varying.lanes
        if lanes == 1:
            body.append(f"%value{n} = extractelement {source}, i32 0")
        else:
            mask = ", ".join(f"i32 {lane}" for lane in range(lanes))
            body.append(f"%value{n} = shufflevector {source}, {source}, <{lanes} x i32> <{mask}>")
        body.append(f"%out{n} = insertvalue {result} %out{n - 1}, {type} %value{n}, {n}")
        type_name = _TYPE_NAMES[varying.component] + (str(lanes) if lanes > 1 else "")
        words = ["air.vertex_output", varying.tag, "air.arg_type_name", type_name]
        words += ("air.arg_name", varying.name)
        outputs.append("!{" + ", ".join(map(_string, words)) + "}")
    return _TEMPLATE.format(
        result=result, body="\n  ".join(body), count=len(varyings), outputs=", ".join(outputs)
    )
