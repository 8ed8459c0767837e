; AIR written for this project. The flag `contract` lets a product fuse with its sum, and lets
; nothing be regrouped: (big + x) - big must not become x, or compensated sums would be lost.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @contract_only(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %big = load float, ptr addrspace(1) %in, align 4
  %at = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %at, align 4

  %sum = fadd contract float %big, %x
  %kept = fsub contract float %sum, %big

  %product = fmul contract float %x, 3.0
  %plus = fadd contract float 1.0, %product
  %less = fsub contract float %product, 1.0
  %from = fsub contract float 1.0, %product

  %v0 = insertelement <4 x float> poison, float %kept, i32 0
  %v1 = insertelement <4 x float> %v0, float %plus, i32 1
  %v2 = insertelement <4 x float> %v1, float %less, i32 2
  %v3 = insertelement <4 x float> %v2, float %from, i32 3
  %o = getelementptr inbounds <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %v3, ptr addrspace(1) %o, align 16
  ret void
}

!air.kernel = !{!7}
!air.version = !{!5}
!air.compile_options = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{i32 2, i32 6, i32 0}
!6 = !{!"air.compile.fast_math_disable"}
!7 = !{ptr @contract_only, !3, !4}
