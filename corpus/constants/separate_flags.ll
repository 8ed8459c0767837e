; Each buffer and texture of a slot has a boolean constant of its own, and the host sets one of them.
; Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@shorts.MTL_FC_INIT_0_b = internal addrspace(2) externally_initialized constant i8 undef, section "air.fc_initializer", align 1
@words.MTL_FC_INIT_1_b = internal addrspace(2) externally_initialized constant i8 undef, section "air.fc_initializer", align 1
@has_shorts = internal addrspace(2) global i8 undef, align 1
@has_words = internal addrspace(2) global i8 undef, align 1
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %shorts = load i8, ptr addrspace(2) @shorts.MTL_FC_INIT_0_b, align 1
  %words = load i8, ptr addrspace(2) @words.MTL_FC_INIT_1_b, align 1
  store i8 %shorts, ptr addrspace(2) @has_shorts, align 1
  store i8 %words, ptr addrspace(2) @has_words, align 1
  ret void
}

define void @separate_flags(ptr addrspace(1) %out, ptr addrspace(1) %few, ptr addrspace(1) %many, ptr addrspace(1) %signed, ptr addrspace(1) %real, i32 %i) {
entry:
  %at = insertelement <2 x i32> zeroinitializer, i32 %i, i32 0
  %shorts.byte = load i8, ptr addrspace(2) @has_shorts, align 1
  %words.byte = load i8, ptr addrspace(2) @has_words, align 1
  %shorts = trunc i8 %shorts.byte to i1
  %words = trunc i8 %words.byte to i1
  br i1 %shorts, label %short, label %other
short:
  %p = getelementptr inbounds i16, ptr addrspace(1) %few, i32 %i
  %narrow = load i16, ptr addrspace(1) %p, align 2
  %widened = zext i16 %narrow to i32
  %four = call <4 x i32> @air.read_texture_2d.s.v4i32(ptr addrspace(1) %signed, <2 x i32> %at, i32 0, i32 1)
  %green = extractelement <4 x i32> %four, i32 1
  %a = add i32 %widened, %green
  br label %done
other:
  br i1 %words, label %word, label %done
word:
  %q = getelementptr inbounds i32, ptr addrspace(1) %many, i32 %i
  %wide = load i32, ptr addrspace(1) %q, align 4
  %texel = call <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1) %real, <2 x i32> %at, i32 0, i32 1)
  %red = extractelement <4 x float> %texel, i32 0
  %is.bright = fcmp ogt float %red, 0.5
  %b = select i1 %is.bright, i32 %wide, i32 %i
  br label %done
done:
  %r = phi i32 [ %a, %short ], [ %b, %word ], [ %i, %other ]
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

declare <4 x i32> @air.read_texture_2d.s.v4i32(ptr addrspace(1), <2 x i32>, i32, i32)
declare <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)

!air.kernel = !{!0}
!air.version = !{!1}
!air.function_constants = !{!2, !3}
!0 = !{ptr @separate_flags, !{}, !{!10, !11, !12, !13, !14, !15}}
!1 = !{i32 2, i32 6, i32 0}
!2 = !{ptr addrspace(2) @shorts.MTL_FC_INIT_0_b, !"bool", !"shorts", i32 0, i1 true}
!3 = !{ptr addrspace(2) @words.MTL_FC_INIT_1_b, !"bool", !"words", i32 1, i1 true}
!4 = !{ptr addrspace(2) @has_shorts, !"bool", !"shorts"}
!5 = !{ptr addrspace(2) @has_words, !"bool", !"words"}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!11 = !{i32 1, !"air.function_constant", !4, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"ushort", !"air.arg_name", !"few"}
!12 = !{i32 2, !"air.function_constant", !5, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"many"}
!13 = !{i32 3, !"air.function_constant", !4, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<int, read>", !"air.arg_name", !"signed"}
!14 = !{i32 4, !"air.function_constant", !5, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<float, read>", !"air.arg_name", !"real"}
!15 = !{i32 5, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
