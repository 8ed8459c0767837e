; AIR written for this project. Barriers with a memory order, and atomics with memory flags.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v29-apple-macosx26.0.0"

@total = internal addrspace(3) global i32 undef, align 4

define void @group_sums(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %local) {
entry:
  %first = icmp eq i32 %local, 0
  br i1 %first, label %clear, label %add
clear:
  call void @air.atomic.local.store.i32(ptr addrspace(3) @total, i32 0, i32 0, i32 1, i32 0, i1 true)
  br label %add
add:
  call void @air.wg.barrier(i32 2, i32 5, i32 1)
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %old = call i32 @air.atomic.local.add.u.i32(ptr addrspace(3) @total, i32 %x, i32 4, i32 1, i32 2, i1 true)
  call void @air.simdgroup.barrier(i32 2, i32 5, i32 4)
  call void @air.wg.barrier(i32 2, i32 5, i32 1)
  %sum = call i32 @air.atomic.local.load.i32(ptr addrspace(3) @total, i32 2, i32 1, i32 2, i1 true)
  %expected = alloca i32, align 4
  store i32 0, ptr %expected, align 4
  %mine = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %was = call i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1) %mine, ptr %expected, i32 %sum, i32 5, i32 0, i32 2, i32 1, i1 true)
  ret void
}

declare void @air.atomic.local.store.i32(ptr addrspace(3), i32, i32, i32, i32, i1)
declare void @air.wg.barrier(i32, i32, i32)
declare i32 @air.atomic.local.add.u.i32(ptr addrspace(3), i32, i32, i32, i32, i1)
declare void @air.simdgroup.barrier(i32, i32, i32)
declare i32 @air.atomic.local.load.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1), ptr, i32, i32, i32, i32, i32, i1)

!air.kernel = !{!6}
!air.version = !{!7}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{i32 3, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}
!4 = !{}
!5 = !{!0, !1, !2, !3}
!6 = !{ptr @group_sums, !4, !5}
!7 = !{i32 2, i32 9, i32 0}
