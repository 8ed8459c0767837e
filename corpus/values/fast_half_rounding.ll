; AIR written for this project. With fast math, floats and halves round alike: to the nearest even.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @rte_half_only(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = load float, ptr addrspace(1) %in, align 4
  %y = fmul fast float %x, %x
  %h = fptrunc float %y to half
  store half %h, ptr addrspace(1) %out, align 2
  ret void
}

!air.kernel = !{!0}
!air.version = !{!3}
!air.compile_options = !{!4}
!0 = !{ptr @rte_half_only, !1, !2}
!1 = !{}
!2 = !{!10, !11}
!3 = !{i32 2, i32 6, i32 0}
!4 = !{!"air.compile.fast_math_enable"}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"half", !"air.arg_name", !"out"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"in"}
