; An example case, written for metal2vulkan: values[i] = 3 * values[i] + i.
target triple = "air64_v26-apple-macosx14.0.0"

define void @example(ptr addrspace(1) %values, i32 %i) {
  %index = zext i32 %i to i64
  %at = getelementptr inbounds i32, ptr addrspace(1) %values, i64 %index
  %old = load i32, ptr addrspace(1) %at, align 4
  %tripled = mul i32 %old, 3
  %new = add i32 %tripled, %i
  store i32 %new, ptr addrspace(1) %at, align 4
  ret void
}

!air.kernel = !{!0}
!air.version = !{!5}
!0 = !{ptr @example, !1, !2}
!1 = !{}
!2 = !{!3, !4}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"values"}
!4 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!5 = !{i32 2, i32 6, i32 0}
