; AIR written for this project. Recursion that only a function constant or a promise bounds.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@levels.MTL_FC_INIT_0_j = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer", align 4
@levels = internal addrspace(2) global i32 0, align 4
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %given = load i32, ptr addrspace(2) @levels.MTL_FC_INIT_0_j, align 4
  store i32 %given, ptr addrspace(2) @levels, align 4
  ret void
}

; uint refine(uint x, uint level) { return level < levels ? 3 * refine(x + level, level + 1) : x; }
define internal i32 @refine(i32 %x, i32 %level) {
entry:
  %levels = load i32, ptr addrspace(2) @levels, align 4
  %again = icmp ult i32 %level, %levels
  br i1 %again, label %more, label %done
more:
  %y = add i32 %x, %level
  %next = add i32 %level, 1
  %inner = call i32 @refine(i32 %y, i32 %next)
  %r = mul i32 %inner, 3
  ret i32 %r
done:
  ret i32 %x
}

define void @by_constant(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %r = call i32 @refine(i32 %x, i32 0)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; uint triangle(uint n) { return n ? triangle(n - 1) + n : 0; }
define internal i32 @triangle(i32 %n) {
entry:
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %done, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @triangle(i32 %less)
  %sum = add i32 %rest, %n
  ret i32 %sum
done:
  ret i32 0
}

define void @by_promise(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %r = call i32 @triangle(i32 %x)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; It has no launch in the sidecar, so the gates must find one that keeps the promise.
define void @made_up(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %r = call i32 @triangle(i32 %x)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; It reaches no cycle, and so needs no option.
define void @elsewhere(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %r = mul i32 %x, %i
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

!air.kernel = !{!10, !11, !12, !13}
!air.version = !{!5}
!air.function_constants = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{i32 2, i32 6, i32 0}
!6 = !{ptr addrspace(2) @levels.MTL_FC_INIT_0_j, !"uint", !"levels", i32 0, i1 true}
!10 = !{ptr @by_constant, !3, !4}
!11 = !{ptr @by_promise, !3, !4}
!12 = !{ptr @made_up, !3, !4}
!13 = !{ptr @elsewhere, !3, !4}
