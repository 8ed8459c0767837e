; AIR written for this project. Simdgroup and quad operations of each kind, with every lane active.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; The last simdgroup is not full.
define void @simd_reductions(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %signed = sub i32 %x, 30
  %odd = or i32 %x, 1
  %r0 = call i32 @air.simd_sum.u.i32(i32 %x)
  %r1 = call i32 @air.simd_min.s.i32(i32 %signed)
  %r2 = call i32 @air.simd_max.u.i32(i32 %signed)
  %r3 = call i32 @air.simd_xor.u.i32(i32 %x)
  %r4 = call i32 @air.simd_prefix_exclusive_sum.u.i32(i32 %x)
  %r5 = call i32 @air.simd_prefix_inclusive_product.u.i32(i32 %odd)
  %p2 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 3
  store i32 %r3, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 4
  store i32 %r4, ptr addrspace(1) %p6, align 4
  %p7 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 5
  store i32 %r5, ptr addrspace(1) %p7, align 4
  ret void
}

define void @simd_shuffles(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %pick = and i32 %x, 31
  %from = trunc i32 %pick to i16
  %fill = add i32 %i, 100
  %r0 = call i32 @air.simd_shuffle.u.i32(i32 %x, i16 %from)
  %r1 = call i32 @air.simd_shuffle_xor.u.i32(i32 %x, i16 3)
  %r2 = call i32 @air.simd_shuffle_up.u.i32(i32 %x, i16 2)
  %r3 = call i32 @air.simd_shuffle_down.u.i32(i32 %x, i16 2)
  %r4 = call i32 @air.simd_shuffle_rotate_up.u.i32(i32 %x, i16 1)
  %r5 = call i32 @air.simd_shuffle_rotate_down.u.i32(i32 %x, i16 1)
  %r6 = call i32 @air.simd_broadcast.u.i32(i32 %x, i16 2)
  %r7 = call i32 @air.simd_shuffle_and_fill_up.u.i32(i32 %x, i32 %fill, i16 1, i16 16)
  %r8 = call i32 @air.simd_shuffle_and_fill_down.u.i32(i32 %x, i32 %fill, i16 1, i16 16)
  %p2 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 3
  store i32 %r3, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 4
  store i32 %r4, ptr addrspace(1) %p6, align 4
  %p7 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 5
  store i32 %r5, ptr addrspace(1) %p7, align 4
  %p8 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 6
  store i32 %r6, ptr addrspace(1) %p8, align 4
  %p9 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 7
  store i32 %r7, ptr addrspace(1) %p9, align 4
  %p10 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 8
  store i32 %r8, ptr addrspace(1) %p10, align 4
  ret void
}

; The last quadgroup is not full.
define void @quad_reductions(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %signed = sub i32 %x, 30
  %odd = or i32 %x, 1
  %r0 = call i32 @air.quad_sum.u.i32(i32 %x)
  %r1 = call i32 @air.quad_min.s.i32(i32 %signed)
  %r2 = call i32 @air.quad_max.u.i32(i32 %signed)
  %r3 = call i32 @air.quad_xor.u.i32(i32 %x)
  %r4 = call i32 @air.quad_prefix_exclusive_sum.u.i32(i32 %x)
  %r5 = call i32 @air.quad_prefix_inclusive_product.u.i32(i32 %odd)
  %p2 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 3
  store i32 %r3, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 4
  store i32 %r4, ptr addrspace(1) %p6, align 4
  %p7 = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i, i32 5
  store i32 %r5, ptr addrspace(1) %p7, align 4
  ret void
}

define void @quad_shuffles(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %pick = and i32 %x, 3
  %from = trunc i32 %pick to i16
  %fill = add i32 %i, 100
  %r0 = call i32 @air.quad_shuffle.u.i32(i32 %x, i16 %from)
  %r1 = call i32 @air.quad_shuffle_xor.u.i32(i32 %x, i16 3)
  %r2 = call i32 @air.quad_shuffle_up.u.i32(i32 %x, i16 2)
  %r3 = call i32 @air.quad_shuffle_down.u.i32(i32 %x, i16 2)
  %r4 = call i32 @air.quad_shuffle_rotate_up.u.i32(i32 %x, i16 1)
  %r5 = call i32 @air.quad_shuffle_rotate_down.u.i32(i32 %x, i16 1)
  %r6 = call i32 @air.quad_broadcast.u.i32(i32 %x, i16 2)
  %r7 = call i32 @air.quad_shuffle_and_fill_up.u.i32(i32 %x, i32 %fill, i16 1, i16 2)
  %r8 = call i32 @air.quad_shuffle_and_fill_down.u.i32(i32 %x, i32 %fill, i16 1, i16 2)
  %p2 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 3
  store i32 %r3, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 4
  store i32 %r4, ptr addrspace(1) %p6, align 4
  %p7 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 5
  store i32 %r5, ptr addrspace(1) %p7, align 4
  %p8 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 6
  store i32 %r6, ptr addrspace(1) %p8, align 4
  %p9 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 7
  store i32 %r7, ptr addrspace(1) %p9, align 4
  %p10 = getelementptr inbounds [9 x i32], ptr addrspace(1) %out, i32 %i, i32 8
  store i32 %r8, ptr addrspace(1) %p10, align 4
  ret void
}

