; AIR written for this project. A pointer into any of nine buffers.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @nine_buffers(ptr addrspace(1) %out, ptr addrspace(1) %b0, ptr addrspace(1) %b1, ptr addrspace(1) %b2, ptr addrspace(1) %b3, ptr addrspace(1) %b4, ptr addrspace(1) %b5, ptr addrspace(1) %b6, ptr addrspace(1) %b7, ptr addrspace(1) %b8, i32 %i) {
  %is1 = icmp eq i32 %i, 1
  %s1 = select i1 %is1, ptr addrspace(1) %b1, ptr addrspace(1) %b0
  %is2 = icmp eq i32 %i, 2
  %s2 = select i1 %is2, ptr addrspace(1) %b2, ptr addrspace(1) %s1
  %is3 = icmp eq i32 %i, 3
  %s3 = select i1 %is3, ptr addrspace(1) %b3, ptr addrspace(1) %s2
  %is4 = icmp eq i32 %i, 4
  %s4 = select i1 %is4, ptr addrspace(1) %b4, ptr addrspace(1) %s3
  %is5 = icmp eq i32 %i, 5
  %s5 = select i1 %is5, ptr addrspace(1) %b5, ptr addrspace(1) %s4
  %is6 = icmp eq i32 %i, 6
  %s6 = select i1 %is6, ptr addrspace(1) %b6, ptr addrspace(1) %s5
  %is7 = icmp eq i32 %i, 7
  %s7 = select i1 %is7, ptr addrspace(1) %b7, ptr addrspace(1) %s6
  %is8 = icmp eq i32 %i, 8
  %s8 = select i1 %is8, ptr addrspace(1) %b8, ptr addrspace(1) %s7
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %s8, i32 1
  %x = load i32, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i8, ptr addrspace(1) %s8, i32 1
  store i8 -1, ptr addrspace(1) %p2, align 1
  %cell = getelementptr inbounds i32, ptr addrspace(1) %s8, i32 1
  %old = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %cell, i32 5, i32 0, i32 2, i1 true)
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p3, align 4
  ret void
}

define void @without_addresses(ptr addrspace(1) %out, ptr addrspace(1) %b0, ptr addrspace(1) %b1, ptr addrspace(1) %b2, ptr addrspace(1) %b3, ptr addrspace(1) %b4, ptr addrspace(1) %b5, ptr addrspace(1) %b6, ptr addrspace(1) %b7, ptr addrspace(1) %b8, i32 %i) {
  %is1 = icmp eq i32 %i, 1
  %s1 = select i1 %is1, ptr addrspace(1) %b1, ptr addrspace(1) %b0
  %is2 = icmp eq i32 %i, 2
  %s2 = select i1 %is2, ptr addrspace(1) %b2, ptr addrspace(1) %s1
  %is3 = icmp eq i32 %i, 3
  %s3 = select i1 %is3, ptr addrspace(1) %b3, ptr addrspace(1) %s2
  %is4 = icmp eq i32 %i, 4
  %s4 = select i1 %is4, ptr addrspace(1) %b4, ptr addrspace(1) %s3
  %is5 = icmp eq i32 %i, 5
  %s5 = select i1 %is5, ptr addrspace(1) %b5, ptr addrspace(1) %s4
  %is6 = icmp eq i32 %i, 6
  %s6 = select i1 %is6, ptr addrspace(1) %b6, ptr addrspace(1) %s5
  %is7 = icmp eq i32 %i, 7
  %s7 = select i1 %is7, ptr addrspace(1) %b7, ptr addrspace(1) %s6
  %is8 = icmp eq i32 %i, 8
  %s8 = select i1 %is8, ptr addrspace(1) %b8, ptr addrspace(1) %s7
  %x = load i32, ptr addrspace(1) %s8, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p1, align 4
  ret void
}

declare i32 @air.atomic.global.add.u.i32(ptr addrspace(1), i32, i32, i32, i1)

!air.kernel = !{!13, !14}
!air.version = !{!15}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"b0"}
!2 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"b1"}
!3 = !{i32 3, !"air.buffer", !"air.location_index", i32 3, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"b2"}
!4 = !{i32 4, !"air.buffer", !"air.location_index", i32 4, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"b3"}
!5 = !{i32 5, !"air.buffer", !"air.location_index", i32 5, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"b4"}
!6 = !{i32 6, !"air.buffer", !"air.location_index", i32 6, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"b5"}
!7 = !{i32 7, !"air.buffer", !"air.location_index", i32 7, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"b6"}
!8 = !{i32 8, !"air.buffer", !"air.location_index", i32 8, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"b7"}
!9 = !{i32 9, !"air.buffer", !"air.location_index", i32 9, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"b8"}
!10 = !{i32 10, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!11 = !{}
!12 = !{!0, !1, !2, !3, !4, !5, !6, !7, !8, !9, !10}
!13 = !{ptr @nine_buffers, !11, !12}
!14 = !{ptr @without_addresses, !11, !12}
!15 = !{i32 2, i32 6, i32 0}
