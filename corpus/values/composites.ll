; AIR written for this project. Vectors and aggregates as values.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; Lanes at indices that only the run knows, in vectors of 3, 4 and 8.
define void @lanes(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %third = urem i32 %x, 3
  %fourth = and i32 %x, 3
  %v = insertelement <3 x i32> <i32 10, i32 20, i32 30>, i32 %x, i32 %third
  %w = shufflevector <3 x i32> %v, <3 x i32> <i32 7, i32 poison, i32 undef>, <4 x i32> <i32 2, i32 3, i32 0, i32 1>
  %halves = bitcast <4 x i32> %w to <8 x i16>
  %even = shl i32 %fourth, 1
  %one = extractelement <8 x i16> %halves, i32 %even
  %r = zext i16 %one to i32
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %w)
  %p2 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %r, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %sum, ptr addrspace(1) %p3, align 4
  ret void
}

; LLVM cannot fold a word's halves, and leaves expressions inside a vector.
define void @split_constant(ptr addrspace(1) %out, i32 %i) {
  %odd = and i32 %i, 1
  %half = extractelement <2 x i16> <i16 extractelement (<2 x i16> bitcast (<1 x i32> <i32 458755> to <2 x i16>), i32 1), i16 5>, i32 %odd
  %r = zext i16 %half to i32
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p1, align 4
  ret void
}

; A struct with an array and a bool goes round a loop.
define void @aggregate_phi(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %trips = and i32 %x, 7
  br label %loop
loop:
  %state = phi { i1, [2 x i32] } [ { i1 false, [2 x i32] [i32 0, i32 1] }, %entry ], [ %s3, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %a = extractvalue { i1, [2 x i32] } %state, 1, 0
  %b = extractvalue { i1, [2 x i32] } %state, 1, 1
  %c = add i32 %a, %b
  %n1 = add i32 %n, 1
  %more = icmp ult i32 %n, %trips
  %s1 = insertvalue { i1, [2 x i32] } %state, i32 %b, 1, 0
  %s2 = insertvalue { i1, [2 x i32] } %s1, i32 %c, 1, 1
  %s3 = insertvalue { i1, [2 x i32] } %s2, i1 %more, 0
  %go = extractvalue { i1, [2 x i32] } %s3, 0
  br i1 %go, label %loop, label %done
done:
  %p2 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %b, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %c, ptr addrspace(1) %p3, align 4
  ret void
}

declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)

!air.kernel = !{!5, !8, !9}
!air.version = !{!10}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @lanes, !3, !4}
!6 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!7 = !{!0, !6}
!8 = !{ptr @split_constant, !3, !7}
!9 = !{ptr @aggregate_phi, !3, !4}
!10 = !{i32 2, i32 6, i32 0}
