; Thread i reads texel i of textures of one size, with the operand lists of AIR 2.7.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @read_2d(ptr addrspace(1) %floats, ptr addrspace(1) %halfs, ptr addrspace(1) %uints, ptr addrspace(1) %shorts, ptr addrspace(1) %depths, ptr addrspace(1) %float_out, ptr addrspace(1) %half_out, ptr addrspace(1) %uint_out, ptr addrspace(1) %short_out, ptr addrspace(1) %depth_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %half.texel.both = call { <4 x half>, i8 } @air.read_texture_2d.v4f16(ptr addrspace(1) %halfs, <2 x i32> %at.y, i32 0, i32 1)
  %half.texel = extractvalue { <4 x half>, i8 } %half.texel.both, 0
  %half.to = getelementptr <4 x half>, ptr addrspace(1) %half_out, i32 %i
  store <4 x half> %half.texel, ptr addrspace(1) %half.to, align 8
  %uint.texel.both = call { <4 x i32>, i8 } @air.read_texture_2d.u.v4i32(ptr addrspace(1) %uints, <2 x i32> %at.y, i32 0, i32 1)
  %uint.texel = extractvalue { <4 x i32>, i8 } %uint.texel.both, 0
  %uint.to = getelementptr <4 x i32>, ptr addrspace(1) %uint_out, i32 %i
  store <4 x i32> %uint.texel, ptr addrspace(1) %uint.to, align 16
  %short.texel.both = call { <4 x i16>, i8 } @air.read_texture_2d.s.v4i16(ptr addrspace(1) %shorts, <2 x i32> %at.y, i32 0, i32 1)
  %short.texel = extractvalue { <4 x i16>, i8 } %short.texel.both, 0
  %short.to = getelementptr <4 x i16>, ptr addrspace(1) %short_out, i32 %i
  store <4 x i16> %short.texel, ptr addrspace(1) %short.to, align 8
  %depth.texel.both = call { float, i8 } @air.read_depth_2d.f32(ptr addrspace(1) %depths, i32 1, <2 x i32> %at.y, i32 0, i32 1)
  %depth.texel = extractvalue { float, i8 } %depth.texel.both, 0
  %depth.to = getelementptr float, ptr addrspace(1) %depth_out, i32 %i
  store float %depth.texel, ptr addrspace(1) %depth.to, align 4
  ret void
}

define void @read_level(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %floats, i32 1)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %floats, i32 1)
  %y = urem i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 1, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

