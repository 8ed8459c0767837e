; Samples textures of each shape and texel type, with the operand lists of AIR 2.2.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <4 x float> @sample_1d(float %uv, ptr addrspace(1) %floats, ptr addrspace(2) %s) {
  %float.texel.both = call { <4 x float>, i8 } @air.sample_texture_1d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, float %uv, i1 false, i32 0, i1 false, float 0.0, float 0.0, i32 0)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  ret <4 x float> %float.texel
}

define <4 x float> @sample_1d_array(float %uv, ptr addrspace(1) %floats, ptr addrspace(2) %s) {
  %float.texel.both = call { <4 x float>, i8 } @air.sample_texture_1d_array.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, float %uv, i32 1, i1 false, i32 0, i1 false, float 0.0, float 0.0, i32 0)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  ret <4 x float> %float.texel
}

define <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half>, float }> @sample_2d(<2 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %halfs, ptr addrspace(1) %depths, ptr addrspace(2) %s) {
  %float.texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %int.texel.both = call { <4 x i32>, i8 } @air.sample_texture_2d.s.v4i32(ptr addrspace(1) %ints, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %int.texel = extractvalue { <4 x i32>, i8 } %int.texel.both, 0
  %uint.texel.both = call { <4 x i32>, i8 } @air.sample_texture_2d.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %uint.texel = extractvalue { <4 x i32>, i8 } %uint.texel.both, 0
  %half.texel.both = call { <4 x half>, i8 } @air.sample_texture_2d.v4f16(ptr addrspace(1) %halfs, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %half.texel = extractvalue { <4 x half>, i8 } %half.texel.both, 0
  %depth.texel.both = call { float, i8 } @air.sample_depth_2d.f32(ptr addrspace(1) %depths, ptr addrspace(2) %s, i32 1, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %depth.texel = extractvalue { float, i8 } %depth.texel.both, 0
  %out0 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half>, float }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half>, float }> %out0, <4 x i32> %int.texel, 1
  %out2 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half>, float }> %out1, <4 x i32> %uint.texel, 2
  %out3 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half>, float }> %out2, <4 x half> %half.texel, 3
  %out4 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half>, float }> %out3, float %depth.texel, 4
  ret <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half>, float }> %out4
}

define <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half> }> @sample_2d_array(<2 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %halfs, ptr addrspace(2) %s) {
  %float.texel.both = call { <4 x float>, i8 } @air.sample_texture_2d_array.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %int.texel.both = call { <4 x i32>, i8 } @air.sample_texture_2d_array.s.v4i32(ptr addrspace(1) %ints, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %int.texel = extractvalue { <4 x i32>, i8 } %int.texel.both, 0
  %uint.texel.both = call { <4 x i32>, i8 } @air.sample_texture_2d_array.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %uint.texel = extractvalue { <4 x i32>, i8 } %uint.texel.both, 0
  %half.texel.both = call { <4 x half>, i8 } @air.sample_texture_2d_array.v4f16(ptr addrspace(1) %halfs, ptr addrspace(2) %s, <2 x float> %uv, i32 1, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %half.texel = extractvalue { <4 x half>, i8 } %half.texel.both, 0
  %out0 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half> }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half> }> %out0, <4 x i32> %int.texel, 1
  %out2 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half> }> %out1, <4 x i32> %uint.texel, 2
  %out3 = insertvalue <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half> }> %out2, <4 x half> %half.texel, 3
  ret <{ <4 x float>, <4 x i32>, <4 x i32>, <4 x half> }> %out3
}

define <4 x float> @sample_3d(<3 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(2) %s) {
  %float.texel.both = call { <4 x float>, i8 } @air.sample_texture_3d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <3 x float> %uv, i1 true, <3 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  ret <4 x float> %float.texel
}

define <{ <4 x float>, <4 x half> }> @sample_cube(<3 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(1) %halfs, ptr addrspace(2) %s) {
  %float.texel.both = call { <4 x float>, i8 } @air.sample_texture_cube.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <3 x float> %uv, i1 false, float 0.0, float 0.0, i32 0)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %half.texel.both = call { <4 x half>, i8 } @air.sample_texture_cube.v4f16(ptr addrspace(1) %halfs, ptr addrspace(2) %s, <3 x float> %uv, i1 false, float 0.0, float 0.0, i32 0)
  %half.texel = extractvalue { <4 x half>, i8 } %half.texel.both, 0
  %out0 = insertvalue <{ <4 x float>, <4 x half> }> undef, <4 x float> %float.texel, 0
  %out1 = insertvalue <{ <4 x float>, <4 x half> }> %out0, <4 x half> %half.texel, 1
  ret <{ <4 x float>, <4 x half> }> %out1
}

