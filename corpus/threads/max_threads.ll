; AIR written for this project. The default threadgroup fits the kernel's maximum of 16 threads.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @"max_threads"(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %o, i32 %i) {
entry:
%x.p = getelementptr i32, ptr addrspace(1) %a, i32 %i
%x = load i32, ptr addrspace(1) %x.p
%x.m = mul i32 %i, 1
%x.j = add i32 %x.m, 0
%x.q = getelementptr i32, ptr addrspace(1) %o, i32 %x.j
store i32 %x, ptr addrspace(1) %x.q
ret void

}
!air.kernel = !{!0}
!air.version = !{!3}
!air.compile_options = !{!5}
!0 = !{ptr @"max_threads", !1, !2, !30}
!1 = !{}
!2 = !{!10, !11, !12, !4}
!3 = !{i32 2, i32 6, i32 0}
!4 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!5 = !{!"air.compile.fast_math_disable"}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"a"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"b"}
!12 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"o"}
!30 = !{!"air.max_work_group_size", i32 16}