define void @read_cube_level(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_cube(ptr addrspace(1) %floats, i32 1)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_cube(ptr addrspace(1) %floats, i32 1)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %face = urem i32 %y.rest, 6
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_cube.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 %face, i32 1, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

define void @read_short_coordinates(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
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
  %at.y.short = trunc <2 x i32> %at.y to <2 x i16>
  %layer.short = trunc i32 %layer to i16
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_2d_array.i16.v4f32(ptr addrspace(1) %floats, <2 x i16> %at.y.short, i16 %layer.short, i16 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

define void @read_1d(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_1d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_1d.v4f32(ptr addrspace(1) %floats, i32 %x, i32 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

define void @read_1d_array(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_1d_array(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %layer.count = call i32 @air.get_array_size_texture_1d_array(ptr addrspace(1) %floats)
  %layer = urem i32 %x.rest, %layer.count
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_1d_array.v4f32(ptr addrspace(1) %floats, i32 %x, i32 %layer, i32 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

define void @read_cube_array(ptr addrspace(1) %floats, ptr addrspace(1) %float_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_cube_array(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_cube_array(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %face = urem i32 %y.rest, 6
  %face.rest = udiv i32 %y.rest, 6
  %layer.count = call i32 @air.get_array_size_texture_cube_array(ptr addrspace(1) %floats)
  %layer = urem i32 %face.rest, %layer.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_cube_array.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 %face, i32 %layer, i32 0, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  ret void
}

define void @read_2d_ms_array(ptr addrspace(1) %floats, ptr addrspace(1) %depths, ptr addrspace(1) %float_out, ptr addrspace(1) %depth_out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d_ms_array(ptr addrspace(1) %floats)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d_ms_array(ptr addrspace(1) %floats)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %layer.count = call i32 @air.get_array_size_texture_2d_ms_array(ptr addrspace(1) %floats)
  %layer = urem i32 %y.rest, %layer.count
  %layer.rest = udiv i32 %y.rest, %layer.count
  %sample.count = call i32 @air.get_num_samples_texture_2d_ms_array(ptr addrspace(1) %floats)
  %sample = urem i32 %layer.rest, %sample.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %float.texel.both = call { <4 x float>, i8 } @air.read_texture_2d_ms_array.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 %layer, i32 %sample, i32 1)
  %float.texel = extractvalue { <4 x float>, i8 } %float.texel.both, 0
  %float.to = getelementptr <4 x float>, ptr addrspace(1) %float_out, i32 %i
  store <4 x float> %float.texel, ptr addrspace(1) %float.to, align 16
  %depth.texel.both = call { float, i8 } @air.read_depth_2d_ms_array.f32(ptr addrspace(1) %depths, i32 1, <2 x i32> %at.y, i32 %layer, i32 %sample, i32 1)
  %depth.texel = extractvalue { float, i8 } %depth.texel.both, 0
  %depth.to = getelementptr float, ptr addrspace(1) %depth_out, i32 %i
  store float %depth.texel, ptr addrspace(1) %depth.to, align 4
  ret void
}

define void @read_depth_cube(ptr addrspace(1) %depths, ptr addrspace(1) %depth_out, i32 %i) {
  %x.count = call i32 @air.get_width_depth_cube(ptr addrspace(1) %depths, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_depth_cube(ptr addrspace(1) %depths, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %face = urem i32 %y.rest, 6
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %depth.texel.both = call { float, i8 } @air.read_depth_cube.f32(ptr addrspace(1) %depths, i32 1, <2 x i32> %at.y, i32 %face, i32 0, i32 1)
  %depth.texel = extractvalue { float, i8 } %depth.texel.both, 0
  %depth.to = getelementptr float, ptr addrspace(1) %depth_out, i32 %i
  store float %depth.texel, ptr addrspace(1) %depth.to, align 4
  ret void
}

declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d(ptr addrspace(1), i32)
declare { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)
declare { <4 x half>, i8 } @air.read_texture_2d.v4f16(ptr addrspace(1), <2 x i32>, i32, i32)
declare { <4 x i32>, i8 } @air.read_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, i32, i32)
declare { <4 x i16>, i8 } @air.read_texture_2d.s.v4i16(ptr addrspace(1), <2 x i32>, i32, i32)
declare { float, i8 } @air.read_depth_2d.f32(ptr addrspace(1), i32, <2 x i32>, i32, i32)
declare i32 @air.get_width_texture_cube(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_cube(ptr addrspace(1), i32)
declare { <4 x float>, i8 } @air.read_texture_cube.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare i32 @air.get_width_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_2d_array(ptr addrspace(1))
declare { <4 x float>, i8 } @air.read_texture_2d_array.i16.v4f32(ptr addrspace(1), <2 x i16>, i16, i16, i32)
declare i32 @air.get_width_texture_1d(ptr addrspace(1), i32)
declare { <4 x float>, i8 } @air.read_texture_1d.v4f32(ptr addrspace(1), i32, i32, i32)
declare i32 @air.get_width_texture_1d_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_1d_array(ptr addrspace(1))
declare { <4 x float>, i8 } @air.read_texture_1d_array.v4f32(ptr addrspace(1), i32, i32, i32, i32)
declare i32 @air.get_width_texture_cube_array(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_cube_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_cube_array(ptr addrspace(1))
declare { <4 x float>, i8 } @air.read_texture_cube_array.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, i32, i32)
declare i32 @air.get_width_texture_2d_ms_array(ptr addrspace(1))
declare i32 @air.get_height_texture_2d_ms_array(ptr addrspace(1))
declare i32 @air.get_array_size_texture_2d_ms_array(ptr addrspace(1))
declare i32 @air.get_num_samples_texture_2d_ms_array(ptr addrspace(1))
declare { <4 x float>, i8 } @air.read_texture_2d_ms_array.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, i32)
declare { float, i8 } @air.read_depth_2d_ms_array.f32(ptr addrspace(1), i32, <2 x i32>, i32, i32, i32)
declare i32 @air.get_width_depth_cube(ptr addrspace(1), i32)
declare i32 @air.get_height_depth_cube(ptr addrspace(1), i32)
declare { float, i8 } @air.read_depth_cube.f32(ptr addrspace(1), i32, <2 x i32>, i32, i32, i32)

!air.kernel = !{!13, !17, !20, !23, !26, !29, !32, !39, !43}
!air.version = !{!44}
!air.compile_options = !{!45, !46}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<float, read>", !"air.arg_name", !"floats"}
!2 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<half, read>", !"air.arg_name", !"halfs"}
!3 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<uint, read>", !"air.arg_name", !"uints"}
!4 = !{i32 3, !"air.texture", !"air.location_index", i32 3, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<short, read>", !"air.arg_name", !"shorts"}
!5 = !{i32 4, !"air.texture", !"air.location_index", i32 4, i32 1, !"air.read", !"air.arg_type_name", !"depth2d<float, read>", !"air.arg_name", !"depths"}
!6 = !{i32 5, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!7 = !{i32 6, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"half4", !"air.arg_name", !"half_out"}
!8 = !{i32 7, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"uint4", !"air.arg_name", !"uint_out"}
!9 = !{i32 8, !"air.buffer", !"air.location_index", i32 3, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"short4", !"air.arg_name", !"short_out"}
!10 = !{i32 9, !"air.buffer", !"air.location_index", i32 4, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"depth_out"}
!11 = !{i32 10, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!12 = !{!1, !2, !3, !4, !5, !6, !7, !8, !9, !10, !11}
!13 = !{ptr @read_2d, !0, !12}
!14 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!15 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!16 = !{!1, !14, !15}
!17 = !{ptr @read_level, !0, !16}
!18 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texturecube<float, read>", !"air.arg_name", !"floats"}
!19 = !{!18, !14, !15}
!20 = !{ptr @read_cube_level, !0, !19}
!21 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_array<float, read>", !"air.arg_name", !"floats"}
!22 = !{!21, !14, !15}
!23 = !{ptr @read_short_coordinates, !0, !22}
!24 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture1d<float, read>", !"air.arg_name", !"floats"}
!25 = !{!24, !14, !15}
!26 = !{ptr @read_1d, !0, !25}
!27 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture1d_array<float, read>", !"air.arg_name", !"floats"}
!28 = !{!27, !14, !15}
!29 = !{ptr @read_1d_array, !0, !28}
!30 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texturecube_array<float, read>", !"air.arg_name", !"floats"}
!31 = !{!30, !14, !15}
!32 = !{ptr @read_cube_array, !0, !31}
!33 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d_ms_array<float, read>", !"air.arg_name", !"floats"}
!34 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"depth2d_ms_array<float, read>", !"air.arg_name", !"depths"}
!35 = !{i32 2, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_out"}
!36 = !{i32 3, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"depth_out"}
!37 = !{i32 4, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!38 = !{!33, !34, !35, !36, !37}
!39 = !{ptr @read_2d_ms_array, !0, !38}
!40 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"depthcube<float, read>", !"air.arg_name", !"depths"}
!41 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"depth_out"}
!42 = !{!40, !41, !15}
!43 = !{ptr @read_depth_cube, !0, !42}
!44 = !{i32 2, i32 7, i32 0}
!45 = !{!"air.compile.denorms_disable"}
!46 = !{!"air.compile.fast_math_disable"}
