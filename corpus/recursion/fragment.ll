; AIR written for this project. A fragment function that discards in a recursive call.
;   float fold(float x, uint n) {
;       if (n == 0) { if (x > 3) discard_fragment(); return x; }
;       return fold(fabs(x - 2), n - 1) + x;
;   }
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

declare float @air.fabs.f32(float)
declare void @air.discard_fragment()
declare i32 @air.convert.u.i32.f.f32(float)

define internal float @fold(float %x, i32 %n) {
entry:
  %last = icmp eq i32 %n, 0
  br i1 %last, label %test, label %more
test:
  %far = fcmp ogt float %x, 3.0
  br i1 %far, label %drop, label %done
drop:
  call void @air.discard_fragment()
  br label %done
done:
  ret float %x
more:
  %moved = fadd float %x, -2.0
  %y = call float @air.fabs.f32(float %moved)
  %less = sub i32 %n, 1
  %inner = call float @fold(float %y, i32 %less)
  %sum = fadd float %inner, %x
  ret float %sum
}

define float @folded(<4 x float> %position) {
  %x = extractelement <4 x float> %position, i32 0
  %y = extractelement <4 x float> %position, i32 1
  %row = call i32 @air.convert.u.i32.f.f32(float %y)
  %n = and i32 %row, 3
  %r = call float @fold(float %x, i32 %n)
  ret float %r
}

!air.fragment = !{!4}
!air.version = !{!5}
!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float"}
!1 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!2 = !{!0}
!3 = !{!1}
!4 = !{ptr @folded, !2, !3}
!5 = !{i32 2, i32 6, i32 0}
