; AIR written for this project. A pointer into any of nine threadgroup objects.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@t0 = internal addrspace(3) global [3 x i16] undef, align 2
@t1 = internal addrspace(3) global [4 x i16] undef, align 2
@t2 = internal addrspace(3) global [3 x i16] undef, align 2
@t3 = internal addrspace(3) global [4 x i16] undef, align 2
@t4 = internal addrspace(3) global [3 x i16] undef, align 2
@t5 = internal addrspace(3) global [4 x i16] undef, align 2
@t6 = internal addrspace(3) global [3 x i16] undef, align 2
@t7 = internal addrspace(3) global [4 x i16] undef, align 2

define void @nine_objects(ptr addrspace(1) %out, ptr addrspace(3) %given, i32 %i) {
  %which = udiv i32 %i, 3
  %place = urem i32 %i, 3
  %is1 = icmp eq i32 %which, 1
  %s1 = select i1 %is1, ptr addrspace(3) @t1, ptr addrspace(3) @t0
  %is2 = icmp eq i32 %which, 2
  %s2 = select i1 %is2, ptr addrspace(3) @t2, ptr addrspace(3) %s1
  %is3 = icmp eq i32 %which, 3
  %s3 = select i1 %is3, ptr addrspace(3) @t3, ptr addrspace(3) %s2
  %is4 = icmp eq i32 %which, 4
  %s4 = select i1 %is4, ptr addrspace(3) @t4, ptr addrspace(3) %s3
  %is5 = icmp eq i32 %which, 5
  %s5 = select i1 %is5, ptr addrspace(3) @t5, ptr addrspace(3) %s4
  %is6 = icmp eq i32 %which, 6
  %s6 = select i1 %is6, ptr addrspace(3) @t6, ptr addrspace(3) %s5
  %is7 = icmp eq i32 %which, 7
  %s7 = select i1 %is7, ptr addrspace(3) @t7, ptr addrspace(3) %s6
  %is8 = icmp eq i32 %which, 8
  %s8 = select i1 %is8, ptr addrspace(3) %given, ptr addrspace(3) %s7
  %short = trunc i32 %i to i16
  %p1 = getelementptr inbounds i16, ptr addrspace(3) %s8, i32 %place
  store i16 %short, ptr addrspace(3) %p1, align 2
  call void @air.wg.barrier(i32 2, i32 1)
  %p2 = getelementptr inbounds i16, ptr addrspace(3) @t3, i32 %place
  %a = load i16, ptr addrspace(3) %p2, align 2
  %p3 = getelementptr inbounds i16, ptr addrspace(3) %given, i32 %place
  %b = load i16, ptr addrspace(3) %p3, align 2
  %p4 = getelementptr inbounds i16, ptr addrspace(3) %s8, i32 2
  %c = load i16, ptr addrspace(3) %p4, align 2
  %p5 = getelementptr inbounds [3 x i16], ptr addrspace(1) %out, i32 %i, i32 0
  store i16 %a, ptr addrspace(1) %p5, align 2
  %p6 = getelementptr inbounds [3 x i16], ptr addrspace(1) %out, i32 %i, i32 1
  store i16 %b, ptr addrspace(1) %p6, align 2
  %p7 = getelementptr inbounds [3 x i16], ptr addrspace(1) %out, i32 %i, i32 2
  store i16 %c, ptr addrspace(1) %p7, align 2
  ret void
}

declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!5}
!air.version = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"ushort", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 3, !"air.arg_type_name", !"ushort", !"air.arg_name", !"given"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @nine_objects, !3, !4}
!6 = !{i32 2, i32 6, i32 0}
