; AIR written for this project. A product of 16 by 16 matrices in registers, with the right one
; transposed. Each lane gives its eight slots of both, and keeps slot 6 of the result.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v28-apple-macosx26.0.0"

@tile = internal constant { i32, i32, i32, i8, i8, i8, i32 } { i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0 }

define void @registers(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %out) {
entry:
  %lane = call i16 @air.get_thread_index_in_simdgroup.i16()
  %threads = call i32 @air.get_simdgroup_size.i32()
  %left.size = call i64 @__tensorops_impl_matmul2d_op_cooperative_tensor_data_size(i32 0, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, i32 268435488, i32 268435488, i32 268435488, i32 %threads)
  %left = alloca i8, i64 %left.size, align 4
  call void @__tensorops_impl_matmul2d_op_cooperative_tensor_init(i32 0, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, ptr %left, i32 268435488, i32 268435488, i32 268435488, i32 %threads)
  %right.size = call i64 @__tensorops_impl_matmul2d_op_cooperative_tensor_data_size(i32 1, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, i32 268435488, i32 268435488, i32 268435488, i32 %threads)
  %right = alloca i8, i64 %right.size, align 4
  call void @__tensorops_impl_matmul2d_op_cooperative_tensor_init(i32 1, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, ptr %right, i32 268435488, i32 268435488, i32 268435488, i32 %threads)
  %result.size = call i64 @__tensorops_impl_matmul2d_op_cooperative_tensor_data_size(i32 2, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, i32 268435488, i32 268435488, i32 268435488, i32 %threads)
  %result = alloca i8, i64 %result.size, align 4
  call void @__tensorops_impl_matmul2d_op_cooperative_tensor_init(i32 2, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, ptr %result, i32 268435488, i32 268435488, i32 268435488, i32 %threads)
  br label %fill
fill:
  %slot = phi i16 [ 0, %entry ], [ %next, %fill ]
  %left.from = getelementptr [8 x float], ptr addrspace(1) %a, i16 %lane, i16 %slot
  %left.cell = load float, ptr addrspace(1) %left.from
  %left.to = call ptr @__tensorops_impl_matmul2d_op_cooperative_tensor_get_element_pointer(i32 0, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, ptr %left, i16 %slot, i32 268435488, i32 268435488, i32 268435488)
  store float %left.cell, ptr %left.to
  %right.from = getelementptr [8 x float], ptr addrspace(1) %b, i16 %lane, i16 %slot
  %right.cell = load float, ptr addrspace(1) %right.from
  %right.to = call ptr @__tensorops_impl_matmul2d_op_cooperative_tensor_get_element_pointer(i32 1, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, ptr %right, i16 %slot, i32 268435488, i32 268435488, i32 268435488)
  store float %right.cell, ptr %right.to
  %next = add i16 %slot, 1
  %full = icmp eq i16 %next, 8
  br i1 %full, label %multiply, label %fill
multiply:
  %left.whole = call ptr @__tensorops_impl_matmul2d_op_cooperative_tensor_get_element_pointer(i32 0, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, ptr %left, i16 -1, i32 268435488, i32 268435488, i32 268435488)
  %right.whole = call ptr @__tensorops_impl_matmul2d_op_cooperative_tensor_get_element_pointer(i32 1, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, ptr %right, i16 -1, i32 268435488, i32 268435488, i32 268435488)
  %result.whole = call ptr @__tensorops_impl_matmul2d_op_cooperative_tensor_get_element_pointer(i32 2, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, ptr %result, i16 -1, i32 268435488, i32 268435488, i32 268435488)
  call void @__tensorops_impl_matmul2d_op_run_cooperative_f32_f32_f32(ptr @tile, ptr %left.whole, ptr %right.whole, ptr %result.whole, i32 %threads)
  %kept = call ptr @__tensorops_impl_matmul2d_op_cooperative_tensor_get_element_pointer(i32 2, i32 16, i32 16, i32 16, i8 0, i8 1, i8 1, i32 0, ptr %result, i16 6, i32 268435488, i32 268435488, i32 268435488)
  %cell = load float, ptr %kept
  %to = getelementptr float, ptr addrspace(1) %out, i16 %lane
  store float %cell, ptr addrspace(1) %to
  ret void
}

declare i16 @air.get_thread_index_in_simdgroup.i16()
declare i32 @air.get_simdgroup_size.i32()
declare i64 @__tensorops_impl_matmul2d_op_cooperative_tensor_data_size(i32, i32, i32, i32, i8, i8, i8, i32, i32, i32, i32, i32) section "air.externally_defined"
declare void @__tensorops_impl_matmul2d_op_cooperative_tensor_init(i32, i32, i32, i32, i8, i8, i8, i32, ptr, i32, i32, i32, i32) section "air.externally_defined"
declare ptr @__tensorops_impl_matmul2d_op_cooperative_tensor_get_element_pointer(i32, i32, i32, i32, i8, i8, i8, i32, ptr, i16, i32, i32, i32) section "air.externally_defined"
declare void @__tensorops_impl_matmul2d_op_run_cooperative_f32_f32_f32(ptr, ptr, ptr, ptr, i32) section "air.externally_defined"

!air.kernel = !{!0}
!0 = !{ptr @registers, !{}, !{!1, !2, !3}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"a"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"b"}
!3 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"out"}
