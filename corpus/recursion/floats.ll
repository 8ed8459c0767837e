; AIR written for this project. Recursion that tests of floats bound, for NaN too.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

declare float @air.fabs.f32(float)

; float ease(float x) { return x > 0.5 ? 1 - ease(1 - x) : 2 * x * x; }
define internal float @ease(float %x) {
entry:
  %late = fcmp ogt float %x, 0.5
  br i1 %late, label %mirror, label %direct
mirror:
  %y = fsub float 1.0, %x
  %e = call float @ease(float %y)
  %a = fsub float 1.0, %e
  ret float %a
direct:
  %twice = fmul float %x, 2.0
  %b = fmul float %twice, %x
  ret float %b
}

define void @reflected(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %from, align 4
  %r = call float @ease(float %x)
  %to = getelementptr inbounds float, ptr addrspace(1) %out, i32 %i
  store float %r, ptr addrspace(1) %to, align 4
  ret void
}

; float near(float x) { return fabs(x) >= 4 ? far(fabs(x)) + 1 : x * 2; }
; float far(float x) { return x < 4 ? near(x) * 3 : x / 2; }
define internal float @near(float %x) {
entry:
  %size = call float @air.fabs.f32(float %x)
  %small = fcmp ult float %size, 4.0
  br i1 %small, label %here, label %there
here:
  %a = fmul float %x, 2.0
  ret float %a
there:
  %f = call float @far(float %size)
  %b = fadd float %f, 1.0
  ret float %b
}

define internal float @far(float %x) {
entry:
  %small = fcmp olt float %x, 4.0
  br i1 %small, label %there, label %here
here:
  %a = fmul float %x, 0.5
  ret float %a
there:
  %n = call float @near(float %x)
  %b = fmul float %n, 3.0
  ret float %b
}

define void @mutual(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %from, align 4
  %r = call float @far(float %x)
  %to = getelementptr inbounds float, ptr addrspace(1) %out, i32 %i
  store float %r, ptr addrspace(1) %to, align 4
  ret void
}

; float odd(float x) { return x < 0 ? -odd(-x) : x + 1; }
; With fast math a compiler may write the test so that a NaN would recurse for ever.
define internal float @odd(float %x) {
entry:
  %plain = fcmp fast oge float %x, 0.0
  br i1 %plain, label %direct, label %mirror
mirror:
  %y = fneg fast float %x
  %o = call fast float @odd(float %y)
  %a = fneg fast float %o
  ret float %a
direct:
  %b = fadd fast float %x, 1.0
  ret float %b
}

define void @fast(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %from, align 4
  %r = call fast float @odd(float %x)
  %to = getelementptr inbounds float, ptr addrspace(1) %out, i32 %i
  store float %r, ptr addrspace(1) %to, align 4
  ret void
}

!air.kernel = !{!10, !11, !12}
!air.version = !{!5}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{i32 2, i32 6, i32 0}
!10 = !{ptr @reflected, !3, !4}
!11 = !{ptr @mutual, !3, !4}
!12 = !{ptr @fast, !3, !4}
