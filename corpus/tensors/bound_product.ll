; AIR written for this project. c.slice(1, 0) += a * b, on tensors that the host binds, in a tile of
; 8 by 8 that two simdgroups share. The tensors decide k.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v28-apple-macosx26.0.0"

%descriptor = type { i32, i32, i32, i8, i8, i8, i32 }
%sliced = type { [2 x i32], ptr addrspace(1) }
@tile = internal constant %descriptor { i32 8, i32 8, i32 -1, i8 0, i8 0, i8 0, i32 1 }

define void @bound_product(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) {
  %left = alloca ptr addrspace(1)
  %right = alloca ptr addrspace(1)
  %result = alloca %sliced
  store ptr addrspace(1) %a, ptr %left
  store ptr addrspace(1) %b, ptr %right
  store <2 x i32> <i32 1, i32 0>, ptr %result
  %handle = getelementptr %sliced, ptr %result, i64 0, i32 1
  store ptr addrspace(1) %c, ptr %handle
  %lanes = call i32 @air.get_simdgroup_size.i32()
  %threads = shl i32 %lanes, 1
  call void @__tensorops_impl_matmul2d_op_run_dv_f16_dv_f16_dv_f32(ptr @tile, ptr %left, i32 0, ptr %right, i32 0, ptr %result, i32 1, i32 %threads)
  ret void
}

declare i32 @air.get_simdgroup_size.i32()
declare void @__tensorops_impl_matmul2d_op_run_dv_f16_dv_f16_dv_f32(ptr, ptr, i32, ptr, i32, ptr, i32, i32) section "air.externally_defined"

!air.kernel = !{!0}
!0 = !{ptr @bound_product, !{}, !{!1, !2, !3}}
!1 = !{i32 0, !"air.tensor", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"tensor<half, dextents<int, 2>>", !"air.arg_name", !"a"}
!2 = !{i32 1, !"air.tensor", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"tensor<half, dextents<int, 2>>", !"air.arg_name", !"b"}
!3 = !{i32 2, !"air.tensor", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"tensor<float, dextents<int, 2>>", !"air.arg_name", !"c"}
