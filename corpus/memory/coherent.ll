; AIR written for this project. A load and a store of coherent(device) memory.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @coherent_load(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %v = call i32 @air.load.device_coherent.i32.p1i32(ptr addrspace(1) %p)
  %o = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  call void @air.store.device_coherent.i32.p1i32(i32 %v, ptr addrspace(1) %o)
  ret void
}
declare i32 @air.load.device_coherent.i32.p1i32(ptr addrspace(1))
declare void @air.store.device_coherent.i32.p1i32(i32, ptr addrspace(1))

!air.kernel = !{!0}
!air.version = !{!3}
!air.compile_options = !{!4}
!0 = !{ptr @coherent_load, !1, !2}
!1 = !{}
!2 = !{!10, !11, !12}
!3 = !{i32 2, i32 6, i32 0}
!4 = !{!"air.compile.fast_math_disable"}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!12 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
