; AIR written for this project. Cycles with several entries.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; Each entry is also an exit.
define void @two_entries(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %odd = trunc i32 %x to i1
  br i1 %odd, label %a, label %b
a:
  %xa = phi i32 [ %x, %entry ], [ %xb1, %b ]
  %sa = phi i32 [ 0, %entry ], [ %sb1, %b ]
  %twice = shl i32 %sa, 1
  %sa1 = or i32 %twice, 1
  %xa1 = lshr i32 %xa, 1
  %enda = icmp eq i32 %xa1, 0
  br i1 %enda, label %done, label %b
b:
  %xb = phi i32 [ %x, %entry ], [ %xa1, %a ]
  %sb = phi i32 [ 0, %entry ], [ %sa1, %a ]
  %sb1 = add i32 %sb, 10
  %xb1 = lshr i32 %xb, 1
  %marked = add i32 %sb1, 5000
  %endb = icmp eq i32 %xb1, 0
  br i1 %endb, label %done, label %a
done:
  %r = phi i32 [ %sa1, %a ], [ %marked, %b ]
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

; A switch jumps into an unrolled loop that walks a pointer, and the whole lies in another loop.
define void @duffs_device(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %n = add i32 %i, 1
  %end = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %n
  %phase = urem i32 %n, 3
  br label %again
again:
  %round = phi i1 [ true, %entry ], [ false, %after ]
  %s = phi i32 [ 0, %entry ], [ %sc1, %after ]
  switch i32 %phase, label %a [ i32 2, label %b  i32 1, label %c ]
a:
  %pa = phi ptr addrspace(1) [ %in, %again ], [ %pc1, %c ]
  %sa = phi i32 [ %s, %again ], [ %sc1, %c ]
  %xa = load i32, ptr addrspace(1) %pa, align 4
  %sa1 = add i32 %sa, %xa
  %pa1 = getelementptr inbounds i32, ptr addrspace(1) %pa, i32 1
  br label %b
b:
  %pb = phi ptr addrspace(1) [ %in, %again ], [ %pa1, %a ]
  %sb = phi i32 [ %s, %again ], [ %sa1, %a ]
  %xb = load i32, ptr addrspace(1) %pb, align 4
  %xb2 = mul i32 %xb, 2
  %sb1 = add i32 %sb, %xb2
  %pb1 = getelementptr inbounds i32, ptr addrspace(1) %pb, i32 1
  br label %c
c:
  %pc = phi ptr addrspace(1) [ %in, %again ], [ %pb1, %b ]
  %sc = phi i32 [ %s, %again ], [ %sb1, %b ]
  %xc = load i32, ptr addrspace(1) %pc, align 4
  %xc3 = mul i32 %xc, 3
  %sc1 = add i32 %sc, %xc3
  %pc1 = getelementptr inbounds i32, ptr addrspace(1) %pc, i32 1
  %more = icmp ne ptr addrspace(1) %pc1, %end
  br i1 %more, label %a, label %after
after:
  br i1 %round, label %again, label %done
done:
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %sc1, ptr addrspace(1) %p1, align 4
  ret void
}

!air.kernel = !{!5, !6}
!air.version = !{!7}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @two_entries, !3, !4}
!6 = !{ptr @duffs_device, !3, !4}
!7 = !{i32 2, i32 6, i32 0}
