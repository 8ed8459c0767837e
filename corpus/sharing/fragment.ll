; AIR written for this project. A fragment function whose second buffer may be absent.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; return tint != color ? *color * *tint : *color
define <4 x float> @tinted(ptr addrspace(1) "air-buffer-no-alias" %color, ptr addrspace(1) "air-buffer-no-alias" %tint) {
  %c = load <4 x float>, ptr addrspace(1) %color, align 16
  %t = load <4 x float>, ptr addrspace(1) %tint, align 16
  %product = fmul <4 x float> %c, %t
  %given = icmp ne ptr addrspace(1) %tint, %color
  %r = select i1 %given, <4 x float> %product, <4 x float> %c
  ret <4 x float> %r
}

!air.fragment = !{!0}
!air.version = !{!4}
!air.compile_options = !{!5}
!0 = !{ptr @tinted, !{!1}, !{!2, !3}}
!1 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4"}
!2 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"color"}
!3 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"tint"}
!4 = !{i32 2, i32 6, i32 0}
!5 = !{!"air.compile.fast_math_disable"}
