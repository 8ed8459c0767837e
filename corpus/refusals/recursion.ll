; AIR written for this project. A function that calls itself, with nothing to bound its depth.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define internal i32 @triangle(i32 %n) {
entry:
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %done, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @triangle(i32 %less)
  %sum = add i32 %rest, %n
  ret i32 %sum
done:
  ret i32 0
}

define void @recursive(ptr addrspace(1) %out, i32 %i) {
  %r = call i32 @triangle(i32 %i)
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p1, align 4
  ret void
}

!air.kernel = !{!4}
!air.version = !{!5}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!2 = !{}
!3 = !{!0, !1}
!4 = !{ptr @recursive, !2, !3}
!5 = !{i32 2, i32 6, i32 0}
