; Written for this project.
; out[i] = words[i] < 14 ? words[i] - bias : words[i];  reals[i] /= 3
target datalayout = "e-p:64:64:64-i64:64-v24:32-v48:64-v96:128-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@bias.MTL_FC_INIT_2_i = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer", align 4
@bias = internal addrspace(2) global i32 undef, align 4
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]

define internal void @start() section "air.static_init" {
  %given = load i32, ptr addrspace(2) @bias.MTL_FC_INIT_2_i, align 4
  store i32 %given, ptr addrspace(2) @bias, align 4
  ret void
}

define void @shift(ptr addrspace(1) %words, ptr addrspace(1) %out, ptr addrspace(1) %reals, i32 %i) {
  %at = zext i32 %i to i64
  %from = getelementptr inbounds i32, ptr addrspace(1) %words, i64 %at
  %word = load i32, ptr addrspace(1) %from, align 4
  %by = load i32, ptr addrspace(2) @bias, align 4
  %less = sub i32 %word, %by
  %small = icmp slt i32 %word, 14
  %chosen = select i1 %small, i32 %less, i32 %word
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %at
  store i32 %chosen, ptr addrspace(1) %to, align 4
  %cell = getelementptr inbounds float, ptr addrspace(1) %reals, i64 %at
  %real = load float, ptr addrspace(1) %cell, align 4
  %part = fdiv float %real, 3.0
  store float %part, ptr addrspace(1) %cell, align 4
  ret void
}

!air.kernel = !{!0}
!air.function_constants = !{!7}
!air.version = !{!8}
!0 = !{ptr @shift, !1, !2}
!1 = !{}
!2 = !{!3, !4, !5, !6}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"int", !"air.arg_name", !"words"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"int", !"air.arg_name", !"out"}
!5 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"reals"}
!6 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!7 = !{ptr addrspace(2) @bias.MTL_FC_INIT_2_i, !"int", !"bias", i32 2, i1 true}
!8 = !{i32 2, i32 6, i32 0}
