; Inspects an instance acceleration structure, through the buffer that stands in for it.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @children(ptr addrspace(1) %scene, ptr addrspace(1) %out, i32 %i) {
  %count = call i32 @air.get_instance_count_instance_acceleration_structure(ptr addrspace(1) %scene)
  %inside = icmp ult i32 %i, %count
  br i1 %inside, label %copy, label %done
copy:
  %child = call ptr addrspace(1) @air.get_primitive_acceleration_structure_instance_acceleration_structure(ptr addrspace(1) %scene, i32 %i)
  %bits = ptrtoint ptr addrspace(1) %child to i64
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %i
  store i64 %bits, ptr addrspace(1) %to, align 8
  br label %done
done:
  ret void
}

define void @stored_child(ptr addrspace(1) %scene, ptr addrspace(1) %out) {
  %child = call ptr addrspace(1) @air.get_primitive_acceleration_structure_instance_acceleration_structure(ptr addrspace(1) %scene, i32 1)
  store ptr addrspace(1) %child, ptr addrspace(1) %out, align 8
  ret void
}

declare i32 @air.get_instance_count_instance_acceleration_structure(ptr addrspace(1))
declare ptr addrspace(1) @air.get_primitive_acceleration_structure_instance_acceleration_structure(ptr addrspace(1), i32)

!air.kernel = !{!5, !7}
!air.version = !{!8}
!air.compile_options = !{!9, !10}

!0 = !{}
!1 = !{i32 0, !"air.instance_acceleration_structure", !"air.location_index", i32 2, i32 1, !"air.read", !"air.arg_type_name", !"acceleration_structure<instancing>", !"air.arg_name", !"scene"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"ulong", !"air.arg_name", !"out"}
!3 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{!1, !2, !3}
!5 = !{ptr @children, !0, !4}
!6 = !{!1, !2}
!7 = !{ptr @stored_child, !0, !6}
!8 = !{i32 2, i32 5, i32 0}
!9 = !{!"air.compile.denorms_disable"}
!10 = !{!"air.compile.fast_math_disable"}
