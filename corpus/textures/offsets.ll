; Texel offsets. Metal takes any value from -8 to 7, and Vulkan only constants.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

@__air_sampler_state = internal addrspace(2) constant [2 x i64] [i64 34901797601020562, i64 0], align 8

define <4 x float> @constant_2d(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> <i32 -8, i32 7>, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @constant_3d(<3 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_3d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <3 x float> %uv, i1 true, <3 x i32> <i32 1, i32 -1, i32 2>, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @switched_off(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 false, <2 x i32> <i32 3, i32 3>, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @variable_on_level_zero(<2 x float> %uv, ptr addrspace(1) %t, <2 x i32> %n) {
  %low = and <2 x i32> %n, <i32 7, i32 7>
  %offset = sub <2 x i32> %low, <i32 4, i32 4>
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, <2 x float> %uv, i1 true, <2 x i32> %offset, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @variable_on_any_level(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x i32> %n) {
  %low = and <2 x i32> %n, <i32 7, i32 7>
  %offset = sub <2 x i32> %low, <i32 4, i32 4>
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> %offset, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_3d.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, <3 x i32>, i1, float, float, i32)

!air.fragment = !{!6, !10, !11, !14, !17}
!air.sampler_states = !{!18}
!air.version = !{!19}
!air.compile_options = !{!20, !21}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!1 = !{!0}
!2 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!3 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!4 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!5 = !{!2, !3, !4}
!6 = !{ptr @constant_2d, !1, !5}
!7 = !{i32 0, !"air.fragment_input", !"generated(2uvDv3_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float3", !"air.arg_name", !"uv"}
!8 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture3d<float, sample>", !"air.arg_name", !"t"}
!9 = !{!7, !8, !4}
!10 = !{ptr @constant_3d, !1, !9}
!11 = !{ptr @switched_off, !1, !5}
!12 = !{i32 2, !"air.fragment_input", !"generated(1nDv2_i)", !"air.flat", !"air.arg_type_name", !"int2", !"air.arg_name", !"n"}
!13 = !{!2, !3, !12}
!14 = !{ptr @variable_on_level_zero, !1, !13}
!15 = !{i32 3, !"air.fragment_input", !"generated(1nDv2_i)", !"air.flat", !"air.arg_type_name", !"int2", !"air.arg_name", !"n"}
!16 = !{!2, !3, !4, !15}
!17 = !{ptr @variable_on_any_level, !1, !16}
!18 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state}
!19 = !{i32 2, i32 6, i32 0}
!20 = !{!"air.compile.denorms_disable"}
!21 = !{!"air.compile.fast_math_disable"}
