; AIR written for this project. Thread 0 loads a volatile flag anew on each trip, until thread 32 sets it.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @volatile_spin(ptr addrspace(1) %out, ptr addrspace(1) %flag, i32 %i) {
entry:
  switch i32 %i, label %done [ i32 0, label %spin  i32 32, label %delay ]
delay:
  %d = phi i32 [ 0, %entry ], [ %d1, %delay ]
  %h = phi i32 [ 1, %entry ], [ %h2, %delay ]
  %h1 = mul i32 %h, %h
  %h2 = add i32 %h1, 12345
  %d1 = add i32 %d, 1
  %more = icmp ult i32 %d1, 5000
  br i1 %more, label %delay, label %set
set:
  %nz = or i32 %h2, 1
  store volatile i32 %nz, ptr addrspace(1) %flag, align 4
  br label %done
spin:
  %n = phi i32 [ 0, %entry ], [ %n1, %spin ]
  %v = load volatile i32, ptr addrspace(1) %flag, align 4
  %n1 = add i32 %n, 1
  %zero = icmp eq i32 %v, 0
  %patient = icmp ult i32 %n1, 60000
  %again = and i1 %zero, %patient
  br i1 %again, label %spin, label %seen
seen:
  %r = select i1 %zero, i32 0, i32 1
  store i32 %r, ptr addrspace(1) %out, align 4
  br label %done
done:
  ret void
}

!air.kernel = !{!0}
!air.version = !{!3}
!air.compile_options = !{!4}
!0 = !{ptr @volatile_spin, !1, !2}
!1 = !{}
!2 = !{!10, !11, !12}
!3 = !{i32 2, i32 6, i32 0}
!4 = !{!"air.compile.fast_math_disable"}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"flag"}
!12 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
