; AIR written for this project. Every built-in that has up to three lanes, in each type. A thread
; stores them in a row of its own; the expected values are those of the first rows.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @as_uint(ptr addrspace(1) %out, i32 %thread_position_in_grid, i32 %thread_position_in_threadgroup, i32 %threadgroup_position_in_grid, i32 %threads_per_grid, i32 %threads_per_threadgroup, i32 %dispatch_threads_per_threadgroup, i32 %threadgroups_per_grid) {
  %row = getelementptr inbounds [7 x i32], ptr addrspace(1) %out, i32 %thread_position_in_grid
  store i32 %thread_position_in_grid, ptr addrspace(1) %row, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 1
  store i32 %thread_position_in_threadgroup, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 2
  store i32 %threadgroup_position_in_grid, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 3
  store i32 %threads_per_grid, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 4
  store i32 %threads_per_threadgroup, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 5
  store i32 %dispatch_threads_per_threadgroup, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds i32, ptr addrspace(1) %row, i32 6
  store i32 %threadgroups_per_grid, ptr addrspace(1) %p6, align 4
  ret void
}

define void @as_uint2(ptr addrspace(1) %out, <2 x i32> %thread_position_in_grid, <2 x i32> %thread_position_in_threadgroup, <2 x i32> %threadgroup_position_in_grid, <2 x i32> %threads_per_grid, <2 x i32> %threads_per_threadgroup, <2 x i32> %dispatch_threads_per_threadgroup, <2 x i32> %threadgroups_per_grid) {
  %x = extractelement <2 x i32> %thread_position_in_grid, i32 0
  %y = extractelement <2 x i32> %thread_position_in_grid, i32 1
  %row = getelementptr inbounds [6 x [7 x <2 x i32>]], ptr addrspace(1) %out, i32 %y, i32 %x
  store <2 x i32> %thread_position_in_grid, ptr addrspace(1) %row, align 8
  %p1 = getelementptr inbounds <2 x i32>, ptr addrspace(1) %row, i32 1
  store <2 x i32> %thread_position_in_threadgroup, ptr addrspace(1) %p1, align 8
  %p2 = getelementptr inbounds <2 x i32>, ptr addrspace(1) %row, i32 2
  store <2 x i32> %threadgroup_position_in_grid, ptr addrspace(1) %p2, align 8
  %p3 = getelementptr inbounds <2 x i32>, ptr addrspace(1) %row, i32 3
  store <2 x i32> %threads_per_grid, ptr addrspace(1) %p3, align 8
  %p4 = getelementptr inbounds <2 x i32>, ptr addrspace(1) %row, i32 4
  store <2 x i32> %threads_per_threadgroup, ptr addrspace(1) %p4, align 8
  %p5 = getelementptr inbounds <2 x i32>, ptr addrspace(1) %row, i32 5
  store <2 x i32> %dispatch_threads_per_threadgroup, ptr addrspace(1) %p5, align 8
  %p6 = getelementptr inbounds <2 x i32>, ptr addrspace(1) %row, i32 6
  store <2 x i32> %threadgroups_per_grid, ptr addrspace(1) %p6, align 8
  ret void
}

define void @as_uint3(ptr addrspace(1) %out, <3 x i32> %thread_position_in_grid, <3 x i32> %thread_position_in_threadgroup, <3 x i32> %threadgroup_position_in_grid, <3 x i32> %threads_per_grid, <3 x i32> %threads_per_threadgroup, <3 x i32> %dispatch_threads_per_threadgroup, <3 x i32> %threadgroups_per_grid) {
  %x = extractelement <3 x i32> %thread_position_in_grid, i32 0
  %y = extractelement <3 x i32> %thread_position_in_grid, i32 1
  %z = extractelement <3 x i32> %thread_position_in_grid, i32 2
  %row = getelementptr inbounds [4 x [6 x [7 x <3 x i32>]]], ptr addrspace(1) %out, i32 %z, i32 %y, i32 %x
  store <3 x i32> %thread_position_in_grid, ptr addrspace(1) %row, align 16
  %p1 = getelementptr inbounds <3 x i32>, ptr addrspace(1) %row, i32 1
  store <3 x i32> %thread_position_in_threadgroup, ptr addrspace(1) %p1, align 16
  %p2 = getelementptr inbounds <3 x i32>, ptr addrspace(1) %row, i32 2
  store <3 x i32> %threadgroup_position_in_grid, ptr addrspace(1) %p2, align 16
  %p3 = getelementptr inbounds <3 x i32>, ptr addrspace(1) %row, i32 3
  store <3 x i32> %threads_per_grid, ptr addrspace(1) %p3, align 16
  %p4 = getelementptr inbounds <3 x i32>, ptr addrspace(1) %row, i32 4
  store <3 x i32> %threads_per_threadgroup, ptr addrspace(1) %p4, align 16
  %p5 = getelementptr inbounds <3 x i32>, ptr addrspace(1) %row, i32 5
  store <3 x i32> %dispatch_threads_per_threadgroup, ptr addrspace(1) %p5, align 16
  %p6 = getelementptr inbounds <3 x i32>, ptr addrspace(1) %row, i32 6
  store <3 x i32> %threadgroups_per_grid, ptr addrspace(1) %p6, align 16
  ret void
}

