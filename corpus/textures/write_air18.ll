; Thread i writes texel i of textures of one size, with the operand lists of AIR 1.8.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @write_2d(ptr addrspace(1) %floats, ptr addrspace(1) %float_in, i32 %i) {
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
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %floats, <2 x i32> %at.y, <4 x float> %float.texel, i32 0)
  br label %done
done:
  ret void
}

declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d(ptr addrspace(1), i32)
declare void @air.write_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, <4 x float>, i32)

!air.kernel = !{!5}
!air.version = !{!6}
!air.compile_options = !{!7, !8}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<float, write>", !"air.arg_name", !"floats"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"float_in"}
!3 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{!1, !2, !3}
!5 = !{ptr @write_2d, !0, !4}
!6 = !{i32 1, i32 8, i32 0}
!7 = !{!"air.compile.denorms_disable"}
!8 = !{!"air.compile.fast_math_disable"}
