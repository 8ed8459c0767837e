; AIR written for this project. Narrow accesses on a device without 8- and 16-bit storage.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; Four threads write each word, and the last byte stays.
define void @bytes(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i8, ptr addrspace(1) %in, i32 %i
  %x = load i8, ptr addrspace(1) %p1, align 1
  %y = mul i8 %x, 3
  %p2 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 %i
  store i8 %y, ptr addrspace(1) %p2, align 1
  ret void
}

define void @packed_halves(ptr addrspace(1) %out, ptr addrspace(2) %in, i32 %i) {
  %from = getelementptr inbounds [3 x half], ptr addrspace(2) %in, i32 %i
  %v = load <3 x half>, ptr addrspace(2) %from, align 2
  %w = fadd <3 x half> %v, %v
  %to = getelementptr inbounds [3 x half], ptr addrspace(1) %out, i32 %i
  store <3 x half> %w, ptr addrspace(1) %to, align 2
  ret void
}

; Nothing here needs the excluded features.
define void @words_only(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p2, align 4
  ret void
}

!air.kernel = !{!5, !9, !13}
!air.version = !{!14}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @bytes, !3, !4}
!6 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"packed_half3", !"air.arg_name", !"out"}
!7 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"packed_half3", !"air.arg_name", !"in"}
!8 = !{!6, !7, !2}
!9 = !{ptr @packed_halves, !3, !8}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!12 = !{!10, !11, !2}
!13 = !{ptr @words_only, !3, !12}
!14 = !{i32 2, i32 6, i32 0}
