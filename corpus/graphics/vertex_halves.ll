; Halves that a vertex function passes on. A module's inputs and outputs are floats, so each value
; is converted to a half and back, and NVIDIA's compiler skips that unless the module stops it.
; Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <{ <4 x float>, <2 x half> }> @passed_through(<4 x float> %corner, <2 x half> %uv) {
  %out0 = insertvalue <{ <4 x float>, <2 x half> }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, <2 x half> }> %out0, <2 x half> %uv, 1
  ret <{ <4 x float>, <2 x half> }> %out1
}

define <{ <4 x float>, <2 x half> }> @narrowed(<4 x float> %corner, <2 x float> %uv) {
  %third = fmul <2 x float> %uv, <float 0x3FD5555560000000, float 0x3FD5555560000000>
  %narrow = fptrunc <2 x float> %third to <2 x half>
  %out0 = insertvalue <{ <4 x float>, <2 x half> }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, <2 x half> }> %out0, <2 x half> %narrow, 1
  ret <{ <4 x float>, <2 x half> }> %out1
}

!air.vertex = !{!0, !1}
!air.version = !{!10}
!air.compile_options = !{!11}

!0 = !{ptr @passed_through, !2, !3}
!1 = !{ptr @narrowed, !2, !4}
!2 = !{!5, !6}
!3 = !{!7, !8}
!4 = !{!7, !9}
!5 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!6 = !{!"air.vertex_output", !"generated(2uvDv2_Dh)", !"air.arg_type_name", !"half2", !"air.arg_name", !"uv"}
!7 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!8 = !{i32 1, !"air.vertex_input", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"half2", !"air.arg_name", !"uv"}
!9 = !{i32 1, !"air.vertex_input", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!10 = !{i32 2, i32 6, i32 0}
!11 = !{!"air.compile.fast_math_enable"}
