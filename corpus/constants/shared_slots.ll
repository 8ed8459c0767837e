; Buffers, threadgroup memory and textures that share a slot, with the constant left open. A `mode`
; below 1 enables the first of them, 1 the second, and above 1 the third. Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@mode.MTL_FC_INIT_2_i = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer", align 4
@is_first = internal addrspace(2) global i8 undef, align 1
@is_second = internal addrspace(2) global i8 undef, align 1
@is_third = internal addrspace(2) global i8 undef, align 1
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %mode = load i32, ptr addrspace(2) @mode.MTL_FC_INIT_2_i, align 4
  %below = icmp slt i32 %mode, 1
  %at = icmp eq i32 %mode, 1
  %above = icmp sgt i32 %mode, 1
  %first = zext i1 %below to i8
  %second = zext i1 %at to i8
  %third = zext i1 %above to i8
  store i8 %first, ptr addrspace(2) @is_first, align 1
  store i8 %second, ptr addrspace(2) @is_second, align 1
  store i8 %third, ptr addrspace(2) @is_third, align 1
  ret void
}

; Both loads are hoisted above their test, and the second lies past the end of the first's buffer.
define void @hoisted(ptr addrspace(1) %out, ptr addrspace(2) %small, ptr addrspace(2) %large, i32 %i) {
  %first.byte = load i8, ptr addrspace(2) @is_first, align 1
  %first = trunc i8 %first.byte to i1
  %near = load i32, ptr addrspace(2) %small, align 4
  %last = getelementptr inbounds i32, ptr addrspace(2) %large, i32 15
  %far = load i32, ptr addrspace(2) %last, align 4
  %base = select i1 %first, i32 %near, i32 %far
  %sum = add i32 %base, %i
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %to, align 4
  ret void
}

; One of them is read, and the other written.
define void @either_way(ptr addrspace(1) %out, ptr addrspace(1) %source, ptr addrspace(1) %log, i32 %i) {
entry:
  %first.byte = load i8, ptr addrspace(2) @is_first, align 1
  %first = trunc i8 %first.byte to i1
  br i1 %first, label %read, label %write
read:
  %p = getelementptr inbounds i32, ptr addrspace(1) %source, i32 %i
  %x = load i32, ptr addrspace(1) %p, align 4
  br label %done
write:
  %q = getelementptr inbounds i8, ptr addrspace(1) %log, i32 %i
  %byte = trunc i32 %i to i8
  store i8 %byte, ptr addrspace(1) %q, align 1
  br label %done
done:
  %r = phi i32 [ %x, %read ], [ 7, %write ]
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; One pointer chooses between them.
define void @chosen(ptr addrspace(1) %out, ptr addrspace(1) %forward, ptr addrspace(1) %skipping, i32 %i) {
  %first.byte = load i8, ptr addrspace(2) @is_first, align 1
  %first = trunc i8 %first.byte to i1
  %later = getelementptr inbounds i32, ptr addrspace(1) %skipping, i32 1
  %row = select i1 %first, ptr addrspace(1) %forward, ptr addrspace(1) %later
  %p = getelementptr inbounds i32, ptr addrspace(1) %row, i32 %i
  %x = load i32, ptr addrspace(1) %p, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %to, align 4
  ret void
}

; Each thread reads what its neighbour left in threadgroup memory, as a word or as a short.
define void @staged(ptr addrspace(1) %out, ptr addrspace(3) %words, ptr addrspace(3) %shorts, i32 %i) {
entry:
  %first.byte = load i8, ptr addrspace(2) @is_first, align 1
  %first = trunc i8 %first.byte to i1
  %mine = add i32 %i, 65546
  %other = xor i32 %i, 1
  br i1 %first, label %wide, label %narrow
wide:
  %p = getelementptr inbounds i32, ptr addrspace(3) %words, i32 %i
  store i32 %mine, ptr addrspace(3) %p, align 4
  call void @air.wg.barrier(i32 2, i32 1)
  %p.other = getelementptr inbounds i32, ptr addrspace(3) %words, i32 %other
  %word = load i32, ptr addrspace(3) %p.other, align 4
  br label %done
narrow:
  %q = getelementptr inbounds i16, ptr addrspace(3) %shorts, i32 %i
  %cut = trunc i32 %mine to i16
  store i16 %cut, ptr addrspace(3) %q, align 2
  call void @air.wg.barrier(i32 2, i32 1)
  %q.other = getelementptr inbounds i16, ptr addrspace(3) %shorts, i32 %other
  %short = load i16, ptr addrspace(3) %q.other, align 2
  %widened = zext i16 %short to i32
  br label %done
done:
  %r = phi i32 [ %word, %wide ], [ %widened, %narrow ]
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; The three differ in their numeric type and in their kind of descriptor.
define void @textures(ptr addrspace(1) %out, ptr addrspace(1) %counts, ptr addrspace(1) %colors, ptr addrspace(1) %canvas, <2 x i32> %at) {
entry:
  %first.byte = load i8, ptr addrspace(2) @is_first, align 1
  %first = trunc i8 %first.byte to i1
  %second.byte = load i8, ptr addrspace(2) @is_second, align 1
  %second = trunc i8 %second.byte to i1
  %x = extractelement <2 x i32> %at, i32 0
  %y = extractelement <2 x i32> %at, i32 1
  %row = mul i32 %y, 64
  %i = add i32 %row, %x
  br i1 %first, label %count, label %other
count:
  %four = call <4 x i32> @air.read_texture_2d.u.v4i32(ptr addrspace(1) %counts, <2 x i32> %at, i32 0, i32 1)
  %n = extractelement <4 x i32> %four, i32 0
  br label %done
other:
  br i1 %second, label %color, label %paint
color:
  %texel = call <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1) %colors, <2 x i32> %at, i32 0, i32 1)
  %red = extractelement <4 x float> %texel, i32 0
  %is.bright = fcmp ogt float %red, 0.5
  %bright = zext i1 %is.bright to i32
  br label %done
paint:
  %ink = shufflevector <2 x i32> %at, <2 x i32> %at, <4 x i32> <i32 0, i32 1, i32 1, i32 0>
  call void @air.write_texture_2d.u.v4i32(ptr addrspace(1) %canvas, <2 x i32> %at, <4 x i32> %ink, i32 0, i32 2)
  br label %done
done:
  %r = phi i32 [ %n, %count ], [ %bright, %color ], [ %x, %paint ]
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; `always` has no function constant, so it is enabled together with the other.
define void @together(ptr addrspace(1) %out, ptr addrspace(1) %always, ptr addrspace(1) %sometimes, i32 %i) {
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %i, ptr addrspace(1) %to, align 4
  ret void
}

declare void @air.wg.barrier(i32, i32)
declare <4 x i32> @air.read_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, i32, i32)
declare <4 x float> @air.read_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, i32, i32)
declare void @air.write_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)

