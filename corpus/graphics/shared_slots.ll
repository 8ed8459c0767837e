; Attributes, varyings, colours, textures and samplers that share a slot, with the constant left open.
; A `mode` below 1 enables the first, 1 the second, and above 1 the third. Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@mode.MTL_FC_INIT_2_i = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer", align 4
@is_first = internal addrspace(2) global i8 undef, align 1
@is_second = internal addrspace(2) global i8 undef, align 1
@is_third = internal addrspace(2) global i8 undef, align 1
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %mode = load i32, ptr addrspace(2) @mode.MTL_FC_INIT_2_i, align 4
  %below = icmp slt i32 %mode, 1
  %at = icmp eq i32 %mode, 1
  %above = icmp sgt i32 %mode, 1
  %first = zext i1 %below to i8
  %second = zext i1 %at to i8
  %third = zext i1 %above to i8
  store i8 %first, ptr addrspace(2) @is_first, align 1
  store i8 %second, ptr addrspace(2) @is_second, align 1
  store i8 %third, ptr addrspace(2) @is_third, align 1
  ret void
}

; The first two share a variable. The third has another numeric type, and so another location.
define <4 x float> @attributes(<2 x float> %flat, <4 x half> %full, <4 x i32> %fixed, <4 x float> %shift) {
  %first.byte = load i8, ptr addrspace(2) @is_first, align 1
  %first = trunc i8 %first.byte to i1
  %second.byte = load i8, ptr addrspace(2) @is_second, align 1
  %second = trunc i8 %second.byte to i1
  %a = shufflevector <2 x float> %flat, <2 x float> %flat, <4 x i32> <i32 0, i32 1, i32 1, i32 0>
  %b = fpext <4 x half> %full to <4 x float>
  %c = sitofp <4 x i32> %fixed to <4 x float>
  %later = select i1 %second, <4 x float> %b, <4 x float> %c
  %corner = select i1 %first, <4 x float> %a, <4 x float> %later
  %moved = fadd <4 x float> %corner, %shift
  ret <4 x float> %moved
}

; The sidecar gives both outputs one location.
define <{ <4 x float>, <2 x float>, <2 x float> }> @varyings(<4 x float> %corner) {
  %low = shufflevector <4 x float> %corner, <4 x float> %corner, <2 x i32> <i32 0, i32 1>
  %high = shufflevector <4 x float> %corner, <4 x float> %corner, <2 x i32> <i32 2, i32 3>
  %out0 = insertvalue <{ <4 x float>, <2 x float>, <2 x float> }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, <2 x float>, <2 x float> }> %out0, <2 x float> %low, 1
  %out2 = insertvalue <{ <4 x float>, <2 x float>, <2 x float> }> %out1, <2 x float> %high, 2
  ret <{ <4 x float>, <2 x float>, <2 x float> }> %out2
}

; Two outputs for colour 0, and two inputs from it.
define <{ <2 x half>, <4 x float> }> @colors(<4 x float> %color, <2 x half> %narrow, <4 x float> %wide) {
  %swapped = shufflevector <2 x half> %narrow, <2 x half> %narrow, <2 x i32> <i32 1, i32 0>
  %sum = fadd <4 x float> %wide, %color
  %out0 = insertvalue <{ <2 x half>, <4 x float> }> undef, <2 x half> %swapped, 0
  %out1 = insertvalue <{ <2 x half>, <4 x float> }> %out0, <4 x float> %sum, 1
  ret <{ <2 x half>, <4 x float> }> %out1
}

; A module cannot leave the numeric type of a colour open.
define <{ <4 x float>, <4 x i32> }> @mixed_colors(<4 x float> %color) {
  %bits = bitcast <4 x float> %color to <4 x i32>
  %out0 = insertvalue <{ <4 x float>, <4 x i32> }> undef, <4 x float> %color, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32> }> %out0, <4 x i32> %bits, 1
  ret <{ <4 x float>, <4 x i32> }> %out1
}

