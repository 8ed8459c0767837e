; AIR written for this project. Buffers that start at a byte offset from the host.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @offsets(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr addrspace(1) %in, ptr addrspace(1) %other
  %p1 = getelementptr inbounds i8, ptr addrspace(1) %p, i32 %i
  %byte = load i8, ptr addrspace(1) %p1, align 1
  %r0 = zext i8 %byte to i32
  %p2 = getelementptr inbounds <4 x i32>, ptr addrspace(1) %in, i32 %i
  %v = load <4 x i32>, ptr addrspace(1) %p2, align 16
  %r1 = extractelement <4 x i32> %v, i32 3
  %p3 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p4, align 4
  ret void
}

!air.kernel = !{!6}
!air.version = !{!7}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"other"}
!3 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{}
!5 = !{!0, !1, !2, !3}
!6 = !{ptr @offsets, !4, !5}
!7 = !{i32 2, i32 6, i32 0}