define <4 x float> @sample_2d_grad(<2 x float> %uv, ptr addrspace(1) %floats, ptr addrspace(2) %s) {
  %float.texel.both = call { <4 x float>, i8 } @air.sample_texture_2d_grad.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %s, <2 x float> %uv, <2 x float> <float 0.25, float 0.0>, <2 x float> <float 0.0, float 0.125>, float 0.0, i1 true, <2 x i32> <i32 1, i32 -2>, i32 0)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  ret <4 x float> %float.texel
}

declare { <4 x float>, i8 } @air.sample_texture_1d.v4f32(ptr addrspace(1), ptr addrspace(2), float, i1, i32, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_1d_array.v4f32(ptr addrspace(1), ptr addrspace(2), float, i32, i1, i32, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x i32>, i8 } @air.sample_texture_2d.s.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x i32>, i8 } @air.sample_texture_2d.u.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x half>, i8 } @air.sample_texture_2d.v4f16(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { float, i8 } @air.sample_depth_2d.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_2d_array.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x i32>, i8 } @air.sample_texture_2d_array.s.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x i32>, i8 } @air.sample_texture_2d_array.u.v4i32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x half>, i8 } @air.sample_texture_2d_array.v4f16(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_3d.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, <3 x i32>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_cube.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, float, float, i32)
declare { <4 x half>, i8 } @air.sample_texture_cube.v4f16(ptr addrspace(1), ptr addrspace(2), <3 x float>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.sample_texture_2d_grad.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, <2 x float>, <2 x float>, float, i1, <2 x i32>, i32)

!air.fragment = !{!6, !9, !23, !31, !35, !42, !44}
!air.version = !{!45}
!air.compile_options = !{!46, !47}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!1 = !{!0}
!2 = !{i32 0, !"air.fragment_input", !"generated(2uvf)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float", !"air.arg_name", !"uv"}
!3 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture1d<float, sample>", !"air.arg_name", !"floats"}
!4 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!5 = !{!2, !3, !4}
!6 = !{ptr @sample_1d, !1, !5}
!7 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture1d_array<float, sample>", !"air.arg_name", !"floats"}
!8 = !{!2, !7, !4}
!9 = !{ptr @sample_1d_array, !1, !8}
!10 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"int4", !"air.arg_name", !"int_out"}
!11 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"uint4", !"air.arg_name", !"uint_out"}
!12 = !{!"air.render_target", i32 3, i32 0, !"air.arg_type_name", !"half4", !"air.arg_name", !"half_out"}
!13 = !{!"air.render_target", i32 4, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"depth_out"}
!14 = !{!0, !10, !11, !12, !13}
!15 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!16 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"floats"}
!17 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<int, sample>", !"air.arg_name", !"ints"}
!18 = !{i32 3, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<uint, sample>", !"air.arg_name", !"uints"}
!19 = !{i32 4, !"air.texture", !"air.location_index", i32 3, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<half, sample>", !"air.arg_name", !"halfs"}
!20 = !{i32 5, !"air.texture", !"air.location_index", i32 4, i32 1, !"air.sample", !"air.arg_type_name", !"depth2d<float, sample>", !"air.arg_name", !"depths"}
!21 = !{i32 6, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!22 = !{!15, !16, !17, !18, !19, !20, !21}
!23 = !{ptr @sample_2d, !14, !22}
!24 = !{!0, !10, !11, !12}
!25 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<float, sample>", !"air.arg_name", !"floats"}
!26 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<int, sample>", !"air.arg_name", !"ints"}
!27 = !{i32 3, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<uint, sample>", !"air.arg_name", !"uints"}
!28 = !{i32 4, !"air.texture", !"air.location_index", i32 3, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d_array<half, sample>", !"air.arg_name", !"halfs"}
!29 = !{i32 5, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!30 = !{!15, !25, !26, !27, !28, !29}
!31 = !{ptr @sample_2d_array, !24, !30}
!32 = !{i32 0, !"air.fragment_input", !"generated(2uvDv3_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float3", !"air.arg_name", !"uv"}
!33 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture3d<float, sample>", !"air.arg_name", !"floats"}
!34 = !{!32, !33, !4}
!35 = !{ptr @sample_3d, !1, !34}
!36 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"half4", !"air.arg_name", !"half_out"}
!37 = !{!0, !36}
!38 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube<float, sample>", !"air.arg_name", !"floats"}
!39 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube<half, sample>", !"air.arg_name", !"halfs"}
!40 = !{i32 3, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!41 = !{!32, !38, !39, !40}
!42 = !{ptr @sample_cube, !37, !41}
!43 = !{!15, !16, !4}
!44 = !{ptr @sample_2d_grad, !1, !43}
!45 = !{i32 2, i32 2, i32 0}
!46 = !{!"air.compile.denorms_disable"}
!47 = !{!"air.compile.fast_math_disable"}
