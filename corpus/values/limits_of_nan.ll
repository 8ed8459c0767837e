; AIR written for this project. `fmin` and `fmax` pass over a NaN, so the inner limit decides what it
; becomes. A driver must not turn every such pair into a saturation, which gives 0.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @limits_of_nan(ptr addrspace(1) %data, i32 %i) {
  %p0 = getelementptr inbounds [8 x float], ptr addrspace(1) %data, i32 %i, i32 0
  %x = load float, ptr addrspace(1) %p0, align 4
  %a = call float @air.fmin.f32(float %x, float 1.0)
  %r0 = call float @air.fmax.f32(float %a, float 0.0)
  store float %r0, ptr addrspace(1) %p0, align 4
  %p1 = getelementptr inbounds [8 x float], ptr addrspace(1) %data, i32 %i, i32 1
  %x1 = load float, ptr addrspace(1) %p1, align 4
  %b = call float @air.fmin.f32(float 1.0, float %x1)
  %r1 = call float @air.fmax.f32(float 0.0, float %b)
  store float %r1, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds [8 x float], ptr addrspace(1) %data, i32 %i, i32 2
  %x2 = load float, ptr addrspace(1) %p2, align 4
  %c = call float @air.fmax.f32(float %x2, float 0.0)
  %r2 = call float @air.fmin.f32(float %c, float 1.0)
  store float %r2, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [8 x float], ptr addrspace(1) %data, i32 %i, i32 3
  %x3 = load float, ptr addrspace(1) %p3, align 4
  %d = call float @air.fmin.f32(float %x3, float 1.0)
  %byte = call i8 @air.convert.u.i8.f.f32(float %d)
  %r3 = uitofp i8 %byte to float
  store float %r3, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [8 x float], ptr addrspace(1) %data, i32 %i, i32 4
  %x4 = load float, ptr addrspace(1) %p4, align 4
  %e = call float @air.fmin.f32(float %x4, float 6.0)
  %r4 = call float @air.fmax.f32(float %e, float 0.0)
  store float %r4, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [8 x float], ptr addrspace(1) %data, i32 %i, i32 5
  %x5 = load float, ptr addrspace(1) %p5, align 4
  %f = call float @air.fmin.f32(float %x5, float 0.5)
  %r5 = call float @air.saturate.f32(float %f)
  store float %r5, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds [8 x float], ptr addrspace(1) %data, i32 %i, i32 6
  %x6 = load float, ptr addrspace(1) %p6, align 4
  %g = call float @air.fmin.f32(float %x6, float 1.0)
  %r6 = call float @air.clamp.f32(float %g, float 0.0, float 2.0)
  store float %r6, ptr addrspace(1) %p6, align 4
  %p7 = getelementptr inbounds [8 x float], ptr addrspace(1) %data, i32 %i, i32 7
  %x7 = load float, ptr addrspace(1) %p7, align 4
  %h = fptrunc float %x7 to half
  %j = call half @air.fmin.f16(half %h, half 1.0)
  %k = call half @air.fmax.f16(half %j, half 0.0)
  %r7 = fpext half %k to float
  store float %r7, ptr addrspace(1) %p7, align 4
  ret void
}
declare float @air.fmin.f32(float, float)
declare float @air.fmax.f32(float, float)
declare half @air.fmin.f16(half, half)
declare half @air.fmax.f16(half, half)
declare float @air.saturate.f32(float)
declare float @air.clamp.f32(float, float, float)
declare i8 @air.convert.u.i8.f.f32(float)

!air.kernel = !{!0}
!air.version = !{!3}
!air.compile_options = !{!4}
!0 = !{ptr @limits_of_nan, !1, !2}
!1 = !{}
!2 = !{!10, !11}
!3 = !{i32 2, i32 6, i32 0}
!4 = !{!"air.compile.fast_math_disable"}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"data"}
!11 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
