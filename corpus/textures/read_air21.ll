; Thread i reads texel i of textures of one size, with the operand lists of AIR 2.1.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @read_2d(ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %float_out, ptr addrspace(1) %int_out, ptr addrspace(1) %uint_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %float.texel = call <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 0, i32 1)
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %int.texel = call <4 x i32> @air.read_texture_2d.s.v4i32(ptr addrspace(1) %ints, <2 x i32> %at.y, i32 0, i32 1)
  %int.to = getelementptr <4 x i32>, ptr addrspace(1) %int_out, i32 %i
  store <4 x i32> %int.texel, ptr addrspace(1) %int.to, align 16
  %uint.texel = call <4 x i32> @air.read_texture_2d.u.v4i32(ptr addrspace(1) %uints, <2 x i32> %at.y, i32 0, i32 1)
  %uint.to = getelementptr <4 x i32>, ptr addrspace(1) %uint_out, i32 %i
  store <4 x i32> %uint.texel, ptr addrspace(1) %uint.to, align 16
  ret void
}

define void @read_2d_array(ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %float_out, ptr addrspace(1) %int_out, ptr addrspace(1) %uint_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d_array(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d_array(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %layer.count = call i32 @air.get_array_size_texture_2d_array(ptr addrspace(1) %floats)
  %layer = urem i32 %y.rest, %layer.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %float.texel = call <4 x float> @air.read_texture_2d_array.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 %layer, i32 0, i32 1)
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %int.texel = call <4 x i32> @air.read_texture_2d_array.s.v4i32(ptr addrspace(1) %ints, <2 x i32> %at.y, i32 %layer, i32 0, i32 1)
  %int.to = getelementptr <4 x i32>, ptr addrspace(1) %int_out, i32 %i
  store <4 x i32> %int.texel, ptr addrspace(1) %int.to, align 16
  %uint.texel = call <4 x i32> @air.read_texture_2d_array.u.v4i32(ptr addrspace(1) %uints, <2 x i32> %at.y, i32 %layer, i32 0, i32 1)
  %uint.to = getelementptr <4 x i32>, ptr addrspace(1) %uint_out, i32 %i
  store <4 x i32> %uint.texel, ptr addrspace(1) %uint.to, align 16
  ret void
}

define void @read_2d_ms(ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %float_out, ptr addrspace(1) %int_out, ptr addrspace(1) %uint_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d_ms(ptr addrspace(1) %floats)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d_ms(ptr addrspace(1) %floats)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %sample.count = call i32 @air.get_num_samples_texture_2d_ms(ptr addrspace(1) %floats)
  %sample = urem i32 %y.rest, %sample.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %float.texel = call <4 x float> @air.read_texture_2d_ms.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 %sample, i32 1)
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %int.texel = call <4 x i32> @air.read_texture_2d_ms.s.v4i32(ptr addrspace(1) %ints, <2 x i32> %at.y, i32 %sample, i32 1)
  %int.to = getelementptr <4 x i32>, ptr addrspace(1) %int_out, i32 %i
  store <4 x i32> %int.texel, ptr addrspace(1) %int.to, align 16
  %uint.texel = call <4 x i32> @air.read_texture_2d_ms.u.v4i32(ptr addrspace(1) %uints, <2 x i32> %at.y, i32 %sample, i32 1)
  %uint.to = getelementptr <4 x i32>, ptr addrspace(1) %uint_out, i32 %i
  store <4 x i32> %uint.texel, ptr addrspace(1) %uint.to, align 16
  ret void
}

