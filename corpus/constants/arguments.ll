; AIR written for this project. Arguments that function constants turn off or move.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@use_bias.MTL_FC_INIT_0_b = internal addrspace(2) externally_initialized constant i8 undef, section "air.fc_initializer", align 1
@slot.MTL_FC_INIT_1_j = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer", align 4
@with = internal addrspace(2) global i8 0, align 1
@without = internal addrspace(2) global i8 0, align 1
@slot = internal addrspace(2) global i32 0, align 4
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %given = load i8, ptr addrspace(2) @use_bias.MTL_FC_INIT_0_b, align 1
  %with = call i8 @air.normalize_function_constant_predicate.i8(i8 %given)
  %without = xor i8 %with, 1
  store i8 %with, ptr addrspace(2) @with, align 1
  store i8 %without, ptr addrspace(2) @without, align 1
  %first = load i32, ptr addrspace(2) @slot.MTL_FC_INIT_1_j, align 4
  %slot = add i32 %first, 1
  store i32 %slot, ptr addrspace(2) @slot, align 4
  ret void
}

; The load from the optional buffer stands before its test, as compilers leave it.
define void @optional(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(2) %bias, i32 %i) {
  %flag = load i8, ptr addrspace(2) @with, align 1
  %on = trunc i8 %flag to i1
  %hoisted = load i32, ptr addrspace(2) %bias, align 4
  %extra = select i1 %on, i32 %hoisted, i32 0
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %r = add i32 %x, %extra
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

; Two arguments that exclude each other have one slot.
define void @shared_slot(ptr addrspace(1) %out, ptr addrspace(1) %words, ptr addrspace(1) %bytes, i32 %i) {
entry:
  %flag = load i8, ptr addrspace(2) @with, align 1
  %on = trunc i8 %flag to i1
  br i1 %on, label %first, label %second
first:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %words, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  br label %done
second:
  %p2 = getelementptr inbounds i8, ptr addrspace(1) %bytes, i32 %i
  %byte = load i8, ptr addrspace(1) %p2, align 1
  %y = zext i8 %byte to i32
  br label %done
done:
  %r = phi i32 [ %x, %first ], [ %y, %second ]
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p3, align 4
  ret void
}

define void @shared_slot_open(ptr addrspace(1) %out, ptr addrspace(1) %words, ptr addrspace(1) %bytes, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %i, ptr addrspace(1) %p1, align 4
  ret void
}

define void @computed_slot(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p2, align 4
  ret void
}

define void @computed_slot_open(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %i, ptr addrspace(1) %p1, align 4
  ret void
}

declare i8 @air.normalize_function_constant_predicate.i8(i8)

!air.kernel = !{!6, !10, !11, !15, !16}
!air.version = !{!17}
!air.function_constants = !{!50, !51}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.function_constant", !60, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"uint", !"air.arg_name", !"bias"}
!3 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{}
!5 = !{!0, !1, !2, !3}
!6 = !{ptr @optional, !4, !5}
!7 = !{i32 1, !"air.function_constant", !60, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"words"}
!8 = !{i32 2, !"air.function_constant", !61, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"bytes"}
!9 = !{!0, !7, !8, !3}
!10 = !{ptr @shared_slot, !4, !9}
!11 = !{ptr @shared_slot_open, !4, !9}
!12 = !{i32 1, !"air.buffer", !"air.location_index", ptr addrspace(2) @slot, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!13 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!14 = !{!0, !12, !13}
!15 = !{ptr @computed_slot, !4, !14}
!16 = !{ptr @computed_slot_open, !4, !14}
!17 = !{i32 2, i32 6, i32 0}
!50 = !{ptr addrspace(2) @use_bias.MTL_FC_INIT_0_b, !"bool", !"use_bias", i32 0, i1 false}
!51 = !{ptr addrspace(2) @slot.MTL_FC_INIT_1_j, !"uint", !"slot", i32 1, i1 false}
!60 = !{ptr addrspace(2) @with, !"bool", !"with"}
!61 = !{ptr addrspace(2) @without, !"bool", !"without"}
