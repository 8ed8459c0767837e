; Gathers and depth comparisons.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

@__air_sampler_state = internal addrspace(2) constant [2 x i64] [i64 34901797600559177, i64 0], align 8
@__air_sampler_state.1 = internal addrspace(2) constant [2 x i64] [i64 34901797600758345, i64 0], align 8

define <4 x float> @gather_2d(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.gather_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> <i32 1, i32 -1>, i32 1, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x i32> @gather_uint(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x i32>, i8 } @air.gather_texture_2d.u.v4i32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i32 3, i32 0)
  %texel = extractvalue { <4 x i32>, i8 } %texel.both, 0
  ret <4 x i32> %texel
}

define <4 x half> @gather_half(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x half>, i8 } @air.gather_texture_2d_array.v4f16(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i32 0, i32 0)
  %texel = extractvalue { <4 x half>, i8 } %texel.both, 0
  ret <4 x half> %texel
}

define <4 x float> @gather_cube(<3 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.gather_texture_cube.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <3 x float> %uv, i32 2, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @gather_depth(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.gather_depth_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, i32 1, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @gather_variable_offset(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x i32> %n) {
  %low = and <2 x i32> %n, <i32 7, i32 7>
  %offset = sub <2 x i32> %low, <i32 4, i32 4>
  %texel.both = call { <4 x float>, i8 } @air.gather_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> %offset, i32 0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @gather_variable_component(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s, i32 %n) {
  %component = and i32 %n, 3
  %texel.both = call { <4 x float>, i8 } @air.gather_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i32 %component, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @gather_compare(<2 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { <4 x float>, i8 } @air.gather_compare_depth_2d.f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, i32 1, <2 x float> %uv, float 0.5, i1 true, <2 x i32> zeroinitializer, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define float @compare_2d(<2 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { float, i8 } @air.sample_compare_depth_2d.f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, i32 1, <2 x float> %uv, float 0.5, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { float, i8 } %texel.both, 0
  ret float %texel
}

define float @compare_2d_array(<2 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { float, i8 } @air.sample_compare_depth_2d_array.f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, i32 1, <2 x float> %uv, i32 1, float 0.5, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { float, i8 } %texel.both, 0
  ret float %texel
}

define float @compare_cube(<3 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { float, i8 } @air.sample_compare_depth_cube.f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, i32 1, <3 x float> %uv, float 0.5, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { float, i8 } %texel.both, 0
  ret float %texel
}

define float @compare_cube_array(<3 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { float, i8 } @air.sample_compare_depth_cube_array.f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, i32 1, <3 x float> %uv, i32 1, float 0.5, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { float, i8 } %texel.both, 0
  ret float %texel
}

define float @compare_linear(<2 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { float, i8 } @air.sample_compare_depth_2d.f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.1, i32 1, <2 x float> %uv, float 0.5, i1 true, <2 x i32> <i32 1, i32 0>, i1 true, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { float, i8 } %texel.both, 0
  ret float %texel
}

define float @compare_gradient(<2 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { float, i8 } @air.sample_compare_depth_2d_grad.f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, i32 1, <2 x float> %uv, float 0.25, <2 x float> <float 0.25, float 0.0>, <2 x float> <float 0.0, float 0.125>, float 0.0, i1 true, <2 x i32> zeroinitializer, i32 0)
  %texel = extractvalue { float, i8 } %texel.both, 0
  ret float %texel
}

define float @compare_bound_sampler(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { float, i8 } @air.sample_compare_depth_2d.f32(ptr addrspace(1) %t, ptr addrspace(2) %s, i32 1, <2 x float> %uv, float 0.5, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { float, i8 } %texel.both, 0
  ret float %texel
}

; One Metal sampler that takes two in Vulkan.
define <{ float, float }> @compare_and_sample(<2 x float> %uv, ptr addrspace(1) %t) {
  %lit.both = call { float, i8 } @air.sample_compare_depth_2d.f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, i32 1, <2 x float> %uv, float 0.5, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %lit = extractvalue { float, i8 } %lit.both, 0
  %depth.both = call { float, i8 } @air.sample_depth_2d.f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, i32 1, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %depth = extractvalue { float, i8 } %depth.both, 0
  %out0 = insertvalue <{ float, float }> undef, float %lit, 0
  %out1 = insertvalue <{ float, float }> %out0, float %depth, 1
  ret <{ float, float }> %out1
}

declare { <4 x float>, i8 } @air.gather_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i32, i32)
declare { <4 x i32>, i8 } @air.gather_texture_2d.u.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i32, i32)
declare { <4 x half>, i8 } @air.gather_texture_2d_array.v4f16(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i32, i32)
declare { <4 x float>, i8 } @air.gather_texture_cube.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i32, i32)
declare { <4 x float>, i8 } @air.gather_depth_2d.v4f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x float>, i1, <2 x i32>, i32)
declare { <4 x float>, i8 } @air.gather_compare_depth_2d.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x float>, float, i1, <2 x i32>, i32)
declare { float, i8 } @air.sample_compare_depth_2d.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x float>, float, i1, <2 x i32>, i1, float, float, i32)
declare { float, i8 } @air.sample_compare_depth_2d_array.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x float>, i32, float, i1, <2 x i32>, i1, float, float, i32)
declare { float, i8 } @air.sample_compare_depth_cube.f32(ptr addrspace(1), ptr addrspace(2), i32, <3 x float>, float, i1, float, float, i32)
declare { float, i8 } @air.sample_compare_depth_cube_array.f32(ptr addrspace(1), ptr addrspace(2), i32, <3 x float>, i32, float, i1, float, float, i32)
declare { float, i8 } @air.sample_compare_depth_2d_grad.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x float>, float, <2 x float>, <2 x float>, float, i1, <2 x i32>, i32)
declare { float, i8 } @air.sample_depth_2d.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x float>, i1, <2 x i32>, i1, float, float, i32)

