; Threads that pass texels to each other.
; Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; The barrier's flags name only threadgroup memory.
define void @unnamed_barrier(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %own = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  %given = load <4 x float>, ptr addrspace(1) %own, align 16
  call void @air.write_texture_1d.v4f32(ptr addrspace(1) %t, i32 %i, <4 x float> %given, i32 0, i32 3)
  call void @air.wg.barrier(i32 2, i32 1)
  %other = xor i32 %i, 1
  %both = call { <4 x float>, i8 } @air.read_texture_1d.v4f32(ptr addrspace(1) %t, i32 %other, i32 0, i32 3)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  store <4 x float> %texel, ptr addrspace(1) %own, align 16
  ret void
}

; Only lockstep orders the write before the read.
define void @simdgroup_function(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %own = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  %given = load <4 x float>, ptr addrspace(1) %own, align 16
  call void @air.write_texture_1d.v4f32(ptr addrspace(1) %t, i32 %i, <4 x float> %given, i32 0, i32 3)
  %unused = call i32 @air.simd_sum.u.i32(i32 %i)
  %other = xor i32 %i, 1
  %both = call { <4 x float>, i8 } @air.read_texture_1d.v4f32(ptr addrspace(1) %t, i32 %other, i32 0, i32 3)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  store <4 x float> %texel, ptr addrspace(1) %own, align 16
  ret void
}

; The host may bind one texture twice, so the one that is only read must be coherent too.
define void @device_coherent(ptr addrspace(1) %from, ptr addrspace(1) %to, i32 %i) {
  %both = call { <4 x float>, i8 } @air.read_texture_1d.device_coherent.v4f32(ptr addrspace(1) %from, i32 %i, i32 0, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  call void @air.write_texture_1d.device_coherent.v4f32(ptr addrspace(1) %to, i32 %i, <4 x float> %texel, i32 0, i32 2)
  ret void
}

declare void @air.wg.barrier(i32, i32)
declare i32 @air.simd_sum.u.i32(i32)
declare void @air.write_texture_1d.v4f32(ptr addrspace(1), i32, <4 x float>, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_1d.v4f32(ptr addrspace(1), i32, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_1d.device_coherent.v4f32(ptr addrspace(1), i32, i32, i32)
declare void @air.write_texture_1d.device_coherent.v4f32(ptr addrspace(1), i32, <4 x float>, i32, i32)

!air.kernel = !{!5, !6, !10}
!air.version = !{!11}
!air.compile_options = !{!12}

!0 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture1d<float, read_write>", !"air.arg_name", !"t"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{!0, !1, !2}
!4 = !{}
!5 = !{ptr @unnamed_barrier, !4, !3}
!6 = !{ptr @simdgroup_function, !4, !3}
!7 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture1d<float, read>", !"air.arg_name", !"from"}
!8 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.write", !"air.arg_type_name", !"texture1d<float, write>", !"air.arg_name", !"to"}
!9 = !{!7, !8, !2}
!10 = !{ptr @device_coherent, !4, !9}
!11 = !{i32 2, i32 7, i32 0}
!12 = !{!"air.compile.fast_math_disable"}
