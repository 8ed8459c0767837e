; AIR written for this project. It has no sidecar, so the gates must find its inputs.
; The entries of `where` are byte offsets, so they must be aligned and distinct.
;   kernel void hop(constant uint *where, device char *bytes, uint i) { *(device uint *)(bytes + where[i]) = i + 9; }
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @hop(ptr addrspace(2) %where, ptr addrspace(1) %bytes, i32 %i) {
  %at = zext i32 %i to i64
  %p = getelementptr inbounds i32, ptr addrspace(2) %where, i64 %at
  %n = load i32, ptr addrspace(2) %p, align 4
  %far = zext i32 %n to i64
  %to = getelementptr inbounds i8, ptr addrspace(1) %bytes, i64 %far
  %value = add i32 %i, 9
  store i32 %value, ptr addrspace(1) %to, align 4
  ret void
}

!air.kernel = !{!0}
!air.version = !{!6}
!0 = !{ptr @hop, !1, !2}
!1 = !{}
!2 = !{!3, !4, !5}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"where"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 1, !"air.arg_type_align_size", i32 1, !"air.arg_type_name", !"char", !"air.arg_name", !"bytes"}
!5 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!6 = !{i32 2, i32 6, i32 0}
