; AIR written for this project. Where bytes lie.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%struct.Mixed = type { i8, <3 x i16>, half, [3 x float], i64 }
%struct.Packed = type <{ i8, i32, i16 }>

; `float3` takes 16 bytes and touches 12; `packed_float3` takes 12.
define void @three_lanes(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds [3 x float], ptr addrspace(1) %in, i32 %i
  %v = load <3 x float>, ptr addrspace(1) %from, align 4
  %p1 = getelementptr inbounds <3 x float>, ptr addrspace(1) %out, i32 %i
  store <3 x float> %v, ptr addrspace(1) %p1, align 16
  ret void
}

; Members lie at 0, 8, 16, 20 and 32.
define void @struct_members(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %lanes = getelementptr inbounds %struct.Mixed, ptr addrspace(1) %in, i32 %i, i32 1
  %v = load <3 x i16>, ptr addrspace(1) %lanes, align 8
  %z = extractelement <3 x i16> %v, i32 2
  %r0 = zext i16 %z to i32
  %float = getelementptr inbounds %struct.Mixed, ptr addrspace(1) %in, i32 %i, i32 3, i32 %i
  %r1 = load i32, ptr addrspace(1) %float, align 4
  %item = getelementptr inbounds %struct.Mixed, ptr addrspace(1) %in, i32 %i
  %whole = load %struct.Mixed, ptr addrspace(1) %item, align 8
  %long = extractvalue %struct.Mixed %whole, 4
  %high = lshr i64 %long, 32
  %r2 = trunc i64 %high to i32
  %p1 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p1, align 4
  %p2 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p3, align 4
  ret void
}

; Words and halves straddle words, beside bytes that nothing writes.
define void @unaligned(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds [3 x i8], ptr addrspace(1) %in, i32 %i
  %long = load i64, ptr addrspace(1) %from, align 1
  %word = trunc i64 %long to i32
  %top = lshr i64 %long, 48
  %short = trunc i64 %top to i16
  %a = getelementptr inbounds %struct.Packed, ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %word, ptr addrspace(1) %a, align 1
  %b = getelementptr inbounds %struct.Packed, ptr addrspace(1) %out, i32 %i, i32 2
  store i16 %short, ptr addrspace(1) %b, align 1
  ret void
}

; Each thread stores three bytes, so every word has two writers.
define void @neighbours(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds [5 x i8], ptr addrspace(1) %in, i32 %i
  %five = load i40, ptr addrspace(1) %from, align 1
  %upper = lshr i40 %five, 16
  %three = trunc i40 %upper to i24
  %to = getelementptr inbounds [3 x i8], ptr addrspace(1) %out, i32 %i
  store i24 %three, ptr addrspace(1) %to, align 1
  ret void
}

; One buffer is written and read back as bytes, halves, words and vectors.
define void @several_views(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %mine = getelementptr inbounds <4 x i32>, ptr addrspace(1) %out, i32 %i
  %p1 = getelementptr inbounds <4 x i32>, ptr addrspace(1) %in, i32 %i
  %v = load <4 x i32>, ptr addrspace(1) %p1, align 16
  store <4 x i32> %v, ptr addrspace(1) %mine, align 16
  %p2 = getelementptr inbounds i8, ptr addrspace(1) %mine, i32 1
  store i8 -1, ptr addrspace(1) %p2, align 1
  %p3 = getelementptr inbounds half, ptr addrspace(1) %mine, i32 3
  store half 0xH3C00, ptr addrspace(1) %p3, align 2
  %long = load i64, ptr addrspace(1) %mine, align 8
  %next = add i64 %long, 1
  %p4 = getelementptr inbounds i64, ptr addrspace(1) %mine, i32 1
  store i64 %next, ptr addrspace(1) %p4, align 8
  ret void
}

!air.kernel = !{!5, !8, !9, !10, !11}
!air.version = !{!12}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @three_lanes, !3, !4}
!6 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!7 = !{!6, !1, !2}
!8 = !{ptr @struct_members, !3, !7}
!9 = !{ptr @unaligned, !3, !4}
!10 = !{ptr @neighbours, !3, !4}
!11 = !{ptr @several_views, !3, !4}
!12 = !{i32 2, i32 6, i32 0}