define void @as_ushort(ptr addrspace(1) %out, i16 %thread_position_in_grid, i16 %thread_position_in_threadgroup, i16 %threadgroup_position_in_grid, i16 %threads_per_grid, i16 %threads_per_threadgroup, i16 %dispatch_threads_per_threadgroup, i16 %threadgroups_per_grid) {
  %row = getelementptr inbounds [7 x i16], ptr addrspace(1) %out, i16 %thread_position_in_grid
  store i16 %thread_position_in_grid, ptr addrspace(1) %row, align 2
  %p1 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 1
  store i16 %thread_position_in_threadgroup, ptr addrspace(1) %p1, align 2
  %p2 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 2
  store i16 %threadgroup_position_in_grid, ptr addrspace(1) %p2, align 2
  %p3 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 3
  store i16 %threads_per_grid, ptr addrspace(1) %p3, align 2
  %p4 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 4
  store i16 %threads_per_threadgroup, ptr addrspace(1) %p4, align 2
  %p5 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 5
  store i16 %dispatch_threads_per_threadgroup, ptr addrspace(1) %p5, align 2
  %p6 = getelementptr inbounds i16, ptr addrspace(1) %row, i32 6
  store i16 %threadgroups_per_grid, ptr addrspace(1) %p6, align 2
  ret void
}

define void @as_ushort2(ptr addrspace(1) %out, <2 x i16> %thread_position_in_grid, <2 x i16> %thread_position_in_threadgroup, <2 x i16> %threadgroup_position_in_grid, <2 x i16> %threads_per_grid, <2 x i16> %threads_per_threadgroup, <2 x i16> %dispatch_threads_per_threadgroup, <2 x i16> %threadgroups_per_grid) {
  %x = extractelement <2 x i16> %thread_position_in_grid, i32 0
  %y = extractelement <2 x i16> %thread_position_in_grid, i32 1
  %row = getelementptr inbounds [6 x [7 x <2 x i16>]], ptr addrspace(1) %out, i16 %y, i16 %x
  store <2 x i16> %thread_position_in_grid, ptr addrspace(1) %row, align 4
  %p1 = getelementptr inbounds <2 x i16>, ptr addrspace(1) %row, i32 1
  store <2 x i16> %thread_position_in_threadgroup, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds <2 x i16>, ptr addrspace(1) %row, i32 2
  store <2 x i16> %threadgroup_position_in_grid, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds <2 x i16>, ptr addrspace(1) %row, i32 3
  store <2 x i16> %threads_per_grid, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds <2 x i16>, ptr addrspace(1) %row, i32 4
  store <2 x i16> %threads_per_threadgroup, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds <2 x i16>, ptr addrspace(1) %row, i32 5
  store <2 x i16> %dispatch_threads_per_threadgroup, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds <2 x i16>, ptr addrspace(1) %row, i32 6
  store <2 x i16> %threadgroups_per_grid, ptr addrspace(1) %p6, align 4
  ret void
}

