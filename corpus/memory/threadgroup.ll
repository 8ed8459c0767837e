; AIR written for this project. Threadgroup memory and barriers.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@words = internal addrspace(3) global [16 x i32] undef, align 16
@flag = internal addrspace(3) global i8 undef, align 1

; A scan whose steps trade a static array for one that the host sizes.
define void @ping_pong(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(3) %given, i32 %i, i32 %local) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(3) @words, i32 %local
  store i32 %x, ptr addrspace(3) %p2, align 4
  br label %loop
loop:
  %from = phi ptr addrspace(3) [ @words, %entry ], [ %to, %join ]
  %to = phi ptr addrspace(3) [ %given, %entry ], [ %from, %join ]
  %step = phi i32 [ 1, %entry ], [ %twice, %join ]
  call void @air.wg.barrier(i32 2, i32 1)
  %p3 = getelementptr inbounds i32, ptr addrspace(3) %from, i32 %local
  %mine = load i32, ptr addrspace(3) %p3, align 4
  %far = icmp uge i32 %local, %step
  br i1 %far, label %add, label %join
add:
  %left = sub i32 %local, %step
  %p4 = getelementptr inbounds i32, ptr addrspace(3) %from, i32 %left
  %theirs = load i32, ptr addrspace(3) %p4, align 4
  %sum = add i32 %mine, %theirs
  br label %join
join:
  %new = phi i32 [ %mine, %loop ], [ %sum, %add ]
  %p5 = getelementptr inbounds i32, ptr addrspace(3) %to, i32 %local
  store i32 %new, ptr addrspace(3) %p5, align 4
  %twice = shl i32 %step, 1
  %go = icmp ult i32 %twice, 16
  br i1 %go, label %loop, label %done
done:
  %p6 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %new, ptr addrspace(1) %p6, align 4
  ret void
}

; Threads store neighbouring bytes and halves, which are read back wider.
define void @bytes_then_words(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(3) %given, i32 %i, i32 %local) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %byte = trunc i32 %x to i8
  %short = trunc i32 %x to i16
  %p2 = getelementptr inbounds i8, ptr addrspace(3) @words, i32 %local
  store i8 %byte, ptr addrspace(3) %p2, align 1
  %p3 = getelementptr inbounds i16, ptr addrspace(3) %given, i32 %local
  store i16 %short, ptr addrspace(3) %p3, align 2
  %last = icmp eq i32 %local, 15
  br i1 %last, label %raise, label %wait
raise:
  store i8 %byte, ptr addrspace(3) @flag, align 1
  br label %wait
wait:
  call void @air.wg.barrier(i32 2, i32 1)
  %which = and i32 %local, 3
  %p4 = getelementptr inbounds i32, ptr addrspace(3) @words, i32 %which
  %r0 = load i32, ptr addrspace(3) %p4, align 4
  %p5 = getelementptr inbounds <2 x i32>, ptr addrspace(3) %given, i32 %which
  %v = load <2 x i32>, ptr addrspace(3) %p5, align 8
  %r1 = extractelement <2 x i32> %v, i32 1
  %seen = load i8, ptr addrspace(3) @flag, align 1
  %r2 = zext i8 %seen to i32
  %p6 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p6, align 4
  %p7 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p7, align 4
  %p8 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p8, align 4
  ret void
}

; Threads pass values through device memory. The barrier without flags still waits.
define void @device_barrier(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p2, align 4
  call void @air.wg.barrier(i32 1, i32 1)
  %mirror = xor i32 %i, 15
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %mirror
  %y = load i32, ptr addrspace(1) %p3, align 4
  call void @air.wg.barrier(i32 0, i32 1)
  %z = mul i32 %y, 3
  %p4 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %z, ptr addrspace(1) %p4, align 4
  ret void
}

declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!7, !8, !11}
!air.version = !{!12}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 3, !"air.arg_type_name", !"uint", !"air.arg_name", !"given"}
!3 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{i32 4, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}
!5 = !{}
!6 = !{!0, !1, !2, !3, !4}
!7 = !{ptr @ping_pong, !5, !6}
!8 = !{ptr @bytes_then_words, !5, !6}
!9 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!10 = !{!0, !1, !9}
!11 = !{ptr @device_barrier, !5, !10}
!12 = !{i32 2, i32 6, i32 0}