define void @read_3d(ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %float_out, ptr addrspace(1) %int_out, ptr addrspace(1) %uint_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_3d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_3d(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %z.count = call i32 @air.get_depth_texture_3d(ptr addrspace(1) %floats, i32 0)
  %z = urem i32 %y.rest, %z.count
  %at.x = insertelement <3 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <3 x i32> %at.x, i32 %y, i32 1
  %at.z = insertelement <3 x i32> %at.y, i32 %z, i32 2
  %float.texel = call <4 x float> @air.read_texture_3d.v4f32(ptr addrspace(1) %floats, <3 x i32> %at.z, i32 0, i32 1)
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %int.texel = call <4 x i32> @air.read_texture_3d.s.v4i32(ptr addrspace(1) %ints, <3 x i32> %at.z, i32 0, i32 1)
  %int.to = getelementptr <4 x i32>, ptr addrspace(1) %int_out, i32 %i
  store <4 x i32> %int.texel, ptr addrspace(1) %int.to, align 16
  %uint.texel = call <4 x i32> @air.read_texture_3d.u.v4i32(ptr addrspace(1) %uints, <3 x i32> %at.z, i32 0, i32 1)
  %uint.to = getelementptr <4 x i32>, ptr addrspace(1) %uint_out, i32 %i
  store <4 x i32> %uint.texel, ptr addrspace(1) %uint.to, align 16
  ret void
}

define void @read_cube(ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %float_out, ptr addrspace(1) %int_out, ptr addrspace(1) %uint_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_cube(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_cube(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %face = urem i32 %y.rest, 6
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %float.texel = call <4 x float> @air.read_texture_cube.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 %face, i32 0, i32 1)
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %int.texel = call <4 x i32> @air.read_texture_cube.s.v4i32(ptr addrspace(1) %ints, <2 x i32> %at.y, i32 %face, i32 0, i32 1)
  %int.to = getelementptr <4 x i32>, ptr addrspace(1) %int_out, i32 %i
  store <4 x i32> %int.texel, ptr addrspace(1) %int.to, align 16
  %uint.texel = call <4 x i32> @air.read_texture_cube.u.v4i32(ptr addrspace(1) %uints, <2 x i32> %at.y, i32 %face, i32 0, i32 1)
  %uint.to = getelementptr <4 x i32>, ptr addrspace(1) %uint_out, i32 %i
  store <4 x i32> %uint.texel, ptr addrspace(1) %uint.to, align 16
  ret void
}

declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d(ptr addrspace(1), i32)
declare <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)
declare <4 x i32> @air.read_texture_2d.s.v4i32(ptr addrspace(1), <2 x i32>, i32, i32)
declare <4 x i32> @air.read_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, i32, i32)
declare i32 @air.get_width_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_2d_array(ptr addrspace(1))
declare <4 x float> @air.read_texture_2d_array.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare <4 x i32> @air.read_texture_2d_array.s.v4i32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare <4 x i32> @air.read_texture_2d_array.u.v4i32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare i32 @air.get_width_texture_2d_ms(ptr addrspace(1))
declare i32 @air.get_height_texture_2d_ms(ptr addrspace(1))
declare i32 @air.get_num_samples_texture_2d_ms(ptr addrspace(1))
declare <4 x float> @air.read_texture_2d_ms.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)
declare <4 x i32> @air.read_texture_2d_ms.s.v4i32(ptr addrspace(1), <2 x i32>, i32, i32)
declare <4 x i32> @air.read_texture_2d_ms.u.v4i32(ptr addrspace(1), <2 x i32>, i32, i32)
declare i32 @air.get_width_texture_3d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_3d(ptr addrspace(1), i32)
declare i32 @air.get_depth_texture_3d(ptr addrspace(1), i32)
declare <4 x float> @air.read_texture_3d.v4f32(ptr addrspace(1), <3 x i32>, i32, i32)
declare <4 x i32> @air.read_texture_3d.s.v4i32(ptr addrspace(1), <3 x i32>, i32, i32)
declare <4 x i32> @air.read_texture_3d.u.v4i32(ptr addrspace(1), <3 x i32>, i32, i32)
declare i32 @air.get_width_texture_cube(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_cube(ptr addrspace(1), i32)
declare <4 x float> @air.read_texture_cube.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare <4 x i32> @air.read_texture_cube.s.v4i32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare <4 x i32> @air.read_texture_cube.u.v4i32(ptr addrspace(1), <2 x i32>, i32, i32, i32)

!air.kernel = !{!9, !14, !19, !24, !29}
!air.version = !{!30}
!air.compile_options = !{!31, !32}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<float, read>", !"air.arg_name", !"floats"}
!2 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<int, read>", !"air.arg_name", !"ints"}
!3 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<uint, read>", !"air.arg_name", !"uints"}
!4 = !{i32 3, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!5 = !{i32 4, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"int4", !"air.arg_name", !"int_out"}
!6 = !{i32 5, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"uint4", !"air.arg_name", !"uint_out"}
!7 = !{i32 6, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!8 = !{!1, !2, !3, !4, !5, !6, !7}
!9 = !{ptr @read_2d, !0, !8}
!10 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_array<float, read>", !"air.arg_name", !"floats"}
!11 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_array<int, read>", !"air.arg_name", !"ints"}
!12 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_array<uint, read>", !"air.arg_name", !"uints"}
!13 = !{!10, !11, !12, !4, !5, !6, !7}
!14 = !{ptr @read_2d_array, !0, !13}
!15 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_ms<float, read>", !"air.arg_name", !"floats"}
!16 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_ms<int, read>", !"air.arg_name", !"ints"}
!17 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_ms<uint, read>", !"air.arg_name", !"uints"}
!18 = !{!15, !16, !17, !4, !5, !6, !7}
!19 = !{ptr @read_2d_ms, !0, !18}
!20 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture3d<float, read>", !"air.arg_name", !"floats"}
!21 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"texture3d<int, read>", !"air.arg_name", !"ints"}
!22 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.read", !"air.arg_type_name", !"texture3d<uint, read>", !"air.arg_name", !"uints"}
!23 = !{!20, !21, !22, !4, !5, !6, !7}
!24 = !{ptr @read_3d, !0, !23}
!25 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texturecube<float, read>", !"air.arg_name", !"floats"}
!26 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"texturecube<int, read>", !"air.arg_name", !"ints"}
!27 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.read", !"air.arg_type_name", !"texturecube<uint, read>", !"air.arg_name", !"uints"}
!28 = !{!25, !26, !27, !4, !5, !6, !7}
!29 = !{ptr @read_cube, !0, !28}
!30 = !{i32 2, i32 1, i32 0}
!31 = !{!"air.compile.denorms_disable"}
!32 = !{!"air.compile.fast_math_disable"}
