; The ways to choose a mip level: bias, level, gradients and a minimum; and in stages with no
; neighbours.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <4 x float> @bias(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 1.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @level(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 true, float 1.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @level_between(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 true, float 0.5, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @level_with_minimum(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 true, float 0.0, float 1.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @bias_with_minimum(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 1.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @cube_with_minimum(<3 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_cube.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <3 x float> %uv, i1 false, float 0.0, float 1.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @gradient_with_minimum(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d_grad.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, <2 x float> <float 0.25, float 0.0>, <2 x float> <float 0.0, float 0.125>, float 0.5, i1 true, <2 x i32> zeroinitializer, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @gradient_2d_array(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d_array_grad.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i32 1, <2 x float> <float 0.25, float 0.0>, <2 x float> <float 0.0, float 0.125>, float 0.0, i1 true, <2 x i32> zeroinitializer, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @gradient_3d(<3 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_3d_grad.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <3 x float> %uv, <3 x float> <float 0.25, float 0.0, float 0.0>, <3 x float> <float 0.0, float 0.125, float 0.0>, float 0.0, i1 true, <3 x i32> zeroinitializer, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @gradient_cube(<3 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_cube_grad.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <3 x float> %uv, <3 x float> <float 0.25, float 0.0, float 0.0>, <3 x float> <float 0.0, float 0.125, float 0.0>, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

; LLVM can merge a call with a level and one with a bias.
define <4 x float> @level_or_bias(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s, i32 %n) {
  %odd = trunc i32 %n to i1
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 %odd, float 1.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @in_vertex(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define void @in_kernel(ptr addrspace(1) %t, ptr addrspace(2) %s, ptr addrspace(1) %out, i32 %i) {
  %x = call float @air.convert.f.f32.u.i32(i32 %i)
  %scaled = fmul float %x, 0.015625
  %u = fadd float %scaled, 0.0078125
  %uv = insertelement <2 x float> <float 0.0, float 0.3125>, float %u, i32 0
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define <{ float, float }> @calculate_lod(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %clamped = call float @air.calculate_clamped_lod_texture_2d(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i32 0)
  %unclamped = call float @air.calculate_unclamped_lod_texture_2d(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i32 0)
  %out0 = insertvalue <{ float, float }> undef, float %clamped, 0
  %out1 = insertvalue <{ float, float }> %out0, float %unclamped, 1
  ret <{ float, float }> %out1
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_cube.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_2d_grad.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, <2 x float>, <2 x float>, float, i1, <2 x i32>, i32)
declare { <4 x float>, i8 } @air.sample_texture_2d_array_grad.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, <2 x float>, <2 x float>, float, i1, <2 x i32>, i32)
declare { <4 x float>, i8 } @air.sample_texture_3d_grad.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, <3 x float>, <3 x float>, float, i1, <3 x i32>, i32)
declare { <4 x float>, i8 } @air.sample_texture_cube_grad.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, <3 x float>, <3 x float>, float, i32)
declare float @air.convert.f.f32.u.i32(i32)
declare float @air.calculate_clamped_lod_texture_2d(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32)
declare float @air.calculate_unclamped_lod_texture_2d(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32)

!air.fragment = !{!6, !7, !8, !9, !10, !14, !15, !18, !21, !22, !25, !29}
!air.vertex = !{!34}
!air.kernel = !{!41}
!air.version = !{!42}
!air.compile_options = !{!43, !44}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!1 = !{!0}
!2 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!3 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!4 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!5 = !{!2, !3, !4}
!6 = !{ptr @bias, !1, !5}
!7 = !{ptr @level, !1, !5}
!8 = !{ptr @level_between, !1, !5}
!9 = !{ptr @level_with_minimum, !1, !5}
!10 = !{ptr @bias_with_minimum, !1, !5}
!11 = !{i32 0, !"air.fragment_input", !"generated(2uvDv3_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float3", !"air.arg_name", !"uv"}
!12 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube<float, sample>", !"air.arg_name", !"t"}
!13 = !{!11, !12, !4}
!14 = !{ptr @cube_with_minimum, !1, !13}
!15 = !{ptr @gradient_with_minimum, !1, !5}
!16 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<float, sample>", !"air.arg_name", !"t"}
!17 = !{!2, !16, !4}
!18 = !{ptr @gradient_2d_array, !1, !17}
!19 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture3d<float, sample>", !"air.arg_name", !"t"}
!20 = !{!11, !19, !4}
!21 = !{ptr @gradient_3d, !1, !20}
!22 = !{ptr @gradient_cube, !1, !13}
!23 = !{i32 3, !"air.fragment_input", !"generated(1nj)", !"air.flat", !"air.arg_type_name", !"uint", !"air.arg_name", !"n"}
!24 = !{!2, !3, !4, !23}
!25 = !{ptr @level_or_bias, !1, !24}
!26 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"clamped_out"}
!27 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"unclamped_out"}
!28 = !{!26, !27}
!29 = !{ptr @calculate_lod, !28, !5}
!30 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!31 = !{!30}
!32 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!33 = !{!32, !3, !4}
!34 = !{ptr @in_vertex, !31, !33}
!35 = !{}
!36 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!37 = !{i32 1, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!38 = !{i32 2, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!39 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!40 = !{!36, !37, !38, !39}
!41 = !{ptr @in_kernel, !35, !40}
!42 = !{i32 2, i32 6, i32 0}
!43 = !{!"air.compile.denorms_disable"}
!44 = !{!"air.compile.fast_math_disable"}
