; Render targets, depth, stencil and the sample mask.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <{ <4 x i32>, <4 x float>, <2 x half> }> @sparse_targets(<4 x float> %color, <4 x i32> %cell) {
  %two = shufflevector <4 x float> %color, <4 x float> undef, <2 x i32> <i32 3, i32 0>
  %narrow = fptrunc <2 x float> %two to <2 x half>
  %out0 = insertvalue <{ <4 x i32>, <4 x float>, <2 x half> }> undef, <4 x i32> %cell, 0
  %out1 = insertvalue <{ <4 x i32>, <4 x float>, <2 x half> }> %out0, <4 x float> %color, 1
  %out2 = insertvalue <{ <4 x i32>, <4 x float>, <2 x half> }> %out1, <2 x half> %narrow, 2
  ret <{ <4 x i32>, <4 x float>, <2 x half> }> %out2
}

define <{ <4 x float>, <4 x float> }> @dual_source(<4 x float> %color) {
  %squared = fmul <4 x float> %color, %color
  %out0 = insertvalue <{ <4 x float>, <4 x float> }> undef, <4 x float> %color, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float> }> %out0, <4 x float> %squared, 1
  ret <{ <4 x float>, <4 x float> }> %out1
}

define <{ <4 x float>, float }> @depth_any(<4 x float> %color) {
  %z = extractelement <4 x float> %color, i32 2
  %depth = call float @air.fast_saturate.f32(float %z)
  %out0 = insertvalue <{ <4 x float>, float }> undef, <4 x float> %color, 0
  %out1 = insertvalue <{ <4 x float>, float }> %out0, float %depth, 1
  ret <{ <4 x float>, float }> %out1
}

define float @depth_less(<4 x float> %position) {
  %z = extractelement <4 x float> %position, i32 2
  %nearer = fmul float %z, 0.5
  ret float %nearer
}

define float @depth_greater(<4 x float> %position) {
  %z = extractelement <4 x float> %position, i32 2
  %half = fmul float %z, 0.5
  %farther = fadd float %half, 0.5
  ret float %farther
}

define <{ <4 x float>, i32 }> @stencil(<4 x float> %color, i32 %n) {
  %low = and i32 %n, 255
  %out0 = insertvalue <{ <4 x float>, i32 }> undef, <4 x float> %color, 0
  %out1 = insertvalue <{ <4 x float>, i32 }> %out0, i32 %low, 1
  ret <{ <4 x float>, i32 }> %out1
}

define <{ <4 x float>, i32 }> @sample_mask(<4 x float> %color, i32 %n) {
  %out0 = insertvalue <{ <4 x float>, i32 }> undef, <4 x float> %color, 0
  %out1 = insertvalue <{ <4 x float>, i32 }> %out0, i32 %n, 1
  ret <{ <4 x float>, i32 }> %out1
}

define <{ <4 x float>, <4 x float>, float, i32 }> @omitted(<4 x float> %color) {
  %z = extractelement <4 x float> %color, i32 2
  %out0 = insertvalue <{ <4 x float>, <4 x float>, float, i32 }> undef, <4 x float> %color, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float>, float, i32 }> %out0, <4 x float> %color, 1
  %out2 = insertvalue <{ <4 x float>, <4 x float>, float, i32 }> %out1, float %z, 2
  %out3 = insertvalue <{ <4 x float>, <4 x float>, float, i32 }> %out2, i32 1, 3
  ret <{ <4 x float>, <4 x float>, float, i32 }> %out3
}

define <{ <4 x float>, i32 }> @early_tests(<4 x float> %color, i32 %mask) {
  %out0 = insertvalue <{ <4 x float>, i32 }> undef, <4 x float> %color, 0
  %out1 = insertvalue <{ <4 x float>, i32 }> %out0, i32 %mask, 1
  ret <{ <4 x float>, i32 }> %out1
}

define <4 x float> @early_tests_only(<4 x float> %color) {
  ret <4 x float> %color
}

