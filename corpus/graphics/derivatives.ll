; Derivatives, and discard: a discarded thread still helps its neighbours, and stores nothing.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <{ float, float, float }> @of_float(float %value) {
  %curved = fmul float %value, %value
  %dfdx = call float @air.dfdx.f32(float %curved)
  %dfdy = call float @air.dfdy.f32(float %curved)
  %fwidth = call float @air.fwidth.f32(float %curved)
  %out0 = insertvalue <{ float, float, float }> undef, float %dfdx, 0
  %out1 = insertvalue <{ float, float, float }> %out0, float %dfdy, 1
  %out2 = insertvalue <{ float, float, float }> %out1, float %fwidth, 2
  ret <{ float, float, float }> %out2
}

define <{ <2 x float>, <2 x float>, <2 x float> }> @of_float2(<2 x float> %value) {
  %curved = fmul <2 x float> %value, %value
  %dfdx = call <2 x float> @air.dfdx.v2f32(<2 x float> %curved)
  %dfdy = call <2 x float> @air.dfdy.v2f32(<2 x float> %curved)
  %fwidth = call <2 x float> @air.fwidth.v2f32(<2 x float> %curved)
  %out0 = insertvalue <{ <2 x float>, <2 x float>, <2 x float> }> undef, <2 x float> %dfdx, 0
  %out1 = insertvalue <{ <2 x float>, <2 x float>, <2 x float> }> %out0, <2 x float> %dfdy, 1
  %out2 = insertvalue <{ <2 x float>, <2 x float>, <2 x float> }> %out1, <2 x float> %fwidth, 2
  ret <{ <2 x float>, <2 x float>, <2 x float> }> %out2
}

define <{ <3 x float>, <3 x float>, <3 x float> }> @of_float3(<3 x float> %value) {
  %curved = fmul <3 x float> %value, %value
  %dfdx = call <3 x float> @air.dfdx.v3f32(<3 x float> %curved)
  %dfdy = call <3 x float> @air.dfdy.v3f32(<3 x float> %curved)
  %fwidth = call <3 x float> @air.fwidth.v3f32(<3 x float> %curved)
  %out0 = insertvalue <{ <3 x float>, <3 x float>, <3 x float> }> undef, <3 x float> %dfdx, 0
  %out1 = insertvalue <{ <3 x float>, <3 x float>, <3 x float> }> %out0, <3 x float> %dfdy, 1
  %out2 = insertvalue <{ <3 x float>, <3 x float>, <3 x float> }> %out1, <3 x float> %fwidth, 2
  ret <{ <3 x float>, <3 x float>, <3 x float> }> %out2
}

define <{ <4 x half>, <4 x half>, <4 x half> }> @of_half4(<4 x half> %value) {
  %curved = fmul <4 x half> %value, %value
  %dfdx = call <4 x half> @air.dfdx.v4f16(<4 x half> %curved)
  %dfdy = call <4 x half> @air.dfdy.v4f16(<4 x half> %curved)
  %fwidth = call <4 x half> @air.fwidth.v4f16(<4 x half> %curved)
  %out0 = insertvalue <{ <4 x half>, <4 x half>, <4 x half> }> undef, <4 x half> %dfdx, 0
  %out1 = insertvalue <{ <4 x half>, <4 x half>, <4 x half> }> %out0, <4 x half> %dfdy, 1
  %out2 = insertvalue <{ <4 x half>, <4 x half>, <4 x half> }> %out1, <4 x half> %fwidth, 2
  ret <{ <4 x half>, <4 x half>, <4 x half> }> %out2
}

define <{ <2 x float>, <4 x float> }> @after_discard(<4 x float> %position, <2 x float> %uv, ptr addrspace(1) %t, ptr addrspace(2) %s) {
  %x = extractelement <4 x float> %position, i32 0
  %column = call i32 @air.convert.u.i32.f.f32(float %x)
  %odd = trunc i32 %column to i1
  br i1 %odd, label %discard, label %rest
discard:
  call void @air.discard_fragment()
  br label %rest
rest:
  %curved = fmul <2 x float> %uv, %uv
  %slope = call <2 x float> @air.dfdx.v2f32(<2 x float> %curved)
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  %out0 = insertvalue <{ <2 x float>, <4 x float> }> undef, <2 x float> %slope, 0
  %out1 = insertvalue <{ <2 x float>, <4 x float> }> %out0, <4 x float> %texel, 1
  ret <{ <2 x float>, <4 x float> }> %out1
}

