; AIR written for this project. Simdgroup operations that only some lanes reach.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@shared = internal addrspace(3) global [64 x i32] undef, align 4

; Each arm sees its own lanes, and all meet again afterwards.
define void @both_arms(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %odd = trunc i32 %x to i1
  br i1 %odd, label %yes, label %no
yes:
  %a = call i32 @air.simd_prefix_inclusive_sum.u.i32(i32 1)
  br label %join
no:
  %b = call i32 @air.simd_broadcast_first.u.i32(i32 %i)
  br label %join
join:
  %r = phi i32 [ %a, %yes ], [ %b, %no ]
  %all = call i32 @air.simd_sum.u.i32(i32 1)
  %p2 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %all, ptr addrspace(1) %p3, align 4
  ret void
}

; Lanes leave the loop one after another, and one simdgroup stays longer than the other.
define void @unequal_trips(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %own = and i32 %x, 3
  %group = lshr i32 %i, 5
  %extra = mul i32 %group, 3
  %trips = add i32 %own, %extra
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %s = phi i32 [ 0, %entry ], [ %s1, %loop ]
  %active = call i32 @air.simd_sum.u.i32(i32 1)
  %s1 = add i32 %s, %active
  %n1 = add i32 %n, 1
  %go = icmp ult i32 %n, %trips
  br i1 %go, label %loop, label %done
done:
  %most = call i32 @air.simd_max.u.i32(i32 %s1)
  %r = sub i32 %most, %s1
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

; Lanes that have returned do not vote.
define void @votes_after_returns(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %stays = icmp uge i32 %x, 20
  br i1 %stays, label %vote, label %gone
gone:
  ret void
vote:
  %odd = trunc i32 %x to i1
  %rare = icmp eq i32 %x, 59
  %ballot = call i64 @air.simd_ballot.i64(i1 %odd)
  %mask = call i64 @air.simd_active_threads_mask.i64()
  %all = call i1 @air.simd_all(i1 %stays)
  %any = call i1 @air.simd_any(i1 %rare)
  %first = call i1 @air.simd_is_first()
  %quad = call i32 @air.quad_sum.u.i32(i32 1)
  %r0 = trunc i64 %ballot to i32
  %r1 = trunc i64 %mask to i32
  %one = zext i1 %all to i32
  %two = select i1 %any, i32 2, i32 0
  %four = select i1 %first, i32 4, i32 0
  %three = or i32 %one, %two
  %r2 = or i32 %three, %four
  %p2 = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i, i32 3
  store i32 %quad, ptr addrspace(1) %p5, align 4
  ret void
}

; Each trip serves the lanes that share the first lane's key.
define void @waterfall(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %key = urem i32 %x, 5
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %first = call i32 @air.simd_broadcast_first.u.i32(i32 %key)
  %n1 = add i32 %n, 1
  %mine = icmp eq i32 %first, %key
  br i1 %mine, label %done, label %loop
done:
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %n, ptr addrspace(1) %p2, align 4
  ret void
}

; Only the second simdgroup passes a simdgroup barrier, between threadgroup barriers.
define void @one_simdgroup_works(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %second = icmp uge i32 %i, 32
  br i1 %second, label %work, label %wait
work:
  %p2 = getelementptr inbounds i32, ptr addrspace(3) @shared, i32 %i
  store i32 %x, ptr addrspace(3) %p2, align 4
  call void @air.simdgroup.barrier(i32 2, i32 1)
  %mirror = xor i32 %i, 31
  %p3 = getelementptr inbounds i32, ptr addrspace(3) @shared, i32 %mirror
  %y = load i32, ptr addrspace(3) %p3, align 4
  %low = sub i32 %i, 32
  %p4 = getelementptr inbounds i32, ptr addrspace(3) @shared, i32 %low
  store i32 %y, ptr addrspace(3) %p4, align 4
  br label %wait
wait:
  call void @air.wg.barrier(i32 2, i32 1)
  %p5 = getelementptr inbounds i32, ptr addrspace(3) @shared, i32 %i
  %r = load i32, ptr addrspace(3) %p5, align 4
  %p6 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p6, align 4
  ret void
}

; One simdgroup returns after the barrier, and the other goes on.
define void @second_stage(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %sum = call i32 @air.simd_sum.u.i32(i32 %x)
  %p2 = getelementptr inbounds i32, ptr addrspace(3) @shared, i32 %i
  store i32 %sum, ptr addrspace(3) %p2, align 4
  call void @air.wg.barrier(i32 2, i32 1)
  %first = icmp ult i32 %i, 32
  br i1 %first, label %more, label %gone
gone:
  ret void
more:
  %twice = shl i32 %i, 1
  %p3 = getelementptr inbounds i32, ptr addrspace(3) @shared, i32 %twice
  %part = load i32, ptr addrspace(3) %p3, align 4
  %r = call i32 @air.simd_prefix_inclusive_sum.u.i32(i32 %part)
  %p4 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p4, align 4
  ret void
}

declare i32 @air.simd_prefix_inclusive_sum.u.i32(i32)
declare i32 @air.simd_broadcast_first.u.i32(i32)
declare i32 @air.simd_sum.u.i32(i32)
declare i32 @air.simd_max.u.i32(i32)
declare i64 @air.simd_ballot.i64(i1)
declare i64 @air.simd_active_threads_mask.i64()
declare i1 @air.simd_all(i1)
declare i1 @air.simd_any(i1)
declare i1 @air.simd_is_first()
declare i32 @air.quad_sum.u.i32(i32)
declare void @air.simdgroup.barrier(i32, i32)
declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!5, !6, !7, !8, !9, !10}
!air.version = !{!11}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @both_arms, !3, !4}
!6 = !{ptr @unequal_trips, !3, !4}
!7 = !{ptr @votes_after_returns, !3, !4}
!8 = !{ptr @waterfall, !3, !4}
!9 = !{ptr @one_simdgroup_works, !3, !4}
!10 = !{ptr @second_stage, !3, !4}
!11 = !{i32 2, i32 6, i32 0}