define void @as_ushort3(ptr addrspace(1) %out, <3 x i16> %thread_position_in_grid, <3 x i16> %thread_position_in_threadgroup, <3 x i16> %threadgroup_position_in_grid, <3 x i16> %threads_per_grid, <3 x i16> %threads_per_threadgroup, <3 x i16> %dispatch_threads_per_threadgroup, <3 x i16> %threadgroups_per_grid) {
  %x = extractelement <3 x i16> %thread_position_in_grid, i32 0
  %y = extractelement <3 x i16> %thread_position_in_grid, i32 1
  %z = extractelement <3 x i16> %thread_position_in_grid, i32 2
  %row = getelementptr inbounds [4 x [6 x [7 x <3 x i16>]]], ptr addrspace(1) %out, i16 %z, i16 %y, i16 %x
  store <3 x i16> %thread_position_in_grid, ptr addrspace(1) %row, align 8
  %p1 = getelementptr inbounds <3 x i16>, ptr addrspace(1) %row, i32 1
  store <3 x i16> %thread_position_in_threadgroup, ptr addrspace(1) %p1, align 8
  %p2 = getelementptr inbounds <3 x i16>, ptr addrspace(1) %row, i32 2
  store <3 x i16> %threadgroup_position_in_grid, ptr addrspace(1) %p2, align 8
  %p3 = getelementptr inbounds <3 x i16>, ptr addrspace(1) %row, i32 3
  store <3 x i16> %threads_per_grid, ptr addrspace(1) %p3, align 8
  %p4 = getelementptr inbounds <3 x i16>, ptr addrspace(1) %row, i32 4
  store <3 x i16> %threads_per_threadgroup, ptr addrspace(1) %p4, align 8
  %p5 = getelementptr inbounds <3 x i16>, ptr addrspace(1) %row, i32 5
  store <3 x i16> %dispatch_threads_per_threadgroup, ptr addrspace(1) %p5, align 8
  %p6 = getelementptr inbounds <3 x i16>, ptr addrspace(1) %row, i32 6
  store <3 x i16> %threadgroups_per_grid, ptr addrspace(1) %p6, align 8
  ret void
}