define <4 x float> @store_after_discard(<4 x float> %position, ptr addrspace(1) %counts) {
  %before = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %counts, i32 1, i32 0, i32 2, i1 true)
  %x = extractelement <4 x float> %position, i32 0
  %column = call i32 @air.convert.u.i32.f.f32(float %x)
  %odd = trunc i32 %column to i1
  br i1 %odd, label %discard, label %rest
discard:
  call void @air.discard_fragment()
  br label %rest
rest:
  %second = getelementptr i32, ptr addrspace(1) %counts, i32 1
  %after = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %second, i32 1, i32 0, i32 2, i1 true)
  ret <4 x float> %position
}

define float @helper(<4 x float> %position) {
  %x = extractelement <4 x float> %position, i32 0
  %column = call i32 @air.convert.u.i32.f.f32(float %x)
  %odd = trunc i32 %column to i1
  br i1 %odd, label %discard, label %rest
discard:
  call void @air.discard_fragment()
  br label %rest
rest:
  %helper = call i1 @air.simd_is_helper_thread()
  %number = select i1 %helper, float %x, float 0.0
  %change = call float @air.dfdx.f32(float %number)
  ret float %change
}

declare float @air.dfdx.f32(float)
declare float @air.dfdy.f32(float)
declare float @air.fwidth.f32(float)
declare <2 x float> @air.dfdx.v2f32(<2 x float>)
declare <2 x float> @air.dfdy.v2f32(<2 x float>)
declare <2 x float> @air.fwidth.v2f32(<2 x float>)
declare <3 x float> @air.dfdx.v3f32(<3 x float>)
declare <3 x float> @air.dfdy.v3f32(<3 x float>)
declare <3 x float> @air.fwidth.v3f32(<3 x float>)
declare <4 x half> @air.dfdx.v4f16(<4 x half>)
declare <4 x half> @air.dfdy.v4f16(<4 x half>)
declare <4 x half> @air.fwidth.v4f16(<4 x half>)
declare i32 @air.convert.u.i32.f.f32(float)
declare void @air.discard_fragment()
declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare i32 @air.atomic.global.add.u.i32(ptr addrspace(1), i32, i32, i32, i1)
declare i1 @air.simd_is_helper_thread()

!air.fragment = !{!6, !13, !20, !27, !36, !41, !45}
!air.version = !{!46}
!air.compile_options = !{!47, !48}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"dfdx"}
!1 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"dfdy"}
!2 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"fwidth"}
!3 = !{!0, !1, !2}
!4 = !{i32 0, !"air.fragment_input", !"generated(5valuef)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float", !"air.arg_name", !"value"}
!5 = !{!4}
!6 = !{ptr @of_float, !3, !5}
!7 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"dfdx"}
!8 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"dfdy"}
!9 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"fwidth"}
!10 = !{!7, !8, !9}
!11 = !{i32 0, !"air.fragment_input", !"generated(5valueDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"value"}
!12 = !{!11}
!13 = !{ptr @of_float2, !10, !12}
!14 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float3", !"air.arg_name", !"dfdx"}
!15 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float3", !"air.arg_name", !"dfdy"}
!16 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"float3", !"air.arg_name", !"fwidth"}
!17 = !{!14, !15, !16}
!18 = !{i32 0, !"air.fragment_input", !"generated(5valueDv3_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float3", !"air.arg_name", !"value"}
!19 = !{!18}
!20 = !{ptr @of_float3, !17, !19}
!21 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"half4", !"air.arg_name", !"dfdx"}
!22 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"half4", !"air.arg_name", !"dfdy"}
!23 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"half4", !"air.arg_name", !"fwidth"}
!24 = !{!21, !22, !23}
!25 = !{i32 0, !"air.fragment_input", !"generated(5valueDv4_Dh)", !"air.center", !"air.perspective", !"air.arg_type_name", !"half4", !"air.arg_name", !"value"}
!26 = !{!25}
!27 = !{ptr @of_half4, !24, !26}
!28 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"slope"}
!29 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!30 = !{!28, !29}
!31 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!32 = !{i32 1, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!33 = !{i32 2, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!34 = !{i32 3, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!35 = !{!31, !32, !33, !34}
!36 = !{ptr @after_discard, !30, !35}
!37 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"result"}
!38 = !{!37}
!39 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"counts"}
!40 = !{!31, !39}
!41 = !{ptr @store_after_discard, !38, !40}
!42 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"change"}
!43 = !{!42}
!44 = !{!31}
!45 = !{ptr @helper, !43, !44}
!46 = !{i32 2, i32 8, i32 0}
!47 = !{!"air.compile.denorms_disable"}
!48 = !{!"air.compile.fast_math_disable"}
