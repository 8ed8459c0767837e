; AIR written for this project. 8x8 matrices, loaded with a row length and a transpose flag.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@tile = internal addrspace(3) global [64 x half] undef, align 2

; A transposed load from an origin, and a diagonal to add.
define void @product(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %a = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1) %in, i64 16, <2 x i64> <i64 3, i64 1>, i1 false)
  %b = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1) %in, i64 16, <2 x i64> <i64 8, i64 2>, i1 true)
  %c = call <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float 100.0)
  %d = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float> %a, <64 x float> %b, <64 x float> %c)
  call void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float> %d, ptr addrspace(1) %out, i64 8, <2 x i64> zeroinitializer, i1 false)
  ret void
}

; Lanes set their own two cells. The matrix goes through threadgroup memory, and the sum round a
; loop.
define void @cells_in_a_loop(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %lane = call half @air.convert.f.f16.u.i32(i32 %i)
  %pair = insertelement <2 x half> <half undef, half 0xH3C00>, half %lane, i32 0
  %wide = shufflevector <2 x half> %pair, <2 x half> poison, <64 x i32> zeroinitializer
  %own = insertelement <64 x half> %wide, half 0xH3C00, i64 1
  call void @air.simdgroup_matrix_8x8_store.v64f16.p3f16(<64 x half> %own, ptr addrspace(3) @tile, i64 8, <2 x i64> zeroinitializer, i1 true)
  call void @air.simdgroup.barrier(i32 2, i32 1)
  %turned = call <64 x half> @air.simdgroup_matrix_8x8_load.v64f16.p3f16(ptr addrspace(3) @tile, i64 8, <2 x i64> zeroinitializer, i1 false)
  %start = call <64 x float> @air.simdgroup_matrix_8x8_init_filled.v64f32.f32(float 0.5)
  br label %loop
loop:
  %sum = phi <64 x float> [ %start, %entry ], [ %more, %loop ]
  %k = phi i32 [ 0, %entry ], [ 8, %loop ]
  %from = getelementptr inbounds float, ptr addrspace(1) %in, i32 %k
  %a = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1) %from, i64 16, <2 x i64> zeroinitializer, i1 false)
  %more = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f16.v64f32(<64 x float> %a, <64 x half> %turned, <64 x float> %sum)
  %go = icmp eq i32 %k, 0
  br i1 %go, label %loop, label %done
done:
  %cells = shufflevector <64 x float> %more, <64 x float> poison, <2 x i32> <i32 0, i32 1>
  %p1 = getelementptr inbounds <2 x float>, ptr addrspace(1) %out, i32 %i
  store <2 x float> %cells, ptr addrspace(1) %p1, align 8
  ret void
}

declare <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1), i64, <2 x i64>, i1)
declare <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float)
declare <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float>, <64 x float>, <64 x float>)
declare void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float>, ptr addrspace(1), i64, <2 x i64>, i1)
declare half @air.convert.f.f16.u.i32(i32)
declare void @air.simdgroup_matrix_8x8_store.v64f16.p3f16(<64 x half>, ptr addrspace(3), i64, <2 x i64>, i1)
declare void @air.simdgroup.barrier(i32, i32)
declare <64 x half> @air.simdgroup_matrix_8x8_load.v64f16.p3f16(ptr addrspace(3), i64, <2 x i64>, i1)
declare <64 x float> @air.simdgroup_matrix_8x8_init_filled.v64f32.f32(float)
declare <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f16.v64f32(<64 x float>, <64 x half>, <64 x float>)

!air.kernel = !{!5, !6}
!air.version = !{!7}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @product, !3, !4}
!6 = !{ptr @cells_in_a_loop, !3, !4}
!7 = !{i32 2, i32 6, i32 0}
