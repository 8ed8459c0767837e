; Textures that a function constant enables, left open, on and off.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

@_Z8textured.MTL_FC_INIT_0_b = internal addrspace(2) externally_initialized constant i8 undef, section "air.fc_initializer", align 1
@textured = internal addrspace(2) global i8 0, align 1
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %textured.given = load i8, ptr addrspace(2) @_Z8textured.MTL_FC_INIT_0_b
  %textured = call i8 @air.normalize_function_constant_predicate.i8(i8 %textured.given)
  store i8 %textured, ptr addrspace(2) @textured
  ret void
}

define void @open(ptr addrspace(1) %t, ptr addrspace(1) %plain, ptr addrspace(1) %written, ptr addrspace(2) %s, i32 %i) {
  %flag = load i8, ptr addrspace(2) @textured
  %on = icmp ne i8 %flag, 0
  %first = icmp eq i32 %i, 0
  %go = and i1 %on, %first
  br i1 %go, label %copy, label %done
copy:
  %a = call <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> <float 0.3125, float 0.4375>, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %b = call <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1) %plain, <2 x i32> <i32 1, i32 0>, i32 0, i32 1)
  %sum = fadd <4 x float> %a, %b
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %written, <2 x i32> zeroinitializer, <4 x float> %sum, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @on(ptr addrspace(1) %t, ptr addrspace(1) %plain, ptr addrspace(1) %written, ptr addrspace(2) %s, i32 %i) {
  %flag = load i8, ptr addrspace(2) @textured
  %on = icmp ne i8 %flag, 0
  %first = icmp eq i32 %i, 0
  %go = and i1 %on, %first
  br i1 %go, label %copy, label %done
copy:
  %a = call <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> <float 0.3125, float 0.4375>, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %b = call <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1) %plain, <2 x i32> <i32 1, i32 0>, i32 0, i32 1)
  %sum = fadd <4 x float> %a, %b
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %written, <2 x i32> zeroinitializer, <4 x float> %sum, i32 0, i32 2)
  br label %done
done:
  ret void
}

define void @off(ptr addrspace(1) %t, ptr addrspace(1) %plain, ptr addrspace(1) %written, ptr addrspace(2) %s, i32 %i) {
  %flag = load i8, ptr addrspace(2) @textured
  %on = icmp ne i8 %flag, 0
  %first = icmp eq i32 %i, 0
  %go = and i1 %on, %first
  br i1 %go, label %copy, label %done
copy:
  %a = call <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1) %t, ptr addrspace(2) %s, <2 x float> <float 0.3125, float 0.4375>, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, i32 0)
  %b = call <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1) %plain, <2 x i32> <i32 1, i32 0>, i32 0, i32 1)
  %sum = fadd <4 x float> %a, %b
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %written, <2 x i32> zeroinitializer, <4 x float> %sum, i32 0, i32 2)
  br label %done
done:
  ret void
}

declare i8 @air.normalize_function_constant_predicate.i8(i8)
declare <4 x float> @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, i32)
declare <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)
declare void @air.write_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, <4 x float>, i32, i32)

!air.function_constants = !{!0}
!air.kernel = !{!9, !10, !11}
!air.version = !{!12}
!air.compile_options = !{!13, !14}

!0 = !{ptr addrspace(2) @_Z8textured.MTL_FC_INIT_0_b, !"bool", !"textured", i32 0, i1 true}
!1 = !{}
!2 = !{ptr addrspace(2) @textured, !"bool", !"textured"}
!3 = !{i32 0, !"air.function_constant", !2, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>", !"air.arg_name", !"t"}
!4 = !{i32 1, !"air.function_constant", !2, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<float, read>", !"air.arg_name", !"plain"}
!5 = !{i32 2, !"air.function_constant", !2, !"air.texture", !"air.location_index", i32 2, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<float, write>", !"air.arg_name", !"written"}
!6 = !{i32 3, !"air.sampler", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"sampler", !"air.arg_name", !"s"}
!7 = !{i32 4, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!8 = !{!3, !4, !5, !6, !7}
!9 = !{ptr @open, !1, !8}
!10 = !{ptr @on, !1, !8}
!11 = !{ptr @off, !1, !8}
!12 = !{i32 2, i32 1, i32 0}
!13 = !{!"air.compile.denorms_disable"}
!14 = !{!"air.compile.fast_math_disable"}
