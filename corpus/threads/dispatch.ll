; AIR written for this project. dispatchThreads: the last threadgroup is smaller, and says so.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@values = internal addrspace(3) global [64 x i32] undef, align 4

; Each threadgroup reverses its values across a barrier.
define void @reversed(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %local, i32 %size) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(3) @values, i32 %local
  store i32 %x, ptr addrspace(3) %p2, align 4
  call void @air.wg.barrier(i32 2, i32 1)
  %last = sub i32 %size, 1
  %mirror = sub i32 %last, %local
  %p3 = getelementptr inbounds i32, ptr addrspace(3) @values, i32 %mirror
  %y = load i32, ptr addrspace(3) %p3, align 4
  %p4 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %y, ptr addrspace(1) %p4, align 4
  ret void
}

; Threads that do not exist take no part in a simdgroup sum.
define void @counted(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %local, i32 %size) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %sum = call i32 @air.simd_sum.u.i32(i32 %x)
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %p2, align 4
  ret void
}

declare void @air.wg.barrier(i32, i32)
declare i32 @air.simd_sum.u.i32(i32)

!air.kernel = !{!7, !8}
!air.version = !{!9}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{i32 3, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}
!4 = !{i32 4, !"air.threads_per_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"size"}
!5 = !{}
!6 = !{!0, !1, !2, !3, !4}
!7 = !{ptr @reversed, !5, !6}
!8 = !{ptr @counted, !5, !6}
!9 = !{i32 2, i32 6, i32 0}
