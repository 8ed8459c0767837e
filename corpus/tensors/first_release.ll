; AIR written for this project. The calls of macOS 26.0: two simdgroups load a view of 3 by 2 into a
; cooperative tensor, and store that to a view of 4 by 2.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v28-apple-macosx26.0.0"

define void @first_release(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %view.size = call i16 @air.get_descriptor_size_tensor(i16 2, i16 4)
  %from = alloca i8, i16 %view.size, align 8
  %to = alloca i8, i16 %view.size, align 8
  %extents = alloca <2 x i32>
  %strides = alloca <2 x i32>
  store <2 x i32> <i32 3, i32 2>, ptr %extents
  store <2 x i32> <i32 1, i32 4>, ptr %strides
  call void @air.init_strided_private_tensor.i32.global(ptr %from, i16 2, ptr addrspace(1) %in, ptr %extents, ptr %strides, i8 0)
  store <2 x i32> <i32 4, i32 2>, ptr %extents
  call void @air.init_strided_private_tensor.i32.global(ptr %to, i16 2, ptr addrspace(1) %out, ptr %extents, ptr %strides, i8 0)
  %size = call i64 @__tensorops_impl_matmul2d_op_cooperative_destination_data_size(i32 8, i32 8, i32 8, i8 0, i8 0, i8 0, i32 0, i32 268435488, i32 268435488, i32 268435488, i32 64)
  %tile = alloca i8, i64 %size, align 4
  call void @__tensorops_impl_matmul2d_op_cooperative_destination_tensor_init(i32 8, i32 8, i32 8, i8 0, i8 0, i8 0, i32 0, ptr %tile, i32 268435488, i32 268435488, i32 268435488, i32 64)
  call void @__tensorops_impl_matmul2d_op_cooperative_destination_tensor_load_dv_f32(i32 8, i32 8, i32 8, i8 0, i8 0, i8 0, i32 0, ptr %tile, ptr %from, i32 2, i32 2, i32 268435488, i32 268435488, i32 64)
  call void @__tensorops_impl_matmul2d_op_cooperative_destination_tensor_store_dv_f32(i32 8, i32 8, i32 8, i8 0, i8 0, i8 0, i32 0, ptr %tile, ptr %to, i32 2, i32 268435488, i32 268435488, i32 64)
  ret void
}

declare i16 @air.get_descriptor_size_tensor(i16, i16)
declare void @air.init_strided_private_tensor.i32.global(ptr, i16, ptr addrspace(1), ptr, ptr, i8)
declare i64 @__tensorops_impl_matmul2d_op_cooperative_destination_data_size(i32, i32, i32, i8, i8, i8, i32, i32, i32, i32, i32) section "air.externally_defined"
declare void @__tensorops_impl_matmul2d_op_cooperative_destination_tensor_init(i32, i32, i32, i8, i8, i8, i32, ptr, i32, i32, i32, i32) section "air.externally_defined"
declare void @__tensorops_impl_matmul2d_op_cooperative_destination_tensor_load_dv_f32(i32, i32, i32, i8, i8, i8, i32, ptr, ptr, i32, i32, i32, i32, i32) section "air.externally_defined"
declare void @__tensorops_impl_matmul2d_op_cooperative_destination_tensor_store_dv_f32(i32, i32, i32, i8, i8, i8, i32, ptr, ptr, i32, i32, i32, i32) section "air.externally_defined"

!air.kernel = !{!0}
!0 = !{ptr @first_release, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"in"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"out"}
