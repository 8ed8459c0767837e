; AIR written for this project. The absolute value of the least integer is that integer, and so is
; negative. The division makes NVIDIA's compiler optimize further.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @least_integer(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %at = getelementptr inbounds i64, ptr addrspace(1) %in, i32 %i
  %long = load i64, ptr addrspace(1) %at, align 8
  %top = lshr i64 %long, 32
  %int = trunc i64 %top to i32

  %long.size = call i64 @air.abs.s.i64(i64 %long)
  %int.size = call i32 @air.abs.s.i32(i32 %int)
  %r0 = sitofp i64 %long.size to float
  %r1 = sitofp i32 %int.size to float
  %brain = sitofp i64 %long.size to bfloat
  %r2 = fpext bfloat %brain to float
  %negative = icmp slt i32 %int.size, 0
  %sign = select i1 %negative, float -2.0, float 2.0
  %r3 = fdiv float %r1, %sign

  %v0 = insertelement <4 x float> poison, float %r0, i32 0
  %v1 = insertelement <4 x float> %v0, float %r1, i32 1
  %v2 = insertelement <4 x float> %v1, float %r2, i32 2
  %v3 = insertelement <4 x float> %v2, float %r3, i32 3
  %o = getelementptr inbounds <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %v3, ptr addrspace(1) %o, align 16
  ret void
}

declare i64 @air.abs.s.i64(i64)
declare i32 @air.abs.s.i32(i32)

!air.kernel = !{!7}
!air.version = !{!5}
!air.compile_options = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"long", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{i32 2, i32 6, i32 0}
!6 = !{!"air.compile.fast_math_disable"}
!7 = !{ptr @least_integer, !3, !4}
