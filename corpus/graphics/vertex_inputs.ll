; Attributes of every width and sign, and the ids with their bases.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> @attributes(<4 x float> %corner, <3 x float> %normal, <4 x half> %color, <2 x i32> %cell, i32 %flags, <2 x i16> %delta, <3 x i16> %counts, <4 x i8> %bytes) {
  %out0 = insertvalue <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> %out0, <3 x float> %normal, 1
  %out2 = insertvalue <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> %out1, <4 x half> %color, 2
  %out3 = insertvalue <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> %out2, <2 x i32> %cell, 3
  %out4 = insertvalue <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> %out3, i32 %flags, 4
  %out5 = insertvalue <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> %out4, <2 x i16> %delta, 5
  %out6 = insertvalue <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> %out5, <3 x i16> %counts, 6
  %out7 = insertvalue <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> %out6, <4 x i8> %bytes, 7
  ret <{ <4 x float>, <3 x float>, <4 x half>, <2 x i32>, i32, <2 x i16>, <3 x i16>, <4 x i8> }> %out7
}

define <{ <4 x float>, i32, i32, i32, i32 }> @ids(<4 x float> %corner, i32 %vertex_id, i32 %instance_id, i32 %base_vertex, i32 %base_instance) {
  %out0 = insertvalue <{ <4 x float>, i32, i32, i32, i32 }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, i32, i32, i32, i32 }> %out0, i32 %vertex_id, 1
  %out2 = insertvalue <{ <4 x float>, i32, i32, i32, i32 }> %out1, i32 %instance_id, 2
  %out3 = insertvalue <{ <4 x float>, i32, i32, i32, i32 }> %out2, i32 %base_vertex, 3
  %out4 = insertvalue <{ <4 x float>, i32, i32, i32, i32 }> %out3, i32 %base_instance, 4
  ret <{ <4 x float>, i32, i32, i32, i32 }> %out4
}

define <{ <4 x float>, i16, i16 }> @short_ids(<4 x float> %corner, i16 %vertex_id, i16 %instance_id) {
  %out0 = insertvalue <{ <4 x float>, i16, i16 }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, i16, i16 }> %out0, i16 %vertex_id, 1
  %out2 = insertvalue <{ <4 x float>, i16, i16 }> %out1, i16 %instance_id, 2
  ret <{ <4 x float>, i16, i16 }> %out2
}

define <4 x float> @pulled(ptr addrspace(1) %corners, i32 %id) {
  %from = getelementptr <4 x float>, ptr addrspace(1) %corners, i32 %id
  %corner = load <4 x float>, ptr addrspace(1) %from, align 16
  ret <4 x float> %corner
}

define void @no_outputs(<4 x float> %corner, ptr addrspace(1) %out, i32 %id) {
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %id
  store <4 x float> %corner, ptr addrspace(1) %to, align 16
  ret void
}

define <{ <4 x float>, <4 x float>, i16, i16 }> @amplified(<4 x float> %corner, i16 %view, i16 %views) {
  %out0 = insertvalue <{ <4 x float>, <4 x float>, i16, i16 }> undef, <4 x float> %corner, 0
  %out1 = insertvalue <{ <4 x float>, <4 x float>, i16, i16 }> %out0, <4 x float> %corner, 1
  %out2 = insertvalue <{ <4 x float>, <4 x float>, i16, i16 }> %out1, i16 %view, 2
  %out3 = insertvalue <{ <4 x float>, <4 x float>, i16, i16 }> %out2, i16 %views, 3
  ret <{ <4 x float>, <4 x float>, i16, i16 }> %out3
}

!air.vertex = !{!18, !29, !36, !41, !46, !55}
!air.version = !{!56}
!air.compile_options = !{!57, !58}

