; AIR written for this project. Recursion with variables, pointers, barriers and lanes.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%struct.Task = type { i32, i32 }

@partial = internal addrspace(3) global [32 x i32] undef, align 4

declare void @air.wg.barrier(i32, i32)
declare i32 @air.simd_sum.u.i32(i32)

; Each call has an array of its own, which the next one changes:
;   void chain(uint n, thread uint *p) {
;       if (n == 0) { p[1] += p[0]; return; }
;       uint own[2] = {2 * p[0] + n, n};
;       chain(n - 1, own);
;       p[1] += own[0] + own[1];
;   }
define internal void @chain(i32 %n, ptr %p) {
entry:
  %own = alloca [2 x i32], align 4
  %first = load i32, ptr %p, align 4
  %last = icmp eq i32 %n, 0
  br i1 %last, label %done, label %more
more:
  %twice = shl i32 %first, 1
  %seed = add i32 %twice, %n
  store i32 %seed, ptr %own, align 4
  %own1 = getelementptr inbounds i32, ptr %own, i32 1
  store i32 %n, ptr %own1, align 4
  %less = sub i32 %n, 1
  call void @chain(i32 %less, ptr %own)
  %a = load i32, ptr %own, align 4
  %b = load i32, ptr %own1, align 4
  %both = add i32 %a, %b
  br label %done
done:
  %term = phi i32 [ %first, %entry ], [ %both, %more ]
  %p1 = getelementptr inbounds i32, ptr %p, i32 1
  %old = load i32, ptr %p1, align 4
  %new = add i32 %old, %term
  store i32 %new, ptr %p1, align 4
  ret void
}

define void @by_pointer(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %pair = alloca [2 x i32], align 4
  %second = getelementptr inbounds i32, ptr %pair, i32 1
  store i32 %x, ptr %pair, align 4
  store i32 0, ptr %second, align 4
  %n = and i32 %x, 3
  call void @chain(i32 %n, ptr %pair)
  %r = load i32, ptr %second, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; The count is in a struct that is passed by value, so no call changes its caller's:
;   uint split(Task t) {
;       if (t.n == 0) return t.value;
;       t.n--; t.value++;
;       return 3 * split(t) + split(t) + t.value;
;   }
define internal i32 @split(ptr byval(%struct.Task) align 4 %t) {
entry:
  %n = load i32, ptr %t, align 4
  %at = getelementptr inbounds %struct.Task, ptr %t, i32 0, i32 1
  %value = load i32, ptr %at, align 4
  %leaf = icmp eq i32 %n, 0
  br i1 %leaf, label %done, label %more
more:
  %less = sub i32 %n, 1
  store i32 %less, ptr %t, align 4
  %greater = add i32 %value, 1
  store i32 %greater, ptr %at, align 4
  %a = call i32 @split(ptr byval(%struct.Task) align 4 %t)
  %b = call i32 @split(ptr byval(%struct.Task) align 4 %t)
  %kept = load i32, ptr %at, align 4
  %thrice = mul i32 %a, 3
  %both = add i32 %thrice, %b
  %sum = add i32 %both, %kept
  ret i32 %sum
done:
  ret i32 %value
}

define void @by_value(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %task = alloca %struct.Task, align 4
  %n = and i32 %x, 3
  store i32 %n, ptr %task, align 4
  %value = getelementptr inbounds %struct.Task, ptr %task, i32 0, i32 1
  store i32 %x, ptr %value, align 4
  %r = call i32 @split(ptr byval(%struct.Task) align 4 %task)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; void fold(threadgroup uint *s, uint i, uint width) {
;     threadgroup_barrier(mem_flags::mem_threadgroup);
;     if (i < width) s[i] += s[i + width];
;     if (width > 1) fold(s, i, width / 2);
; }
define internal void @fold(ptr addrspace(3) %s, i32 %i, i32 %width) {
entry:
  call void @air.wg.barrier(i32 2, i32 1)
  %active = icmp ult i32 %i, %width
  br i1 %active, label %add, label %next
add:
  %own = getelementptr inbounds i32, ptr addrspace(3) %s, i32 %i
  %other = getelementptr inbounds i32, ptr addrspace(3) %own, i32 %width
  %a = load i32, ptr addrspace(3) %own, align 4
  %b = load i32, ptr addrspace(3) %other, align 4
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(3) %own, align 4
  br label %next
next:
  %wide = icmp ugt i32 %width, 1
  br i1 %wide, label %more, label %done
more:
  %half = lshr i32 %width, 1
  call void @fold(ptr addrspace(3) %s, i32 %i, i32 %half)
  br label %done
done:
  ret void
}

define void @barriers(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %own = getelementptr inbounds i32, ptr addrspace(3) @partial, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  call void @fold(ptr addrspace(3) @partial, i32 %i, i32 16)
  %r = load i32, ptr addrspace(3) %own, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; The lanes that are in one call meet again after the next:
;   uint gather(uint n) { uint own = 1 + (n ? gather(n - 1) : 0); return own + simd_sum(own); }
define internal i32 @gather(i32 %n) {
entry:
  %last = icmp eq i32 %n, 0
  br i1 %last, label %meet, label %more
more:
  %less = sub i32 %n, 1
  %inner = call i32 @gather(i32 %less)
  br label %meet
meet:
  %below = phi i32 [ 0, %entry ], [ %inner, %more ]
  %own = add i32 %below, 1
  %all = call i32 @air.simd_sum.u.i32(i32 %own)
  %r = add i32 %own, %all
  ret i32 %r
}

define void @lanes(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %n = and i32 %x, 3
  %r = call i32 @gather(i32 %n)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

!air.kernel = !{!10, !11, !12, !13}
!air.version = !{!5}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{i32 2, i32 6, i32 0}
!10 = !{ptr @by_pointer, !3, !4}
!11 = !{ptr @by_value, !3, !4}
!12 = !{ptr @barriers, !3, !4}
!13 = !{ptr @lanes, !3, !4}
