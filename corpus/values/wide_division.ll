; AIR written for this project. Quotients and remainders of 128 bits and of 65.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @wide_division(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %at = getelementptr inbounds i64, ptr addrspace(1) %in, i32 %i
  %n = load i64, ptr addrspace(1) %at, align 8

  %wide = sext i64 %n to i128
  %x = shl i128 %wide, 40
  %q = sdiv i128 %x, 1000003
  %r = urem i128 %x, %wide
  %rest = srem i128 1267650600228229401496703205653, %wide
  %odd = sext i64 %n to i65
  %odd.q = udiv i65 %odd, 3

  %r0 = trunc i128 %q to i64
  %r1 = trunc i128 %r to i64
  %r2 = trunc i128 %rest to i64
  %r3 = trunc i65 %odd.q to i64
  %v0 = insertelement <4 x i64> poison, i64 %r0, i32 0
  %v1 = insertelement <4 x i64> %v0, i64 %r1, i32 1
  %v2 = insertelement <4 x i64> %v1, i64 %r2, i32 2
  %v3 = insertelement <4 x i64> %v2, i64 %r3, i32 3
  %o = getelementptr inbounds <4 x i64>, ptr addrspace(1) %out, i32 %i
  store <4 x i64> %v3, ptr addrspace(1) %o, align 16
  ret void
}

!air.kernel = !{!7}
!air.version = !{!5}
!air.compile_options = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"long", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"long", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{i32 2, i32 6, i32 0}
!6 = !{!"air.compile.fast_math_disable"}
!7 = !{ptr @wide_division, !3, !4}