define <4 x float> @sampled(<2 x float> %uv, ptr addrspace(1) %plain, ptr addrspace(1) %layered, ptr addrspace(2) %one, ptr addrspace(2) %other) {
entry:
  %first.byte = load i8, ptr addrspace(2) @is_first, align 1
  %first = trunc i8 %first.byte to i1
  %second.byte = load i8, ptr addrspace(2) @is_second, align 1
  %second = trunc i8 %second.byte to i1
  br i1 %first, label %flat, label %later
flat:
  %a = call <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1) %plain, ptr addrspace(2) %one, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 true, float 0.0, i32 0)
  ret <4 x float> %a
later:
  br i1 %second, label %layer, label %neither
layer:
  %b = call <4 x float> @air.sample_texture_2d_array.v4f32(ptr addrspace(1) %layered, ptr addrspace(2) %other, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 true, float 0.0, i32 0)
  ret <4 x float> %b
neither:
  %c = shufflevector <2 x float> %uv, <2 x float> %uv, <4 x i32> <i32 0, i32 1, i32 1, i32 0>
  ret <4 x float> %c
}

declare <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, i32)
declare <4 x float> @air.sample_texture_2d_array.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float, i32)

!air.vertex = !{!12, !18}
!air.fragment = !{!26, !31, !40}
!air.version = !{!0}
!air.function_constants = !{!1}
!0 = !{i32 2, i32 6, i32 0}
!1 = !{ptr addrspace(2) @mode.MTL_FC_INIT_2_i, !"int", !"mode", i32 2, i1 true}
!2 = !{ptr addrspace(2) @is_first, !"bool", !"is_first"}
!3 = !{ptr addrspace(2) @is_second, !"bool", !"is_second"}
!4 = !{ptr addrspace(2) @is_third, !"bool", !"is_third"}
!5 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!6 = !{!5}
!7 = !{i32 0, !"air.function_constant", !2, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float2", !"air.arg_name", !"flat"}
!8 = !{i32 1, !"air.function_constant", !3, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"half4", !"air.arg_name", !"full"}
!9 = !{i32 2, !"air.function_constant", !4, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"int4", !"air.arg_name", !"fixed"}
!10 = !{i32 3, !"air.vertex_input", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"shift"}
!11 = !{!7, !8, !9, !10}
!12 = !{ptr @attributes, !6, !11}
!13 = !{!"air.function_constant", !2, !"air.vertex_output", !"user(uv)", !"air.arg_type_name", !"float2", !"air.arg_name", !"low"}
!14 = !{!"air.function_constant", !3, !"air.vertex_output", !"user(uv)", !"air.arg_type_name", !"float2", !"air.arg_name", !"high"}
!15 = !{!5, !13, !14}
!16 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!17 = !{!16}
!18 = !{ptr @varyings, !15, !17}
!19 = !{!"air.function_constant", !2, !"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"half2", !"air.arg_name", !"swapped"}
!20 = !{!"air.function_constant", !3, !"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"sum"}
!21 = !{!19, !20}
!22 = !{i32 0, !"air.fragment_input", !"generated(5colorDv4_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!23 = !{i32 1, !"air.function_constant", !2, !"air.render_target", i32 0, !"air.arg_type_name", !"half2", !"air.arg_name", !"narrow"}
!24 = !{i32 2, !"air.function_constant", !3, !"air.render_target", i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"wide"}
!25 = !{!22, !23, !24}
!26 = !{ptr @colors, !21, !25}
!27 = !{!"air.function_constant", !2, !"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"plain"}
!28 = !{!"air.function_constant", !3, !"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint4", !"air.arg_name", !"bits"}
!29 = !{!27, !28}
!30 = !{!22}
!31 = !{ptr @mixed_colors, !29, !30}
!32 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"result"}
!33 = !{!32}
!34 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!35 = !{i32 1, !"air.function_constant", !2, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"plain"}
!36 = !{i32 2, !"air.function_constant", !3, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<float, sample>", !"air.arg_name", !"layered"}
!37 = !{i32 3, !"air.function_constant", !2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"one"}
!38 = !{i32 4, !"air.function_constant", !3, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"other"}
!39 = !{!34, !35, !36, !37, !38}
!40 = !{ptr @sampled, !33, !39}
