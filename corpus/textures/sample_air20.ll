; Samples textures of each shape and texel type, with the operand lists of AIR 2.0.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <{ <4 x float>, <4 x i32>, <4 x i32> }> @sample_2d(<2 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %int.texel = call <4 x i32> @air.sample_texture_2d.s.v4i32(ptr addrspace(1) %ints, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %uint.texel = call <4 x i32> @air.sample_texture_2d.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %out0 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out0, <4 x i32> %int.texel, 1
  %out2 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out1, <4 x i32> %uint.texel, 2
  ret <{ <4 x float>, <4 x i32>, <4 x i32> }> %out2
}

define <{ <4 x float>, <4 x i32>, <4 x i32> }> @sample_2d_array(<2 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_2d_array.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %int.texel = call <4 x i32> @air.sample_texture_2d_array.s.v4i32(ptr addrspace(1) %ints, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %uint.texel = call <4 x i32> @air.sample_texture_2d_array.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %out0 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out0, <4 x i32> %int.texel, 1
  %out2 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out1, <4 x i32> %uint.texel, 2
  ret <{ <4 x float>, <4 x i32>, <4 x i32> }> %out2
}

define <{ <4 x float>, <4 x i32>, <4 x i32> }> @sample_3d(<3 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_3d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <3 x float> %uv, i1 true, <3 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %int.texel = call <4 x i32> @air.sample_texture_3d.s.v4i32(ptr addrspace(1) %ints, ptr addrspace(2) %s, <3 x float> %uv, i1 true, <3 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %uint.texel = call <4 x i32> @air.sample_texture_3d.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %s, <3 x float> %uv, i1 true, <3 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %out0 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out0, <4 x i32> %int.texel, 1
  %out2 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out1, <4 x i32> %uint.texel, 2
  ret <{ <4 x float>, <4 x i32>, <4 x i32> }> %out2
}

define <{ <4 x float>, <4 x i32>, <4 x i32> }> @sample_cube(<3 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_cube.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <3 x float> %uv, i1 false, float 0.0, i32 0)
  %int.texel = call <4 x i32> @air.sample_texture_cube.s.v4i32(ptr addrspace(1) %ints, ptr addrspace(2) %s, <3 x float> %uv, i1 false, float 0.0, i32 0)
  %uint.texel = call <4 x i32> @air.sample_texture_cube.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %s, <3 x float> %uv, i1 false, float 0.0, i32 0)
  %out0 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out0, <4 x i32> %int.texel, 1
  %out2 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32> }> %out1, <4 x i32> %uint.texel, 2
  ret <{ <4 x float>, <4 x i32>, <4 x i32> }> %out2
}

define <4 x float> @sample_cube_array(<3 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(2) %s) {
  %float.texel = call <4 x float> @air.sample_texture_cube_array.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <3 x float> %uv, i32 1, i1 false, float 0.0, i32 0)
  ret <4 x float> %float.texel
}

declare <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, i32)
declare <4 x i32> @air.sample_texture_2d.s.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, i32)
declare <4 x i32> @air.sample_texture_2d.u.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, i32)
declare <4 x float> @air.sample_texture_2d_array.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float, i32)
declare <4 x i32> @air.sample_texture_2d_array.s.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float, i32)
declare <4 x i32> @air.sample_texture_2d_array.u.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float, i32)
declare <4 x float> @air.sample_texture_3d.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, <3 x i32>, i1, float, i32)
declare <4 x i32> @air.sample_texture_3d.s.v4i32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, <3 x i32>, i1, float, i32)
declare <4 x i32> @air.sample_texture_3d.u.v4i32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, <3 x i32>, i1, float, i32)
declare <4 x float> @air.sample_texture_cube.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, float, i32)
declare <4 x i32> @air.sample_texture_cube.s.v4i32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, float, i32)
declare <4 x i32> @air.sample_texture_cube.u.v4i32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, float, i32)
declare <4 x float> @air.sample_texture_cube_array.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i32, i1, float, i32)

!air.fragment = !{!10, !15, !21, !26, !31}
!air.version = !{!32}
!air.compile_options = !{!33, !34}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!1 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"int4", !"air.arg_name", !"int_out"}
!2 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"uint4", !"air.arg_name", !"uint_out"}
!3 = !{!0, !1, !2}
!4 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!5 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"floats"}
!6 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<int, sample>", !"air.arg_name", !"ints"}
!7 = !{i32 3, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<uint, sample>", !"air.arg_name", !"uints"}
!8 = !{i32 4, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!9 = !{!4, !5, !6, !7, !8}
!10 = !{ptr @sample_2d, !3, !9}
!11 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<float, sample>", !"air.arg_name", !"floats"}
!12 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<int, sample>", !"air.arg_name", !"ints"}
!13 = !{i32 3, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<uint, sample>", !"air.arg_name", !"uints"}
!14 = !{!4, !11, !12, !13, !8}
!15 = !{ptr @sample_2d_array, !3, !14}
!16 = !{i32 0, !"air.fragment_input", !"generated(2uvDv3_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float3", !"air.arg_name", !"uv"}
!17 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture3d<float, sample>", !"air.arg_name", !"floats"}
!18 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture3d<int, sample>", !"air.arg_name", !"ints"}
!19 = !{i32 3, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.sample", !"air.arg_type_name", !"texture3d<uint, sample>", !"air.arg_name", !"uints"}
!20 = !{!16, !17, !18, !19, !8}
!21 = !{ptr @sample_3d, !3, !20}
!22 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube<float, sample>", !"air.arg_name", !"floats"}
!23 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube<int, sample>", !"air.arg_name", !"ints"}
!24 = !{i32 3, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube<uint, sample>", !"air.arg_name", !"uints"}
!25 = !{!16, !22, !23, !24, !8}
!26 = !{ptr @sample_cube, !3, !25}
!27 = !{!0}
!28 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube_array<float, sample>", !"air.arg_name", !"floats"}
!29 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!30 = !{!16, !28, !29}
!31 = !{ptr @sample_cube_array, !27, !30}
!32 = !{i32 2, i32 0, i32 0}
!33 = !{!"air.compile.denorms_disable"}
!34 = !{!"air.compile.fast_math_disable"}
