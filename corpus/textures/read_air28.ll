; Thread i reads texel i of textures of one size, with the operand lists of AIR 2.8, which add a
; sampler and an offset.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @read_2d(ptr addrspace(1) %floats, ptr addrspace(1) %depths, ptr addrspace(1) %float_out, ptr addrspace(1) %depth_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %reader = call ptr addrspace(2) @air.get_read_sampler()
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %reader, <2 x i32> %at.y, <2 x i32> zeroinitializer, i32 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %depth.texel.both = call { float, i8 } @air.read_depth_2d.f32(ptr addrspace(1) %depths, ptr addrspace(2) %reader, i32 1, <2 x i32> %at.y, <2 x i32> zeroinitializer, i32 0, i32 1)
  %depth.texel = extractvalue { float, i8 } %depth.texel.both, 0
  %depth.to = getelementptr float, ptr addrspace(1) %depth_out, i32 %i
  store float %depth.texel, ptr addrspace(1) %depth.to, align 4
  ret void
}

define void @read_offset(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %reader = call ptr addrspace(2) @air.get_read_sampler()
  %before = sub <2 x i32> %at.y, <i32 1, i32 2>
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %reader, <2 x i32> %before, <2 x i32> <i32 1, i32 2>, i32 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

define void @read_2d_ms(ptr addrspace(1) %floats, ptr addrspace(1) %depths, ptr addrspace(1) %float_out, ptr addrspace(1) %depth_out, i32 %i) {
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
  %reader = call ptr addrspace(2) @air.get_read_sampler()
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_2d_ms.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %reader, <2 x i32> %at.y, i32 %sample, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %depth.texel.both = call { float, i8 } @air.read_depth_2d_ms.f32(ptr addrspace(1) %depths, ptr addrspace(2) %reader, i32 1, <2 x i32> %at.y, i32 %sample, i32 1)
  %depth.texel = extractvalue { float, i8 } %depth.texel.both, 0
  %depth.to = getelementptr float, ptr addrspace(1) %depth_out, i32 %i
  store float %depth.texel, ptr addrspace(1) %depth.to, align 4
  ret void
}

define void @read_buffer_1d(ptr addrspace(1) %floats, ptr addrspace(1) %uints, ptr addrspace(1) %float_out, ptr addrspace(1) %uint_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_buffer_1d(ptr addrspace(1) %floats)
  %x = urem i32 %i, %x.count
  %reader = call ptr addrspace(2) @air.get_read_sampler()
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_buffer_1d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %reader, i32 %x, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %uint.texel.both = call { <4 x i32>, i8 } @air.read_texture_buffer_1d.u.v4i32(ptr addrspace(1) %uints, ptr addrspace(2) %reader, i32 %x, i32 1)
  %uint.texel = extractvalue { <4 x i32>, i8 } %uint.texel.both, 0
  %uint.to = getelementptr <4 x i32>, ptr addrspace(1) %uint_out, i32 %i
  store <4 x i32> %uint.texel, ptr addrspace(1) %uint.to, align 16
  ret void
}

define void @read_2d_array(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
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
  %reader = call ptr addrspace(2) @air.get_read_sampler()
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_2d_array.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %reader, <2 x i32> %at.y, i32 %layer, <2 x i32> zeroinitializer, i32 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

define void @read_3d(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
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
  %reader = call ptr addrspace(2) @air.get_read_sampler()
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_3d.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %reader, <3 x i32> %at.z, <3 x i32> zeroinitializer, i32 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

define void @read_cube(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_cube(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_cube(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %face = urem i32 %y.rest, 6
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %reader = call ptr addrspace(2) @air.get_read_sampler()
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_cube.v4f32(ptr addrspace(1) %floats, ptr addrspace(2) %reader, <2 x i32> %at.y, i32 %face, i32 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d(ptr addrspace(1), i32)
declare ptr addrspace(2) @air.get_read_sampler()
declare { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x i32>, <2 x i32>, i32, i32)
declare { float, i8 } @air.read_depth_2d.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x i32>, <2 x i32>, i32, i32)
declare i32 @air.get_width_texture_2d_ms(ptr addrspace(1))
declare i32 @air.get_height_texture_2d_ms(ptr addrspace(1))
declare i32 @air.get_num_samples_texture_2d_ms(ptr addrspace(1))
declare { <4 x float>, i8 } @air.read_texture_2d_ms.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x i32>, i32, i32)
declare { float, i8 } @air.read_depth_2d_ms.f32(ptr addrspace(1), ptr addrspace(2), i32, <2 x i32>, i32, i32)
declare i32 @air.get_width_texture_buffer_1d(ptr addrspace(1))
declare { <4 x float>, i8 } @air.read_texture_buffer_1d.v4f32(ptr addrspace(1), ptr addrspace(2), i32, i32)
declare { <4 x i32>, i8 } @air.read_texture_buffer_1d.u.v4i32(ptr addrspace(1), ptr addrspace(2), i32, i32)
declare i32 @air.get_width_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_2d_array(ptr addrspace(1))
declare { <4 x float>, i8 } @air.read_texture_2d_array.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x i32>, i32, <2 x i32>, i32, i32)
declare i32 @air.get_width_texture_3d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_3d(ptr addrspace(1), i32)
declare i32 @air.get_depth_texture_3d(ptr addrspace(1), i32)
declare { <4 x float>, i8 } @air.read_texture_3d.v4f32(ptr addrspace(1), ptr addrspace(2), <3 x i32>, <3 x i32>, i32, i32)
declare i32 @air.get_width_texture_cube(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_cube(ptr addrspace(1), i32)
declare { <4 x float>, i8 } @air.read_texture_cube.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x i32>, i32, i32, i32)

!air.kernel = !{!7, !11, !15, !20, !23, !26, !29}
!air.version = !{!30}
!air.compile_options = !{!31, !32}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<float, read>", !"air.arg_name", !"floats"}
!2 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"depth2d<float, read>", !"air.arg_name", !"depths"}
!3 = !{i32 2, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!4 = !{i32 3, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"depth_out"}
!5 = !{i32 4, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!6 = !{!1, !2, !3, !4, !5}
!7 = !{ptr @read_2d, !0, !6}
!8 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!9 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!10 = !{!1, !8, !9}
!11 = !{ptr @read_offset, !0, !10}
!12 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_ms<float, read>", !"air.arg_name", !"floats"}
!13 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"depth2d_ms<float, read>", !"air.arg_name", !"depths"}
!14 = !{!12, !13, !3, !4, !5}
!15 = !{ptr @read_2d_ms, !0, !14}
!16 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture_buffer<float, read>", !"air.arg_name", !"floats"}
!17 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"texture_buffer<uint, read>", !"air.arg_name", !"uints"}
!18 = !{i32 3, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"uint4", !"air.arg_name", !"uint_out"}
!19 = !{!16, !17, !3, !18, !5}
!20 = !{ptr @read_buffer_1d, !0, !19}
!21 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_array<float, read>", !"air.arg_name", !"floats"}
!22 = !{!21, !8, !9}
!23 = !{ptr @read_2d_array, !0, !22}
!24 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture3d<float, read>", !"air.arg_name", !"floats"}
!25 = !{!24, !8, !9}
!26 = !{ptr @read_3d, !0, !25}
!27 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texturecube<float, read>", !"air.arg_name", !"floats"}
!28 = !{!27, !8, !9}
!29 = !{ptr @read_cube, !0, !28}
!30 = !{i32 2, i32 8, i32 0}
!31 = !{!"air.compile.denorms_disable"}
!32 = !{!"air.compile.fast_math_disable"}
