; AIR written for this project. Helper functions.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%struct.Pair = type { i32, <2 x i16> }

define internal fastcc { i32, i32 } @divide(i32 %n, i32 %d) noinline {
entry:
  %zero = icmp eq i32 %d, 0
  br i1 %zero, label %none, label %some
none:
  ret { i32, i32 } { i32 -1, i32 -1 }
some:
  %q = udiv i32 %n, %d
  %r = urem i32 %n, %d
  %half = insertvalue { i32, i32 } undef, i32 %q, 0
  %both = insertvalue { i32, i32 } %half, i32 %r, 1
  ret { i32, i32 } %both
}

define internal void @make(ptr sret(%struct.Pair) %result, i32 %x) noinline optnone {
  %both = call fastcc { i32, i32 } @divide(i32 1000, i32 %x)
  %q = extractvalue { i32, i32 } %both, 0
  %r = extractvalue { i32, i32 } %both, 1
  store i32 %q, ptr %result, align 4
  %halves = bitcast i32 %r to <2 x i16>
  %p1 = getelementptr inbounds <2 x i16>, ptr %result, i32 1
  store <2 x i16> %halves, ptr %p1, align 4
  ret void
}

define linkonce_odr i32 @spoil(ptr byval(%struct.Pair) %copy) {
  %old = load i32, ptr %copy, align 4
  store i32 77, ptr %copy, align 4
  %p2 = getelementptr inbounds i32, ptr %copy, i32 1
  %r = load i32, ptr %p2, align 4
  %sum = add i32 %old, %r
  ret i32 %sum
}

; Results come back as aggregates and through `sret`. A change to a `byval` copy stays in it.
define weak_odr void @helpers(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %pair = alloca %struct.Pair, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  call void @make(ptr sret(%struct.Pair) %pair, i32 %x)
  %sum = call i32 @spoil(ptr byval(%struct.Pair) %pair)
  %q = load i32, ptr %pair, align 4
  %p2 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %q, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [2 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %sum, ptr addrspace(1) %p3, align 4
  ret void
}

!air.kernel = !{!5}
!air.version = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @helpers, !3, !4}
!6 = !{i32 2, i32 6, i32 0}
