; AIR written for this project. Typed pointers, numbered values, no address space in the metadata,
; and atomics without the volatile operand.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64-apple-macosx10.11.0"

%struct.Counter = type { i32 }

@bits = internal addrspace(3) global %struct.Counter undef, align 4

define void @histogram(%struct.Counter addrspace(1)* %out, i32 addrspace(1)* %in, i32 %i) {
  %1 = zext i32 %i to i64
  %2 = getelementptr inbounds i32, i32 addrspace(1)* %in, i64 %1
  %3 = load i32, i32 addrspace(1)* %2, align 4
  %4 = and i32 %3, 3
  %5 = getelementptr inbounds %struct.Counter, %struct.Counter addrspace(1)* %out, i32 %4, i32 0
  %6 = tail call i32 @air.atomic.global.add.u.i32(i32 addrspace(1)* %5, i32 1, i32 0, i32 2)
  %7 = getelementptr inbounds %struct.Counter, %struct.Counter addrspace(1)* %out, i64 4, i32 0
  %8 = tail call i32 @air.atomic.global.max.u.i32(i32 addrspace(1)* %7, i32 %3, i32 0, i32 2)
  %9 = icmp eq i32 %i, 0
  br i1 %9, label %clear, label %join
clear:
  store i32 0, i32 addrspace(3)* getelementptr inbounds (%struct.Counter, %struct.Counter addrspace(3)* @bits, i64 0, i32 0), align 4
  br label %join
join:
  tail call void @air.wg.barrier(i32 2, i32 1)
  %10 = tail call i32 @air.atomic.local.or.u.i32(i32 addrspace(3)* bitcast (%struct.Counter addrspace(3)* @bits to i32 addrspace(3)*), i32 %3, i32 0, i32 1)
  tail call void @air.wg.barrier(i32 2, i32 1)
  br i1 %9, label %publish, label %done
publish:
  %11 = load i32, i32 addrspace(3)* bitcast (%struct.Counter addrspace(3)* @bits to i32 addrspace(3)*), align 4
  %12 = getelementptr inbounds %struct.Counter, %struct.Counter addrspace(1)* %out, i64 5, i32 0
  %13 = tail call i32 @air.atomic.global.xchg.i32(i32 addrspace(1)* %12, i32 %11, i32 0, i32 2)
  br label %done
done:
  ret void
}

declare i32 @air.atomic.global.add.u.i32(i32 addrspace(1)*, i32, i32, i32)
declare i32 @air.atomic.global.max.u.i32(i32 addrspace(1)*, i32, i32, i32)
declare void @air.wg.barrier(i32, i32)
declare i32 @air.atomic.local.or.u.i32(i32 addrspace(3)*, i32, i32, i32)
declare i32 @air.atomic.global.xchg.i32(i32 addrspace(1)*, i32, i32, i32)

!air.kernel = !{!5}
!air.version = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"atomic_uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{void (%struct.Counter addrspace(1)*, i32 addrspace(1)*, i32)* @histogram, !3, !4}
!6 = !{i32 1, i32 8, i32 0}
