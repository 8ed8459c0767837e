; Discards that a later derivative must outlast. The sidecar excludes demotion, so the module
; cannot leave that to the device.
; Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; In each row, every third pixel discards. It adds to `counts[0]` before that, but neither to
; `counts[1]` nor to `counts[2]`, and it leaves `counts[4]` alone.
define float @between_stores(<4 x float> %position, ptr addrspace(1) %counts) {
  %x = extractelement <4 x float> %position, i32 0
  %column = fptoui float %x to i32
  %rest = urem i32 %column, 3
  %before = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %counts, i32 1, i32 0, i32 2, i1 true)
  %third = icmp eq i32 %rest, 0
  br i1 %third, label %discard, label %on
discard:
  call void @air.discard_fragment()
  %fifth = getelementptr i32, ptr addrspace(1) %counts, i32 4
  store i32 99, ptr addrspace(1) %fifth, align 4
  br label %on
on:
  %second = getelementptr i32, ptr addrspace(1) %counts, i32 1
  %meanwhile = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %second, i32 1, i32 0, i32 2, i1 true)
  %square = fmul float %x, %x
  %slope = call float @air.dfdx.f32(float %square)
  %last = getelementptr i32, ptr addrspace(1) %counts, i32 2
  %after = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %last, i32 1, i32 0, i32 2, i1 true)
  ret float %slope
}

; Pixel (x, y) discards on trip x + y, if there is one, and the loop takes a derivative on each.
; Column 6 discards after the loop.
define float @in_a_loop(<4 x float> %position) {
entry:
  %x = extractelement <4 x float> %position, i32 0
  %y = extractelement <4 x float> %position, i32 1
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %diagonal = add i32 %column, %row
  br label %loop
loop:
  %trip = phi i32 [0, %entry], [%next, %on]
  %sum = phi float [0.0, %entry], [%more, %on]
  %now = icmp eq i32 %trip, %diagonal
  br i1 %now, label %discard, label %on
discard:
  call void @air.discard_fragment()
  br label %on
on:
  %square = fmul float %x, %x
  %value = fadd float %square, %sum
  %slope = call float @air.dfdx.f32(float %value)
  %more = fadd float %sum, %slope
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %after
after:
  %late = icmp eq i32 %column, 6
  br i1 %late, label %discard_late, label %done
discard_late:
  call void @air.discard_fragment()
  br label %done
done:
  ret float %more
}

declare void @air.discard_fragment()
declare float @air.dfdx.f32(float)
declare i32 @air.atomic.global.add.u.i32(ptr addrspace(1), i32, i32, i32, i1)

!air.fragment = !{!5, !7}
!air.version = !{!8}
!air.compile_options = !{!9}

!0 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"counts"}
!2 = !{!0, !1}
!3 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float"}
!4 = !{!3}
!5 = !{ptr @between_stores, !4, !2}
!6 = !{!0}
!7 = !{ptr @in_a_loop, !4, !6}
!8 = !{i32 2, i32 6, i32 0}
!9 = !{!"air.compile.fast_math_disable"}
