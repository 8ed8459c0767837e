; Written for this project.
; Vectors in threadgroup memory at an address that is a multiple of 4 only, although the accesses
; claim 16. Apple's GPUs allow that, and llama.cpp's attention relies on it.
target datalayout = "e-p:64:64:64-i64:64-v24:32-v48:64-v96:128-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; Thread i stores floats 4i + 1 to 4i + 4, and then loads floats 4i + 2 to 4i + 5.
define void @shifted(ptr addrspace(1) %data, ptr addrspace(3) %tile, i32 %i) {
  %at = zext i32 %i to i64
  %mine = getelementptr inbounds <4 x float>, ptr addrspace(1) %data, i64 %at
  %x = load <4 x float>, ptr addrspace(1) %mine, align 16
  %from_1 = getelementptr inbounds float, ptr addrspace(3) %tile, i64 1
  %to = getelementptr inbounds <4 x float>, ptr addrspace(3) %from_1, i64 %at
  store <4 x float> %x, ptr addrspace(3) %to, align 16
  call void @air.wg.barrier(i32 2, i32 1)
  %has_next = icmp ult i32 %i, 2
  br i1 %has_next, label %read, label %end
read:
  %from_2 = getelementptr inbounds float, ptr addrspace(3) %tile, i64 2
  %from = getelementptr inbounds <4 x float>, ptr addrspace(3) %from_2, i64 %at
  %y = load <4 x float>, ptr addrspace(3) %from, align 16
  store <4 x float> %y, ptr addrspace(1) %mine, align 16
  br label %end
end:
  ret void
}

declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!0}
!air.version = !{!6}
!0 = !{ptr @shifted, !1, !2}
!1 = !{}
!2 = !{!3, !4, !5}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"data"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 3, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"tile"}
!5 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!6 = !{i32 2, i32 6, i32 0}
