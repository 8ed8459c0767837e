; Written for this project.
target datalayout = "e-p:64:64:64-i64:64-v24:32-v48:64-v96:128-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @"triple"(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %i) {
  %at = zext i32 %i to i64
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i64 %at
  %x = load i32, ptr addrspace(1) %from, align 4
  %y = mul i32 %x, 3
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %at
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
}

declare i32 @air.no_such_thing.i32(i32)

!air.kernel = !{!0}
!air.version = !{!6}
!0 = !{ptr @"triple", !1, !2}
!1 = !{}
!2 = !{!3, !4, !5}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!5 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!6 = !{i32 2, i32 6, i32 0}
