; AIR written for this project. Typed pointers with casts, a typed memcpy, and a reference to a
; struct.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v23-apple-macosx11.0.0"

%struct.Params = type { i32, [2 x i16] }

define void @scale_bytes(i32 addrspace(1)* %out, %struct.Params addrspace(2)* %params, i16 %i) {
entry:
  %copy = alloca %struct.Params, align 4
  %to = bitcast %struct.Params* %copy to i8*
  %from = bitcast %struct.Params addrspace(2)* %params to i8 addrspace(2)*
  call void @llvm.memcpy.p0i8.p2i8.i64(i8* align 4 %to, i8 addrspace(2)* align 4 %from, i64 8, i1 false)
  %limit = getelementptr inbounds %struct.Params, %struct.Params* %copy, i64 0, i32 0
  %count = load i32, i32* %limit, align 4
  %index = zext i16 %i to i32
  %inside = icmp ult i32 %index, %count
  br i1 %inside, label %body, label %done
body:
  %odd = and i32 %index, 1
  %factor = getelementptr inbounds %struct.Params, %struct.Params* %copy, i64 0, i32 1, i32 %odd
  %scale = load i16, i16* %factor, align 2
  %shorts = bitcast i32 addrspace(1)* %out to i16 addrspace(1)*
  %place = getelementptr inbounds i16, i16 addrspace(1)* %shorts, i32 %index
  %product = mul i16 %i, %scale
  store i16 %product, i16 addrspace(1)* %place, align 2
  br label %done
done:
  ret void
}

declare void @llvm.memcpy.p0i8.p2i8.i64(i8*, i8 addrspace(2)*, i64, i1)

!air.kernel = !{!6}
!air.version = !{!7}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 3, i32 1, !"air.read", !"air.struct_type_info", !90, !"air.arg_type_name", !"Params", !"air.arg_name", !"params"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"ushort", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{!"air.max_work_group_size", i32 64}
!6 = !{void (i32 addrspace(1)*, %struct.Params addrspace(2)*, i16)* @scale_bytes, !3, !4, !5}
!7 = !{i32 2, i32 3, i32 0}
!90 = !{i32 0, i32 4, i32 0, !"uint", !"count", i32 4, i32 2, i32 2, !"ushort", !"scales"}