!air.kernel = !{!10, !20, !30, !40, !50, !60}
!air.version = !{!61}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread_position_in_grid"}
!2 = !{i32 2, !"air.thread_position_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"thread_position_in_threadgroup"}
!3 = !{i32 3, !"air.threadgroup_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"threadgroup_position_in_grid"}
!4 = !{i32 4, !"air.threads_per_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"threads_per_grid"}
!5 = !{i32 5, !"air.threads_per_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"threads_per_threadgroup"}
!6 = !{i32 6, !"air.dispatch_threads_per_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"dispatch_threads_per_threadgroup"}
!7 = !{i32 7, !"air.threadgroups_per_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"threadgroups_per_grid"}
!8 = !{}
!9 = !{!0, !1, !2, !3, !4, !5, !6, !7}
!10 = !{ptr @as_uint, !8, !9}
!11 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint2", !"air.arg_name", !"out"}
!12 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint2", !"air.arg_name", !"thread_position_in_grid"}
!13 = !{i32 2, !"air.thread_position_in_threadgroup", !"air.arg_type_name", !"uint2", !"air.arg_name", !"thread_position_in_threadgroup"}
!14 = !{i32 3, !"air.threadgroup_position_in_grid", !"air.arg_type_name", !"uint2", !"air.arg_name", !"threadgroup_position_in_grid"}
!15 = !{i32 4, !"air.threads_per_grid", !"air.arg_type_name", !"uint2", !"air.arg_name", !"threads_per_grid"}
!16 = !{i32 5, !"air.threads_per_threadgroup", !"air.arg_type_name", !"uint2", !"air.arg_name", !"threads_per_threadgroup"}
!17 = !{i32 6, !"air.dispatch_threads_per_threadgroup", !"air.arg_type_name", !"uint2", !"air.arg_name", !"dispatch_threads_per_threadgroup"}
!18 = !{i32 7, !"air.threadgroups_per_grid", !"air.arg_type_name", !"uint2", !"air.arg_name", !"threadgroups_per_grid"}
!19 = !{!11, !12, !13, !14, !15, !16, !17, !18}
!20 = !{ptr @as_uint2, !8, !19}
!21 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint3", !"air.arg_name", !"out"}
!22 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint3", !"air.arg_name", !"thread_position_in_grid"}
!23 = !{i32 2, !"air.thread_position_in_threadgroup", !"air.arg_type_name", !"uint3", !"air.arg_name", !"thread_position_in_threadgroup"}
!24 = !{i32 3, !"air.threadgroup_position_in_grid", !"air.arg_type_name", !"uint3", !"air.arg_name", !"threadgroup_position_in_grid"}
!25 = !{i32 4, !"air.threads_per_grid", !"air.arg_type_name", !"uint3", !"air.arg_name", !"threads_per_grid"}
!26 = !{i32 5, !"air.threads_per_threadgroup", !"air.arg_type_name", !"uint3", !"air.arg_name", !"threads_per_threadgroup"}
!27 = !{i32 6, !"air.dispatch_threads_per_threadgroup", !"air.arg_type_name", !"uint3", !"air.arg_name", !"dispatch_threads_per_threadgroup"}
!28 = !{i32 7, !"air.threadgroups_per_grid", !"air.arg_type_name", !"uint3", !"air.arg_name", !"threadgroups_per_grid"}
!29 = !{!21, !22, !23, !24, !25, !26, !27, !28}
!30 = !{ptr @as_uint3, !8, !29}
!31 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"ushort", !"air.arg_name", !"out"}
!32 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"ushort", !"air.arg_name", !"thread_position_in_grid"}
!33 = !{i32 2, !"air.thread_position_in_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"thread_position_in_threadgroup"}
!34 = !{i32 3, !"air.threadgroup_position_in_grid", !"air.arg_type_name", !"ushort", !"air.arg_name", !"threadgroup_position_in_grid"}
!35 = !{i32 4, !"air.threads_per_grid", !"air.arg_type_name", !"ushort", !"air.arg_name", !"threads_per_grid"}
!36 = !{i32 5, !"air.threads_per_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"threads_per_threadgroup"}
!37 = !{i32 6, !"air.dispatch_threads_per_threadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"dispatch_threads_per_threadgroup"}
!38 = !{i32 7, !"air.threadgroups_per_grid", !"air.arg_type_name", !"ushort", !"air.arg_name", !"threadgroups_per_grid"}
!39 = !{!31, !32, !33, !34, !35, !36, !37, !38}
!40 = !{ptr @as_ushort, !8, !39}
!41 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"ushort2", !"air.arg_name", !"out"}
!42 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"ushort2", !"air.arg_name", !"thread_position_in_grid"}
!43 = !{i32 2, !"air.thread_position_in_threadgroup", !"air.arg_type_name", !"ushort2", !"air.arg_name", !"thread_position_in_threadgroup"}
!44 = !{i32 3, !"air.threadgroup_position_in_grid", !"air.arg_type_name", !"ushort2", !"air.arg_name", !"threadgroup_position_in_grid"}
!45 = !{i32 4, !"air.threads_per_grid", !"air.arg_type_name", !"ushort2", !"air.arg_name", !"threads_per_grid"}
!46 = !{i32 5, !"air.threads_per_threadgroup", !"air.arg_type_name", !"ushort2", !"air.arg_name", !"threads_per_threadgroup"}
!47 = !{i32 6, !"air.dispatch_threads_per_threadgroup", !"air.arg_type_name", !"ushort2", !"air.arg_name", !"dispatch_threads_per_threadgroup"}
!48 = !{i32 7, !"air.threadgroups_per_grid", !"air.arg_type_name", !"ushort2", !"air.arg_name", !"threadgroups_per_grid"}
!49 = !{!41, !42, !43, !44, !45, !46, !47, !48}
!50 = !{ptr @as_ushort2, !8, !49}
!51 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"ushort3", !"air.arg_name", !"out"}
!52 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"ushort3", !"air.arg_name", !"thread_position_in_grid"}
!53 = !{i32 2, !"air.thread_position_in_threadgroup", !"air.arg_type_name", !"ushort3", !"air.arg_name", !"thread_position_in_threadgroup"}
!54 = !{i32 3, !"air.threadgroup_position_in_grid", !"air.arg_type_name", !"ushort3", !"air.arg_name", !"threadgroup_position_in_grid"}
!55 = !{i32 4, !"air.threads_per_grid", !"air.arg_type_name", !"ushort3", !"air.arg_name", !"threads_per_grid"}
!56 = !{i32 5, !"air.threads_per_threadgroup", !"air.arg_type_name", !"ushort3", !"air.arg_name", !"threads_per_threadgroup"}
!57 = !{i32 6, !"air.dispatch_threads_per_threadgroup", !"air.arg_type_name", !"ushort3", !"air.arg_name", !"dispatch_threads_per_threadgroup"}
!58 = !{i32 7, !"air.threadgroups_per_grid", !"air.arg_type_name", !"ushort3", !"air.arg_name", !"threadgroups_per_grid"}
!59 = !{!51, !52, !53, !54, !55, !56, !57, !58}
!60 = !{ptr @as_ushort3, !8, !59}
!61 = !{i32 2, i32 6, i32 0}