!0 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!1 = !{!"air.vertex_output", !"generated(6normalDv3_f)", !"air.arg_type_name", !"float3", !"air.arg_name", !"normal"}
!2 = !{!"air.vertex_output", !"generated(5colorDv4_Dh)", !"air.arg_type_name", !"half4", !"air.arg_name", !"color"}
!3 = !{!"air.vertex_output", !"generated(4cellDv2_i)", !"air.arg_type_name", !"int2", !"air.arg_name", !"cell"}
!4 = !{!"air.vertex_output", !"generated(5flagsj)", !"air.arg_type_name", !"uint", !"air.arg_name", !"flags"}
!5 = !{!"air.vertex_output", !"generated(5deltaDv2_s)", !"air.arg_type_name", !"short2", !"air.arg_name", !"delta"}
!6 = !{!"air.vertex_output", !"generated(6countsDv3_t)", !"air.arg_type_name", !"ushort3", !"air.arg_name", !"counts"}
!7 = !{!"air.vertex_output", !"generated(5bytesDv4_h)", !"air.arg_type_name", !"uchar4", !"air.arg_name", !"bytes"}
!8 = !{!0, !1, !2, !3, !4, !5, !6, !7}
!9 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!10 = !{i32 1, !"air.vertex_input", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"float3", !"air.arg_name", !"normal"}
!11 = !{i32 2, !"air.vertex_input", !"air.location_index", i32 3, i32 1, !"air.arg_type_name", !"half4", !"air.arg_name", !"color"}
!12 = !{i32 3, !"air.vertex_input", !"air.location_index", i32 5, i32 1, !"air.arg_type_name", !"int2", !"air.arg_name", !"cell"}
!13 = !{i32 4, !"air.vertex_input", !"air.location_index", i32 7, i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"flags"}
!14 = !{i32 5, !"air.vertex_input", !"air.location_index", i32 9, i32 1, !"air.arg_type_name", !"short2", !"air.arg_name", !"delta"}
!15 = !{i32 6, !"air.vertex_input", !"air.location_index", i32 11, i32 1, !"air.arg_type_name", !"ushort3", !"air.arg_name", !"counts"}
!16 = !{i32 7, !"air.vertex_input", !"air.location_index", i32 13, i32 1, !"air.arg_type_name", !"uchar4", !"air.arg_name", !"bytes"}
!17 = !{!9, !10, !11, !12, !13, !14, !15, !16}
!18 = !{ptr @attributes, !8, !17}
!19 = !{!"air.vertex_output", !"generated(9vertex_idj)", !"air.arg_type_name", !"uint", !"air.arg_name", !"vertex_id"}
!20 = !{!"air.vertex_output", !"generated(11instance_idj)", !"air.arg_type_name", !"uint", !"air.arg_name", !"instance_id"}
!21 = !{!"air.vertex_output", !"generated(11base_vertexj)", !"air.arg_type_name", !"uint", !"air.arg_name", !"base_vertex"}
!22 = !{!"air.vertex_output", !"generated(13base_instancej)", !"air.arg_type_name", !"uint", !"air.arg_name", !"base_instance"}
!23 = !{!0, !19, !20, !21, !22}
!24 = !{i32 1, !"air.vertex_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"vertex_id"}
!25 = !{i32 2, !"air.instance_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"instance_id"}
!26 = !{i32 3, !"air.base_vertex", !"air.arg_type_name", !"uint", !"air.arg_name", !"base_vertex"}
!27 = !{i32 4, !"air.base_instance", !"air.arg_type_name", !"uint", !"air.arg_name", !"base_instance"}
!28 = !{!9, !24, !25, !26, !27}
!29 = !{ptr @ids, !23, !28}
!30 = !{!"air.vertex_output", !"generated(9vertex_idt)", !"air.arg_type_name", !"ushort", !"air.arg_name", !"vertex_id"}
!31 = !{!"air.vertex_output", !"generated(11instance_idt)", !"air.arg_type_name", !"ushort", !"air.arg_name", !"instance_id"}
!32 = !{!0, !30, !31}
!33 = !{i32 1, !"air.vertex_id", !"air.arg_type_name", !"ushort", !"air.arg_name", !"vertex_id"}
!34 = !{i32 2, !"air.instance_id", !"air.arg_type_name", !"ushort", !"air.arg_name", !"instance_id"}
!35 = !{!9, !33, !34}
!36 = !{ptr @short_ids, !32, !35}
!37 = !{!0}
!38 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"corners"}
!39 = !{i32 1, !"air.vertex_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}
!40 = !{!38, !39}
!41 = !{ptr @pulled, !37, !40}
!42 = !{}
!43 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!44 = !{i32 2, !"air.vertex_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}
!45 = !{!9, !43, !44}
!46 = !{ptr @no_outputs, !42, !45}
!47 = !{!"air.position", !"air.shared", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!48 = !{!"air.vertex_output", !"generated(6cornerDv4_f)", !"air.shared", !"air.arg_type_name", !"float4", !"air.arg_name", !"corner"}
!49 = !{!"air.vertex_output", !"generated(4viewt)", !"air.arg_type_name", !"ushort", !"air.arg_name", !"view"}
!50 = !{!"air.vertex_output", !"generated(5viewst)", !"air.arg_type_name", !"ushort", !"air.arg_name", !"views"}
!51 = !{!47, !48, !49, !50}
!52 = !{i32 1, !"air.amplification_id", !"air.arg_type_name", !"ushort", !"air.arg_name", !"view"}
!53 = !{i32 2, !"air.amplification_count", !"air.arg_type_name", !"ushort", !"air.arg_name", !"views"}
!54 = !{!9, !52, !53}
!55 = !{ptr @amplified, !51, !54}
!56 = !{i32 2, i32 6, i32 0}
!57 = !{!"air.compile.denorms_disable"}
!58 = !{!"air.compile.fast_math_disable"}
