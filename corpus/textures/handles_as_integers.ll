; Textures and samplers that are loaded from an argument buffer as integers, or copied from it.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

%struct.Material = type { ptr addrspace(1), ptr addrspace(2), <4 x float>, [2 x ptr addrspace(1)] }

define <4 x float> @cast(<2 x float> %uv, i32 %n, ptr addrspace(2) %material) {
  %bits = load i64, ptr addrspace(2) %material, align 8
  %t = inttoptr i64 %bits to ptr addrspace(1)
  %s.from = getelementptr i8, ptr addrspace(2) %material, i64 8
  %s.bits = load i64, ptr addrspace(2) %s.from, align 8
  %s = inttoptr i64 %s.bits to ptr addrspace(2)
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

; The integers pass through a select and a phi.
define <4 x float> @merged(<2 x float> %uv, i32 %n, ptr addrspace(2) %material) {
entry:
  %base = load i64, ptr addrspace(2) %material, align 8
  %odd = trunc i32 %n to i1
  br i1 %odd, label %layered, label %sample
layered:
  %layers = getelementptr i8, ptr addrspace(2) %material, i64 32
  %first = load i64, ptr addrspace(2) %layers, align 8
  %second.from = getelementptr i64, ptr addrspace(2) %layers, i64 1
  %second = load i64, ptr addrspace(2) %second.from, align 8
  %two = and i32 %n, 2
  %is.first = icmp eq i32 %two, 0
  %layer = select i1 %is.first, i64 %first, i64 %second
  br label %sample
sample:
  %bits = phi i64 [ %base, %entry ], [ %layer, %layered ]
  %t = inttoptr i64 %bits to ptr addrspace(1)
  %s.from = getelementptr i8, ptr addrspace(2) %material, i64 8
  %s = load ptr addrspace(2), ptr addrspace(2) %s.from, align 8
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

; A texture of an array is loaded as two words, and the sampler as a lane of a vector.
define <4 x float> @words(<2 x float> %uv, i32 %n, ptr addrspace(2) %material) {
  %layers = getelementptr i8, ptr addrspace(2) %material, i64 32
  %k = and i32 %n, 1
  %from = getelementptr i64, ptr addrspace(2) %layers, i32 %k
  %words = load <2 x i32>, ptr addrspace(2) %from, align 8
  %bits = bitcast <2 x i32> %words to i64
  %t = inttoptr i64 %bits to ptr addrspace(1)
  %pair = load <2 x i64>, ptr addrspace(2) %material, align 16
  %s.bits = extractelement <2 x i64> %pair, i32 1
  %s = inttoptr i64 %s.bits to ptr addrspace(2)
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

; The whole struct is copied to the stack, where a varying index keeps it.
define <4 x float> @copied(<2 x float> %uv, i32 %n, ptr addrspace(2) %material) {
  %copy = alloca %struct.Material, align 16
  call void @llvm.memcpy.p0.p2.i64(ptr align 16 %copy, ptr addrspace(2) align 16 %material, i64 48, i1 false)
  %k = and i32 %n, 1
  %from = getelementptr %struct.Material, ptr %copy, i32 0, i32 3, i32 %k
  %bits = load i64, ptr %from, align 8
  %t = inttoptr i64 %bits to ptr addrspace(1)
  %s.from = getelementptr i8, ptr %copy, i64 8
  %s = load ptr addrspace(2), ptr %s.from, align 8
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

define <4 x float> @copied_from_an_array_of_structs(<2 x float> %uv, i32 %n, ptr addrspace(2) %materials) {
  %copy = alloca %struct.Material, align 16
  %odd = and i32 %n, 1
  %material = getelementptr %struct.Material, ptr addrspace(2) %materials, i32 %odd
  call void @llvm.memcpy.p0.p2.i64(ptr align 16 %copy, ptr addrspace(2) align 16 %material, i64 48, i1 false)
  %rest = lshr i32 %n, 1
  %k = and i32 %rest, 1
  %from = getelementptr %struct.Material, ptr %copy, i32 0, i32 3, i32 %k
  %t = load ptr addrspace(1), ptr %from, align 8
  %s.from = getelementptr i8, ptr %copy, i64 8
  %s = load ptr addrspace(2), ptr %s.from, align 8
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  ret <4 x float> %texel
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare void @llvm.memcpy.p0.p2.i64(ptr, ptr addrspace(2), i64, i1)

!air.fragment = !{!8, !9, !10, !14, !17}
!air.version = !{!18}
!air.compile_options = !{!19, !20}

!0 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!1 = !{!0}
!2 = !{i32 0, !"air.fragment_input", !"generated(2uvDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"uv"}
!3 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"base"}
!4 = !{i32 1, !"air.sampler", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"filter"}
!5 = !{i32 2, !"air.indirect_constant", !"air.location_index", i32 2, i32 1, !"air.arg_type_name", !"float4", !"air.arg_name", !"tint"}
!6 = !{i32 3, !"air.texture", !"air.location_index", i32 3, i32 2, !"air.sample", !"air.arg_type_name", !"array<texture2d<float, sample>, 2>", !"air.arg_name", !"layers"}
!7 = !{i32 0, i32 8, i32 0, !"texture2d<float, sample>", !"base", !"air.indirect_argument", !3, i32 8, i32 8, i32 0, !"sampler", !"filter", !"air.indirect_argument", !4, i32 16, i32 16, i32 0, !"float4", !"tint", !"air.indirect_argument", !5, i32 32, i32 16, i32 0, !"array<texture2d<float, sample>, 2>", !"layers", !"air.indirect_argument", !6}
!8 = !{ptr @cast, !1, !13}
!9 = !{ptr @merged, !1, !13}
!10 = !{ptr @words, !1, !13}
!11 = !{i32 1, !"air.fragment_input", !"generated(1nj)", !"air.flat", !"air.arg_type_name", !"uint", !"air.arg_name", !"n"}
!12 = !{i32 2, !"air.indirect_buffer", !"air.buffer_size", i32 48, !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !7, !"air.arg_type_size", i32 48, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"Material", !"air.arg_name", !"material"}
!13 = !{!2, !11, !12}
!14 = !{ptr @copied, !1, !13}
!15 = !{i32 2, !"air.indirect_buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !7, !"air.arg_type_size", i32 48, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"Material", !"air.arg_name", !"materials"}
!16 = !{!2, !11, !15}
!17 = !{ptr @copied_from_an_array_of_structs, !1, !16}
!18 = !{i32 2, i32 6, i32 0}
!19 = !{!"air.compile.denorms_disable"}
!20 = !{!"air.compile.fast_math_disable"}
