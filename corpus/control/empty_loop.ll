; AIR written for this project. A loop that leaves in its first test, whose body would store beyond
; its array, and then a loop of the same shape that does run.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @empty_loop(ptr addrspace(1) %out, i32 %id) {
entry:
  %cells = alloca [4 x i32], align 4
  br label %never

never:
  %i = phi i32 [ 0, %entry ], [ %i.next, %beyond ]
  %past = icmp sgt i32 %i, -1
  %item = select i1 %past, { i32, i8 } zeroinitializer, { i32, i8 } { i32 0, i8 1 }
  %has = extractvalue { i32, i8 } %item, 1
  %none = icmp eq i8 %has, 0
  br i1 %none, label %fill, label %beyond

beyond:
  %far = add i32 %i, 63
  %p = getelementptr i32, ptr %cells, i32 %far
  store i32 0, ptr %p, align 4
  %i.next = add i32 %i, 64
  br label %never

fill:
  %k = phi i32 [ 0, %never ], [ %k.next, %step ]
  %full = icmp sgt i32 %k, 3
  br i1 %full, label %done, label %step

step:
  %q = getelementptr i32, ptr %cells, i32 %k
  %k.next = add i32 %k, 1
  %square = mul i32 %k.next, %k.next
  store i32 %square, ptr %q, align 4
  br label %fill

done:
  %which = and i32 %id, 3
  %from = getelementptr i32, ptr %cells, i32 %which
  %v = load i32, ptr %from, align 4
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %v, ptr addrspace(1) %to, align 4
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @empty_loop, !1, !2}
!1 = !{}
!2 = !{!3, !4}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!4 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}
