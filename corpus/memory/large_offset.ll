; AIR written for this project. A word at a byte offset of 64 bits.
target triple = "air64_v26-apple-macosx14.0.0"
define void @large_offset(ptr addrspace(1) %a, ptr addrspace(2) %ip, ptr addrspace(1) %out) {
  %i = load i64, ptr addrspace(2) %ip, align 8
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 %i
  %r = load i32, ptr addrspace(1) %p, align 4
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}
!air.kernel = !{!0}
!0 = !{ptr @large_offset, !{}, !{!1, !2, !3}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"char", !"air.arg_name", !"a"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"ulong", !"air.arg_name", !"i"}
!3 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
