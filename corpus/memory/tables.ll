; AIR written for this project. Constant tables.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%struct.Entry = type { i8, half, <3 x i32> }

@entries = internal addrspace(2) constant [2 x %struct.Entry] [%struct.Entry { i8 7, half 0xH4200, <3 x i32> <i32 1, i32 2, i32 3> }, %struct.Entry { i8 -9, half 0xHC000, <3 x i32> <i32 4, i32 5, i32 6> }], align 16
@primes = internal addrspace(2) constant [2 x [3 x i16]] [[3 x i16] [i16 2, i16 3, i16 5], [3 x i16] [i16 7, i16 11, i16 13]], align 2
@zeros = internal addrspace(2) constant [8 x i16] zeroinitializer, align 2
@rows = internal addrspace(2) constant [2 x ptr addrspace(2)] [ptr addrspace(2) @zeros, ptr addrspace(2) getelementptr inbounds (i16, ptr addrspace(2) @primes, i64 1)], align 8

define void @of_structs(ptr addrspace(1) %out, ptr addrspace(2) %in, i32 %i) {
  %row = udiv i32 %i, 3
  %lane = urem i32 %i, 3
  %entry = getelementptr inbounds %struct.Entry, ptr addrspace(2) @entries, i32 %row
  %byte = load i8, ptr addrspace(2) %entry, align 1
  %r0 = sext i8 %byte to i32
  %p1 = getelementptr inbounds i16, ptr addrspace(2) %entry, i32 1
  %bits = load i16, ptr addrspace(2) %p1, align 2
  %r1 = zext i16 %bits to i32
  %p2 = getelementptr inbounds <3 x i32>, ptr addrspace(2) %entry, i32 1
  %v = load <3 x i32>, ptr addrspace(2) %p2, align 16
  %r2 = extractelement <3 x i32> %v, i32 %lane
  %p3 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p5, align 4
  ret void
}

; A pointer leads into a table, by a constant expression, or into a constant buffer.
define void @table_or_buffer(ptr addrspace(1) %out, ptr addrspace(2) %in, i32 %i) {
  %odd = trunc i32 %i to i1
  %half = lshr i32 %i, 1
  %p = select i1 %odd, ptr addrspace(2) %in, ptr addrspace(2) getelementptr inbounds ([2 x [3 x i16]], ptr addrspace(2) @primes, i64 0, i64 1, i64 0)
  %p1 = getelementptr inbounds i16, ptr addrspace(2) %p, i32 %half
  %x = load i16, ptr addrspace(2) %p1, align 2
  %r = zext i16 %x to i32
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

define void @of_pointers(ptr addrspace(1) %out, ptr addrspace(2) %in, i32 %i) {
  %odd = and i32 %i, 1
  %p1 = getelementptr inbounds ptr addrspace(2), ptr addrspace(2) @rows, i32 %odd
  %row = load ptr addrspace(2), ptr addrspace(2) %p1, align 8
  %p2 = getelementptr inbounds i16, ptr addrspace(2) %row, i32 %i
  %x = load i16, ptr addrspace(2) %p2, align 2
  %r = zext i16 %x to i32
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p3, align 4
  ret void
}

!air.kernel = !{!5, !6, !7}
!air.version = !{!8}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"ushort", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @of_structs, !3, !4}
!6 = !{ptr @table_or_buffer, !3, !4}
!7 = !{ptr @of_pointers, !3, !4}
!8 = !{i32 2, i32 6, i32 0}
