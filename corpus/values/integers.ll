; AIR written for this project. Integers of every width.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; A product wraps in its own width before it is shifted and divided with its sign.
define void @narrow(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %a3 = trunc i32 %x to i3
  %b3 = mul i3 %a3, 3
  %c3 = ashr i3 %b3, 1
  %d3 = sdiv i3 %c3, -3
  %r3 = sext i3 %d3 to i32
  %a8 = trunc i32 %x to i8
  %b8 = mul i8 %a8, 3
  %c8 = ashr i8 %b8, 1
  %d8 = sdiv i8 %c8, -3
  %r8 = sext i8 %d8 to i32
  %a16 = trunc i32 %x to i16
  %b16 = mul i16 %a16, 3
  %c16 = ashr i16 %b16, 1
  %d16 = sdiv i16 %c16, -3
  %r16 = sext i16 %d16 to i32
  %a24 = trunc i32 %x to i24
  %b24 = mul i24 %a24, 3
  %c24 = ashr i24 %b24, 1
  %d24 = sdiv i24 %c24, -3
  %r24 = sext i24 %d24 to i32
  %a31 = trunc i32 %x to i31
  %b31 = mul i31 %a31, 3
  %c31 = ashr i31 %b31, 1
  %d31 = sdiv i31 %c31, -3
  %r31 = sext i31 %d31 to i32
  %p2 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r3, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r8, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r16, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 3
  store i32 %r24, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 4
  store i32 %r31, ptr addrspace(1) %p6, align 4
  ret void
}

; 64-bit division, 33 bits, and the upper half of a 128-bit product.
define void @wide(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %signed = sext i32 %x to i64
  %long = mul i64 %signed, 78187493521
  %q = sdiv i64 %long, -1000003
  %r = urem i64 %long, 4294967303
  %odd = trunc i64 %long to i33
  %less = ashr i33 %odd, 3
  %back = sext i33 %less to i64
  %huge = zext i64 %long to i128
  %product = mul i128 %huge, 18364758544493064720
  %upper = lshr i128 %product, 64
  %high = trunc i128 %upper to i64
  %p2 = getelementptr inbounds [4 x i64], ptr addrspace(1) %out, i32 %i, i32 0
  store i64 %q, ptr addrspace(1) %p2, align 8
  %p3 = getelementptr inbounds [4 x i64], ptr addrspace(1) %out, i32 %i, i32 1
  store i64 %r, ptr addrspace(1) %p3, align 8
  %p4 = getelementptr inbounds [4 x i64], ptr addrspace(1) %out, i32 %i, i32 2
  store i64 %back, ptr addrspace(1) %p4, align 8
  %p5 = getelementptr inbounds [4 x i64], ptr addrspace(1) %out, i32 %i, i32 3
  store i64 %high, ptr addrspace(1) %p5, align 8
  ret void
}

; Arithmetic on i1, where true is -1 with a sign, and a vector of them as bits.
define void @booleans(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %a = trunc i32 %x to i1
  %half = lshr i32 %x, 1
  %b = trunc i32 %half to i1
  %sum = add i1 %a, %b
  %product = mul i1 %a, %b
  %less = icmp slt i1 %a, %b
  %bytes = bitcast i32 %x to <4 x i8>
  %large = icmp ugt <4 x i8> %bytes, <i8 100, i8 100, i8 100, i8 100>
  %mask = bitcast <4 x i1> %large to i4
  %r0 = zext i1 %sum to i32
  %r1 = sext i1 %product to i32
  %r2 = zext i1 %less to i32
  %r3 = zext i4 %mask to i32
  %p2 = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r0, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [4 x i32], ptr addrspace(1) %out, i32 %i, i32 3
  store i32 %r3, ptr addrspace(1) %p5, align 4
  ret void
}

define void @intrinsics(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %zeros = call i32 @air.clz.i32(i32 %x, i1 false)
  %ones = call i32 @air.popcount.i32(i32 %x)
  %high = call i32 @air.mul_hi.u.i32(i32 %x, i32 -1640531527)
  %turned = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 37)
  %kept = call i32 @air.clamp.s.i32(i32 %x, i32 -100, i32 100)
  %p2 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %zeros, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %ones, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %high, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 3
  store i32 %turned, ptr addrspace(1) %p5, align 4
  %p6 = getelementptr inbounds [5 x i32], ptr addrspace(1) %out, i32 %i, i32 4
  store i32 %kept, ptr addrspace(1) %p6, align 4
  ret void
}

declare i32 @air.clz.i32(i32, i1)
declare i32 @air.popcount.i32(i32)
declare i32 @air.mul_hi.u.i32(i32, i32)
declare i32 @llvm.fshl.i32(i32, i32, i32)
declare i32 @air.clamp.s.i32(i32, i32, i32)

!air.kernel = !{!5, !8, !9, !10}
!air.version = !{!11}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @narrow, !3, !4}
!6 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"ulong", !"air.arg_name", !"out"}
!7 = !{!6, !1, !2}
!8 = !{ptr @wide, !3, !7}
!9 = !{ptr @booleans, !3, !4}
!10 = !{ptr @intrinsics, !3, !4}
!11 = !{i32 2, i32 6, i32 0}
