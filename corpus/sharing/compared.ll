; AIR written for this project. Kernels that compare or subtract the pointers of two arguments.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; *out = a == b
define void @same_buffer(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %out) {
  %e = icmp eq ptr addrspace(1) %a, %b
  %r = zext i1 %e to i32
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}

; The host marks `b` as absent by binding `a` in its place.
; out[i] = a[i] + (b != a ? b[i] : 0)
define void @absent(ptr addrspace(1) "air-buffer-no-alias" %a, ptr addrspace(1) "air-buffer-no-alias" %b, ptr addrspace(1) "air-buffer-no-alias" %out, i32 %i) {
entry:
  %pa = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %i
  %x = load i32, ptr addrspace(1) %pa, align 4
  %given = icmp ne ptr addrspace(1) %b, %a
  %maybe = select i1 %given, ptr addrspace(1) %b, ptr addrspace(1) null
  %none = icmp eq ptr addrspace(1) %maybe, null
  br i1 %none, label %done, label %add
add:
  %pb = getelementptr inbounds i32, ptr addrspace(1) %maybe, i32 %i
  %y = load i32, ptr addrspace(1) %pb, align 4
  %sum = add i32 %x, %y
  br label %done
done:
  %r = phi i32 [ %x, %entry ], [ %sum, %add ]
  %po = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %po, align 4
  ret void
}

; p = a + 64 * i; out[i] = (p < b) + 2 * (p == b) + 4 * (p > b)
define void @ordered(ptr addrspace(1) "air-buffer-no-alias" %a, ptr addrspace(1) "air-buffer-no-alias" %b, ptr addrspace(1) "air-buffer-no-alias" %out, i32 %i) {
  %p = getelementptr inbounds [64 x i32], ptr addrspace(1) %a, i32 %i
  %lt = icmp ult ptr addrspace(1) %p, %b
  %eq = icmp eq ptr addrspace(1) %p, %b
  %gt = icmp ugt ptr addrspace(1) %p, %b
  %r1 = zext i1 %lt to i32
  %r2 = select i1 %eq, i32 2, i32 0
  %r4 = select i1 %gt, i32 4, i32 0
  %r3 = or i32 %r1, %r2
  %r = or i32 %r3, %r4
  %po = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %po, align 4
  ret void
}

; out[i] = (i & 1 ? a : b) == b
define void @after_select(ptr addrspace(1) "air-buffer-no-alias" %a, ptr addrspace(1) "air-buffer-no-alias" %b, ptr addrspace(1) "air-buffer-no-alias" %out, i32 %i) {
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr addrspace(1) %a, ptr addrspace(1) %b
  %e = icmp eq ptr addrspace(1) %p, %b
  %r = zext i1 %e to i32
  %po = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %po, align 4
  ret void
}

; Adds up a[i], a[i + 1] and so on, until it meets `b` or has 70 terms.
define void @after_phi(ptr addrspace(1) "air-buffer-no-alias" %a, ptr addrspace(1) "air-buffer-no-alias" %b, ptr addrspace(1) "air-buffer-no-alias" %out, i32 %i) {
entry:
  %first = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %i
  br label %test
test:
  %p = phi ptr addrspace(1) [ %first, %entry ], [ %next, %body ]
  %n = phi i32 [ 0, %entry ], [ %n1, %body ]
  %sum = phi i32 [ 0, %entry ], [ %sum1, %body ]
  %met = icmp eq ptr addrspace(1) %p, %b
  %full = icmp eq i32 %n, 70
  %stop = or i1 %met, %full
  br i1 %stop, label %done, label %body
body:
  %x = load i32, ptr addrspace(1) %p, align 4
  %sum1 = add i32 %sum, %x
  %n1 = add i32 %n, 1
  %next = getelementptr inbounds i32, ptr addrspace(1) %p, i32 1
  br label %test
done:
  %po = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %po, align 4
  ret void
}

; *out = (ulong(a) ^ ulong(b)) == 0
define void @as_integers(ptr addrspace(1) "air-buffer-no-alias" %a, ptr addrspace(1) "air-buffer-no-alias" %b, ptr addrspace(1) "air-buffer-no-alias" %out) {
  %x = ptrtoint ptr addrspace(1) %a to i64
  %y = ptrtoint ptr addrspace(1) %b to i64
  %bits = xor i64 %x, %y
  %e = icmp eq i64 %bits, 0
  %r = zext i1 %e to i32
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}

; *out = b - a
define void @distance(ptr addrspace(1) "air-buffer-no-alias" %a, ptr addrspace(1) "air-buffer-no-alias" %b, ptr addrspace(1) "air-buffer-no-alias" %out) {
  %x = ptrtoint ptr addrspace(1) %a to i64
  %y = ptrtoint ptr addrspace(1) %b to i64
  %bytes = sub i64 %y, %x
  %words = ashr exact i64 %bytes, 2
  %r = trunc i64 %words to i32
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}

; Its pointers pass through thread memory and a call.
; device const uint *both[] = {a, b}; out[i] = equal(both[i & 1], b)
define void @through_memory(ptr addrspace(1) "air-buffer-no-alias" %a, ptr addrspace(1) "air-buffer-no-alias" %b, ptr addrspace(1) "air-buffer-no-alias" %out, i32 %i) {
  %both = alloca [2 x ptr addrspace(1)], align 8
  %second = getelementptr inbounds ptr addrspace(1), ptr %both, i32 1
  store ptr addrspace(1) %a, ptr %both, align 8
  store ptr addrspace(1) %b, ptr %second, align 8
  %odd = and i32 %i, 1
  %at = getelementptr inbounds ptr addrspace(1), ptr %both, i32 %odd
  %p = load ptr addrspace(1), ptr %at, align 8
  %r = call i32 @equal(ptr addrspace(1) %p, ptr addrspace(1) %b)
  %po = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %po, align 4
  ret void
}

define internal i32 @equal(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %e = icmp eq ptr addrspace(1) %p, %q
  %r = zext i1 %e to i32
  ret i32 %r
}

; A kernel that asks whether it works in place expects to, whatever its arguments are marked.
; out[i] = in[i] + (in == out ? 100 : 1)
define void @asks_if_in_place(ptr addrspace(1) "air-buffer-no-alias" %in, ptr addrspace(1) "air-buffer-no-alias" %out, i32 %i) {
  %pi = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %pi, align 4
  %e = icmp eq ptr addrspace(1) %in, %out
  %step = select i1 %e, i32 100, i32 1
  %r = add i32 %x, %step
  %po = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %po, align 4
  ret void
}

!air.kernel = !{!7, !10, !11, !12, !13, !14, !15, !16, !21}
!air.version = !{!1}
!air.compile_options = !{!2}
!0 = !{}
!1 = !{i32 2, i32 6, i32 0}
!2 = !{!"air.compile.fast_math_disable"}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"a"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"b"}
!5 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!6 = !{!3, !4, !5}
!7 = !{ptr @same_buffer, !0, !6}
!8 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!9 = !{!3, !4, !5, !8}
!10 = !{ptr @absent, !0, !9}
!11 = !{ptr @ordered, !0, !9}
!12 = !{ptr @after_select, !0, !9}
!13 = !{ptr @after_phi, !0, !9}
!14 = !{ptr @as_integers, !0, !6}
!15 = !{ptr @distance, !0, !6}
!16 = !{ptr @through_memory, !0, !9}
!17 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!18 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!19 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!20 = !{!17, !18, !19}
!21 = !{ptr @asks_if_in_place, !0, !20}
