; Samples textures of each shape and texel type, with the operand lists of AIR 1.8.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <4 x float> @sample_1d(float %uv, ptr addrspace(1) %floats, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_1d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, float %uv, i1 false, i32 0, i1 false, float 0.0)
  ret <4 x float> %float.texel
}

define <4 x float> @sample_1d_array(float %uv, ptr addrspace(1) %floats, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_1d_array.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, float %uv, i32 1, i1 false, i32 0, i1 false, float 0.0)
  ret <4 x float> %float.texel
}

define <{ <4 x float>, <4 x i32>, <4 x i32>, float }> @sample_2d(<2 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %depths, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0)
  %int.texel = call <4 x i32> @air.sample_texture_2d.s.v4i32(ptr addrspace(1) %ints, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0)
  %uint.texel = call <4 x i32> @air.sample_texture_2d.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0)
  %depth.texel = call float @air.sample_depth_2d.f32(ptr addrspace(1) %depths, ptr addrspace(2) %s, i32 1, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0)
  %out0 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, float }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, float }> %out0, <4 x i32> %int.texel, 1
  %out2 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, float }> %out1, <4 x i32> %uint.texel, 2
  %out3 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, float }> %out2, float %depth.texel, 3
  ret <{ <4 x float>, <4 x i32>, <4 x i32>, float }> %out3
}

define <{ <4 x float>, <4 x i32>, <4 x i32> }> @sample_2d_array(<2 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_2d_array.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0)
  %int.texel = call <4 x i32> @air.sample_texture_2d_array.s.v4i32(ptr addrspace(1) %ints, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0)
  %uint.texel = call <4 x i32> @air.sample_texture_2d_array.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0)
  %out0 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out0, <4 x i32> %int.texel, 1
  %out2 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out1, <4 x i32> %uint.texel, 2
  ret <{ <4 x float>, <4 x i32>, <4 x i32> }> %out2
}

define <4 x float> @sample_3d(<3 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_3d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <3 x float> %uv, i1 true, <3 x i32> zeroinitializer, i1 false, float 0.0)
  ret <4 x float> %float.texel
}

define <4 x float> @sample_2d_grad(<2 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_2d_grad.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <2 x float> %uv, <2 x float> <float 0.25, float 0.0>, <2 x float> <float 0.0, float 0.125>, i1 true, <2 x i32> <i32 1, i32 -2>)
  ret <4 x float> %float.texel
}

declare <4 x float> @air.sample_texture_1d.v4f32(ptr addrspace(1), ptr addrspace(2), float, i1, i32, i1, float)
declare <4 x float> @air.sample_texture_1d_array.v4f32(ptr addrspace(1), ptr addrspace(2), float, i32, i1, i32, i1, float)
declare <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float)
declare <4 x i32> @air.sample_texture_2d.s.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float)
declare <4 x i32> @air.sample_texture_2d.u.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float)
declare float @air.sample_depth_2d.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x float>, i1, <2 x i32>, i1, float)
declare <4 x float> @air.sample_texture_2d_array.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float)
declare <4 x i32> @air.sample_texture_2d_array.s.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float)
declare <4 x i32> @air.sample_texture_2d_array.u.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float)
declare <4 x float> @air.sample_texture_3d.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, <3 x i32>, i1, float)
declare <4 x float> @air.sample_texture_2d_grad.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, <2 x float>, <2 x float>, i1, <2 x i32>)

!air.fragment = !{!6, !9, !21, !28, !32, !34}
!air.version = !{!35}
!air.compile_options = !{!36, !37}

!0 = !{!"air.render_target", i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!1 = !{!0}
!2 = !{i32 0, !"air.fragment_input", !"generated(2uvf)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float", !"air.arg_name", !"uv"}
!3 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture1d<float, sample>", !"air.arg_name", !"floats"}
!4 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!5 = !{!2, !3, !4}
!6 = !{ptr @sample_1d, !1, !5}
!7 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture1d_array<float, sample>", !"air.arg_name", !"floats"}
!8 = !{!2, !7, !4}
!9 = !{ptr @sample_1d_array, !1, !8}
!10 = !{!"air.render_target", i32 1, !"air.arg_type_name", !"int4", !"air.arg_name", !"int_out"}
!11 = !{!"air.render_target", i32 2, !"air.arg_type_name", !"uint4", !"air.arg_name", !"uint_out"}
!12 = !{!"air.render_target", i32 3, !"air.arg_type_name", !"float", !"air.arg_name", !"depth_out"}
!13 = !{!0, !10, !11, !12}
!14 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!15 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"floats"}
!16 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<int, sample>", !"air.arg_name", !"ints"}
!17 = !{i32 3, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<uint, sample>", !"air.arg_name", !"uints"}
!18 = !{i32 4, !"air.texture", !"air.location_index", i32 3, i32 1, !"air.sample", !"air.arg_type_name", !"depth2d<float, sample>", !"air.arg_name", !"depths"}
!19 = !{i32 5, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!20 = !{!14, !15, !16, !17, !18, !19}
!21 = !{ptr @sample_2d, !13, !20}
!22 = !{!0, !10, !11}
!23 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<float, sample>", !"air.arg_name", !"floats"}
!24 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<int, sample>", !"air.arg_name", !"ints"}
!25 = !{i32 3, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<uint, sample>", !"air.arg_name", !"uints"}
!26 = !{i32 4, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!27 = !{!14, !23, !24, !25, !26}
!28 = !{ptr @sample_2d_array, !22, !27}
!29 = !{i32 0, !"air.fragment_input", !"generated(2uvDv3_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float3", !"air.arg_name", !"uv"}
!30 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture3d<float, sample>", !"air.arg_name", !"floats"}
!31 = !{!29, !30, !4}
!32 = !{ptr @sample_3d, !1, !31}
!33 = !{!14, !15, !4}
!34 = !{ptr @sample_2d_grad, !1, !33}
!35 = !{i32 1, i32 8, i32 0}
!36 = !{!"air.compile.denorms_disable"}
!37 = !{!"air.compile.fast_math_disable"}
