; AIR written for this project. A barrier waits until the threads that return have done their last work.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@s = internal addrspace(3) global [64 x i32] undef, align 4

; In each step of a sum, half of the threads return with the first cell as it is then.
define void @retiring(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %own = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  call void @air.wg.barrier(i32 2, i32 1)
  br label %step
step:
  %n = phi i32 [ 32, %entry ], [ %half, %add ]
  %stays = icmp ult i32 %i, %n
  br i1 %stays, label %add, label %leave
add:
  call void @air.wg.barrier(i32 2, i32 1)
  %j = add i32 %i, %n
  %other = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %j
  %a = load i32, ptr addrspace(3) %own, align 4
  %b = load i32, ptr addrspace(3) %other, align 4
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(3) %own, align 4
  call void @air.wg.barrier(i32 2, i32 1)
  %half = lshr i32 %n, 1
  br label %step
leave:
  %y = load i32, ptr addrspace(3) @s, align 4
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
}

; All threads end with one store. Those that skip the barrier make it before the others load.
define void @shared_end(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %own = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  call void @air.wg.barrier(i32 2, i32 1)
  %stays = icmp ult i32 %i, 24
  br i1 %stays, label %wait, label %end
wait:
  call void @air.wg.barrier(i32 2, i32 1)
  %j = add i32 %i, 24
  %other = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %j
  %seen = load i32, ptr addrspace(3) %other, align 4
  br label %end
end:
  %y = phi i32 [ %seen, %wait ], [ %i, %entry ]
  store i32 %y, ptr addrspace(3) %own, align 4
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
}

; The second simdgroup stores its sum and returns, and the first loads it after a barrier.
define void @summing_return(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %from, align 4
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %own = getelementptr inbounds i32, ptr addrspace(3) @s, i32 %i
  store i32 %x, ptr addrspace(3) %own, align 4
  call void @air.wg.barrier(i32 2, i32 1)
  %stays = icmp ult i32 %i, 32
  %slot = getelementptr inbounds i32, ptr addrspace(3) @s, i32 40
  br i1 %stays, label %wait, label %leave
wait:
  call void @air.wg.barrier(i32 2, i32 1)
  %seen = load i32, ptr addrspace(3) %slot, align 4
  %y = add i32 %seen, %i
  store i32 %y, ptr addrspace(1) %to, align 4
  ret void
leave:
  %sum = call i32 @air.simd_sum.u.i32(i32 %x)
  store i32 %sum, ptr addrspace(3) %own, align 4
  ret void
}

declare void @air.wg.barrier(i32, i32)
declare i32 @air.simd_sum.u.i32(i32)

!air.kernel = !{!20, !21, !22}
!air.version = !{!3}
!air.compile_options = !{!4}
!1 = !{}
!2 = !{!10, !11, !12}
!3 = !{i32 2, i32 6, i32 0}
!4 = !{!"air.compile.fast_math_disable"}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!12 = !{i32 2, !"air.thread_position_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!20 = !{ptr @retiring, !1, !2}
!21 = !{ptr @shared_end, !1, !2}
!22 = !{ptr @summing_return, !1, !2}
