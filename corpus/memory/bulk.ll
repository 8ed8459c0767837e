; AIR written for this project. Copies and fills.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@digits = internal addrspace(2) constant [11 x i8] c"0123456789\00", align 1

; The length, zero included, and the alignment vary by thread.
define void @copy_of_any_length(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i8, ptr addrspace(1) %in, i32 %i
  %to = getelementptr inbounds [8 x i8], ptr addrspace(1) %out, i32 %i, i32 1
  %n = zext i32 %i to i64
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %n, i1 false)
  ret void
}

; A fill, a copy from a table, and a move that overlaps in either direction.
define void @through_thread_memory(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %text = alloca [3 x i32], align 4
  %p1 = getelementptr inbounds i8, ptr addrspace(1) %in, i32 %i
  %byte = load i8, ptr addrspace(1) %p1, align 1
  call void @llvm.lifetime.start.p0(i64 12, ptr %text)
  call void @llvm.memset.p0.i64(ptr align 4 %text, i8 %byte, i64 12, i1 false)
  %here = getelementptr inbounds i8, ptr %text, i32 %i
  %digit = getelementptr inbounds i8, ptr addrspace(2) @digits, i32 %i
  %third = getelementptr inbounds i8, ptr %text, i32 2
  %to = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i
  call void @llvm.memcpy.p0.p2.i32(ptr %here, ptr addrspace(2) %digit, i32 5, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %third, ptr %here, i64 8, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) align 4 %to, ptr align 4 %text, i64 12, i1 false)
  call void @llvm.lifetime.end.p0(i64 12, ptr %text)
  ret void
}

declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p2.i32(ptr, ptr addrspace(2), i32, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p1.p0.i64(ptr addrspace(1), ptr, i64, i1)
declare void @llvm.lifetime.end.p0(i64, ptr)

!air.kernel = !{!5, !6}
!air.version = !{!7}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @copy_of_any_length, !3, !4}
!6 = !{ptr @through_thread_memory, !3, !4}
!7 = !{i32 2, i32 6, i32 0}
