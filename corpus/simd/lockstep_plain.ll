; AIR written for this project. Exchanges in lockstep through threadgroup memory that is not volatile.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@s = internal addrspace(3) global [64 x i32] undef, align 4

; Each lane loads what the lane at the other end of its simdgroup stored.
define void @mirror(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %own = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  %j = xor i32 %i, 31
  %other = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %j
  %y = load i32, ptr addrspace(3) %other, align 4
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
}

; A prefix sum. In each step all lanes load before any stores.
define void @prefix(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %own = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  %lane = and i32 %i, 31
  br label %step
step:
  %by = phi i32 [ 1, %entry ], [ %twice, %next ]
  %has_left = icmp uge i32 %lane, %by
  br i1 %has_left, label %add, label %next
add:
  %j = sub i32 %i, %by
  %left = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %j
  %a = load i32, ptr addrspace(3) %left, align 4
  %b = load i32, ptr addrspace(3) %own, align 4
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(3) %own, align 4
  br label %next
next:
  %twice = shl i32 %by, 1
  %more = icmp ult i32 %twice, 32
  br i1 %more, label %step, label %done
done:
  %y = load i32, ptr addrspace(3) %own, align 4
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
}

; Every fourth lane overwrites a cell that its data picks, and the later store wins.
define void @overwrite(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %own = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  %low = and i32 %i, 3
  %is_fourth = icmp eq i32 %low, 0
  br i1 %is_fourth, label %put, label %done
put:
  %first = and i32 %i, 32
  %lane = and i32 %x, 31
  %j = or i32 %first, %lane
  %other = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %j
  store i32 %i, ptr addrspace(3) %other, align 4
  br label %done
done:
  call void @air.wg.barrier(i32 2, i32 1)
  %y = load i32, ptr addrspace(3) %own, align 4
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
}

; A simdgroup function of a few lanes does not order their stores for the others.
define void @few_meet(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %own = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  %lane = and i32 %i, 31
  %is_few = icmp uge i32 %lane, 28
  br i1 %is_few, label %put, label %done
put:
  store i32 %i, ptr addrspace(3) %own, align 4
  call void @air.simdgroup.barrier(i32 2, i32 1)
  br label %done
done:
  %j = or i32 %i, 28
  %other = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %j
  %y = load i32, ptr addrspace(3) %other, align 4
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
}

; Plain accesses before and after atomic ones.
define void @counted(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %own = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  %first = and i32 %i, 32
  %bin = and i32 %x, 3
  %j = or i32 %first, %bin
  %count = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %j
  %old = call i32 @air.atomic.local.add.u.i32(ptr addrspace(3) %count, i32 1, i32 0, i32 1, i1 true)
  %y = load i32, ptr addrspace(3) %own, align 4
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
}

; Pairs of lanes swap their cells by one copy.
define void @copied(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %own = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  %j = xor i32 %i, 1
  %other = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %j
  call void @llvm.memcpy.p3.p3.i64(ptr addrspace(3) align 4 %own, ptr addrspace(3) align 4 %other, i64 4, i1 false)
  %y = load i32, ptr addrspace(3) %own, align 4
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
}

declare void @air.wg.barrier(i32, i32)
declare void @air.simdgroup.barrier(i32, i32)
declare i32 @air.atomic.local.add.u.i32(ptr addrspace(3), i32, i32, i32, i1)
declare void @llvm.memcpy.p3.p3.i64(ptr addrspace(3), ptr addrspace(3), i64, i1)

!air.kernel = !{!20, !21, !22, !23, !24, !25}
!air.version = !{!3}
!air.compile_options = !{!4}
!1 = !{}
!2 = !{!10, !11, !12}
!3 = !{i32 2, i32 6, i32 0}
!4 = !{!"air.compile.fast_math_disable"}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!12 = !{i32 2, !"air.thread_position_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!20 = !{ptr @mirror, !1, !2}
!21 = !{ptr @prefix, !1, !2}
!22 = !{ptr @overwrite, !1, !2}
!23 = !{ptr @few_meet, !1, !2}
!24 = !{ptr @counted, !1, !2}
!25 = !{ptr @copied, !1, !2}
