; AIR written for this project. In Metal it would read:
;
;   constant float slope [[function_constant(0)]];
;   kernel void leaky(device float *data [[buffer(0)]], uint i [[thread_position_in_grid]]) {
;       float x = data[i];
;       if (x < 0) x *= slope;
;       data[i] = x;
;   }
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@slope.MTL_FC_INIT_0_f = internal addrspace(2) externally_initialized constant float undef, section "air.fc_initializer", align 4
@slope = internal addrspace(2) global float undef, align 4
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %given = load float, ptr addrspace(2) @slope.MTL_FC_INIT_0_f, align 4
  store float %given, ptr addrspace(2) @slope, align 4
  ret void
}

define void @leaky(ptr addrspace(1) %data, i32 %i) {
start:
  %index = zext i32 %i to i64
  %p = getelementptr inbounds float, ptr addrspace(1) %data, i64 %index
  %x = load float, ptr addrspace(1) %p, align 4
  %negative = fcmp olt float %x, 0.0
  br i1 %negative, label %scale, label %done

scale:
  %slope = load float, ptr addrspace(2) @slope, align 4
  %scaled = fmul float %x, %slope
  br label %done

done:
  %y = phi float [ %scaled, %scale ], [ %x, %start ]
  store float %y, ptr addrspace(1) %p, align 4
  ret void
}

!air.kernel = !{!0}
!air.function_constants = !{!5}
!air.version = !{!6}

!0 = !{ptr @leaky, !1, !2}
!1 = !{}
!2 = !{!3, !4}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"float", !"air.arg_name", !"data"}
!4 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!5 = !{ptr addrspace(2) @slope.MTL_FC_INIT_0_f, !"float", !"slope", i32 0, i1 true}
!6 = !{i32 2, i32 6, i32 0}
