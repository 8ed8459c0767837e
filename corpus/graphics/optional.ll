; Attributes, varyings and render targets that a function constant enables, left open, on and off.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

@_Z6tinted.MTL_FC_INIT_0_b = internal addrspace(2) externally_initialized constant i8 undef, section "air.fc_initializer", align 1
@tinted = internal addrspace(2) global i8 0, align 1
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %tinted.given = load i8, ptr addrspace(2) @_Z6tinted.MTL_FC_INIT_0_b
  %tinted = call i8 @air.normalize_function_constant_predicate.i8(i8 %tinted.given)
  store i8 %tinted, ptr addrspace(2) @tinted
  ret void
}

define <{ <4 x float>, <4 x float>, <4 x float> }> @vertex_open(<4 x float> %corner, <4 x float> %tint) {
  %out0 = insertvalue <{ <4 x float>, <4 x float>, <4 x float> }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float>, <4 x float> }> %out0, <4 x float> %tint, 1
  %out2 = insertvalue <{ <4 x float>, <4 x float>, <4 x float> }> %out1, <4 x float> %corner, 2
  ret <{ <4 x float>, <4 x float>, <4 x float> }> %out2
}

define <{ <4 x float>, <4 x float> }> @fragment_open(<4 x float> %tint, <4 x float> %color) {
  %flag = load i8, ptr addrspace(2) @tinted
  %on = icmp ne i8 %flag, 0
  %tinted = fmul <4 x float> %color, %tint
  %result = select i1 %on, <4 x float> %tinted, <4 x float> %color
  %out0 = insertvalue <{ <4 x float>, <4 x float> }> undef, <4 x float> %result, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float> }> %out0, <4 x float> %color, 1
  ret <{ <4 x float>, <4 x float> }> %out1
}

define <{ <4 x float>, <4 x float>, <4 x float> }> @vertex_on(<4 x float> %corner, <4 x float> %tint) {
  %out0 = insertvalue <{ <4 x float>, <4 x float>, <4 x float> }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float>, <4 x float> }> %out0, <4 x float> %tint, 1
  %out2 = insertvalue <{ <4 x float>, <4 x float>, <4 x float> }> %out1, <4 x float> %corner, 2
  ret <{ <4 x float>, <4 x float>, <4 x float> }> %out2
}

define <{ <4 x float>, <4 x float> }> @fragment_on(<4 x float> %tint, <4 x float> %color) {
  %flag = load i8, ptr addrspace(2) @tinted
  %on = icmp ne i8 %flag, 0
  %tinted = fmul <4 x float> %color, %tint
  %result = select i1 %on, <4 x float> %tinted, <4 x float> %color
  %out0 = insertvalue <{ <4 x float>, <4 x float> }> undef, <4 x float> %result, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float> }> %out0, <4 x float> %color, 1
  ret <{ <4 x float>, <4 x float> }> %out1
}

define <{ <4 x float>, <4 x float>, <4 x float> }> @vertex_off(<4 x float> %corner, <4 x float> %tint) {
  %out0 = insertvalue <{ <4 x float>, <4 x float>, <4 x float> }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float>, <4 x float> }> %out0, <4 x float> %tint, 1
  %out2 = insertvalue <{ <4 x float>, <4 x float>, <4 x float> }> %out1, <4 x float> %corner, 2
  ret <{ <4 x float>, <4 x float>, <4 x float> }> %out2
}

define <{ <4 x float>, <4 x float> }> @fragment_off(<4 x float> %tint, <4 x float> %color) {
  %flag = load i8, ptr addrspace(2) @tinted
  %on = icmp ne i8 %flag, 0
  %tinted = fmul <4 x float> %color, %tint
  %result = select i1 %on, <4 x float> %tinted, <4 x float> %color
  %out0 = insertvalue <{ <4 x float>, <4 x float> }> undef, <4 x float> %result, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float> }> %out0, <4 x float> %color, 1
  ret <{ <4 x float>, <4 x float> }> %out1
}

declare i8 @air.normalize_function_constant_predicate.i8(i8)

!air.function_constants = !{!0}
!air.vertex = !{!9, !10, !11}
!air.fragment = !{!18, !19, !20}
!air.version = !{!21}
!air.compile_options = !{!22, !23}

!0 = !{ptr addrspace(2) @_Z6tinted.MTL_FC_INIT_0_b, !"bool", !"tinted", i32 0, i1 true}
!1 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!2 = !{ptr addrspace(2) @tinted, !"bool", !"tinted"}
!3 = !{!"air.function_constant", !2, !"air.vertex_output", !"generated(4tintDv4_f)", !"air.arg_type_name", !"float4", !"air.arg_name", !"tint"}
!4 = !{!"air.vertex_output", !"generated(5colorDv4_f)", !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!5 = !{!1, !3, !4}
!6 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!7 = !{i32 1, !"air.function_constant", !2, !"air.vertex_input", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"tint"}
!8 = !{!6, !7}
!9 = !{ptr @vertex_open, !5, !8}
!10 = !{ptr @vertex_on, !5, !8}
!11 = !{ptr @vertex_off, !5, !8}
!12 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"result"}
!13 = !{!"air.function_constant", !2, !"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"extra"}
!14 = !{!12, !13}
!15 = !{i32 0, !"air.function_constant", !2, !"air.fragment_input", !"generated(4tintDv4_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"tint"}
!16 = !{i32 1, !"air.fragment_input", !"generated(5colorDv4_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!17 = !{!15, !16}
!18 = !{ptr @fragment_open, !14, !17}
!19 = !{ptr @fragment_on, !14, !17}
!20 = !{ptr @fragment_off, !14, !17}
!21 = !{i32 2, i32 1, i32 0}
!22 = !{!"air.compile.denorms_disable"}
!23 = !{!"air.compile.fast_math_disable"}
