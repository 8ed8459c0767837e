; AIR written for this project. Sound AIR that has no translation. Each refusal names its cause.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@missing = external addrspace(2) constant i32, align 4

define void @unknown_intrinsic(ptr addrspace(1) %out, i32 %i) {
  %r = call i32 @air.not_an_intrinsic.i32(i32 %i)
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p1, align 4
  ret void
}

define void @undefined_function(ptr addrspace(1) %out, i32 %i) {
  %r = call i32 @elsewhere(i32 %i)
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p1, align 4
  ret void
}

define void @undefined_global(ptr addrspace(1) %out, i32 %i) {
  %r = load i32, ptr addrspace(2) @missing, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p1, align 4
  ret void
}

define void @function_pointer(ptr addrspace(1) %out, i32 %i) {
  %f = load ptr, ptr addrspace(1) %out, align 8
  %r = call i32 %f(i32 %i)
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p1, align 4
  ret void
}

define void @unknown_role(ptr addrspace(1) %out, i32 %i, i32 %j) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %j, ptr addrspace(1) %p1, align 4
  ret void
}

define void @array_of_any_size(ptr addrspace(1) %out, i32 %i) {
  %array = alloca i32, i32 %i, align 4
  %x = load i32, ptr addrspace(1) %out, align 4
  %p1 = getelementptr inbounds i32, ptr %array, i32 %x
  store i32 %i, ptr %p1, align 4
  %r = load i32, ptr %array, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

define void @threadgroup_address(ptr addrspace(1) %out, i32 %i) {
  %bits = load i64, ptr addrspace(1) %out, align 8
  %p = inttoptr i64 %bits to ptr addrspace(3)
  %r = load i32, ptr addrspace(3) %p, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p1, align 4
  ret void
}

declare i32 @air.not_an_intrinsic.i32(i32)
declare i32 @elsewhere(i32)

!air.kernel = !{!4, !5, !6, !7, !10, !11, !12}
!air.version = !{!13}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!2 = !{}
!3 = !{!0, !1}
!4 = !{ptr @unknown_intrinsic, !2, !3}
!5 = !{ptr @undefined_function, !2, !3}
!6 = !{ptr @undefined_global, !2, !3}
!7 = !{ptr @function_pointer, !2, !3}
!8 = !{i32 2, !"air.not_a_role", !"air.arg_type_name", !"uint", !"air.arg_name", !"j"}
!9 = !{!0, !1, !8}
!10 = !{ptr @unknown_role, !2, !9}
!11 = !{ptr @array_of_any_size, !2, !3}
!12 = !{ptr @threadgroup_address, !2, !3}
!13 = !{i32 2, i32 6, i32 0}
