; Each way to interpolate, and each built-in input of a fragment function.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <{ <4 x float>, <4 x float>, <4 x float>, <2 x float> }> @interpolation(<4 x float> %smooth, <4 x float> %linear, <4 x float> %flat, <2 x float> %named) {
  %out0 = insertvalue <{ <4 x float>, <4 x float>, <4 x float>, <2 x float> }> undef, <4 x float> %smooth, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float>, <4 x float>, <2 x float> }> %out0, <4 x float> %linear, 1
  %out2 = insertvalue <{ <4 x float>, <4 x float>, <4 x float>, <2 x float> }> %out1, <4 x float> %flat, 2
  %out3 = insertvalue <{ <4 x float>, <4 x float>, <4 x float>, <2 x float> }> %out2, <2 x float> %named, 3
  ret <{ <4 x float>, <4 x float>, <4 x float>, <2 x float> }> %out3
}

define <{ <4 x float>, <2 x float> }> @centroid(<4 x float> %smooth, <2 x float> %linear) {
  %out0 = insertvalue <{ <4 x float>, <2 x float> }> undef, <4 x float> %smooth, 0
  %out1 = insertvalue <{ <4 x float>, <2 x float> }> %out0, <2 x float> %linear, 1
  ret <{ <4 x float>, <2 x float> }> %out1
}

define <{ <4 x float>, <4 x float>, <2 x float>, i32 }> @per_sample(<4 x float> %position, <4 x float> %smooth, <2 x float> %linear, i32 %sample) {
  %out0 = insertvalue <{ <4 x float>, <4 x float>, <2 x float>, i32 }> undef, <4 x float> %position, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float>, <2 x float>, i32 }> %out0, <4 x float> %smooth, 1
  %out2 = insertvalue <{ <4 x float>, <4 x float>, <2 x float>, i32 }> %out1, <2 x float> %linear, 2
  %out3 = insertvalue <{ <4 x float>, <4 x float>, <2 x float>, i32 }> %out2, i32 %sample, 3
  ret <{ <4 x float>, <4 x float>, <2 x float>, i32 }> %out3
}

define <{ <4 x half>, <2 x i32>, i32, <2 x i16>, i16 }> @narrow_and_integer(<4 x half> %color, <2 x i32> %cell, i32 %flags, <2 x i16> %delta, i16 %count) {
  %out0 = insertvalue <{ <4 x half>, <2 x i32>, i32, <2 x i16>, i16 }> undef, <4 x half> %color, 0
  %out1 = insertvalue <{ <4 x half>, <2 x i32>, i32, <2 x i16>, i16 }> %out0, <2 x i32> %cell, 1
  %out2 = insertvalue <{ <4 x half>, <2 x i32>, i32, <2 x i16>, i16 }> %out1, i32 %flags, 2
  %out3 = insertvalue <{ <4 x half>, <2 x i32>, i32, <2 x i16>, i16 }> %out2, <2 x i16> %delta, 3
  %out4 = insertvalue <{ <4 x half>, <2 x i32>, i32, <2 x i16>, i16 }> %out3, i16 %count, 4
  ret <{ <4 x half>, <2 x i32>, i32, <2 x i16>, i16 }> %out4
}

define <4 x float> @position(<4 x float> %position) {
  ret <4 x float> %position
}

define <2 x float> @point_coord(<2 x float> %point) {
  ret <2 x float> %point
}

define i32 @primitive_id(i32 %primitive) {
  ret i32 %primitive
}

define i32 @sample_mask(i32 %mask) {
  ret i32 %mask
}

define <{ i32, i16 }> @layer_and_viewport(i32 %layer, i16 %viewport) {
  %out0 = insertvalue <{ i32, i16 }> undef, i32 %layer, 0
  %out1 = insertvalue <{ i32, i16 }> %out0, i16 %viewport, 1
  ret <{ i32, i16 }> %out1
}

define float @front_facing(i1 %front) {
  %side = select i1 %front, float 1.0, float -1.0
  ret float %side
}

define <3 x float> @barycentric(<3 x float> %weights) {
  ret <3 x float> %weights
}

define <{ <2 x float>, i32 }> @sample_positions(i32 %sample) {
  %point = call <2 x float> @air.get_sample_position.v2f32(i32 %sample, i32 0)
  %count = call i32 @air.get_num_samples.i32(i32 0)
  %out0 = insertvalue <{ <2 x float>, i32 }> undef, <2 x float> %point, 0
  %out1 = insertvalue <{ <2 x float>, i32 }> %out0, i32 %count, 1
  ret <{ <2 x float>, i32 }> %out1
}

