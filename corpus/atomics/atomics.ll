; AIR written for this project. Atomics and fences.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@cells = internal addrspace(3) global [9 x i32] undef, align 4

; Every operation, from three threadgroups.
define void @on_device(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %c0 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 0
  %r0 = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %c0, i32 %x, i32 0, i32 2, i1 true)
  %c1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 1
  %r1 = call i32 @air.atomic.global.sub.s.i32(ptr addrspace(1) %c1, i32 %x, i32 0, i32 2, i1 true)
  %c2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 2
  %r2 = call i32 @air.atomic.global.min.s.i32(ptr addrspace(1) %c2, i32 %x, i32 0, i32 2, i1 true)
  %c3 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 3
  %r3 = call i32 @air.atomic.global.max.s.i32(ptr addrspace(1) %c3, i32 %x, i32 0, i32 2, i1 true)
  %c4 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 4
  %r4 = call i32 @air.atomic.global.min.u.i32(ptr addrspace(1) %c4, i32 %x, i32 0, i32 2, i1 true)
  %c5 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 5
  %r5 = call i32 @air.atomic.global.max.u.i32(ptr addrspace(1) %c5, i32 %x, i32 0, i32 2, i1 true)
  %c6 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 6
  %r6 = call i32 @air.atomic.global.and.u.i32(ptr addrspace(1) %c6, i32 %x, i32 0, i32 2, i1 true)
  %c7 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 7
  %r7 = call i32 @air.atomic.global.or.u.i32(ptr addrspace(1) %c7, i32 %x, i32 0, i32 2, i1 true)
  %c8 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 8
  %r8 = call i32 @air.atomic.global.xor.u.i32(ptr addrspace(1) %c8, i32 %x, i32 0, i32 2, i1 true)
  ret void
}

define void @on_threadgroup(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %nine = urem i32 %i, 9
  %mine = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 %nine
  call void @air.atomic.local.store.i32(ptr addrspace(3) %mine, i32 21, i32 0, i32 1, i1 true)
  call void @air.wg.barrier(i32 2, i32 1)
  %c0 = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 0
  %r0 = call i32 @air.atomic.local.add.u.i32(ptr addrspace(3) %c0, i32 %x, i32 0, i32 1, i1 true)
  %c1 = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 1
  %r1 = call i32 @air.atomic.local.sub.s.i32(ptr addrspace(3) %c1, i32 %x, i32 0, i32 1, i1 true)
  %c2 = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 2
  %r2 = call i32 @air.atomic.local.min.s.i32(ptr addrspace(3) %c2, i32 %x, i32 0, i32 1, i1 true)
  %c3 = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 3
  %r3 = call i32 @air.atomic.local.max.s.i32(ptr addrspace(3) %c3, i32 %x, i32 0, i32 1, i1 true)
  %c4 = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 4
  %r4 = call i32 @air.atomic.local.min.u.i32(ptr addrspace(3) %c4, i32 %x, i32 0, i32 1, i1 true)
  %c5 = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 5
  %r5 = call i32 @air.atomic.local.max.u.i32(ptr addrspace(3) %c5, i32 %x, i32 0, i32 1, i1 true)
  %c6 = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 6
  %r6 = call i32 @air.atomic.local.and.u.i32(ptr addrspace(3) %c6, i32 %x, i32 0, i32 1, i1 true)
  %c7 = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 7
  %r7 = call i32 @air.atomic.local.or.u.i32(ptr addrspace(3) %c7, i32 %x, i32 0, i32 1, i1 true)
  %c8 = getelementptr inbounds i32, ptr addrspace(3) @cells, i32 8
  %r8 = call i32 @air.atomic.local.xor.u.i32(ptr addrspace(3) %c8, i32 %x, i32 0, i32 1, i1 true)
  call void @air.wg.barrier(i32 2, i32 1)
  %r = call i32 @air.atomic.local.load.i32(ptr addrspace(3) %mine, i32 0, i32 1, i1 true)
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

; Compare-and-swap gives the old value, and writes it back when it fails.
define void @old_values(ptr addrspace(1) %out, i32 %i) {
  %expected = alloca i32, align 4
  store i32 2, ptr %expected, align 4
  %cell = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i, i32 3
  call void @air.atomic.global.store.i32(ptr addrspace(1) %cell, i32 %i, i32 0, i32 2, i1 true)
  call void @air.atomic.fence(i32 1, i32 5, i32 2)
  %old = call i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1) %cell, ptr %expected, i32 50, i32 0, i32 0, i32 2, i1 true)
  %seen = load i32, ptr %expected, align 4
  %now = call i32 @air.atomic.global.xchg.i32(ptr addrspace(1) %cell, i32 60, i32 0, i32 2, i1 true)
  %row = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i
  store i32 %old, ptr addrspace(1) %row, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 1
  store i32 %seen, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 2
  store i32 %now, ptr addrspace(1) %p2, align 4
  ret void
}

