; AIR written for this project. Switches and short-circuit conditions.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; Cases share blocks, fall through, and go straight to the merge, whose phi names a block twice.
define void @shared_targets(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  switch i32 %x, label %done [ i32 1, label %a  i32 5, label %a  i32 2, label %b  i32 7, label %b  i32 9, label %c  i32 3, label %d  i32 4, label %d  i32 6, label %done ]
a:
  br label %b
b:
  %u = phi i32 [ 10, %a ], [ 0, %entry ], [ 0, %entry ]
  %u2 = add i32 %u, 2
  br label %c
c:
  %v = phi i32 [ %u2, %b ], [ 0, %entry ]
  %v2 = add i32 %v, 100
  br label %done
d:
  br label %done
done:
  %r = phi i32 [ %x, %entry ], [ %x, %entry ], [ %v2, %c ], [ 7, %d ]
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

; Cases break out of the loop and continue it.
define void @in_a_loop(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %first = load i32, ptr addrspace(1) %p1, align 4
  br label %head
head:
  %x = phi i32 [ %first, %entry ], [ %rest, %head ], [ %rest, %add ]
  %s = phi i32 [ 1, %entry ], [ %s, %head ], [ %sum, %add ]
  %k = trunc i32 %x to i2
  %rest = lshr i32 %x, 2
  switch i2 %k, label %add [ i2 0, label %done  i2 1, label %head  i2 -2, label %scale ]
scale:
  %scaled = mul i32 %s, 5
  br label %add
add:
  %t = phi i32 [ %s, %head ], [ %scaled, %scale ]
  %wide = zext i2 %k to i32
  %sum = add i32 %t, %wide
  br label %head
done:
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %s, ptr addrspace(1) %p2, align 4
  ret void
}

; Negative 8-bit cases, and 64-bit cases that differ only in their upper half.
define void @selector_widths(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %byte = trunc i32 %x to i8
  switch i8 %byte, label %wide [ i8 -128, label %least  i8 -1, label %minus ]
least:
  br label %wide
minus:
  br label %wide
wide:
  %a = phi i32 [ 0, %entry ], [ 1, %least ], [ 2, %minus ]
  %long = zext i32 %x to i64
  %high = shl i64 %long, 32
  switch i64 %high, label %done [ i64 4294967296, label %one  i64 -4294967296, label %top ]
one:
  br label %done
top:
  br label %done
done:
  %b = phi i32 [ 5, %wide ], [ 3, %one ], [ 4, %top ]
  %p2 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %a, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %b, ptr addrspace(1) %p3, align 4
  ret void
}

; `(a && b) || (c && d)`: both arms have several ways in.
define void @short_circuit(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %a = trunc i32 %x to i1
  br i1 %a, label %second, label %third
second:
  %b = icmp ugt i32 %x, 5
  br i1 %b, label %yes, label %third
third:
  %two = and i32 %x, 2
  %c = icmp ne i32 %two, 0
  br i1 %c, label %fourth, label %no
fourth:
  %d = icmp ult i32 %x, 6
  br i1 %d, label %yes, label %no
yes:
  %y = phi i32 [ 10, %second ], [ 20, %fourth ]
  br label %done
no:
  %n = phi i32 [ 30, %third ], [ 40, %fourth ]
  br label %done
done:
  %r = phi i32 [ %y, %yes ], [ %n, %no ]
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

!air.kernel = !{!5, !6, !7, !8}
!air.version = !{!9}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @shared_targets, !3, !4}
!6 = !{ptr @in_a_loop, !3, !4}
!7 = !{ptr @selector_widths, !3, !4}
!8 = !{ptr @short_circuit, !3, !4}
!9 = !{i32 2, i32 6, i32 0}
