; A vertex and a fragment function as AIR 1.6 describes them.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <{ <4 x float>, <2 x float> }> @transform(<4 x float> %corner, <2 x float> %uv, ptr addrspace(2) %scale) {
  %by = load <4 x float>, ptr addrspace(2) %scale, align 16
  %scaled = fmul fast <4 x float> %corner, %by
  %out0 = insertvalue <{ <4 x float>, <2 x float> }> undef, <4 x float> %scaled, 0
  %out1 = insertvalue <{ <4 x float>, <2 x float> }> %out0, <2 x float> %uv, 1
  ret <{ <4 x float>, <2 x float> }> %out1
}

define <4 x float> @shade(<4 x float> %position, <2 x float> %uv) {
  %wide = shufflevector <2 x float> %uv, <2 x float> undef, <4 x i32> <i32 0, i32 1, i32 1, i32 0>
  %sum = fadd fast <4 x float> %wide, %position
  ret <4 x float> %sum
}

!air.vertex = !{!7}
!air.fragment = !{!13}
!air.version = !{!14}
!air.compile_options = !{!15, !16}

!0 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!1 = !{!"air.vertex_output", !"generated(2uvDv2_f)", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!2 = !{!0, !1}
!3 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"generated(__air_placeholder__)", !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!4 = !{i32 1, !"air.vertex_input", !"air.location_index", i32 3, i32 1, !"generated(__air_placeholder__)", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!5 = !{i32 2, !"air.buffer", !"air.buffer_size", i32 16, !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"scale"}
!6 = !{!3, !4, !5}
!7 = !{ptr @transform, !2, !6}
!8 = !{!"air.render_target", i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!9 = !{!8}
!10 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!11 = !{i32 1, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!12 = !{!10, !11}
!13 = !{ptr @shade, !9, !12}
!14 = !{i32 1, i32 6, i32 0}
!15 = !{!"air.compile.denorms_disable"}
!16 = !{!"air.compile.fast_math_enable"}
