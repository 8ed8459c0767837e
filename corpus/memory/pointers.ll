; AIR written for this project. Pointers that are merged, compared, subtracted and kept.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%struct.Reader = type { i16, ptr addrspace(1) }

; Two pointers trade buffers on each trip.
define void @swapping_phis(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
entry:
  br label %loop
loop:
  %p = phi ptr addrspace(1) [ %in, %entry ], [ %q1, %loop ]
  %q = phi ptr addrspace(1) [ %other, %entry ], [ %p, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %q1 = getelementptr inbounds i32, ptr addrspace(1) %q, i32 1
  %n1 = add i32 %n, 1
  %go = icmp ult i32 %n, %i
  br i1 %go, label %loop, label %done
done:
  %x = load i32, ptr addrspace(1) %p, align 4
  %y = load i32, ptr addrspace(1) %q, align 4
  %p1 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %x, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %y, ptr addrspace(1) %p2, align 4
  ret void
}

; The loop ends on a comparison with a pointer before the start of the buffer.
define void @walk_backwards(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
entry:
  %last = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %before = getelementptr i32, ptr addrspace(1) %in, i64 -1
  br label %loop
loop:
  %p = phi ptr addrspace(1) [ %last, %entry ], [ %back, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %x = load i32, ptr addrspace(1) %p, align 4
  %sum = add i32 %s, %x
  %back = getelementptr i32, ptr addrspace(1) %p, i64 -1
  %go = icmp ugt ptr addrspace(1) %back, %before
  br i1 %go, label %loop, label %done
done:
  %from = ptrtoint ptr addrspace(1) %back to i64
  %to = ptrtoint ptr addrspace(1) %last to i64
  %apart = sub i64 %from, %to
  %upper = lshr i64 %apart, 1
  %r = trunc i64 %upper to i32
  %p1 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %sum, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

; `p >= in` is false once p has stepped before the buffer.
define void @at_least_the_start(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
entry:
  %last = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  br label %loop
loop:
  %p = phi ptr addrspace(1) [ %last, %entry ], [ %back, %loop ]
  %s = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %x = load i32, ptr addrspace(1) %p, align 4
  %sum = add i32 %s, %x
  %back = getelementptr i32, ptr addrspace(1) %p, i64 -2
  %go = icmp uge ptr addrspace(1) %back, %in
  br i1 %go, label %loop, label %done
done:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %p1, align 4
  ret void
}

; Equal offsets into different buffers are different pointers, and neither is null.
define void @null_or_not(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
entry:
  %odd = trunc i32 %i to i1
  %late = icmp ugt i32 %i, 3
  %some = select i1 %odd, ptr addrspace(1) %in, ptr addrspace(1) %other
  %maybe = select i1 %late, ptr addrspace(1) null, ptr addrspace(1) %some
  %same = icmp eq ptr addrspace(1) %maybe, %in
  %r = zext i1 %same to i32
  %null = icmp eq ptr addrspace(1) %maybe, null
  br i1 %null, label %done, label %read
read:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %maybe, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  br label %done
done:
  %y = phi i32 [ 9, %entry ], [ %x, %read ]
  %p2 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %y, ptr addrspace(1) %p3, align 4
  ret void
}

; The same with `distinct_buffers`, which needs no device addresses.
define void @null_or_distinct(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
  call void @null_or_not(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i)
  ret void
}

; An array of structs holds pointers, and one of them is advanced in place.
define void @kept_in_thread_memory(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
  %readers = alloca [2 x %struct.Reader], align 8
  %copy = alloca [2 x %struct.Reader], align 8
  %first = getelementptr inbounds %struct.Reader, ptr %readers, i32 0, i32 1
  store ptr addrspace(1) %in, ptr %first, align 8
  %second = getelementptr inbounds %struct.Reader, ptr %readers, i32 1, i32 1
  store ptr addrspace(1) %other, ptr %second, align 8
  %odd = and i32 %i, 1
  %mine = getelementptr inbounds %struct.Reader, ptr %readers, i32 %odd, i32 1
  %old = load ptr addrspace(1), ptr %mine, align 8
  %new = getelementptr inbounds i32, ptr addrspace(1) %old, i32 %i
  store ptr addrspace(1) %new, ptr %mine, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %copy, ptr align 8 %readers, i64 32, i1 false)
  %half = lshr i32 %i, 1
  %which = and i32 %half, 1
  %chosen = getelementptr inbounds %struct.Reader, ptr %copy, i32 %which, i32 1
  %p = load ptr addrspace(1), ptr %chosen, align 8
  %x = load i32, ptr addrspace(1) %p, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p1, align 4
  ret void
}

; A pointer to one of two arrays is itself kept in memory.
define void @to_thread_memory(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
  %a = alloca [4 x i32], align 4
  %b = alloca [8 x i16], align 4
  %both = alloca [2 x ptr], align 8
  store [4 x i32] [i32 1, i32 2, i32 3, i32 4], ptr %a, align 4
  store [8 x i16] zeroinitializer, ptr %b, align 4
  store ptr %a, ptr %both, align 8
  %p1 = getelementptr inbounds ptr, ptr %both, i32 1
  store ptr %b, ptr %p1, align 8
  %odd = and i32 %i, 1
  %p2 = getelementptr inbounds ptr, ptr %both, i32 %odd
  %p = load ptr, ptr %p2, align 8
  %half = lshr i32 %i, 1
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds i32, ptr %p, i32 %half
  store i32 %x, ptr %p4, align 4
  %p5 = getelementptr inbounds i32, ptr %a, i32 1
  %r0 = load i32, ptr %p5, align 4
  %p6 = getelementptr inbounds i32, ptr %b, i32 1
  %r1 = load i32, ptr %p6, align 4
  %p7 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p7, align 4
  %p8 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p8, align 4
  ret void
}

; An array of pointers is copied as a vector of words, as a union would be.
define void @copied_as_words(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
  %pair = alloca [2 x ptr addrspace(1)], align 16
  %copy = alloca [2 x ptr addrspace(1)], align 16
  store ptr addrspace(1) %in, ptr %pair, align 8
  %p1 = getelementptr inbounds ptr addrspace(1), ptr %pair, i32 1
  store ptr addrspace(1) %in, ptr %p1, align 8
  %odd = and i32 %i, 1
  %p2 = getelementptr inbounds ptr addrspace(1), ptr %pair, i32 %odd
  store ptr addrspace(1) %other, ptr %p2, align 8
  %words = load <4 x i32>, ptr %pair, align 16
  store <4 x i32> %words, ptr %copy, align 16
  %p = load ptr addrspace(1), ptr %copy, align 8
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %p, i32 %i
  %x = load i32, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p4, align 4
  ret void
}

; A loop copies pointers word by word, over a place that held another.
define void @copied_in_a_loop(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
entry:
  %pair = alloca [2 x ptr addrspace(1)], align 8
  %copy = alloca [2 x ptr addrspace(1)], align 8
  store ptr addrspace(1) %in, ptr %pair, align 8
  %p1 = getelementptr inbounds ptr addrspace(1), ptr %pair, i32 1
  store ptr addrspace(1) %other, ptr %p1, align 8
  store ptr addrspace(1) %in, ptr %copy, align 8
  %odd = and i32 %i, 1
  %skipped = shl i32 %odd, 1
  %source = getelementptr inbounds i32, ptr %pair, i32 %skipped
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %from = getelementptr inbounds i32, ptr %source, i32 %n
  %to = getelementptr inbounds i32, ptr %copy, i32 %n
  %word = load i32, ptr %from, align 4
  store i32 %word, ptr %to, align 4
  %n1 = add i32 %n, 1
  %go = icmp ult i32 %n1, 2
  br i1 %go, label %loop, label %done
done:
  %p = load ptr addrspace(1), ptr %copy, align 8
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %p, i32 %i
  %x = load i32, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p3, align 4
  ret void
}

; A pointer is rounded up to 16 bytes as an integer.
define void @aligned_up(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %address = ptrtoint ptr addrspace(1) %p to i64
  %more = add i64 %address, 15
  %rounded = and i64 %more, -16
  %q = inttoptr i64 %rounded to ptr addrspace(1)
  %x = load i32, ptr addrspace(1) %q, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p1, align 4
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

!air.kernel = !{!6, !7, !8, !9, !10, !11, !12, !13, !15, !16}
!air.version = !{!14}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"other"}
!3 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{}
!5 = !{!0, !1, !2, !3}
!6 = !{ptr @swapping_phis, !4, !5}
!7 = !{ptr @walk_backwards, !4, !5}
!8 = !{ptr @at_least_the_start, !4, !5}
!9 = !{ptr @null_or_not, !4, !5}
!10 = !{ptr @kept_in_thread_memory, !4, !5}
!11 = !{ptr @to_thread_memory, !4, !5}
!12 = !{ptr @copied_as_words, !4, !5}
!13 = !{ptr @aligned_up, !4, !5}
!14 = !{i32 2, i32 6, i32 0}
!15 = !{ptr @copied_in_a_loop, !4, !5}
!16 = !{ptr @null_or_distinct, !4, !5}
