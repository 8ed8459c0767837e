; Filtered samples as real shaders use them: scaled by a parameter, and rounded to steps.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; t.sample(s, uv * scale). Its level of detail needs the helper threads to load `scale` too.
define <4 x float> @scaled(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s, ptr addrspace(2) %scale) {
  %by = load <2 x float>, ptr addrspace(2) %scale, align 8
  %at = fmul <2 x float> %uv, %by
  %both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %at, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  ret <4 x float> %texel
}

; floor((t.sample(s, uv) - t.sample(s, uv.yx)) * 8). Some pixels lie within the filters' errors of a step.
define <4 x float> @posterized(<2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %vu = shufflevector <2 x float> %uv, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %again = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %vu, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %other = extractvalue { <4 x float>, i8 } %again, 0
  %change = fsub <4 x float> %texel, %other
  %wide = fmul <4 x float> %change, <float 8.0, float 8.0, float 8.0, float 8.0>
  %steps = call <4 x float> @air.floor.v4f32(<4 x float> %wide)
  ret <4 x float> %steps
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare <4 x float> @air.floor.v4f32(<4 x float>)

!air.fragment = !{!0, !1}
!air.version = !{!8}
!0 = !{ptr @scaled, !2, !{!4, !5, !6, !7}}
!1 = !{ptr @posterized, !2, !{!4, !5, !6}}
!2 = !{!3}
!3 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4"}
!4 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!5 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!6 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!7 = !{i32 3, !"air.buffer", !"air.buffer_size", i32 8, !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"float2", !"air.arg_name", !"scale"}
!8 = !{i32 2, i32 6, i32 0}
