; AIR written for this project. Small constant arguments, which become uniform buffers on a device
; that has few storage buffers.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%Params = type { i8, i16, [5 x i32], i64, [7 x i8] }

; Members of every width, arrays with a varying index, a choice between two scalars, a pointer that
; is read at one place, and a buffer that is never read.
define void @members(ptr addrspace(1) noalias %out, ptr addrspace(2) %params, ptr addrspace(2) %even, ptr addrspace(2) %odd, ptr addrspace(2) %table, ptr addrspace(1) noalias %spare, i32 %i) {
  %flag = load i8, ptr addrspace(2) %params, align 8
  %count.p = getelementptr inbounds %Params, ptr addrspace(2) %params, i64 0, i32 1
  %count = load i16, ptr addrspace(2) %count.p, align 2
  %flag.wide = zext i8 %flag to i32
  %count.wide = zext i16 %count to i32
  %r0 = add i32 %flag.wide, %count.wide
  %stride.p = getelementptr inbounds %Params, ptr addrspace(2) %params, i64 0, i32 2, i32 %i
  %r1 = load i32, ptr addrspace(2) %stride.p, align 4
  %total.p = getelementptr inbounds %Params, ptr addrspace(2) %params, i64 0, i32 3
  %total = load i64, ptr addrspace(2) %total.p, align 8
  %total.shifted = lshr i64 %total, 16
  %r2 = trunc i64 %total.shifted to i32
  %digit.p = getelementptr inbounds %Params, ptr addrspace(2) %params, i64 0, i32 4, i32 %i
  %digit = load i8, ptr addrspace(2) %digit.p, align 1
  %r3 = zext i8 %digit to i32
  %is.odd = trunc i32 %i to i1
  %chosen.p = select i1 %is.odd, ptr addrspace(2) %odd, ptr addrspace(2) %even
  %r4 = load i32, ptr addrspace(2) %chosen.p, align 4
  %pair.p = getelementptr inbounds i32, ptr addrspace(2) %table, i64 3
  %pair = load <2 x i32>, ptr addrspace(2) %pair.p, align 4
  %first = extractelement <2 x i32> %pair, i32 0
  %second = extractelement <2 x i32> %pair, i32 1
  %r5 = mul i32 %first, %second
  %v0 = insertvalue [6 x i32] poison, i32 %r0, 0
  %v1 = insertvalue [6 x i32] %v0, i32 %r1, 1
  %v2 = insertvalue [6 x i32] %v1, i32 %r2, 2
  %v3 = insertvalue [6 x i32] %v2, i32 %r3, 3
  %v4 = insertvalue [6 x i32] %v3, i32 %r4, 4
  %v5 = insertvalue [6 x i32] %v4, i32 %r5, 5
  %row = getelementptr inbounds [6 x i32], ptr addrspace(1) %out, i32 %i
  store [6 x i32] %v5, ptr addrspace(1) %row, align 4
  ret void
}

!air.kernel = !{!0}
!air.version = !{!1}
!0 = !{ptr @members, !{}, !{!2, !3, !4, !5, !6, !7, !8}}
!1 = !{i32 2, i32 6, i32 0}
!2 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!3 = !{i32 1, !"air.buffer", !"air.buffer_size", i32 40, !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !9, !"air.arg_type_size", i32 40, !"air.arg_type_name", !"Params", !"air.arg_name", !"params"}
!4 = !{i32 2, !"air.buffer", !"air.buffer_size", i32 4, !"air.location_index", i32 2, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"uint", !"air.arg_name", !"even"}
!5 = !{i32 3, !"air.buffer", !"air.buffer_size", i32 4, !"air.location_index", i32 3, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"uint", !"air.arg_name", !"odd"}
!6 = !{i32 4, !"air.buffer", !"air.location_index", i32 4, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"uint", !"air.arg_name", !"table"}
!7 = !{i32 5, !"air.buffer", !"air.location_index", i32 5, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"spare"}
!8 = !{i32 6, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!9 = !{i32 0, i32 1, i32 0, !"uchar", !"flag", i32 2, i32 2, i32 0, !"ushort", !"count", i32 4, i32 4, i32 5, !"uint", !"strides", i32 24, i32 8, i32 0, !"ulong", !"total", i32 32, i32 1, i32 7, !"uchar", !"digits"}
