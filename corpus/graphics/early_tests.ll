; Early tests: a thread that fails the depth test stores nothing, and a discarded one still
; writes depth.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <4 x float> @counted(<4 x float> %color, ptr addrspace(1) %count) {
  %old = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %count, i32 1, i32 0, i32 2, i1 true)
  %alpha = extractelement <4 x float> %color, i32 3
  %clear = fcmp olt float %alpha, 0.5
  br i1 %clear, label %discard, label %done
discard:
  call void @air.discard_fragment()
  br label %done
done:
  ret <4 x float> %color
}

declare i32 @air.atomic.global.add.u.i32(ptr addrspace(1), i32, i32, i32, i1)
declare void @air.discard_fragment()

!air.fragment = !{!5}
!air.version = !{!6}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"result"}
!1 = !{!0}
!2 = !{i32 0, !"air.fragment_input", !"generated(5colorDv4_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!3 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"count"}
!4 = !{!2, !3}
!5 = !{ptr @counted, !1, !4, !"early_fragment_tests"}
!6 = !{i32 2, i32 6, i32 0}