define void @half_vectors(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds <4 x half>, ptr addrspace(1) %in, i32 %i
  %v = load <4 x half>, ptr addrspace(1) %p1, align 8
  %sum = call <4 x half> @air.simd_sum.v4f16(<4 x half> %v)
  %next = call <4 x half> @air.simd_shuffle_down.v4f16(<4 x half> %v, i16 1)
  %r = fadd <4 x half> %sum, %next
  %p2 = getelementptr inbounds <4 x half>, ptr addrspace(1) %out, i32 %i
  store <4 x half> %r, ptr addrspace(1) %p2, align 8
  ret void
}

declare i32 @air.simd_sum.u.i32(i32)
declare i32 @air.simd_min.s.i32(i32)
declare i32 @air.simd_max.u.i32(i32)
declare i32 @air.simd_xor.u.i32(i32)
declare i32 @air.simd_prefix_exclusive_sum.u.i32(i32)
declare i32 @air.simd_prefix_inclusive_product.u.i32(i32)
declare i32 @air.simd_shuffle.u.i32(i32, i16)
declare i32 @air.simd_shuffle_xor.u.i32(i32, i16)
declare i32 @air.simd_shuffle_up.u.i32(i32, i16)
declare i32 @air.simd_shuffle_down.u.i32(i32, i16)
declare i32 @air.simd_shuffle_rotate_up.u.i32(i32, i16)
declare i32 @air.simd_shuffle_rotate_down.u.i32(i32, i16)
declare i32 @air.simd_broadcast.u.i32(i32, i16)
declare i32 @air.simd_shuffle_and_fill_up.u.i32(i32, i32, i16, i16)
declare i32 @air.simd_shuffle_and_fill_down.u.i32(i32, i32, i16, i16)
declare i32 @air.quad_sum.u.i32(i32)
declare i32 @air.quad_min.s.i32(i32)
declare i32 @air.quad_max.u.i32(i32)
declare i32 @air.quad_xor.u.i32(i32)
declare i32 @air.quad_prefix_exclusive_sum.u.i32(i32)
declare i32 @air.quad_prefix_inclusive_product.u.i32(i32)
declare i32 @air.quad_shuffle.u.i32(i32, i16)
declare i32 @air.quad_shuffle_xor.u.i32(i32, i16)
declare i32 @air.quad_shuffle_up.u.i32(i32, i16)
declare i32 @air.quad_shuffle_down.u.i32(i32, i16)
declare i32 @air.quad_shuffle_rotate_up.u.i32(i32, i16)
declare i32 @air.quad_shuffle_rotate_down.u.i32(i32, i16)
declare i32 @air.quad_broadcast.u.i32(i32, i16)
declare i32 @air.quad_shuffle_and_fill_up.u.i32(i32, i32, i16, i16)
declare i32 @air.quad_shuffle_and_fill_down.u.i32(i32, i32, i16, i16)
declare <4 x half> @air.simd_sum.v4f16(<4 x half>)
declare <4 x half> @air.simd_shuffle_down.v4f16(<4 x half>, i16)

!air.kernel = !{!5, !6, !7, !8, !12}
!air.version = !{!13}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @simd_reductions, !3, !4}
!6 = !{ptr @simd_shuffles, !3, !4}
!7 = !{ptr @quad_reductions, !3, !4}
!8 = !{ptr @quad_shuffles, !3, !4}
!9 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"half4", !"air.arg_name", !"out"}
!10 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"half4", !"air.arg_name", !"in"}
!11 = !{!9, !10, !2}
!12 = !{ptr @half_vectors, !3, !11}
!13 = !{i32 2, i32 6, i32 0}