define <4 x float> @raster_order_group(<4 x float> %color) {
  ret <4 x float> %color
}

define <4 x float> @ordered_buffer(<4 x float> %color, ptr addrspace(1) %count) {
  %old = load i32, ptr addrspace(1) %count, align 4
  %new = or i32 %old, 1
  store i32 %new, ptr addrspace(1) %count, align 4
  ret <4 x float> %color
}

declare float @air.fast_saturate.f32(float)

!air.fragment = !{!7, !12, !15, !20, !23, !28, !31, !34, !39, !41, !44, !47}
!air.version = !{!48}
!air.compile_options = !{!49, !50}

!0 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"int4", !"air.arg_name", !"second"}
!1 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"first"}
!2 = !{!"air.render_target", i32 3, i32 0, !"air.arg_type_name", !"half2", !"air.arg_name", !"third"}
!3 = !{!0, !1, !2}
!4 = !{i32 0, !"air.fragment_input", !"generated(5colorDv4_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!5 = !{i32 1, !"air.fragment_input", !"generated(4cellDv4_i)", !"air.flat", !"air.arg_type_name", !"int4", !"air.arg_name", !"cell"}
!6 = !{!4, !5}
!7 = !{ptr @sparse_targets, !3, !6}
!8 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"result"}
!9 = !{!"air.render_target", i32 0, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"factor"}
!10 = !{!8, !9}
!11 = !{!4}
!12 = !{ptr @dual_source, !10, !11}
!13 = !{!"air.depth", !"air.depth_qualifier", !"air.any", !"air.arg_type_name", !"float", !"air.arg_name", !"depth"}
!14 = !{!8, !13}
!15 = !{ptr @depth_any, !14, !11}
!16 = !{!"air.depth", !"air.depth_qualifier", !"air.less", !"air.arg_type_name", !"float", !"air.arg_name", !"depth"}
!17 = !{!16}
!18 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!19 = !{!18}
!20 = !{ptr @depth_less, !17, !19}
!21 = !{!"air.depth", !"air.depth_qualifier", !"air.greater", !"air.arg_type_name", !"float", !"air.arg_name", !"depth"}
!22 = !{!21}
!23 = !{ptr @depth_greater, !22, !19}
!24 = !{!"air.stencil", !"air.arg_type_name", !"uint", !"air.arg_name", !"stencil"}
!25 = !{!8, !24}
!26 = !{i32 1, !"air.fragment_input", !"generated(1nj)", !"air.flat", !"air.arg_type_name", !"uint", !"air.arg_name", !"n"}
!27 = !{!4, !26}
!28 = !{ptr @stencil, !25, !27}
!29 = !{!"air.sample_mask", !"air.arg_type_name", !"uint", !"air.arg_name", !"mask"}
!30 = !{!8, !29}
!31 = !{ptr @sample_mask, !30, !27}
!32 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"extra"}
!33 = !{!8, !32, !13, !24}
!34 = !{ptr @omitted, !33, !11}
!35 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"uint", !"air.arg_name", !"covered"}
!36 = !{!8, !35}
!37 = !{i32 1, !"air.sample_mask_in", !"air.post_depth_coverage", !"air.arg_type_name", !"uint", !"air.arg_name", !"mask"}
!38 = !{!4, !37}
!39 = !{ptr @early_tests, !36, !38, !"early_fragment_tests"}
!40 = !{!8}
!41 = !{ptr @early_tests_only, !40, !11, !"early_fragment_tests"}
!42 = !{!"air.render_target", i32 0, i32 0, !"air.raster_order_group", i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"result"}
!43 = !{!42}
!44 = !{ptr @raster_order_group, !43, !11}
!45 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.raster_order_group", i32 0, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"count"}
!46 = !{!4, !45}
!47 = !{ptr @ordered_buffer, !40, !46}
!48 = !{i32 2, i32 6, i32 0}
!49 = !{!"air.compile.denorms_disable"}
!50 = !{!"air.compile.fast_math_disable"}
