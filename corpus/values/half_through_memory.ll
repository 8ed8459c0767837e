; AIR written for this project. A float is rounded to a half and widened again, by way of
; threadgroup memory, of a buffer, of a loop, and of a fast negation. Fast math does not let a
; conversion skip its rounding, which NVIDIA's compiler does unless the module stops it.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@shared = internal addrspace(3) global [4 x half] undef, align 2

define void @half_through_memory(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %at = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %at, align 4
  %o = getelementptr inbounds <4 x float>, ptr addrspace(1) %out, i32 %i

  %h0 = fptrunc float %x to half
  %slot = getelementptr inbounds half, ptr addrspace(3) @shared, i32 %i
  store half %h0, ptr addrspace(3) %slot, align 2
  %from.shared = load half, ptr addrspace(3) %slot, align 2

  %x1 = fmul float %x, 3.0
  %h1 = fptrunc float %x1 to half
  store half %h1, ptr addrspace(1) %o, align 2
  %from.buffer = load half, ptr addrspace(1) %o, align 2

  %x2 = fmul float %x, 5.0
  %h2 = fptrunc float %x2 to half
  %negated = fsub fast half 0xH8000, %h2
  br label %loop

loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = phi half [ 0.0, %entry ], [ %sum, %loop ]
  %before.wide = fpext half %before to float
  %sum.wide = fadd float %before.wide, %x
  %sum = fptrunc float %sum.wide to half
  %next = add i32 %trip, 1
  %more = icmp ult i32 %next, 7
  br i1 %more, label %loop, label %done

done:
  %v0 = insertelement <4 x half> poison, half %from.shared, i32 0
  %v1 = insertelement <4 x half> %v0, half %from.buffer, i32 1
  %v2 = insertelement <4 x half> %v1, half %negated, i32 2
  %v3 = insertelement <4 x half> %v2, half %sum, i32 3
  %wide = fpext <4 x half> %v3 to <4 x float>
  store <4 x float> %wide, ptr addrspace(1) %o, align 16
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
!6 = !{!"air.compile.fast_math_enable"}
!7 = !{ptr @half_through_memory, !3, !4}
