; A pair whose structs differ in order and in members, and whose stages both use buffer 0.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <{ float, <2 x float>, <4 x float>, i32, <4 x float> }> @place(<4 x float> %corner, <2 x float> %uv, ptr addrspace(2) %color) {
  %value = load <4 x float>, ptr addrspace(2) %color, align 16
  %out0 = insertvalue <{ float, <2 x float>, <4 x float>, i32, <4 x float> }> undef, float 7.0, 0
  %out1 = insertvalue <{ float, <2 x float>, <4 x float>, i32, <4 x float> }> %out0, <2 x float> %uv, 1
  %out2 = insertvalue <{ float, <2 x float>, <4 x float>, i32, <4 x float> }> %out1, <4 x float> %corner, 2
  %out3 = insertvalue <{ float, <2 x float>, <4 x float>, i32, <4 x float> }> %out2, i32 -3, 3
  %out4 = insertvalue <{ float, <2 x float>, <4 x float>, i32, <4 x float> }> %out3, <4 x float> %value, 4
  ret <{ float, <2 x float>, <4 x float>, i32, <4 x float> }> %out4
}

define <{ <4 x float>, <2 x float>, i32 }> @paint(<4 x float> %color, i32 %index, <2 x float> %uv, ptr addrspace(2) %tint) {
  %by = load <4 x float>, ptr addrspace(2) %tint, align 16
  %result = fmul <4 x float> %color, %by
  %out0 = insertvalue <{ <4 x float>, <2 x float>, i32 }> undef, <4 x float> %result, 0
  %out1 = insertvalue <{ <4 x float>, <2 x float>, i32 }> %out0, <2 x float> %uv, 1
  %out2 = insertvalue <{ <4 x float>, <2 x float>, i32 }> %out1, i32 %index, 2
  ret <{ <4 x float>, <2 x float>, i32 }> %out2
}

!air.vertex = !{!10}
!air.fragment = !{!20}
!air.version = !{!21}
!air.compile_options = !{!22, !23}

!0 = !{!"air.vertex_output", !"generated(6unreadf)", !"air.arg_type_name", !"float", !"air.arg_name", !"unread"}
!1 = !{!"air.vertex_output", !"generated(2uvDv2_f)", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!2 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!3 = !{!"air.vertex_output", !"user(cell)", !"air.arg_type_name", !"int", !"air.arg_name", !"cell"}
!4 = !{!"air.vertex_output", !"generated(5colorDv4_f)", !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!5 = !{!0, !1, !2, !3, !4}
!6 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!7 = !{i32 1, !"air.vertex_input", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!8 = !{i32 2, !"air.buffer", !"air.buffer_size", i32 16, !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!9 = !{!6, !7, !8}
!10 = !{ptr @place, !5, !9}
!11 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"result"}
!12 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"where"}
!13 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"int", !"air.arg_name", !"which"}
!14 = !{!11, !12, !13}
!15 = !{i32 0, !"air.fragment_input", !"generated(5colorDv4_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!16 = !{i32 1, !"air.fragment_input", !"user(cell)", !"air.flat", !"air.arg_type_name", !"int", !"air.arg_name", !"index"}
!17 = !{i32 2, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!18 = !{i32 3, !"air.buffer", !"air.buffer_size", i32 16, !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"tint"}
!19 = !{!15, !16, !17, !18}
!20 = !{ptr @paint, !14, !19}
!21 = !{i32 2, i32 6, i32 0}
!22 = !{!"air.compile.denorms_disable"}
!23 = !{!"air.compile.fast_math_disable"}
