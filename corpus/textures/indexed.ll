; Arrays of samplers, writable textures and texel buffers, at an index that differs between threads.
; Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @samplers(ptr addrspace(1) %t, ptr %s, ptr addrspace(1) %out, i32 %i) {
  %which = and i32 %i, 1
  %x = lshr i32 %i, 1
  %s.at = getelementptr ptr addrspace(2), ptr %s, i32 %which
  %s.one = load ptr addrspace(2), ptr %s.at, align 8
  %real = uitofp i32 %x to float
  %u = fmul float %real, 0.0234375
  %both = call { <4 x float>, i8 } @air.sample_texture_1d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s.one, float %u, i1 false, i32 0, i1 true, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  %own = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  store <4 x float> %texel, ptr addrspace(1) %own, align 16
  ret void
}

define void @writable(ptr %to, ptr addrspace(1) %out, i32 %i) {
  %which = and i32 %i, 1
  %x = lshr i32 %i, 1
  %to.at = getelementptr ptr addrspace(1), ptr %to, i32 %which
  %to.one = load ptr addrspace(1), ptr %to.at, align 8
  %own = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %i
  %texel = load <4 x float>, ptr addrspace(1) %own, align 16
  %column = and i32 %x, 15
  %level = lshr i32 %x, 4
  %at = insertelement <2 x i32> zeroinitializer, i32 %column, i32 0
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %to.one, <2 x i32> %at, <4 x float> %texel, i32 %level, i32 2)
  ret void
}

define void @texel_buffers(ptr %from, ptr %to, i32 %i) {
  %which = and i32 %i, 1
  %x = lshr i32 %i, 1
  %from.at = getelementptr ptr addrspace(1), ptr %from, i32 %which
  %from.one = load ptr addrspace(1), ptr %from.at, align 8
  %to.at = getelementptr ptr addrspace(1), ptr %to, i32 %which
  %to.one = load ptr addrspace(1), ptr %to.at, align 8
  %both = call { <4 x float>, i8 } @air.read_texture_buffer_1d.v4f32(ptr addrspace(1) %from.one, i32 %x, i32 1)
  %texel = extractvalue { <4 x float>, i8 } %both, 0
  call void @air.write_texture_buffer_1d.v4f32(ptr addrspace(1) %to.one, i32 %x, <4 x float> %texel, i32 2)
  ret void
}

declare { <4 x float>, i8 } @air.sample_texture_1d.v4f32(ptr addrspace(1), ptr addrspace(2), float, i1, i32, i1, float, float, i32)
declare void @air.write_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, <4 x float>, i32, i32)
declare { <4 x float>, i8 } @air.read_texture_buffer_1d.v4f32(ptr addrspace(1), i32, i32)
declare void @air.write_texture_buffer_1d.v4f32(ptr addrspace(1), i32, <4 x float>, i32)

!air.kernel = !{!6, !11, !15}
!air.version = !{!16}
!air.compile_options = !{!17}

!0 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture1d<float, sample>", !"air.arg_name", !"t"}
!1 = !{i32 1, !"air.sampler", !"air.location_index", i32 0, i32 2, !"air.arg_type_name", !"array<sampler, 2>", !"air.arg_name", !"s"}
!2 = !{i32 2, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!3 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{!0, !1, !2, !3}
!5 = !{}
!6 = !{ptr @samplers, !5, !4}
!7 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 2, !"air.write", !"air.arg_type_name", !"array<texture2d<float, write>, 2>", !"air.arg_name", !"to"}
!8 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"out"}
!9 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!10 = !{!7, !8, !9}
!11 = !{ptr @writable, !5, !10}
!12 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 2, !"air.read", !"air.arg_type_name", !"array<texture_buffer<float, read>, 2>", !"air.arg_name", !"from"}
!13 = !{i32 1, !"air.texture", !"air.location_index", i32 2, i32 2, !"air.write", !"air.arg_type_name", !"array<texture_buffer<float, write>, 2>", !"air.arg_name", !"to"}
!14 = !{!12, !13, !9}
!15 = !{ptr @texel_buffers, !5, !14}
!16 = !{i32 2, i32 7, i32 0}
!17 = !{!"air.compile.fast_math_disable"}
