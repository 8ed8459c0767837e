; Arrays of textures and samplers, and handles that are chosen at run time.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

@__air_sampler_state = internal addrspace(2) constant [2 x i64] [i64 34901797601028681, i64 0], align 8

define <4 x float> @by_value(<2 x float> %uv, [3 x ptr addrspace(1)] %all, ptr addrspace(2) %s) {
  %t = extractvalue [3 x ptr addrspace(1)] %all, 2
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @by_value_indexed(<2 x float> %uv, i32 %n, [3 x ptr addrspace(1)] %all, ptr addrspace(2) %s) {
  %copy = alloca [3 x ptr addrspace(1)], align 8
  store [3 x ptr addrspace(1)] %all, ptr %copy, align 8
  %k = urem i32 %n, 3
  %from = getelementptr ptr addrspace(1), ptr %copy, i32 %k
  %t = load ptr addrspace(1), ptr %from, align 8
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 true, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @by_pointer(<2 x float> %uv, i32 %n, ptr %all, ptr %samplers) {
  %k = urem i32 %n, 3
  %from = getelementptr ptr addrspace(1), ptr %all, i32 %k
  %t = load ptr addrspace(1), ptr %from, align 8
  %odd = and i32 %n, 1
  %s.from = getelementptr ptr addrspace(2), ptr %samplers, i32 %odd
  %s = load ptr addrspace(2), ptr %s.from, align 8
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define void @written(ptr %all, i32 %i) {
  %few = icmp ult i32 %i, 4
  br i1 %few, label %write, label %done
write:
  %k = and i32 %i, 1
  %x = lshr i32 %i, 1
  %from = getelementptr ptr addrspace(1), ptr %all, i32 %k
  %t = load ptr addrspace(1), ptr %from, align 8
  %at = insertelement <2 x i32> zeroinitializer, i32 %x, i32 0
  %texel = insertelement <4 x i32> <i32 0, i32 5, i32 6, i32 7>, i32 %i, i32 0
  call void @air.write_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> %at, <4 x i32> %texel, i32 0, i32 2)
  br label %done
done:
  ret void
}

; The lanes of a quad take different textures, and still need its derivatives.
define <4 x float> @chosen_by_pixel(<4 x float> %position, <2 x float> %uv, ptr addrspace(1) %low, ptr addrspace(1) %high, ptr addrspace(2) %bound) {
  %x = extractelement <4 x float> %position, i32 0
  %column = call i32 @air.convert.u.i32.f.f32(float %x)
  %odd = trunc i32 %column to i1
  %t = select i1 %odd, ptr addrspace(1) %low, ptr addrspace(1) %high
  %s = select i1 %odd, ptr addrspace(2) %bound, ptr addrspace(2) @__air_sampler_state
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 1.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @unused(<4 x float> %color, ptr addrspace(1) %cube, ptr addrspace(1) %volume, ptr addrspace(2) %s) {
  ret <4 x float> %color
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare void @air.write_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare i32 @air.convert.u.i32.f.f32(float)

!air.fragment = !{!6, !11, !14, !21, !28}
!air.kernel = !{!33}
!air.sampler_states = !{!34}
!air.version = !{!35}
!air.compile_options = !{!36, !37}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!1 = !{!0}
!2 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!3 = !{i32 1, !"air.texture", !"air.location_index", i32 2, i32 3, !"air.sample", !"air.arg_type_name", !"array<texture2d<float, sample>, 3>", !"air.arg_name", !"all"}
!4 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!5 = !{!2, !3, !4}
!6 = !{ptr @by_value, !1, !5}
!7 = !{i32 1, !"air.fragment_input", !"generated(1nj)", !"air.flat", !"air.arg_type_name", !"uint", !"air.arg_name", !"n"}
!8 = !{i32 2, !"air.texture", !"air.location_index", i32 0, i32 3, !"air.sample", !"air.arg_type_name", !"array<texture2d<float, sample>, 3>", !"air.arg_name", !"all"}
!9 = !{i32 3, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!10 = !{!2, !7, !8, !9}
!11 = !{ptr @by_value_indexed, !1, !10}
!12 = !{i32 3, !"air.sampler", !"air.location_index", i32 1, i32 2, !"air.arg_type_name", !"array<sampler, 2>", !"air.arg_name", !"samplers"}
!13 = !{!2, !7, !8, !12}
!14 = !{ptr @by_pointer, !1, !13}
!15 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!16 = !{i32 1, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!17 = !{i32 2, !"air.texture", !"air.location_index", i32 31, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"low"}
!18 = !{i32 3, !"air.texture", !"air.location_index", i32 32, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"high"}
!19 = !{i32 4, !"air.sampler", !"air.location_index", i32 15, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"bound"}
!20 = !{!15, !16, !17, !18, !19}
!21 = !{ptr @chosen_by_pixel, !1, !20}
!22 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"result"}
!23 = !{!22}
!24 = !{i32 0, !"air.fragment_input", !"generated(5colorDv4_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!25 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texturecube<half, sample>", !"air.arg_name", !"cube"}
!26 = !{i32 2, !"air.texture", !"air.location_index", i32 127, i32 1, !"air.write", !"air.arg_type_name", !"texture3d<uint, write>", !"air.arg_name", !"volume"}
!27 = !{!24, !25, !26, !9}
!28 = !{ptr @unused, !23, !27}
!29 = !{}
!30 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 2, !"air.write", !"air.arg_type_name", !"array<texture2d<uint, write>, 2>", !"air.arg_name", !"all"}
!31 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!32 = !{!30, !31}
!33 = !{ptr @written, !29, !32}
!34 = !{!"air.sampler_state", ptr addrspace(2) @__air_sampler_state}
!35 = !{i32 2, i32 6, i32 0}
!36 = !{!"air.compile.denorms_disable"}
!37 = !{!"air.compile.fast_math_disable"}