; A product, through a loop that retries.
define void @swap_loop(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %expected = alloca i32, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  store i32 0, ptr %expected, align 4
  br label %retry
retry:
  %guess = load i32, ptr %expected, align 4
  %product = mul i32 %guess, %x
  %old = call i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1) %out, ptr %expected, i32 %product, i32 0, i32 0, i32 2, i1 true)
  %won = icmp eq i32 %old, %guess
  br i1 %won, label %done, label %retry
done:
  ret void
}

define void @float_sums(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %p1, align 4
  %odd = and i32 %i, 1
  %sum = getelementptr inbounds float, ptr addrspace(1) %out, i32 %odd
  %rest = getelementptr inbounds float, ptr addrspace(1) %out, i32 2
  %a = call float @air.atomic.global.add.f32(ptr addrspace(1) %sum, float %x, i32 0, i32 2, i1 true)
  %b = call float @air.atomic.global.sub.f32(ptr addrspace(1) %rest, float %x, i32 0, i32 2, i1 true)
  ret void
}

declare i32 @air.atomic.global.add.u.i32(ptr addrspace(1), i32, i32, i32, i1)
declare i32 @air.atomic.global.sub.s.i32(ptr addrspace(1), i32, i32, i32, i1)
declare i32 @air.atomic.global.min.s.i32(ptr addrspace(1), i32, i32, i32, i1)
declare i32 @air.atomic.global.max.s.i32(ptr addrspace(1), i32, i32, i32, i1)
declare i32 @air.atomic.global.min.u.i32(ptr addrspace(1), i32, i32, i32, i1)
declare i32 @air.atomic.global.max.u.i32(ptr addrspace(1), i32, i32, i32, i1)
declare i32 @air.atomic.global.and.u.i32(ptr addrspace(1), i32, i32, i32, i1)
declare i32 @air.atomic.global.or.u.i32(ptr addrspace(1), i32, i32, i32, i1)
declare i32 @air.atomic.global.xor.u.i32(ptr addrspace(1), i32, i32, i32, i1)
declare void @air.atomic.local.store.i32(ptr addrspace(3), i32, i32, i32, i1)
declare void @air.wg.barrier(i32, i32)
declare i32 @air.atomic.local.add.u.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.local.sub.s.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.local.min.s.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.local.max.s.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.local.min.u.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.local.max.u.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.local.and.u.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.local.or.u.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.local.xor.u.i32(ptr addrspace(3), i32, i32, i32, i1)
declare i32 @air.atomic.local.load.i32(ptr addrspace(3), i32, i32, i1)
declare void @air.atomic.global.store.i32(ptr addrspace(1), i32, i32, i32, i1)
declare void @air.atomic.fence(i32, i32, i32)
declare i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1), ptr, i32, i32, i32, i32, i1)
declare i32 @air.atomic.global.xchg.i32(ptr addrspace(1), i32, i32, i32, i1)
declare float @air.atomic.global.add.f32(ptr addrspace(1), float, i32, i32, i1)
declare float @air.atomic.global.sub.f32(ptr addrspace(1), float, i32, i32, i1)

!air.kernel = !{!5, !6, !9, !10, !14}
!air.version = !{!15}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @on_device, !3, !4}
!6 = !{ptr @on_threadgroup, !3, !4}
!7 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!8 = !{!0, !7}
!9 = !{ptr @old_values, !3, !8}
!10 = !{ptr @swap_loop, !3, !4}
!11 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"out"}
!12 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"in"}
!13 = !{!11, !12, !2}
!14 = !{ptr @float_sums, !3, !13}
!15 = !{i32 2, i32 6, i32 0}
