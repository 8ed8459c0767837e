; AIR written for this project. Loops, each thread with its own trip count.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; Each exit has its own block, which uses a value from inside the loop.
define void @three_exits(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %first = load i32, ptr addrspace(1) %p1, align 4
  br label %head
head:
  %x = phi i32 [ %first, %entry ], [ %next, %step ]
  %n = phi i32 [ 0, %entry ], [ %more, %step ]
  %small = icmp ule i32 %x, 1
  br i1 %small, label %done, label %test
test:
  %rest = urem i32 %x, 7
  %whole = icmp eq i32 %rest, 0
  br i1 %whole, label %seven, label %step
step:
  %odd = trunc i32 %x to i1
  %thrice = mul i32 %x, 3
  %up = add i32 %thrice, 1
  %down = lshr i32 %x, 1
  %next = select i1 %odd, i32 %up, i32 %down
  %more = add i32 %n, 1
  %tired = icmp eq i32 %more, 12
  br i1 %tired, label %late, label %head
seven:
  %a = add i32 %x, 1000
  br label %done
late:
  %b = add i32 %next, 2000
  br label %done
done:
  %r = phi i32 [ %n, %head ], [ %a, %seven ], [ %b, %late ]
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

; The inner loop leaves both loops, or goes on with the outer one in two ways.
define void @break_two_levels(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  br label %outer
outer:
  %a = phi i32 [ 1, %entry ], [ %a1, %latch ]
  %s0 = phi i32 [ 0, %entry ], [ %s3, %latch ]
  br label %inner
inner:
  %b = phi i32 [ 0, %outer ], [ %b1, %third ]
  %s = phi i32 [ %s0, %outer ], [ %s1, %third ]
  %ab = mul i32 %a, %b
  %s1 = add i32 %s, %ab
  %over = icmp ugt i32 %s1, %x
  br i1 %over, label %found, label %second
second:
  %b1 = add i32 %b, 1
  %same = icmp eq i32 %b1, %a
  br i1 %same, label %latch, label %third
third:
  %s2 = add i32 %s1, 1
  %three = icmp eq i32 %b1, 3
  br i1 %three, label %latch, label %inner
latch:
  %s3 = phi i32 [ %s1, %second ], [ %s2, %third ]
  %a1 = add i32 %a, 1
  %go = icmp ult i32 %a1, 6
  br i1 %go, label %outer, label %done
found:
  %h = mul i32 %s1, 100
  %t = mul i32 %a, 10
  %ht = add i32 %h, %t
  %all = add i32 %ht, %b
  br label %done
done:
  %r = phi i32 [ %s3, %latch ], [ %all, %found ]
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

; Phis read one another, and their old values are used after the loop.
define void @rotating_phis(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %trips = and i32 %x, 7
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 20, %entry ], [ %c, %loop ]
  %c = phi i32 [ 300, %entry ], [ %a, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %n1 = add i32 %n, 1
  %go = icmp ult i32 %n, %trips
  br i1 %go, label %loop, label %done
done:
  %p2 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %a, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %b, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %n, ptr addrspace(1) %p4, align 4
  ret void
}

define void @two_latches(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %first = load i32, ptr addrspace(1) %p1, align 4
  br label %head
head:
  %x = phi i32 [ %first, %entry ], [ %less, %odd ], [ %half, %even ]
  %s = phi i32 [ 0, %entry ], [ %plus, %odd ], [ %times, %even ]
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %done, label %body
body:
  %low = trunc i32 %x to i1
  br i1 %low, label %odd, label %even
odd:
  %less = sub i32 %x, 1
  %plus = add i32 %s, 1
  br label %head
even:
  %half = lshr i32 %x, 1
  %times = mul i32 %s, 3
  br label %head
done:
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %s, ptr addrspace(1) %p2, align 4
  ret void
}

; One return stores nothing, and one lies inside a loop. One block is dead, and one unreachable.
define void @early_returns(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %skip = icmp eq i32 %x, 3
  br i1 %skip, label %nothing, label %check
nothing:
  ret void
check:
  %never = icmp ugt i32 %x, 1000
  br i1 %never, label %broken, label %loop
broken:
  unreachable
dead:
  br label %loop
loop:
  %n = phi i32 [ 1, %check ], [ %n1, %latch ], [ 5, %dead ]
  %square = mul i32 %n, %n
  %over = icmp ugt i32 %square, %x
  br i1 %over, label %found, label %latch
found:
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %n, ptr addrspace(1) %p2, align 4
  ret void
latch:
  %n1 = add i32 %n, 1
  %go = icmp ult i32 %n1, 9
  br i1 %go, label %loop, label %done
done:
  %p3 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 99, ptr addrspace(1) %p3, align 4
  ret void
}

!air.kernel = !{!5, !6, !7, !8, !9}
!air.version = !{!10}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @three_exits, !3, !4}
!6 = !{ptr @break_two_levels, !3, !4}
!7 = !{ptr @rotating_phis, !3, !4}
!8 = !{ptr @two_latches, !3, !4}
!9 = !{ptr @early_returns, !3, !4}
!10 = !{i32 2, i32 6, i32 0}
