; Loops that retry a compare-exchange. They must end in helper threads too, whose atomics store nothing.
; Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; A number from 1 to 251 that differs from pixel to pixel.
define internal i32 @noise(<4 x float> %position) {
  %across = extractelement <4 x float> %position, i32 0
  %down = extractelement <4 x float> %position, i32 1
  %x = fptoui float %across to i32
  %y = fptoui float %down to i32
  %row = mul i32 %y, 37
  %index = add i32 %row, %x
  %square = mul i32 %index, %index
  %rest = urem i32 %square, 251
  %noise = add i32 %rest, 1
  ret i32 %noise
}

define i32 @on_a_buffer(<4 x float> %position, ptr addrspace(1) %sum) {
  %expected = alloca i32, align 4
  store i32 0, ptr %expected, align 4
  %n = call i32 @noise(<4 x float> %position)
  %rest = urem i32 %n, 3
  %discards = icmp eq i32 %rest, 0
  br i1 %discards, label %discard, label %retry
discard:
  call void @air.discard_fragment()
  br label %retry
retry:
  %old = load i32, ptr %expected, align 4
  %new = add i32 %old, %n
  %found = call i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1) %sum, ptr %expected, i32 %new, i32 0, i32 0, i32 2, i1 true)
  %swapped = icmp eq i32 %found, %old
  br i1 %swapped, label %done, label %retry
done:
  ret i32 %n
}

define i32 @on_a_texture(<4 x float> %position, ptr addrspace(1) %t) {
  %expected = alloca <4 x i32>, align 16
  store <4 x i32> zeroinitializer, ptr %expected, align 16
  %n = call i32 @noise(<4 x float> %position)
  %rest = urem i32 %n, 3
  %discards = icmp eq i32 %rest, 0
  br i1 %discards, label %discard, label %retry
discard:
  call void @air.discard_fragment()
  br label %retry
retry:
  %old = load i32, ptr %expected, align 4
  %sum = add i32 %old, %n
  %new = insertelement <4 x i32> zeroinitializer, i32 %sum, i32 0
  %swapped = call i1 @air.atomic_compare_exchange_weak_explicit_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> zeroinitializer, ptr %expected, <4 x i32> %new, i32 0, i32 0, i32 3)
  br i1 %swapped, label %done, label %retry
done:
  ret i32 %n
}

declare void @air.discard_fragment()
declare i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1), ptr, i32, i32, i32, i32, i1)
declare i1 @air.atomic_compare_exchange_weak_explicit_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, ptr, <4 x i32>, i32, i32, i32)

!air.fragment = !{!5, !8}
!air.version = !{!9}
!air.compile_options = !{!10}

!0 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"sum"}
!2 = !{!0, !1}
!3 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint"}
!4 = !{!3}
!5 = !{ptr @on_a_buffer, !4, !2}
!6 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture2d<uint, read_write>", !"air.arg_name", !"t"}
!7 = !{!0, !6}
!8 = !{ptr @on_a_texture, !4, !7}
!9 = !{i32 2, i32 7, i32 0}
!10 = !{!"air.compile.fast_math_disable"}
