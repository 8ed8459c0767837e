; Thread i writes texel i of textures of one size, with the operand lists of AIR 2.1.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @write_2d(ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %float_in, ptr addrspace(1) %int_in, ptr addrspace(1) %uint_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %y.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, <4 x float> %float.texel, i32 0, i32 2)
  %int.from = getelementptr <4 x i32>, ptr addrspace(1) %int_in, i32 %i
  %int.texel = load <4 x i32>, ptr addrspace(1) %int.from, align 16
  call void @air.write_texture_2d.s.v4i32(ptr addrspace(1) %ints, <2 x i32> %at.y, <4 x i32> %int.texel, i32 0, i32 2)
  %uint.from = getelementptr <4 x i32>, ptr addrspace(1) %uint_in, i32 %i
  %uint.texel = load <4 x i32>, ptr addrspace(1) %uint.from, align 16
  call void @air.write_texture_2d.u.v4i32(ptr addrspace(1) %uints, <2 x i32> %at.y, <4 x i32> %uint.texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_2d_short_coordinates(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %at.y.short = trunc <2 x i32> %at.y to <2 x i16>
  %inside = icmp eq i32 %y.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_2d.i16.v4f32(ptr addrspace(1) %floats, <2 x i16> %at.y.short, <4 x float> %float.texel, i16 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_2d_array(ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %float_in, ptr addrspace(1) %int_in, ptr addrspace(1) %uint_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d_array(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d_array(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %layer.count = call i32 @air.get_array_size_texture_2d_array(ptr addrspace(1) %floats)
  %layer = urem i32 %y.rest, %layer.count
  %layer.rest = udiv i32 %y.rest, %layer.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %layer.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_2d_array.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 %layer, <4 x float> %float.texel, i32 0, i32 2)
  %int.from = getelementptr <4 x i32>, ptr addrspace(1) %int_in, i32 %i
  %int.texel = load <4 x i32>, ptr addrspace(1) %int.from, align 16
  call void @air.write_texture_2d_array.s.v4i32(ptr addrspace(1) %ints, <2 x i32> %at.y, i32 %layer, <4 x i32> %int.texel, i32 0, i32 2)
  %uint.from = getelementptr <4 x i32>, ptr addrspace(1) %uint_in, i32 %i
  %uint.texel = load <4 x i32>, ptr addrspace(1) %uint.from, align 16
  call void @air.write_texture_2d_array.u.v4i32(ptr addrspace(1) %uints, <2 x i32> %at.y, i32 %layer, <4 x i32> %uint.texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_2d_array_short_coordinates(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d_array(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d_array(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %layer.count = call i32 @air.get_array_size_texture_2d_array(ptr addrspace(1) %floats)
  %layer = urem i32 %y.rest, %layer.count
  %layer.rest = udiv i32 %y.rest, %layer.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %at.y.short = trunc <2 x i32> %at.y to <2 x i16>
  %layer.short = trunc i32 %layer to i16
  %inside = icmp eq i32 %layer.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_2d_array.i16.v4f32(ptr addrspace(1) %floats, <2 x i16> %at.y.short, i16 %layer.short, <4 x float> %float.texel, i16 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_3d(ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %float_in, ptr addrspace(1) %int_in, ptr addrspace(1) %uint_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_3d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_3d(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %z.count = call i32 @air.get_depth_texture_3d(ptr addrspace(1) %floats, i32 0)
  %z = urem i32 %y.rest, %z.count
  %z.rest = udiv i32 %y.rest, %z.count
  %at.x = insertelement <3 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <3 x i32> %at.x, i32 %y, i32 1
  %at.z = insertelement <3 x i32> %at.y, i32 %z, i32 2
  %inside = icmp eq i32 %z.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_3d.v4f32(ptr addrspace(1) %floats, <3 x i32> %at.z, <4 x float> %float.texel, i32 0, i32 2)
  %int.from = getelementptr <4 x i32>, ptr addrspace(1) %int_in, i32 %i
  %int.texel = load <4 x i32>, ptr addrspace(1) %int.from, align 16
  call void @air.write_texture_3d.s.v4i32(ptr addrspace(1) %ints, <3 x i32> %at.z, <4 x i32> %int.texel, i32 0, i32 2)
  %uint.from = getelementptr <4 x i32>, ptr addrspace(1) %uint_in, i32 %i
  %uint.texel = load <4 x i32>, ptr addrspace(1) %uint.from, align 16
  call void @air.write_texture_3d.u.v4i32(ptr addrspace(1) %uints, <3 x i32> %at.z, <4 x i32> %uint.texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_3d_short_coordinates(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_3d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_3d(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %z.count = call i32 @air.get_depth_texture_3d(ptr addrspace(1) %floats, i32 0)
  %z = urem i32 %y.rest, %z.count
  %z.rest = udiv i32 %y.rest, %z.count
  %at.x = insertelement <3 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <3 x i32> %at.x, i32 %y, i32 1
  %at.z = insertelement <3 x i32> %at.y, i32 %z, i32 2
  %at.z.short = trunc <3 x i32> %at.z to <3 x i16>
  %inside = icmp eq i32 %z.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_3d.i16.v4f32(ptr addrspace(1) %floats, <3 x i16> %at.z.short, <4 x float> %float.texel, i16 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_cube(ptr addrspace(1) %floats, ptr addrspace(1) %ints, ptr addrspace(1) %uints, ptr addrspace(1) %float_in, ptr addrspace(1) %int_in, ptr addrspace(1) %uint_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_cube(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_cube(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %face = urem i32 %y.rest, 6
  %face.rest = udiv i32 %y.rest, 6
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %face.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_cube.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 %face, <4 x float> %float.texel, i32 0, i32 2)
  %int.from = getelementptr <4 x i32>, ptr addrspace(1) %int_in, i32 %i
  %int.texel = load <4 x i32>, ptr addrspace(1) %int.from, align 16
  call void @air.write_texture_cube.s.v4i32(ptr addrspace(1) %ints, <2 x i32> %at.y, i32 %face, <4 x i32> %int.texel, i32 0, i32 2)
  %uint.from = getelementptr <4 x i32>, ptr addrspace(1) %uint_in, i32 %i
  %uint.texel = load <4 x i32>, ptr addrspace(1) %uint.from, align 16
  call void @air.write_texture_cube.u.v4i32(ptr addrspace(1) %uints, <2 x i32> %at.y, i32 %face, <4 x i32> %uint.texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_cube_short_coordinates(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_cube(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_cube(ptr addrspace(1) %floats, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %face = urem i32 %y.rest, 6
  %face.rest = udiv i32 %y.rest, 6
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %at.y.short = trunc <2 x i32> %at.y to <2 x i16>
  %face.short = trunc i32 %face to i16
  %inside = icmp eq i32 %face.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_cube.i16.v4f32(ptr addrspace(1) %floats, <2 x i16> %at.y.short, i16 %face.short, <4 x float> %float.texel, i16 0, i32 2)
  br label %done
done:
  ret void
}

declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d(ptr addrspace(1), i32)
declare void @air.write_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, <4 x float>, i32, i32)
declare void @air.write_texture_2d.s.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare void @air.write_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare void @air.write_texture_2d.i16.v4f32(ptr addrspace(1), <2 x i16>, <4 x float>, i16, i32)
declare i32 @air.get_width_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_2d_array(ptr addrspace(1))
declare void @air.write_texture_2d_array.v4f32(ptr addrspace(1), <2 x i32>, i32, <4 x float>, i32, i32)
declare void @air.write_texture_2d_array.s.v4i32(ptr addrspace(1), <2 x i32>, i32, <4 x i32>, i32, i32)
declare void @air.write_texture_2d_array.u.v4i32(ptr addrspace(1), <2 x i32>, i32, <4 x i32>, i32, i32)
declare void @air.write_texture_2d_array.i16.v4f32(ptr addrspace(1), <2 x i16>, i16, <4 x float>, i16, i32)
declare i32 @air.get_width_texture_3d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_3d(ptr addrspace(1), i32)
declare i32 @air.get_depth_texture_3d(ptr addrspace(1), i32)
declare void @air.write_texture_3d.v4f32(ptr addrspace(1), <3 x i32>, <4 x float>, i32, i32)
declare void @air.write_texture_3d.s.v4i32(ptr addrspace(1), <3 x i32>, <4 x i32>, i32, i32)
declare void @air.write_texture_3d.u.v4i32(ptr addrspace(1), <3 x i32>, <4 x i32>, i32, i32)
declare void @air.write_texture_3d.i16.v4f32(ptr addrspace(1), <3 x i16>, <4 x float>, i16, i32)
declare i32 @air.get_width_texture_cube(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_cube(ptr addrspace(1), i32)
declare void @air.write_texture_cube.v4f32(ptr addrspace(1), <2 x i32>, i32, <4 x float>, i32, i32)
declare void @air.write_texture_cube.s.v4i32(ptr addrspace(1), <2 x i32>, i32, <4 x i32>, i32, i32)
declare void @air.write_texture_cube.u.v4i32(ptr addrspace(1), <2 x i32>, i32, <4 x i32>, i32, i32)
declare void @air.write_texture_cube.i16.v4f32(ptr addrspace(1), <2 x i16>, i16, <4 x float>, i16, i32)

!air.kernel = !{!9, !13, !18, !20, !25, !27, !32, !34}
!air.version = !{!35}
!air.compile_options = !{!36, !37}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<float, write>", !"air.arg_name", !"floats"}
!2 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<int, write>", !"air.arg_name", !"ints"}
!3 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<uint, write>", !"air.arg_name", !"uints"}
!4 = !{i32 3, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_in"}
!5 = !{i32 4, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"int4", !"air.arg_name", !"int_in"}
!6 = !{i32 5, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read", !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"uint4", !"air.arg_name", !"uint_in"}
!7 = !{i32 6, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!8 = !{!1, !2, !3, !4, !5, !6, !7}
!9 = !{ptr @write_2d, !0, !8}
!10 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_in"}
!11 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!12 = !{!1, !10, !11}
!13 = !{ptr @write_2d_short_coordinates, !0, !12}
!14 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d_array<float, write>", !"air.arg_name", !"floats"}
!15 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.write", !"air.arg_type_name", !"texture2d_array<int, write>", !"air.arg_name", !"ints"}
!16 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.write", !"air.arg_type_name", !"texture2d_array<uint, write>", !"air.arg_name", !"uints"}
!17 = !{!14, !15, !16, !4, !5, !6, !7}
!18 = !{ptr @write_2d_array, !0, !17}
!19 = !{!14, !10, !11}
!20 = !{ptr @write_2d_array_short_coordinates, !0, !19}
!21 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture3d<float, write>", !"air.arg_name", !"floats"}
!22 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.write", !"air.arg_type_name", !"texture3d<int, write>", !"air.arg_name", !"ints"}
!23 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.write", !"air.arg_type_name", !"texture3d<uint, write>", !"air.arg_name", !"uints"}
!24 = !{!21, !22, !23, !4, !5, !6, !7}
!25 = !{ptr @write_3d, !0, !24}
!26 = !{!21, !10, !11}
!27 = !{ptr @write_3d_short_coordinates, !0, !26}
!28 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texturecube<float, write>", !"air.arg_name", !"floats"}
!29 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.write", !"air.arg_type_name", !"texturecube<int, write>", !"air.arg_name", !"ints"}
!30 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.write", !"air.arg_type_name", !"texturecube<uint, write>", !"air.arg_name", !"uints"}
!31 = !{!28, !29, !30, !4, !5, !6, !7}
!32 = !{ptr @write_cube, !0, !31}
!33 = !{!28, !10, !11}
!34 = !{ptr @write_cube_short_coordinates, !0, !33}
!35 = !{i32 2, i32 1, i32 0}
!36 = !{!"air.compile.denorms_disable"}
!37 = !{!"air.compile.fast_math_disable"}
