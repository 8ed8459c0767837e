; AIR written for this project. Lane 31 stores, and the others then load with no barrier.
target triple = "air64_v26-apple-macosx14.0.0"
define void @last_lane(ptr addrspace(1) %out, ptr addrspace(3) %tg, i32 %lane) {
entry:
  %slot = getelementptr i32, ptr addrspace(3) %tg, i32 %lane
  store i32 0, ptr addrspace(3) %slot, align 4
  %sum = call i32 @air.simd_sum.u.i32(i32 1)
  %last = icmp eq i32 %lane, 31
  br i1 %last, label %w, label %r
w:
  store i32 %sum, ptr addrspace(3) %tg, align 4
  br label %r
r:
  %v = load i32, ptr addrspace(3) %tg, align 4
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %v, ptr addrspace(1) %o, align 4
  ret void
}
declare i32 @air.simd_sum.u.i32(i32)
!air.kernel = !{!0}
!0 = !{ptr @last_lane, !{}, !{!1, !2, !3}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 3, !"air.arg_type_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"tg"}
!3 = !{i32 2, !"air.thread_index_in_simdgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"lane"}
