; The built-in outputs of a vertex function.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <4 x float> @invariant(<4 x float> %corner) {
  %squared = fmul <4 x float> %corner, %corner
  %sum = fadd <4 x float> %squared, %corner
  ret <4 x float> %sum
}

define <{ <4 x float>, float, float }> @point_size(<4 x float> %corner) {
  %x = extractelement <4 x float> %corner, i32 0
  %out0 = insertvalue <{ <4 x float>, float, float }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, float, float }> %out0, float 3.0, 1
  %out2 = insertvalue <{ <4 x float>, float, float }> %out1, float %x, 2
  ret <{ <4 x float>, float, float }> %out2
}

define <{ <4 x float>, float, float }> @point_size_omitted(<4 x float> %corner) {
  %x = extractelement <4 x float> %corner, i32 0
  %out0 = insertvalue <{ <4 x float>, float, float }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, float, float }> %out0, float 3.0, 1
  %out2 = insertvalue <{ <4 x float>, float, float }> %out1, float %x, 2
  ret <{ <4 x float>, float, float }> %out2
}

define <{ <4 x float>, [2 x float], float }> @clip_distances(<4 x float> %corner) {
  %x = extractelement <4 x float> %corner, i32 0
  %y = extractelement <4 x float> %corner, i32 1
  %one = insertvalue [2 x float] undef, float %x, 0
  %two = insertvalue [2 x float] %one, float %y, 1
  %out0 = insertvalue <{ <4 x float>, [2 x float], float }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, [2 x float], float }> %out0, [2 x float] %two, 1
  %out2 = insertvalue <{ <4 x float>, [2 x float], float }> %out1, float 1.0, 2
  ret <{ <4 x float>, [2 x float], float }> %out2
}

define <{ <4 x float>, i32, i16 }> @layer_and_viewport(<4 x float> %corner, i32 %id) {
  %layer = and i32 %id, 1
  %out0 = insertvalue <{ <4 x float>, i32, i16 }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, i32, i16 }> %out0, i32 %layer, 1
  %out2 = insertvalue <{ <4 x float>, i32, i16 }> %out1, i16 0, 2
  ret <{ <4 x float>, i32, i16 }> %out2
}

define <{ <4 x float>, float }> @early_return(<4 x float> %corner) {
  %x = extractelement <4 x float> %corner, i32 0
  %left = fcmp olt float %x, 0.0
  br i1 %left, label %mirror, label %keep
mirror:
  %mirrored = fneg <4 x float> %corner
  %out0 = insertvalue <{ <4 x float>, float }> undef, <4 x float> %mirrored, 0
  %out1 = insertvalue <{ <4 x float>, float }> %out0, float -1.0, 1
  ret <{ <4 x float>, float }> %out1
keep:
  %out0.2 = insertvalue <{ <4 x float>, float }> undef, <4 x float> %corner, 0
  %out1.2 = insertvalue <{ <4 x float>, float }> %out0.2, float %x, 1
  ret <{ <4 x float>, float }> %out1.2
}

!air.vertex = !{!4, !9, !10, !14, !20, !22}
!air.version = !{!23}
!air.compile_options = !{!24, !25}

!0 = !{!"air.position", !"air.invariant", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!1 = !{!0}
!2 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!3 = !{!2}
!4 = !{ptr @invariant, !1, !3}
!5 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!6 = !{!"air.point_size", !"air.arg_type_name", !"float", !"air.arg_name", !"size"}
!7 = !{!"air.vertex_output", !"generated(1xf)", !"air.arg_type_name", !"float", !"air.arg_name", !"x"}
!8 = !{!5, !6, !7}
!9 = !{ptr @point_size, !8, !3}
!10 = !{ptr @point_size_omitted, !8, !3}
!11 = !{!"air.clip_distance", !"air.clip_distance_array_size", i32 2, !"air.arg_type_name", !"float", !"air.arg_name", !"planes"}
!12 = !{!"air.clip_distance", !"air.arg_type_name", !"float", !"air.arg_name", !"plane"}
!13 = !{!5, !11, !12}
!14 = !{ptr @clip_distances, !13, !3}
!15 = !{!"air.render_target_array_index", !"air.arg_type_name", !"uint", !"air.arg_name", !"layer"}
!16 = !{!"air.viewport_array_index", !"air.arg_type_name", !"ushort", !"air.arg_name", !"viewport"}
!17 = !{!5, !15, !16}
!18 = !{i32 1, !"air.instance_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}
!19 = !{!2, !18}
!20 = !{ptr @layer_and_viewport, !17, !19}
!21 = !{!5, !7}
!22 = !{ptr @early_return, !21, !3}
!23 = !{i32 2, i32 6, i32 0}
!24 = !{!"air.compile.denorms_disable"}
!25 = !{!"air.compile.fast_math_disable"}
