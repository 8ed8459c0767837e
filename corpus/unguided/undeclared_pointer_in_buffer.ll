; AIR written for this project. It has no sidecar, so the gates must find its inputs.
; Only the IR's types show the pointer in the argument buffer, whose
; air.struct_type_info is empty.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%struct.Root = type { ptr addrspace(1) }

define void @follow(ptr addrspace(2) %root, ptr addrspace(1) %sink, i32 %i) {
  %at = zext i32 %i to i64
  %slot = getelementptr inbounds %struct.Root, ptr addrspace(2) %root, i64 0, i32 0
  %cells = load ptr addrspace(1), ptr addrspace(2) %slot, align 8
  %p = getelementptr inbounds i32, ptr addrspace(1) %cells, i64 %at
  %value = load i32, ptr addrspace(1) %p, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %sink, i64 %at
  store i32 %value, ptr addrspace(1) %to, align 4
  ret void
}

!air.kernel = !{!0}
!air.version = !{!6}
!0 = !{ptr @follow, !1, !2}
!1 = !{}
!2 = !{!3, !4, !5}
!3 = !{i32 0, !"air.indirect_buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !1, !"air.arg_type_name", !"Root", !"air.arg_name", !"root"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"sink"}
!5 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!6 = !{i32 2, i32 6, i32 0}
