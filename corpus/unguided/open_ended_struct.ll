; AIR written for this project. It has no sidecar, so the gates must find its inputs.
; A struct that ends in an array of one element may outgrow air.buffer_size.
;   struct Ledger { uint bias; uint rows[1]; };
;   kernel void bump_rows(device Ledger &ledger, uint i [[thread_position_in_grid]]) { ledger.rows[i] = ledger.bias + 3 * i; }
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%struct.Ledger = type { i32, [1 x i32] }

define void @bump_rows(ptr addrspace(1) %ledger, i32 %i) {
  %bias = load i32, ptr addrspace(1) %ledger, align 4
  %wide = zext i32 %i to i64
  %row = getelementptr inbounds %struct.Ledger, ptr addrspace(1) %ledger, i64 0, i32 1, i64 %wide
  %thrice = mul i32 %i, 3
  %sum = add i32 %bias, %thrice
  store i32 %sum, ptr addrspace(1) %row, align 4
  ret void
}

!air.kernel = !{!0}
!air.version = !{!6}
!0 = !{ptr @bump_rows, !1, !2}
!1 = !{}
!2 = !{!3, !5}
!3 = !{i32 0, !"air.buffer", !"air.buffer_size", i32 8, !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.struct_type_info", !4, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"Ledger", !"air.arg_name", !"ledger"}
!4 = !{i32 0, i32 4, i32 0, !"uint", !"bias", i32 4, i32 4, i32 1, !"uint", !"rows"}
!5 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!6 = !{i32 2, i32 6, i32 0}
