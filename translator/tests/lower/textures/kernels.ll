; Kernels whose results test_values.py knows in closed form.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @every_offset(ptr addrspace(1) %t, ptr addrspace(2) %s, ptr addrspace(1) %out, i32 %i) {
  %x = and i32 %i, 15
  %y = lshr i32 %i, 4
  %x0 = insertelement <2 x i32> undef, i32 %x, i32 0
  %xy = insertelement <2 x i32> %x0, i32 %y, i32 1
  %offset = sub <2 x i32> %xy, <i32 8, i32 8>
  %texel.both = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> <float 0.515625, float 0.515625>, i1 true, <2 x i32> %offset, i1 true, float 1.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

define void @array_of_structs(ptr addrspace(1) %materials, ptr addrspace(1) %out, i32 %i) {
  %struct = lshr i32 %i, 1
  %k = and i32 %i, 1
  %from = getelementptr { float, [2 x ptr addrspace(1)] }, ptr addrspace(1) %materials, i32 %struct, i32 1, i32 %k
  %t = load ptr addrspace(1), ptr addrspace(1) %from, align 8
  %texel.both = call { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1) %t, <2 x i32> zeroinitializer, i32 0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %texel.both, 0
  %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %to, align 16
  ret void
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare { <4 x float>, i8 } @air.read_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)

!air.kernel = !{!6, !13}
!air.version = !{!14}
!air.compile_options = !{!15, !16}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!2 = !{i32 1, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!3 = !{i32 2, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!4 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!5 = !{!1, !2, !3, !4}
!6 = !{ptr @every_offset, !0, !5}
!7 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 2, !"air.sample", !"air.arg_type_name", !"array<texture2d<float, sample>, 2>", !"air.arg_name", !"layers"}
!8 = !{i32 0, i32 4, i32 0, !"float", !"weight", i32 8, i32 16, i32 0, !"array<texture2d<float, sample>, 2>", !"layers", !"air.indirect_argument", !7}
!9 = !{i32 0, !"air.indirect_buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.struct_type_info", !8, !"air.arg_type_size", i32 24, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"Material", !"air.arg_name", !"materials"}
!10 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!11 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!12 = !{!9, !10, !11}
!13 = !{ptr @array_of_structs, !0, !12}
!14 = !{i32 2, i32 6, i32 0}
!15 = !{!"air.compile.denorms_disable"}
!16 = !{!"air.compile.fast_math_disable"}
