; Sizes, levels, layers, samples, and null textures.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @of_2d(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %answer0 = call i32 @air.get_width_texture_2d(ptr addrspace(1) %t, i32 1)
  %answer1 = call i32 @air.get_height_texture_2d(ptr addrspace(1) %t, i32 1)
  %answer2 = call i32 @air.get_num_mip_levels_texture_2d(ptr addrspace(1) %t)
  %null = call i1 @air.is_null_texture_2d(ptr addrspace(1) %t)
  %answer3 = zext i1 %null to i32
  %answers0 = insertelement <4 x i32> zeroinitializer, i32 %answer0, i32 0
  %answers1 = insertelement <4 x i32> %answers0, i32 %answer1, i32 1
  %answers2 = insertelement <4 x i32> %answers1, i32 %answer2, i32 2
  %answers3 = insertelement <4 x i32> %answers2, i32 %answer3, i32 3
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %i
  store <4 x i32> %answers3, ptr addrspace(1) %to, align 16
  ret void
}

define void @of_writable(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %answer0 = call i32 @air.get_width_texture_2d(ptr addrspace(1) %t, i32 0)
  %answer1 = call i32 @air.get_height_texture_2d(ptr addrspace(1) %t, i32 1)
  %answers0 = insertelement <4 x i32> zeroinitializer, i32 %answer0, i32 0
  %answers1 = insertelement <4 x i32> %answers0, i32 %answer1, i32 1
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %i
  store <4 x i32> %answers1, ptr addrspace(1) %to, align 16
  ret void
}

define void @of_cube_array(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %answer0 = call i32 @air.get_width_texture_cube_array(ptr addrspace(1) %t, i32 0)
  %answer1 = call i32 @air.get_array_size_texture_cube_array(ptr addrspace(1) %t)
  %answer2 = call i32 @air.get_num_mip_levels_texture_cube_array(ptr addrspace(1) %t)
  %answers0 = insertelement <4 x i32> zeroinitializer, i32 %answer0, i32 0
  %answers1 = insertelement <4 x i32> %answers0, i32 %answer1, i32 1
  %answers2 = insertelement <4 x i32> %answers1, i32 %answer2, i32 2
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %i
  store <4 x i32> %answers2, ptr addrspace(1) %to, align 16
  ret void
}

define void @of_depth(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %answer0 = call i32 @air.get_width_depth_2d_array(ptr addrspace(1) %t, i32 0)
  %answer1 = call i32 @air.get_height_depth_2d_array(ptr addrspace(1) %t, i32 0)
  %answer2 = call i32 @air.get_array_size_depth_2d_array(ptr addrspace(1) %t)
  %answers0 = insertelement <4 x i32> zeroinitializer, i32 %answer0, i32 0
  %answers1 = insertelement <4 x i32> %answers0, i32 %answer1, i32 1
  %answers2 = insertelement <4 x i32> %answers1, i32 %answer2, i32 2
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %i
  store <4 x i32> %answers2, ptr addrspace(1) %to, align 16
  ret void
}

define <4 x float> @null_texture(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s, i32 %n) {
  %nothing = call ptr addrspace(1) @air.get_null_texture_2d()
  %odd = trunc i32 %n to i1
  %either = select i1 %odd, ptr addrspace(1) %t, ptr addrspace(1) %nothing
  %null = call i1 @air.is_null_texture_2d(ptr addrspace(1) %either)
  br i1 %null, label %missing, label %present
missing:
  ret <4 x float> <float 1.0, float 0.0, float 1.0, float 1.0>
present:
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %either, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 true, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_num_mip_levels_texture_2d(ptr addrspace(1))
declare i1 @air.is_null_texture_2d(ptr addrspace(1))
declare i32 @air.get_width_texture_cube_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_cube_array(ptr addrspace(1))
declare i32 @air.get_num_mip_levels_texture_cube_array(ptr addrspace(1))
declare i32 @air.get_width_depth_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_height_depth_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_depth_2d_array(ptr addrspace(1))
declare ptr addrspace(1) @air.get_null_texture_2d()
declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)

!air.kernel = !{!5, !8, !11, !14}
!air.fragment = !{!22}
!air.version = !{!23}
!air.compile_options = !{!24, !25}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"uint4", !"air.arg_name", !"out"}
!3 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{!1, !2, !3}
!5 = !{ptr @of_2d, !0, !4}
!6 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<half, write>", !"air.arg_name", !"t"}
!7 = !{!6, !2, !3}
!8 = !{ptr @of_writable, !0, !7}
!9 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube_array<float, sample>", !"air.arg_name", !"t"}
!10 = !{!9, !2, !3}
!11 = !{ptr @of_cube_array, !0, !10}
!12 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"depth2d_array<float, sample>", !"air.arg_name", !"t"}
!13 = !{!12, !2, !3}
!14 = !{ptr @of_depth, !0, !13}
!15 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!16 = !{!15}
!17 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!18 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!19 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!20 = !{i32 3, !"air.fragment_input", !"generated(1nj)", !"air.flat", !"air.arg_type_name", !"uint", !"air.arg_name", !"n"}
!21 = !{!17, !18, !19, !20}
!22 = !{ptr @null_texture, !16, !21}
!23 = !{i32 2, i32 6, i32 0}
!24 = !{!"air.compile.denorms_disable"}
!25 = !{!"air.compile.fast_math_disable"}
