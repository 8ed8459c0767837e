; AIR written for this project. Each thread counts up by a step that it loads, and then sums some
; numbers. The threadgroup has 4 threads. Mesa 22's lavapipe pads it with lanes whose step is 0, so
; the first loop uses up all the iterations that the driver allows, and the second runs once.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @short_rows(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %at = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %step = load i32, ptr addrspace(1) %at, align 4
  %length = load i32, ptr addrspace(1) %in, align 4
  br label %count

count:
  %n = phi i32 [ 0, %entry ], [ %reached, %count ]
  %reached = add i32 %n, %step
  %is.below = icmp ult i32 %reached, 30
  br i1 %is.below, label %count, label %add

add:
  %k = phi i32 [ 0, %count ], [ %next, %add ]
  %before = phi i32 [ %reached, %count ], [ %sum, %add ]
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %k
  %term = load i32, ptr addrspace(1) %from, align 4
  %sum = add i32 %before, %term
  %next = add i32 %k, 1
  %more = icmp ult i32 %next, %length
  br i1 %more, label %add, label %done

done:
  %o = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %o, align 4
  ret void
}

!air.kernel = !{!7}
!air.version = !{!5}
!air.compile_options = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{i32 2, i32 6, i32 0}
!6 = !{!"air.compile.fast_math_disable"}
!7 = !{ptr @short_rows, !3, !4}
