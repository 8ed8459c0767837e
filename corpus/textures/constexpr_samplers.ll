; constexpr samplers: address modes, filters, borders, clamps and pixel coordinates.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

@__air_sampler_state = internal addrspace(2) constant [2 x i64] [i64 34901797601020506, i64 0], align 8
@__air_sampler_state.1 = internal addrspace(2) constant [2 x i64] [i64 34901797601017856, i64 0], align 8
@__air_sampler_state.2 = internal addrspace(2) constant [2 x i64] [i64 179016985676873728, i64 0], align 8
@__air_sampler_state.3 = internal addrspace(2) constant [2 x i64] [i64 17451689074772553, i64 0], align 8
@__air_sampler_state.4 = internal addrspace(2) constant [2 x i64] [i64 34901797601019977, i64 0], align 8
@__air_sampler_state.5 = internal addrspace(2) constant [2 x i64] [i64 34901797601026121, i64 15360], align 8
@__air_sampler_state.6 = internal addrspace(2) constant [2 x i64] [i64 323132173752732233, i64 0], align 8
@__air_sampler_state.7 = internal addrspace(2) constant [2 x i64] [i64 34901797601050697, i64 0], align 8
@__air_sampler_state.8 = internal addrspace(2) constant [2 x i64] [i64 34901797601053257, i64 0], align 8

define <4 x float> @repeat_and_mirror(<2 x float> %uv, ptr addrspace(1) %t) {
  %wide = fmul <2 x float> %uv, <float 3.0, float -3.0>
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state, <2 x float> %wide, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @clamp_to_zero(<2 x float> %uv, ptr addrspace(1) %t) {
  %wide = fmul <2 x float> %uv, <float 3.0, float -3.0>
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.1, <2 x float> %wide, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @white_border(<2 x float> %uv, ptr addrspace(1) %t) {
  %wide = fmul <2 x float> %uv, <float 3.0, float -3.0>
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.2, <2 x float> %wide, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x i32> @integer_border(<2 x float> %uv, ptr addrspace(1) %t) {
  %wide = fmul <2 x float> %uv, <float 3.0, float -3.0>
  %texel.both = call { <4 x i32>, i8 } @air.sample_texture_2d.u.v4i32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.2, <2 x float> %wide, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x i32>, i8 } %texel.both, 0
  ret <4 x i32> %texel
}

define <4 x float> @trilinear_clamped(<2 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.3, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 true, float 2.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

; Stays on level 0, but minifies.
define <4 x float> @no_mip_filter(<2 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.4, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 true, float 2.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @sampler_bias(<2 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.5, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @minimum(<2 x float> %uv, ptr addrspace(1) %t) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.6, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @pixel_linear(<2 x float> %uv, ptr addrspace(1) %t) {
  %pixels = fmul <2 x float> %uv, <float 8.0, float 8.0>
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.8, <2 x float> %pixels, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @pixel_array_offset(<2 x float> %uv, ptr addrspace(1) %t) {
  %pixels = fmul <2 x float> %uv, <float 8.0, float 8.0>
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d_array.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.7, <2 x float> %pixels, i32 1, i1 true, <2 x i32> <i32 1, i32 0>, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @pixel_gather(<2 x float> %uv, ptr addrspace(1) %t) {
  %pixels = fmul <2 x float> %uv, <float 8.0, float 8.0>
  %texel.both = call { <4 x float>, i8 } @air.gather_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.8, <2 x float> %pixels, i1 true, <2 x i32> zeroinitializer, i32 0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

; Whole numbers lie on the edges of texels, and pick the texel that begins there.
define void @pixel_on_edges(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %x = call float @air.convert.f.f32.u.i32(i32 %i)
  %at = insertelement <2 x float> <float 0.0, float 1.0>, float %x, i32 0
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) @__air_sampler_state.7, <2 x float> %at, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x i32>, i8 } @air.sample_texture_2d.u.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_2d_array.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.gather_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i32, i32)
declare float @air.convert.f.f32.u.i32(i32)

!air.sampler_states = !{!0, !1, !2, !3, !4, !5, !6, !7, !8}
!air.fragment = !{!14, !15, !16, !21, !22, !23, !24, !25, !26, !29, !30}
!air.kernel = !{!36}
!air.version = !{!37}
!air.compile_options = !{!38, !39}

!0 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state}
!1 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state.1}
!2 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state.2}
!3 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state.3}
!4 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state.4}
!5 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state.5}
!6 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state.6}
!7 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state.7}
!8 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state.8}
!9 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!10 = !{!9}
!11 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!12 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!13 = !{!11, !12}
!14 = !{ptr @repeat_and_mirror, !10, !13}
!15 = !{ptr @clamp_to_zero, !10, !13}
!16 = !{ptr @white_border, !10, !13}
!17 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint4", !"air.arg_name", !"color"}
!18 = !{!17}
!19 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<uint, sample>", !"air.arg_name", !"t"}
!20 = !{!11, !19}
!21 = !{ptr @integer_border, !18, !20}
!22 = !{ptr @trilinear_clamped, !10, !13}
!23 = !{ptr @no_mip_filter, !10, !13}
!24 = !{ptr @sampler_bias, !10, !13}
!25 = !{ptr @minimum, !10, !13}
!26 = !{ptr @pixel_linear, !10, !13}
!27 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<float, sample>", !"air.arg_name", !"t"}
!28 = !{!11, !27}
!29 = !{ptr @pixel_array_offset, !10, !28}
!30 = !{ptr @pixel_gather, !10, !13}
!31 = !{}
!32 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!33 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!34 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!35 = !{!32, !33, !34}
!36 = !{ptr @pixel_on_edges, !31, !35}
!37 = !{i32 2, i32 6, i32 0}
!38 = !{!"air.compile.denorms_disable"}
!39 = !{!"air.compile.fast_math_disable"}
