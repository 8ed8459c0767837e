; AIR written for this project. Recursion that tests of integers bound.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; uint fib(uint n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
define internal fastcc i32 @fib(i32 %n) {
entry:
  %small = icmp ult i32 %n, 2
  br i1 %small, label %done, label %more
more:
  %one = add i32 %n, -1
  %a = call fastcc i32 @fib(i32 %one)
  %two = add i32 %n, -2
  %b = call fastcc i32 @fib(i32 %two)
  %sum = add i32 %a, %b
  br label %done
done:
  %r = phi i32 [ %n, %entry ], [ %sum, %more ]
  ret i32 %r
}

define void @constant(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %f = call fastcc i32 @fib(i32 5)
  %r = mul i32 %f, %x
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

define void @masked(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %n = and i32 %x, 7
  %r = call fastcc i32 @fib(i32 %n)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; uint digits(uint n) { return n < 10 ? n : digits(n / 10) + n % 10; }
define internal i32 @digits(i32 %n) {
entry:
  %last = icmp ult i32 %n, 10
  br i1 %last, label %done, label %more
more:
  %rest = udiv i32 %n, 10
  %digit = urem i32 %n, 10
  %others = call i32 @digits(i32 %rest)
  %sum = add i32 %others, %digit
  ret i32 %sum
done:
  ret i32 %n
}

define void @divided(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %r = call i32 @digits(i32 %x)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; uint distance(uint a, uint b) { return a < b ? 2 * distance(b, a) : a - b; }
define internal i32 @distance(i32 %a, i32 %b) {
entry:
  %swap = icmp ult i32 %a, %b
  br i1 %swap, label %again, label %done
again:
  %d = call i32 @distance(i32 %b, i32 %a)
  %twice = shl i32 %d, 1
  ret i32 %twice
done:
  %r = sub i32 %a, %b
  ret i32 %r
}

define void @swapped(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %r = call i32 @distance(i32 %x, i32 %i)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; The states follow each other in the order: any other, 0, 2, 1.
define internal i32 @step(i32 %state, i32 %x) {
entry:
  switch i32 %state, label %other [
    i32 0, label %zero
    i32 1, label %one
    i32 2, label %two
  ]
zero:
  %next = add i32 %x, 1
  %a = call i32 @step(i32 2, i32 %next)
  %ra = add i32 %a, 10
  ret i32 %ra
one:
  %rb = mul i32 %x, 3
  ret i32 %rb
two:
  %mixed = xor i32 %x, 5
  %c = call i32 @step(i32 1, i32 %mixed)
  %rc = add i32 %c, 100
  ret i32 %rc
other:
  %d = call i32 @step(i32 0, i32 %x)
  %rd = add i32 %d, 1000
  ret i32 %rd
}

define void @switched(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %r = call i32 @step(i32 %x, i32 %i)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

; uint tree(uint n) { uint s = 1; for (uint k = 0; k != n; ++k) s += tree(k) * (k + 1); return s; }
define internal i32 @tree(i32 %n) {
entry:
  %leaf = icmp eq i32 %n, 0
  br i1 %leaf, label %done, label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 1, %entry ], [ %sum, %loop ]
  %child = call i32 @tree(i32 %k)
  %next = add i32 %k, 1
  %weighted = mul i32 %child, %next
  %sum = add i32 %s, %weighted
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop
done:
  %r = phi i32 [ 1, %entry ], [ %sum, %loop ]
  ret i32 %r
}

define void @in_a_loop(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %n = and i32 %x, 3
  %r = call i32 @tree(i32 %n)
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to, align 4
  ret void
}

!air.kernel = !{!10, !11, !12, !13, !14, !15}
!air.version = !{!5}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{i32 2, i32 6, i32 0}
!10 = !{ptr @constant, !3, !4}
!11 = !{ptr @masked, !3, !4}
!12 = !{ptr @divided, !3, !4}
!13 = !{ptr @swapped, !3, !4}
!14 = !{ptr @switched, !3, !4}
!15 = !{ptr @in_a_loop, !3, !4}
