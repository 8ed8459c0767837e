; AIR written for this project. Pointers that are loaded from buffers, or made from integers.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%struct.Arguments = type { i32, ptr addrspace(1), ptr addrspace(2) }
%struct.Node = type { ptr addrspace(1), i32 }

define void @argument_buffer(ptr addrspace(2) %arguments, i32 %i) {
  %scale = load i32, ptr addrspace(2) %arguments, align 4
  %p1 = getelementptr inbounds ptr addrspace(1), ptr addrspace(2) %arguments, i32 1
  %target = load ptr addrspace(1), ptr addrspace(2) %p1, align 8
  %p2 = getelementptr inbounds ptr addrspace(2), ptr addrspace(2) %arguments, i32 2
  %source = load ptr addrspace(2), ptr addrspace(2) %p2, align 8
  %p3 = getelementptr inbounds i16, ptr addrspace(2) %source, i32 %i
  %x = load i16, ptr addrspace(2) %p3, align 2
  %wide = zext i16 %x to i32
  %r = mul i32 %wide, %scale
  %p4 = getelementptr inbounds i32, ptr addrspace(1) %target, i32 %i
  store i32 %r, ptr addrspace(1) %p4, align 4
  ret void
}

; Its pointers are never loaded, so descriptors will do.
define void @only_its_constant(ptr addrspace(1) %out, ptr addrspace(2) %arguments, i32 %i) {
  %scale = load i32, ptr addrspace(2) %arguments, align 4
  %r = mul i32 %i, %scale
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p1, align 4
  ret void
}

; The argument buffer is copied to thread memory, and its pointer merges with a bound one.
define void @copied_arguments(ptr addrspace(1) %out, ptr addrspace(2) %arguments, i32 %i) {
  %copy = alloca %struct.Arguments, align 8
  call void @llvm.memcpy.p0.p2.i64(ptr align 8 %copy, ptr addrspace(2) align 8 %arguments, i64 24, i1 false)
  %p1 = getelementptr inbounds ptr addrspace(1), ptr %copy, i32 1
  %target = load ptr addrspace(1), ptr %p1, align 8
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr addrspace(1) %target, ptr addrspace(1) %out
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %p, i32 %i
  store i32 %i, ptr addrspace(1) %p2, align 4
  ret void
}

define void @linked_list(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  br label %loop
loop:
  %node = phi ptr addrspace(1) [ %in, %entry ], [ %next, %loop ]
  %s = phi i32 [ %i, %entry ], [ %sum, %loop ]
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %node, i32 2
  %x = load i32, ptr addrspace(1) %p1, align 4
  %tens = mul i32 %s, 10
  %sum = add i32 %tens, %x
  %next = load ptr addrspace(1), ptr addrspace(1) %node, align 8
  %end = icmp eq ptr addrspace(1) %next, null
  br i1 %end, label %done, label %loop
done:
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %p2, align 4
  ret void
}

define void @from_an_integer(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %address = load i64, ptr addrspace(1) %in, align 8
  %wide = zext i32 %i to i64
  %bytes = shl i64 %wide, 2
  %sum = add i64 %address, %bytes
  %p = inttoptr i64 %sum to ptr addrspace(1)
  %x = load i32, ptr addrspace(1) %p, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p1, align 4
  ret void
}

; An integer is a bound buffer's address, or one that the host wrote.
define void @integer_of_either_kind(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
  %loaded = load i64, ptr addrspace(1) %in, align 8
  %bound = ptrtoint ptr addrspace(1) %other to i64
  %odd = trunc i32 %i to i1
  %address = select i1 %odd, i64 %loaded, i64 %bound
  %p = inttoptr i64 %address to ptr addrspace(1)
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %p, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p2, align 4
  ret void
}

define void @without_addresses(ptr addrspace(2) %arguments, i32 %i) {
  %p1 = getelementptr inbounds ptr addrspace(1), ptr addrspace(2) %arguments, i32 1
  %target = load ptr addrspace(1), ptr addrspace(2) %p1, align 8
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %target, i32 %i
  store i32 %i, ptr addrspace(1) %p2, align 4
  ret void
}

declare void @llvm.memcpy.p0.p2.i64(ptr, ptr addrspace(2), i64, i1)

!air.kernel = !{!4, !9, !10, !13, !16, !20, !21}
!air.version = !{!22}
!0 = !{i32 0, !"air.indirect_buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !50, !"air.arg_type_name", !"Arguments", !"air.arg_name", !"arguments"}
!1 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!2 = !{}
!3 = !{!0, !1}
!4 = !{ptr @argument_buffer, !2, !3}
!5 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!6 = !{i32 1, !"air.indirect_buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !50, !"air.arg_type_name", !"Arguments", !"air.arg_name", !"arguments"}
!7 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!8 = !{!5, !6, !7}
!9 = !{ptr @only_its_constant, !2, !8}
!10 = !{ptr @copied_arguments, !2, !8}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"Node", !"air.arg_name", !"in"}
!12 = !{!5, !11, !7}
!13 = !{ptr @linked_list, !2, !12}
!14 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"ulong", !"air.arg_name", !"in"}
!15 = !{!5, !14, !7}
!16 = !{ptr @from_an_integer, !2, !15}
!17 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"other"}
!18 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!19 = !{!5, !14, !17, !18}
!20 = !{ptr @integer_of_either_kind, !2, !19}
!21 = !{ptr @without_addresses, !2, !3}
!22 = !{i32 2, i32 6, i32 0}
!50 = !{i32 0, i32 4, i32 0, !"uint", !"scale", !"air.indirect_argument", !51, i32 8, i32 8, i32 0, !"uint", !"target", !"air.indirect_argument", !52, i32 16, i32 8, i32 0, !"ushort", !"source", !"air.indirect_argument", !53}
!51 = !{i32 0, !"air.indirect_constant", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"scale"}
!52 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"target"}
!53 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"ushort", !"air.arg_name", !"source"}