!air.kernel = !{!11, !15, !19, !23, !29, !33}
!air.version = !{!0}
!air.function_constants = !{!1}
!0 = !{i32 2, i32 6, i32 0}
!1 = !{ptr addrspace(2) @mode.MTL_FC_INIT_2_i, !"int", !"mode", i32 2, i1 true}
!2 = !{ptr addrspace(2) @is_first, !"bool", !"is_first"}
!3 = !{ptr addrspace(2) @is_second, !"bool", !"is_second"}
!4 = !{ptr addrspace(2) @is_third, !"bool", !"is_third"}
!5 = !{}
!6 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!7 = !{i32 1, !"air.function_constant", !2, !"air.buffer", !"air.buffer_size", i32 4, !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"uint", !"air.arg_name", !"small"}
!8 = !{i32 2, !"air.function_constant", !3, !"air.buffer", !"air.buffer_size", i32 64, !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"uint", !"air.arg_name", !"large"}
!9 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!10 = !{!6, !7, !8, !9}
!11 = !{ptr @hoisted, !5, !10}
!12 = !{i32 1, !"air.function_constant", !2, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"source"}
!13 = !{i32 2, !"air.function_constant", !3, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"log"}
!14 = !{!6, !12, !13, !9}
!15 = !{ptr @either_way, !5, !14}
!16 = !{i32 1, !"air.function_constant", !2, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"forward"}
!17 = !{i32 2, !"air.function_constant", !3, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"skipping"}
!18 = !{!6, !16, !17, !9}
!19 = !{ptr @chosen, !5, !18}
!20 = !{i32 1, !"air.function_constant", !2, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 3, !"air.arg_type_name", !"uint", !"air.arg_name", !"words"}
!21 = !{i32 2, !"air.function_constant", !3, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 3, !"air.arg_type_name", !"ushort", !"air.arg_name", !"shorts"}
!22 = !{!6, !20, !21, !9}
!23 = !{ptr @staged, !5, !22}
!24 = !{i32 1, !"air.function_constant", !2, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<uint, read>", !"air.arg_name", !"counts"}
!25 = !{i32 2, !"air.function_constant", !3, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"texture2d<float, read>", !"air.arg_name", !"colors"}
!26 = !{i32 3, !"air.function_constant", !4, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<uint, write>", !"air.arg_name", !"canvas"}
!27 = !{i32 4, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint2", !"air.arg_name", !"at"}
!28 = !{!6, !24, !25, !26, !27}
!29 = !{ptr @textures, !5, !28}
!30 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"always"}
!31 = !{i32 2, !"air.function_constant", !3, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"sometimes"}
!32 = !{!6, !30, !31, !9}
!33 = !{ptr @together, !5, !32}
