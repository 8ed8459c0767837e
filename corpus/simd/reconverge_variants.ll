; AIR written for this project. Simdgroup operations after a branch, with and without a need for a
; reconvergence mode.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@shared = internal addrspace(3) global i32 undef, align 4

; No mode: the lanes that reach the sum have all come the same way.
define void @never_parted(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %lane, i32 %group) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %sum, label %done
sum:
  %x = load i32, ptr addrspace(1) %from, align 4
  %s = call i32 @air.simd_sum.u.i32(i32 %x)
  store i32 %s, ptr addrspace(1) %to, align 4
  br label %done
done:
  ret void
}

; No mode: the branch parts simdgroups, but not the lanes of one.
define void @whole_simdgroups_part(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %lane, i32 %group) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %few = icmp ult i32 %group, 1
  br i1 %few, label %get, label %sum
get:
  %x = load i32, ptr addrspace(1) %from, align 4
  br label %sum
sum:
  %v = phi i32 [ %x, %get ], [ 1, %entry ]
  %s = call i32 @air.simd_sum.u.i32(i32 %v)
  store i32 %s, ptr addrspace(1) %to, align 4
  ret void
}

; No mode: the whole threadgroup has met since the lanes parted.
define void @after_a_barrier(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %lane, i32 %group) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %few = icmp ult i32 %lane, 4
  br i1 %few, label %get, label %sum
get:
  %x = load i32, ptr addrspace(1) %from, align 4
  br label %sum
sum:
  %v = phi i32 [ %x, %get ], [ 1, %entry ]
  call void @air.wg.barrier(i32 2, i32 1)
  %s = call i32 @air.simd_sum.u.i32(i32 %v)
  store i32 %s, ptr addrspace(1) %to, align 4
  ret void
}

; The branch stands in flow that is uniform, but for the lanes that fill up the last simdgroup.
define void @partial_simdgroup(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %lane, i32 %group) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %few = icmp ult i32 %lane, 4
  br i1 %few, label %get, label %sum
get:
  %x = load i32, ptr addrspace(1) %from, align 4
  br label %sum
sum:
  %v = phi i32 [ %x, %get ], [ 1, %entry ]
  %s = call i32 @air.simd_sum.u.i32(i32 %v)
  store i32 %s, ptr addrspace(1) %to, align 4
  ret void
}

; The simdgroup's flow is uniform, and the threadgroup's is not.
define void @one_simdgroup(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %lane, i32 %group) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %is_second = icmp eq i32 %group, 1
  br i1 %is_second, label %mine, label %done
mine:
  %few = icmp ult i32 %lane, 4
  br i1 %few, label %get, label %sum
get:
  %x = load i32, ptr addrspace(1) %from, align 4
  br label %sum
sum:
  %v = phi i32 [ %x, %get ], [ 1, %mine ]
  %s = call i32 @air.simd_sum.u.i32(i32 %v)
  store i32 %s, ptr addrspace(1) %to, align 4
  br label %done
done:
  ret void
}

; Some lanes have returned, and the others part and meet.
define void @after_returns(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %lane, i32 %group) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %mine, label %done
mine:
  %few = icmp ult i32 %lane, 4
  br i1 %few, label %get, label %sum
get:
  %x = load i32, ptr addrspace(1) %from, align 4
  br label %sum
sum:
  %v = phi i32 [ %x, %get ], [ 1, %mine ]
  %s = call i32 @air.simd_sum.u.i32(i32 %v)
  store i32 %s, ptr addrspace(1) %to, align 4
  br label %done
done:
  ret void
}

; Lanes leave a loop on different trips, and wait for each other.
define void @after_a_loop(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %lane, i32 %group) {
entry:
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %is_second = icmp eq i32 %group, 1
  br i1 %is_second, label %loop, label %done
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %n, 8
  %again = icmp ule i32 %next, %lane
  br i1 %again, label %loop, label %sum
sum:
  %s = call i32 @air.simd_sum.u.i32(i32 %n)
  store i32 %s, ptr addrspace(1) %to, align 4
  br label %done
done:
  ret void
}

; The sum comes before the branch, which parts the lanes for the next trip.
define void @next_trip(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %lane, i32 %group) {
entry:
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %last = and i32 %lane, 3
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %latch ]
  %total = phi i32 [ 0, %entry ], [ %more, %latch ]
  %s = call i32 @air.simd_sum.u.i32(i32 1)
  %more = add i32 %total, %s
  %few = icmp ult i32 %lane, 16
  br i1 %few, label %put, label %latch
put:
  store i32 %n, ptr addrspace(1) %to, align 4
  br label %latch
latch:
  %next = add i32 %n, 1
  %again = icmp ult i32 %n, %last
  br i1 %again, label %loop, label %done
done:
  store i32 %more, ptr addrspace(1) %to, align 4
  ret void
}

; One lane stores, and the simdgroup's barrier orders that before the others' loads.
define void @exchange(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i, i32 %lane, i32 %group) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %is_second = icmp eq i32 %group, 1
  br i1 %is_second, label %mine, label %done
mine:
  %is_first = icmp eq i32 %lane, 0
  br i1 %is_first, label %put, label %meet
put:
  %x = load i32, ptr addrspace(1) %from, align 4
  store i32 %x, ptr addrspace(3) @shared, align 4
  br label %meet
meet:
  call void @air.simdgroup.barrier(i32 2, i32 1)
  %y = load i32, ptr addrspace(3) @shared, align 4
  store i32 %y, ptr addrspace(1) %to, align 4
  br label %done
done:
  ret void
}

declare i32 @air.simd_sum.u.i32(i32)
declare void @air.simdgroup.barrier(i32, i32)
declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!10, !11, !12, !13, !14, !15, !16, !17, !18}
!air.version = !{!7}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{i32 3, !"air.thread_index_in_simdgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"lane"}
!4 = !{i32 4, !"air.simdgroup_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"group"}
!5 = !{}
!6 = !{!0, !1, !2, !3, !4}
!7 = !{i32 2, i32 6, i32 0}
!10 = !{ptr @never_parted, !5, !6}
!11 = !{ptr @whole_simdgroups_part, !5, !6}
!12 = !{ptr @after_a_barrier, !5, !6}
!13 = !{ptr @partial_simdgroup, !5, !6}
!14 = !{ptr @one_simdgroup, !5, !6}
!15 = !{ptr @after_returns, !5, !6}
!16 = !{ptr @after_a_loop, !5, !6}
!17 = !{ptr @next_trip, !5, !6}
!18 = !{ptr @exchange, !5, !6}
