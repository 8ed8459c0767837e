; A nearest sample on a texel's edge has no one answer, so a pixel that compares two of them must go
; unchecked.
;   constexpr sampler how(filter::nearest);
;   fragment float4 darker(float2 uv, texture2d<float> left, texture2d<float> right) { return float4(left.sample(how, uv) < right.sample(how, uv) - 0.125); }
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@__air_sampler_state = internal addrspace(2) constant i64 -9188470239253757879, align 8

define <4 x float> @darker(<2 x float> %uv, ptr addrspace(1) %left, ptr addrspace(1) %right) {
  %l = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %left, ptr addrspace(2) @__air_sampler_state, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %r = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %right, ptr addrspace(2) @__air_sampler_state, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %a = extractvalue { <4 x float>, i8 } %l, 0
  %b = extractvalue { <4 x float>, i8 } %r, 0
  %dim = fsub <4 x float> %b, <float 0.125, float 0.125, float 0.125, float 0.125>
  %under = fcmp olt <4 x float> %a, %dim
  %colour = uitofp <4 x i1> %under to <4 x float>
  ret <4 x float> %colour
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)

!air.fragment = !{!0}
!air.sampler_states = !{!7}
!air.version = !{!8}
!0 = !{ptr @darker, !1, !3}
!1 = !{!2}
!2 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4"}
!3 = !{!4, !5, !6}
!4 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!5 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"left"}
!6 = !{i32 2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"right"}
!7 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state}
!8 = !{i32 2, i32 6, i32 0}
