; AIR written for this project. Two simdgroups swap values, each waiting at its own barrier.
;   if (i < 32) { s[i] = 2 * i; barrier; out[i] = s[i + 32]; }
;   else        { s[i] = 3 * i; barrier; out[i] = s[i - 32] + 1; }
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v28-apple-macosx26.0.0"

@s = internal addrspace(3) global [64 x i32] undef, align 4

define void @rival_barriers(ptr addrspace(1) %out, i32 %i) {
entry:
  %own = getelementptr i32, ptr addrspace(3) @s, i32 %i
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %is_first = icmp ult i32 %i, 32
  br i1 %is_first, label %first, label %second
first:
  %twice = mul i32 %i, 2
  store i32 %twice, ptr addrspace(3) %own
  %above = getelementptr i32, ptr addrspace(3) %own, i32 32
  call void @air.wg.barrier(i32 2, i32 1)
  %x = load i32, ptr addrspace(3) %above
  store i32 %x, ptr addrspace(1) %to
  ret void
second:
  %thrice = mul i32 %i, 3
  store i32 %thrice, ptr addrspace(3) %own
  %below = getelementptr i32, ptr addrspace(3) %own, i32 -32
  call void @air.wg.barrier(i32 2, i32 1)
  %y = load i32, ptr addrspace(3) %below
  %more = add i32 %y, 1
  store i32 %more, ptr addrspace(1) %to
  ret void
}

declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!0}
!0 = !{ptr @rival_barriers, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
