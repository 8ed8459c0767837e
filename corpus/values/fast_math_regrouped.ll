; AIR written for this project. Under fast math a driver may regroup (x - 1) * k + 1 as
; x * k + (1 - k), which rounds although each step is exact as it is written.
;   kernel void fade(device half *sink, uint i) { half x = half(255 - (i & 15)) / 256, k = half(11 + (i >> 4 & 3)); sink[i] = (x - 1) * k + 1; }
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @fade(ptr addrspace(1) %sink, i32 %i) {
  %low = and i32 %i, 15
  %steps = sub i32 255, %low
  %whole = uitofp i32 %steps to float
  %part = fmul float %whole, 0x3F70000000000000
  %x = fptrunc float %part to half
  %high = lshr i32 %i, 4
  %few = and i32 %high, 3
  %gain = add i32 %few, 11
  %wide = uitofp i32 %gain to float
  %k = fptrunc float %wide to half
  %less = fadd fast half %x, 0xHBC00
  %scaled = fmul fast half %less, %k
  %value = fadd fast half %scaled, 0xH3C00
  %at = zext i32 %i to i64
  %to = getelementptr inbounds half, ptr addrspace(1) %sink, i64 %at
  store half %value, ptr addrspace(1) %to, align 2
  ret void
}

!air.kernel = !{!0}
!air.version = !{!5}
!air.compile_options = !{!6}
!0 = !{ptr @fade, !1, !2}
!1 = !{}
!2 = !{!3, !4}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 2, !"air.arg_type_align_size", i32 2, !"air.arg_type_name", !"half", !"air.arg_name", !"sink"}
!4 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!5 = !{i32 2, i32 6, i32 0}
!6 = !{!"air.compile.fast_math_enable"}