define <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> @interpolant_perspective(ptr addrspace(1) %uv) {
  %center = call <2 x float> @air.interpolate_center_perspective.v2f32(ptr addrspace(1) %uv)
  %centroid = call <2 x float> @air.interpolate_centroid_perspective.v2f32(ptr addrspace(1) %uv)
  %sample = call <2 x float> @air.interpolate_sample_perspective.v2f32(ptr addrspace(1) %uv, i32 0)
  %offset = call <2 x float> @air.interpolate_offset_perspective.v2f32(ptr addrspace(1) %uv, <2 x float> <float 0.25, float 0.75>)
  %out0 = insertvalue <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> undef, <2 x float> %center, 0
  %out1 = insertvalue <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> %out0, <2 x float> %centroid, 1
  %out2 = insertvalue <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> %out1, <2 x float> %sample, 2
  %out3 = insertvalue <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> %out2, <2 x float> %offset, 3
  ret <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> %out3
}

define <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> @interpolant_no_perspective(ptr addrspace(1) %uv) {
  %center = call <2 x float> @air.interpolate_center_no_perspective.v2f32(ptr addrspace(1) %uv)
  %centroid = call <2 x float> @air.interpolate_centroid_no_perspective.v2f32(ptr addrspace(1) %uv)
  %sample = call <2 x float> @air.interpolate_sample_no_perspective.v2f32(ptr addrspace(1) %uv, i32 0)
  %offset = call <2 x float> @air.interpolate_offset_no_perspective.v2f32(ptr addrspace(1) %uv, <2 x float> <float 0.25, float 0.75>)
  %out0 = insertvalue <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> undef, <2 x float> %center, 0
  %out1 = insertvalue <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> %out0, <2 x float> %centroid, 1
  %out2 = insertvalue <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> %out1, <2 x float> %sample, 2
  %out3 = insertvalue <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> %out2, <2 x float> %offset, 3
  ret <{ <2 x float>, <2 x float>, <2 x float>, <2 x float> }> %out3
}

declare <2 x float> @air.get_sample_position.v2f32(i32, i32)
declare i32 @air.get_num_samples.i32(i32)
declare <2 x float> @air.interpolate_center_perspective.v2f32(ptr addrspace(1))
declare <2 x float> @air.interpolate_centroid_perspective.v2f32(ptr addrspace(1))
declare <2 x float> @air.interpolate_sample_perspective.v2f32(ptr addrspace(1), i32)
declare <2 x float> @air.interpolate_offset_perspective.v2f32(ptr addrspace(1), <2 x float>)
declare <2 x float> @air.interpolate_center_no_perspective.v2f32(ptr addrspace(1))
declare <2 x float> @air.interpolate_centroid_no_perspective.v2f32(ptr addrspace(1))
declare <2 x float> @air.interpolate_sample_no_perspective.v2f32(ptr addrspace(1), i32)
declare <2 x float> @air.interpolate_offset_no_perspective.v2f32(ptr addrspace(1), <2 x float>)

