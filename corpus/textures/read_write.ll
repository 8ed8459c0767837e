; A thread reads a texel, writes it, and reads it back.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @any_format(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %t, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %t, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %y.rest, 0
  br i1 %inside, label %modify, label %done
modify:
  %old.both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at.y, i32 0, i32 3)
  %old = extractvalue { <4 x float>, i8 } %old.both, 0
  %new = shufflevector <4 x float> %old, <4 x float> undef, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at.y, <4 x float> %new, i32 0, i32 3)
  call void @air.fence_texture_2d(ptr addrspace(1) %t)
  %again.both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at.y, i32 0, i32 3)
  %again = extractvalue { <4 x float>, i8 } %again.both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %again, ptr addrspace(1) %to, align 16
  br label %done
done:
  ret void
}

define void @named_format(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %t, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %t, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %y.rest, 0
  br i1 %inside, label %modify, label %done
modify:
  %old.both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at.y, i32 0, i32 3)
  %old = extractvalue { <4 x float>, i8 } %old.both, 0
  %new = shufflevector <4 x float> %old, <4 x float> undef, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at.y, <4 x float> %new, i32 0, i32 3)
  call void @air.fence_texture_2d(ptr addrspace(1) %t)
  %again.both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> %at.y, i32 0, i32 3)
  %again = extractvalue { <4 x float>, i8 } %again.both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %again, ptr addrspace(1) %to, align 16
  br label %done
done:
  ret void
}

declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d(ptr addrspace(1), i32)
declare { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)
declare void @air.write_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, <4 x float>, i32, i32)
declare void @air.fence_texture_2d(ptr addrspace(1))

!air.kernel = !{!5, !6}
!air.version = !{!7}
!air.compile_options = !{!8, !9}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture2d<float, read_write>", !"air.arg_name", !"t"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!3 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{!1, !2, !3}
!5 = !{ptr @any_format, !0, !4}
!6 = !{ptr @named_format, !0, !4}
!7 = !{i32 2, i32 7, i32 0}
!8 = !{!"air.compile.denorms_disable"}
!9 = !{!"air.compile.fast_math_disable"}
