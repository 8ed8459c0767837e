; Samples textures of each shape and texel type, with the operand lists of AIR 2.8.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <{ <4 x i16>, <4 x i16> }> @sample_2d(<2 x float> %uv, ptr addrspace(1) %shorts, ptr addrspace(1) %ushorts, ptr addrspace(2) %s) {
  %short.texel.both = call { <4 x i16>, i8 } @air.sample_texture_2d.s.v4i16(ptr addrspace(1) %shorts, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %short.texel = extractvalue { <4 x i16>, i8 } %short.texel.both, 0
  %ushort.texel.both = call { <4 x i16>, i8 } @air.sample_texture_2d.u.v4i16(ptr addrspace(1) %ushorts, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %ushort.texel = extractvalue { <4 x i16>, i8 } %ushort.texel.both, 0
  %out0 = insertvalue <{ <4 x i16>, <4 x i16> }> undef, <4 x i16> %short.texel, 0
  %out1 = insertvalue <{ <4 x i16>, <4 x i16> }> %out0, <4 x i16> %ushort.texel, 1
  ret <{ <4 x i16>, <4 x i16> }> %out1
}

define float @sample_2d_array(<2 x float> %uv, ptr addrspace(1) %depths, ptr addrspace(2) %s) {
  %depth.texel.both = call { float, i8 } @air.sample_depth_2d_array.f32(ptr addrspace(1) %depths, ptr addrspace(2) %s, i32 1, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %depth.texel = extractvalue { float, i8 } %depth.texel.both, 0
  ret float %depth.texel
}

define float @sample_cube(<3 x float> %uv, ptr addrspace(1) %depths, ptr addrspace(2) %s) {
  %depth.texel.both = call { float, i8 } @air.sample_depth_cube.f32(ptr addrspace(1) %depths, ptr addrspace(2) %s, i32 1, <3 x float> %uv, i1 false, float 0.0, float 0.0, i32 0)
  %depth.texel = extractvalue { float, i8 } %depth.texel.both, 0
  ret float %depth.texel
}

define <{ <4 x float>, <4 x i32>, float }> @sample_cube_array(<3 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %uints, ptr addrspace(1) %depths, ptr addrspace(2) %s) {
  %float.texel.both = call { <4 x float>, i8 } @air.sample_texture_cube_array.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <3 x float> %uv, i32 1, i1 false, float 0.0, float 0.0, i32 0)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %uint.texel.both = call { <4 x i32>, i8 } @air.sample_texture_cube_array.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %s, <3 x float> %uv, i32 1, i1 false, float 0.0, float 0.0, i32 0)
  %uint.texel = extractvalue { <4 x i32>, i8 } %uint.texel.both, 0
  %depth.texel.both = call { float, i8 } @air.sample_depth_cube_array.f32(ptr addrspace(1) %depths, ptr addrspace(2) %s, i32 1, <3 x float> %uv, i32 1, i1 false, float 0.0, float 0.0, i32 0)
  %depth.texel = extractvalue { float, i8 } %depth.texel.both, 0
  %out0 = insertvalue <{ <4 x float>, <4 x i32>, float }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32>, float }> %out0, <4 x i32> %uint.texel, 1
  %out2 = insertvalue <{ <4 x float>, <4 x i32>, float }> %out1, float %depth.texel, 2
  ret <{ <4 x float>, <4 x i32>, float }> %out2
}

declare { <4 x i16>, i8 } @air.sample_texture_2d.s.v4i16(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x i16>, i8 } @air.sample_texture_2d.u.v4i16(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { float, i8 } @air.sample_depth_2d_array.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x float>, i32, i1, <2 x i32>, i1, float, float, i32)
declare { float, i8 } @air.sample_depth_cube.f32(ptr addrspace(1), ptr addrspace(2), i32, <3 x float>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_cube_array.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i32, i1, float, float, i32)
declare { <4 x i32>, i8 } @air.sample_texture_cube_array.u.v4i32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i32, i1, float, float, i32)
declare { float, i8 } @air.sample_depth_cube_array.f32(ptr addrspace(1), ptr addrspace(2), i32, <3 x float>, i32, i1, float, float, i32)

!air.fragment = !{!8, !14, !18, !28}
!air.version = !{!29}
!air.compile_options = !{!30, !31}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"short4", !"air.arg_name", !"short_out"}
!1 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"ushort4", !"air.arg_name", !"ushort_out"}
!2 = !{!0, !1}
!3 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!4 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<short, sample>", !"air.arg_name", !"shorts"}
!5 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<ushort, sample>", !"air.arg_name", !"ushorts"}
!6 = !{i32 3, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!7 = !{!3, !4, !5, !6}
!8 = !{ptr @sample_2d, !2, !7}
!9 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"depth_out"}
!10 = !{!9}
!11 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"depth2d_array<float, sample>", !"air.arg_name", !"depths"}
!12 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!13 = !{!3, !11, !12}
!14 = !{ptr @sample_2d_array, !10, !13}
!15 = !{i32 0, !"air.fragment_input", !"generated(2uvDv3_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float3", !"air.arg_name", !"uv"}
!16 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"depthcube<float, sample>", !"air.arg_name", !"depths"}
!17 = !{!15, !16, !12}
!18 = !{ptr @sample_cube, !10, !17}
!19 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!20 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"uint4", !"air.arg_name", !"uint_out"}
!21 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"depth_out"}
!22 = !{!19, !20, !21}
!23 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube_array<float, sample>", !"air.arg_name", !"floats"}
!24 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube_array<uint, sample>", !"air.arg_name", !"uints"}
!25 = !{i32 3, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.sample", !"air.arg_type_name", !"depthcube_array<float, sample>", !"air.arg_name", !"depths"}
!26 = !{i32 4, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!27 = !{!15, !23, !24, !25, !26}
!28 = !{ptr @sample_cube_array, !22, !27}
!29 = !{i32 2, i32 8, i32 0}
!30 = !{!"air.compile.denorms_disable"}
!31 = !{!"air.compile.fast_math_disable"}