!air.fragment = !{!6, !11, !16, !20, !23, !26, !29, !31, !34, !37, !40, !43, !44, !45, !46, !50}
!air.sampler_states = !{!51, !52}
!air.version = !{!53}
!air.compile_options = !{!54, !55}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!1 = !{!0}
!2 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!3 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!4 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!5 = !{!2, !3, !4}
!6 = !{ptr @gather_2d, !1, !5}
!7 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint4", !"air.arg_name", !"color"}
!8 = !{!7}
!9 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<uint, sample>", !"air.arg_name", !"t"}
!10 = !{!2, !9, !4}
!11 = !{ptr @gather_uint, !8, !10}
!12 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"half4", !"air.arg_name", !"color"}
!13 = !{!12}
!14 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<half, sample>", !"air.arg_name", !"t"}
!15 = !{!2, !14, !4}
!16 = !{ptr @gather_half, !13, !15}
!17 = !{i32 0, !"air.fragment_input", !"generated(2uvDv3_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float3", !"air.arg_name", !"uv"}
!18 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube<float, sample>", !"air.arg_name", !"t"}
!19 = !{!17, !18, !4}
!20 = !{ptr @gather_cube, !1, !19}
!21 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"depth2d<float, sample>", !"air.arg_name", !"t"}
!22 = !{!2, !21, !4}
!23 = !{ptr @gather_depth, !1, !22}
!24 = !{i32 3, !"air.fragment_input", !"generated(1nDv2_i)", !"air.flat", !"air.arg_type_name", !"int2", !"air.arg_name", !"n"}
!25 = !{!2, !3, !4, !24}
!26 = !{ptr @gather_variable_offset, !1, !25}
!27 = !{i32 3, !"air.fragment_input", !"generated(1nj)", !"air.flat", !"air.arg_type_name", !"uint", !"air.arg_name", !"n"}
!28 = !{!2, !3, !4, !27}
!29 = !{ptr @gather_variable_component, !1, !28}
!30 = !{!2, !21}
!31 = !{ptr @gather_compare, !1, !30}
!32 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"color"}
!33 = !{!32}
!34 = !{ptr @compare_2d, !33, !30}
!35 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"depth2d_array<float, sample>", !"air.arg_name", !"t"}
!36 = !{!2, !35}
!37 = !{ptr @compare_2d_array, !33, !36}
!38 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"depthcube<float, sample>", !"air.arg_name", !"t"}
!39 = !{!17, !38}
!40 = !{ptr @compare_cube, !33, !39}
!41 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"depthcube_array<float, sample>", !"air.arg_name", !"t"}
!42 = !{!17, !41}
!43 = !{ptr @compare_cube_array, !33, !42}
!44 = !{ptr @compare_linear, !33, !30}
!45 = !{ptr @compare_gradient, !33, !30}
!46 = !{ptr @compare_bound_sampler, !33, !22}
!47 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"lit_out"}
!48 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"depth_out"}
!49 = !{!47, !48}
!50 = !{ptr @compare_and_sample, !49, !30}
!51 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state}
!52 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state.1}
!53 = !{i32 2, i32 6, i32 0}
!54 = !{!"air.compile.denorms_disable"}
!55 = !{!"air.compile.fast_math_disable"}
