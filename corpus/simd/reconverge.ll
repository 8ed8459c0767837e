; AIR written for this project. The lanes of simdgroup 0 meet again after the inner branch, so
; simd_sum sees all 32.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @reconverge(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %lane, i32 %group) {
entry:
  %first = icmp eq i32 %group, 0
  br i1 %first, label %mine, label %done
mine:
  %few = icmp ult i32 %lane, 4
  br i1 %few, label %get, label %sum
get:
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %lane
  %x = load i32, ptr addrspace(1) %p, align 4
  br label %sum
sum:
  %v = phi i32 [ %x, %get ], [ 0, %mine ]
  %s = call i32 @air.simd_sum.u.i32(i32 %v)
  %o = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %lane
  store i32 %s, ptr addrspace(1) %o, align 4
  br label %done
done:
  ret void
}
declare i32 @air.simd_sum.u.i32(i32)

!air.kernel = !{!0}
!air.version = !{!3}
!air.compile_options = !{!4}
!0 = !{ptr @reconverge, !1, !2}
!1 = !{}
!2 = !{!10, !11, !12, !13}
!3 = !{i32 2, i32 6, i32 0}
!4 = !{!"air.compile.fast_math_disable"}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!12 = !{i32 2, !"air.thread_index_in_simdgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"lane"}
!13 = !{i32 3, !"air.simdgroup_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"group"}