!air.fragment = !{!10, !16, !27, !40, !43, !48, !53, !58, !65, !70, !75, !81, !89, !92}
!air.version = !{!93}
!air.compile_options = !{!94, !95}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"smooth_out"}
!1 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"linear_out"}
!2 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"flat_out"}
!3 = !{!"air.render_target", i32 3, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"named_out"}
!4 = !{!0, !1, !2, !3}
!5 = !{i32 0, !"air.fragment_input", !"generated(6smoothDv4_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"smooth"}
!6 = !{i32 1, !"air.fragment_input", !"generated(6linearDv4_f)", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"linear"}
!7 = !{i32 2, !"air.fragment_input", !"generated(4flatDv4_f)", !"air.flat", !"air.arg_type_name", !"float4", !"air.arg_name", !"flat"}
!8 = !{i32 3, !"air.fragment_input", !"user(locn0)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"named"}
!9 = !{!5, !6, !7, !8}
!10 = !{ptr @interpolation, !4, !9}
!11 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"linear_out"}
!12 = !{!0, !11}
!13 = !{i32 0, !"air.fragment_input", !"generated(6smoothDv4_f)", !"air.centroid", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"smooth"}
!14 = !{i32 1, !"air.fragment_input", !"generated(6linearDv2_f)", !"air.centroid", !"air.no_perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"linear"}
!15 = !{!13, !14}
!16 = !{ptr @centroid, !12, !15}
!17 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"position_out"}
!18 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"smooth_out"}
!19 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"linear_out"}
!20 = !{!"air.render_target", i32 3, i32 0, !"air.arg_type_name", !"uint", !"air.arg_name", !"sample_out"}
!21 = !{!17, !18, !19, !20}
!22 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!23 = !{i32 1, !"air.fragment_input", !"generated(6smoothDv4_f)", !"air.sample", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"smooth"}
!24 = !{i32 2, !"air.fragment_input", !"generated(6linearDv2_f)", !"air.sample", !"air.no_perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"linear"}
!25 = !{i32 3, !"air.sample_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"sample"}
!26 = !{!22, !23, !24, !25}
!27 = !{ptr @per_sample, !21, !26}
!28 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"half4", !"air.arg_name", !"color_out"}
!29 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"int2", !"air.arg_name", !"cell_out"}
!30 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"uint", !"air.arg_name", !"flags_out"}
!31 = !{!"air.render_target", i32 3, i32 0, !"air.arg_type_name", !"short2", !"air.arg_name", !"delta_out"}
!32 = !{!"air.render_target", i32 4, i32 0, !"air.arg_type_name", !"ushort", !"air.arg_name", !"count_out"}
!33 = !{!28, !29, !30, !31, !32}
!34 = !{i32 0, !"air.fragment_input", !"generated(5colorDv4_Dh)", !"air.center", !"air.perspective", !"air.arg_type_name", !"half4", !"air.arg_name", !"color"}
!35 = !{i32 1, !"air.fragment_input", !"generated(4cellDv2_i)", !"air.flat", !"air.arg_type_name", !"int2", !"air.arg_name", !"cell"}
!36 = !{i32 2, !"air.fragment_input", !"generated(5flagsj)", !"air.flat", !"air.arg_type_name", !"uint", !"air.arg_name", !"flags"}
!37 = !{i32 3, !"air.fragment_input", !"generated(5deltaDv2_s)", !"air.flat", !"air.arg_type_name", !"short2", !"air.arg_name", !"delta"}
!38 = !{i32 4, !"air.fragment_input", !"generated(5countt)", !"air.flat", !"air.arg_type_name", !"ushort", !"air.arg_name", !"count"}
!39 = !{!34, !35, !36, !37, !38}
!40 = !{ptr @narrow_and_integer, !33, !39}
!41 = !{!17}
!42 = !{!22}
!43 = !{ptr @position, !41, !42}
!44 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"point_out"}
!45 = !{!44}
!46 = !{i32 0, !"air.point_coord", !"air.arg_type_name", !"float2", !"air.arg_name", !"point"}
!47 = !{!46}
!48 = !{ptr @point_coord, !45, !47}
!49 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint", !"air.arg_name", !"primitive_out"}
!50 = !{!49}
!51 = !{i32 0, !"air.primitive_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"primitive"}
!52 = !{!51}
!53 = !{ptr @primitive_id, !50, !52}
!54 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint", !"air.arg_name", !"mask_out"}
!55 = !{!54}
!56 = !{i32 0, !"air.sample_mask_in", !"air.arg_type_name", !"uint", !"air.arg_name", !"mask"}
!57 = !{!56}
!58 = !{ptr @sample_mask, !55, !57}
!59 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint", !"air.arg_name", !"layer_out"}
!60 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"ushort", !"air.arg_name", !"viewport_out"}
!61 = !{!59, !60}
!62 = !{i32 0, !"air.render_target_array_index", !"air.arg_type_name", !"uint", !"air.arg_name", !"layer"}
!63 = !{i32 1, !"air.viewport_array_index", !"air.arg_type_name", !"ushort", !"air.arg_name", !"viewport"}
!64 = !{!62, !63}
!65 = !{ptr @layer_and_viewport, !61, !64}
!66 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float", !"air.arg_name", !"side"}
!67 = !{!66}
!68 = !{i32 0, !"air.front_facing", !"air.arg_type_name", !"bool", !"air.arg_name", !"front"}
!69 = !{!68}
!70 = !{ptr @front_facing, !67, !69}
!71 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float3", !"air.arg_name", !"weights_out"}
!72 = !{!71}
!73 = !{i32 0, !"air.barycentric_coord", !"air.center", !"air.perspective", !"air.arg_type_name", !"float3", !"air.arg_name", !"weights"}
!74 = !{!73}
!75 = !{ptr @barycentric, !72, !74}
!76 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"point"}
!77 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"uint", !"air.arg_name", !"count"}
!78 = !{!76, !77}
!79 = !{i32 0, !"air.sample_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"sample"}
!80 = !{!79}
!81 = !{ptr @sample_positions, !78, !80}
!82 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"center_out"}
!83 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"centroid_out"}
!84 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"sample_out"}
!85 = !{!"air.render_target", i32 3, i32 0, !"air.arg_type_name", !"float2", !"air.arg_name", !"offset_out"}
!86 = !{!82, !83, !84, !85}
!87 = !{i32 0, !"air.fragment_input", !"user(uv)", !"air.interpolation_function", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!88 = !{!87}
!89 = !{ptr @interpolant_perspective, !86, !88}
!90 = !{i32 0, !"air.fragment_input", !"user(uv)", !"air.interpolation_function", !"air.no_perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!91 = !{!90}
!92 = !{ptr @interpolant_no_perspective, !86, !91}
!93 = !{i32 2, i32 6, i32 0}
!94 = !{!"air.compile.denorms_disable"}
!95 = !{!"air.compile.fast_math_disable"}
