; Thread i writes texel i of textures of one size, with the operand lists of AIR 2.7.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @write_2d(ptr addrspace(1) %halfs, ptr addrspace(1) %shorts, ptr addrspace(1) %ushorts, ptr addrspace(1) %half_in, ptr addrspace(1) %short_in, ptr addrspace(1) %ushort_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %halfs, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %halfs, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %y.rest, 0
  br i1 %inside, label %write, label %done
write:
  %half.from = getelementptr <4 x half>, ptr addrspace(1) %half_in, i32 %i
  %half.texel = load <4 x half>, ptr addrspace(1) %half.from, align 8
  call void @air.write_texture_2d.v4f16(ptr addrspace(1) %halfs, <2 x i32> %at.y, <4 x half> %half.texel, i32 0, i32 2)
  %short.from = getelementptr <4 x i16>, ptr addrspace(1) %short_in, i32 %i
  %short.texel = load <4 x i16>, ptr addrspace(1) %short.from, align 8
  call void @air.write_texture_2d.s.v4i16(ptr addrspace(1) %shorts, <2 x i32> %at.y, <4 x i16> %short.texel, i32 0, i32 2)
  %ushort.from = getelementptr <4 x i16>, ptr addrspace(1) %ushort_in, i32 %i
  %ushort.texel = load <4 x i16>, ptr addrspace(1) %ushort.from, align 8
  call void @air.write_texture_2d.u.v4i16(ptr addrspace(1) %ushorts, <2 x i32> %at.y, <4 x i16> %ushort.texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_2d_array(ptr addrspace(1) %halfs, ptr addrspace(1) %half_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d_array(ptr addrspace(1) %halfs, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d_array(ptr addrspace(1) %halfs, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %layer.count = call i32 @air.get_array_size_texture_2d_array(ptr addrspace(1) %halfs)
  %layer = urem i32 %y.rest, %layer.count
  %layer.rest = udiv i32 %y.rest, %layer.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %layer.rest, 0
  br i1 %inside, label %write, label %done
write:
  %half.from = getelementptr <4 x half>, ptr addrspace(1) %half_in, i32 %i
  %half.texel = load <4 x half>, ptr addrspace(1) %half.from, align 8
  call void @air.write_texture_2d_array.v4f16(ptr addrspace(1) %halfs, <2 x i32> %at.y, i32 %layer, <4 x half> %half.texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_1d(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_1d(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %inside = icmp eq i32 %x.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_1d.v4f32(ptr addrspace(1) %floats, i32 %x, <4 x float> %float.texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_1d_array(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_1d_array(ptr addrspace(1) %floats, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %layer.count = call i32 @air.get_array_size_texture_1d_array(ptr addrspace(1) %floats)
  %layer = urem i32 %x.rest, %layer.count
  %layer.rest = udiv i32 %x.rest, %layer.count
  %inside = icmp eq i32 %layer.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_1d_array.v4f32(ptr addrspace(1) %floats, i32 %x, i32 %layer, <4 x float> %float.texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_cube_array(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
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
  %layer.rest = udiv i32 %face.rest, %layer.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %layer.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_cube_array.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, i32 %face, i32 %layer, <4 x float> %float.texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @write_buffer_1d(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_buffer_1d(ptr addrspace(1) %floats)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %inside = icmp eq i32 %x.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_buffer_1d.v4f32(ptr addrspace(1) %floats, i32 %x, <4 x float> %float.texel, i32 2)
  br label %done
done:
  ret void
}

define void @write_level(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %floats, i32 1)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %floats, i32 1)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %y.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, <4 x float> %float.texel, i32 1, i32 2)
  br label %done
done:
  ret void
}

define void @write_variable_level(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i, ptr addrspace(2) %given) {
  %any = load i32, ptr addrspace(2) %given, align 4
  %level = and i32 %any, 1
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %floats, i32 %level)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %floats, i32 %level)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %y.rest, 0
  br i1 %inside, label %write, label %done
write:
  %float.from = getelementptr <4 x float>, ptr addrspace(1) %float_in, i32 %i
  %float.texel = load <4 x float>, ptr addrspace(1) %float.from, align 16
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, <4 x float> %float.texel, i32 %level, i32 2)
  br label %done
done:
  ret void
}

declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d(ptr addrspace(1), i32)
declare void @air.write_texture_2d.v4f16(ptr addrspace(1), <2 x i32>, <4 x half>, i32, i32)
declare void @air.write_texture_2d.s.v4i16(ptr addrspace(1), <2 x i32>, <4 x i16>, i32, i32)
declare void @air.write_texture_2d.u.v4i16(ptr addrspace(1), <2 x i32>, <4 x i16>, i32, i32)
declare i32 @air.get_width_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_2d_array(ptr addrspace(1))
declare void @air.write_texture_2d_array.v4f16(ptr addrspace(1), <2 x i32>, i32, <4 x half>, i32, i32)
declare i32 @air.get_width_texture_1d(ptr addrspace(1), i32)
declare void @air.write_texture_1d.v4f32(ptr addrspace(1), i32, <4 x float>, i32, i32)
declare i32 @air.get_width_texture_1d_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_1d_array(ptr addrspace(1))
declare void @air.write_texture_1d_array.v4f32(ptr addrspace(1), i32, i32, <4 x float>, i32, i32)
declare i32 @air.get_width_texture_cube_array(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_cube_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_cube_array(ptr addrspace(1))
declare void @air.write_texture_cube_array.v4f32(ptr addrspace(1), <2 x i32>, i32, i32, <4 x float>, i32, i32)
declare i32 @air.get_width_texture_buffer_1d(ptr addrspace(1))
declare void @air.write_texture_buffer_1d.v4f32(ptr addrspace(1), i32, <4 x float>, i32)
declare void @air.write_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, <4 x float>, i32, i32)

!air.kernel = !{!9, !14, !18, !21, !24, !27, !30, !33}
!air.version = !{!34}
!air.compile_options = !{!35, !36}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<half, write>", !"air.arg_name", !"halfs"}
!2 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<short, write>", !"air.arg_name", !"shorts"}
!3 = !{i32 2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<ushort, write>", !"air.arg_name", !"ushorts"}
!4 = !{i32 3, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"half4", !"air.arg_name", !"half_in"}
!5 = !{i32 4, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"short4", !"air.arg_name", !"short_in"}
!6 = !{i32 5, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"ushort4", !"air.arg_name", !"ushort_in"}
!7 = !{i32 6, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!8 = !{!1, !2, !3, !4, !5, !6, !7}
!9 = !{ptr @write_2d, !0, !8}
!10 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d_array<half, write>", !"air.arg_name", !"halfs"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"half4", !"air.arg_name", !"half_in"}
!12 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!13 = !{!10, !11, !12}
!14 = !{ptr @write_2d_array, !0, !13}
!15 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture1d<float, write>", !"air.arg_name", !"floats"}
!16 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_in"}
!17 = !{!15, !16, !12}
!18 = !{ptr @write_1d, !0, !17}
!19 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture1d_array<float, write>", !"air.arg_name", !"floats"}
!20 = !{!19, !16, !12}
!21 = !{ptr @write_1d_array, !0, !20}
!22 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texturecube_array<float, write>", !"air.arg_name", !"floats"}
!23 = !{!22, !16, !12}
!24 = !{ptr @write_cube_array, !0, !23}
!25 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture_buffer<float, write>", !"air.arg_name", !"floats"}
!26 = !{!25, !16, !12}
!27 = !{ptr @write_buffer_1d, !0, !26}
!28 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<float, write>", !"air.arg_name", !"floats"}
!29 = !{!28, !16, !12}
!30 = !{ptr @write_level, !0, !29}
!31 = !{i32 3, !"air.buffer", !"air.buffer_size", i32 4, !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"given"}
!32 = !{!28, !16, !12, !31}
!33 = !{ptr @write_variable_level, !0, !32}
!34 = !{i32 2, i32 7, i32 0}
!35 = !{!"air.compile.denorms_disable"}
!36 = !{!"air.compile.fast_math_disable"}
