; AIR written for this project. Every scalar built-in, in each type. Rows are stored from the last
; thread to the first.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @as_uint(ptr addrspace(1) %out, <2 x i32> %position, i32 %thread_index_in_threadgroup, i32 %thread_index_in_simdgroup, i32 %simdgroup_index_in_threadgroup, i32 %simdgroups_per_threadgroup, i32 %dispatch_simdgroups_per_threadgroup, i32 %threads_per_simdgroup, i32 %thread_execution_width, i32 %thread_index_in_quadgroup, i32 %quadgroup_index_in_threadgroup, i32 %quadgroups_per_threadgroup, i32 %dispatch_quadgroups_per_threadgroup) {
  %x = extractelement <2 x i32> %position, i32 0
  %y = extractelement <2 x i32> %position, i32 1
  %left = sub i32 10, %x
  %up = sub i32 5, %y
  %row = getelementptr inbounds [11 x [11 x i32]], ptr addrspace(1) %out, i32 %up, i32 %left
  store i32 %thread_index_in_threadgroup, ptr addrspace(1) %row, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 1
  store i32 %thread_index_in_simdgroup, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 2
  store i32 %simdgroup_index_in_threadgroup, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 3
  store i32 %simdgroups_per_threadgroup, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 4
  store i32 %dispatch_simdgroups_per_threadgroup, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 5
  store i32 %threads_per_simdgroup, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 6
  store i32 %thread_execution_width, ptr addrspace(1) %p6, align 4
  %p7 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 7
  store i32 %thread_index_in_quadgroup, ptr addrspace(1) %p7, align 4
  %p8 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 8
  store i32 %quadgroup_index_in_threadgroup, ptr addrspace(1) %p8, align 4
  %p9 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 9
  store i32 %quadgroups_per_threadgroup, ptr addrspace(1) %p9, align 4
  %p10 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 10
  store i32 %dispatch_quadgroups_per_threadgroup, ptr addrspace(1) %p10, align 4
  ret void
}

define void @as_ushort(ptr addrspace(1) %out, <2 x i32> %position, i16 %thread_index_in_threadgroup, i16 %thread_index_in_simdgroup, i16 %simdgroup_index_in_threadgroup, i16 %simdgroups_per_threadgroup, i16 %dispatch_simdgroups_per_threadgroup, i16 %threads_per_simdgroup, i16 %thread_execution_width, i16 %thread_index_in_quadgroup, i16 %quadgroup_index_in_threadgroup, i16 %quadgroups_per_threadgroup, i16 %dispatch_quadgroups_per_threadgroup) {
  %x = extractelement <2 x i32> %position, i32 0
  %y = extractelement <2 x i32> %position, i32 1
  %left = sub i32 10, %x
  %up = sub i32 5, %y
  %row = getelementptr inbounds [11 x [11 x i16]], ptr addrspace(1) %out, i32 %up, i32 %left
  store i16 %thread_index_in_threadgroup, ptr addrspace(1) %row, align 2
  %p1 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 1
  store i16 %thread_index_in_simdgroup, ptr addrspace(1) %p1, align 2
  %p2 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 2
  store i16 %simdgroup_index_in_threadgroup, ptr addrspace(1) %p2, align 2
  %p3 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 3
  store i16 %simdgroups_per_threadgroup, ptr addrspace(1) %p3, align 2
  %p4 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 4
  store i16 %dispatch_simdgroups_per_threadgroup, ptr addrspace(1) %p4, align 2
  %p5 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 5
  store i16 %threads_per_simdgroup, ptr addrspace(1) %p5, align 2
  %p6 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 6
  store i16 %thread_execution_width, ptr addrspace(1) %p6, align 2
  %p7 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 7
  store i16 %thread_index_in_quadgroup, ptr addrspace(1) %p7, align 2
  %p8 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 8
  store i16 %quadgroup_index_in_threadgroup, ptr addrspace(1) %p8, align 2
  %p9 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 9
  store i16 %quadgroups_per_threadgroup, ptr addrspace(1) %p9, align 2
  %p10 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 10
  store i16 %dispatch_quadgroups_per_threadgroup, ptr addrspace(1) %p10, align 2
  ret void
}

!air.kernel = !{!15, !29}
!air.version = !{!30}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint2", !"air.arg_name", !"position"}
!2 = !{i32 2, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread_index_in_threadgroup"}
!3 = !{i32 3, !"air.thread_index_in_simdgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread_index_in_simdgroup"}
!4 = !{i32 4, !"air.simdgroup_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"simdgroup_index_in_threadgroup"}
!5 = !{i32 5, !"air.simdgroups_per_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"simdgroups_per_threadgroup"}
!6 = !{i32 6, !"air.dispatch_simdgroups_per_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"dispatch_simdgroups_per_threadgroup"}
!7 = !{i32 7, !"air.threads_per_simdgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"threads_per_simdgroup"}
!8 = !{i32 8, !"air.thread_execution_width", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread_execution_width"}
!9 = !{i32 9, !"air.thread_index_in_quadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread_index_in_quadgroup"}
!10 = !{i32 10, !"air.quadgroup_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"quadgroup_index_in_threadgroup"}
!11 = !{i32 11, !"air.quadgroups_per_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"quadgroups_per_threadgroup"}
!12 = !{i32 12, !"air.dispatch_quadgroups_per_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"dispatch_quadgroups_per_threadgroup"}
!13 = !{}
!14 = !{!0, !1, !2, !3, !4, !5, !6, !7, !8, !9, !10, !11, !12}
!15 = !{ptr @as_uint, !13, !14}
!16 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"ushort", !"air.arg_name", !"out"}
!17 = !{i32 2, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"thread_index_in_threadgroup"}
!18 = !{i32 3, !"air.thread_index_in_simdgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"thread_index_in_simdgroup"}
!19 = !{i32 4, !"air.simdgroup_index_in_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"simdgroup_index_in_threadgroup"}
!20 = !{i32 5, !"air.simdgroups_per_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"simdgroups_per_threadgroup"}
!21 = !{i32 6, !"air.dispatch_simdgroups_per_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"dispatch_simdgroups_per_threadgroup"}
!22 = !{i32 7, !"air.threads_per_simdgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"threads_per_simdgroup"}
!23 = !{i32 8, !"air.thread_execution_width", !"air.arg_type_name", !"ushort", !"air.arg_name", !"thread_execution_width"}
!24 = !{i32 9, !"air.thread_index_in_quadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"thread_index_in_quadgroup"}
!25 = !{i32 10, !"air.quadgroup_index_in_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"quadgroup_index_in_threadgroup"}
!26 = !{i32 11, !"air.quadgroups_per_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"quadgroups_per_threadgroup"}
!27 = !{i32 12, !"air.dispatch_quadgroups_per_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"dispatch_quadgroups_per_threadgroup"}
!28 = !{!16, !1, !17, !18, !19, !20, !21, !22, !23, !24, !25, !26, !27}
!29 = !{ptr @as_ushort, !13, !28}
!30 = !{i32 2, i32 6, i32 0}
