; Vertex functions that index short tables, so that most vertex ids and inputs overrun them.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@corners = internal addrspace(2) constant [3 x <2 x float>] [<2 x float> <float -1.0, float -1.0>, <2 x float> <float 3.0, float -1.0>, <2 x float> <float -1.0, float 3.0>], align 8
@order = internal addrspace(2) constant [6 x i16] [i16 0, i16 1, i16 2, i16 2, i16 1, i16 3], align 2
@square = internal addrspace(2) constant [4 x <4 x float>] [<4 x float> <float -1.0, float -1.0, float 0.0, float 1.0>, <4 x float> <float 1.0, float -1.0, float 0.0, float 1.0>, <4 x float> <float -1.0, float 1.0, float 0.0, float 1.0>, <4 x float> <float 1.0, float 1.0, float 0.0, float 1.0>], align 16
@eyes = internal addrspace(2) constant [2 x <4 x float>] [<4 x float> <float -0.25, float 0.0, float 0.0, float 0.0>, <4 x float> <float 0.25, float 0.0, float 0.0, float 0.0>], align 16

; float4(corners[v], 0, 1)
define <4 x float> @triangle(i32 %v) {
  %at = zext i32 %v to i64
  %p = getelementptr inbounds [3 x <2 x float>], ptr addrspace(2) @corners, i64 0, i64 %at
  %xy = load <2 x float>, ptr addrspace(2) %p, align 8
  %all = shufflevector <2 x float> %xy, <2 x float> <float 0.0, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x float> %all
}

; square[order[v]] + eyes[instance]
define <4 x float> @quad_for_each_eye(i32 %v, i32 %instance) {
  %to.corner = getelementptr inbounds i16, ptr addrspace(2) @order, i32 %v
  %corner = load i16, ptr addrspace(2) %to.corner, align 2
  %to.place = getelementptr inbounds <4 x float>, ptr addrspace(2) @square, i16 %corner
  %place = load <4 x float>, ptr addrspace(2) %to.place, align 16
  %to.eye = getelementptr inbounds <4 x float>, ptr addrspace(2) @eyes, i32 %instance
  %eye = load <4 x float>, ptr addrspace(2) %to.eye, align 16
  %sum = fadd <4 x float> %place, %eye
  ret <4 x float> %sum
}

; float4(xs[v], ys[v], 0, 1), where the tables are vectors.
define <4 x float> @strip_in_vectors(i32 %v) {
  %x = extractelement <4 x float> <float -1.0, float 1.0, float -1.0, float 1.0>, i32 %v
  %y = extractelement <4 x float> <float -1.0, float -1.0, float 1.0, float 1.0>, i32 %v
  %one = insertelement <4 x float> <float 0.0, float 0.0, float 0.0, float 1.0>, float %x, i32 0
  %two = insertelement <4 x float> %one, float %y, i32 1
  ret <4 x float> %two
}

; bones.of[a.x] + bones.of[a.y] + bones.of[b.x] + bones.of[b.y], from a table of two.
define <4 x float> @skinned(<2 x i32> %a, <2 x i32> %b, ptr addrspace(2) %bones) {
  %i = extractelement <2 x i32> %a, i32 0
  %j = extractelement <2 x i32> %a, i32 1
  %k = extractelement <2 x i32> %b, i32 0
  %l = extractelement <2 x i32> %b, i32 1
  %to.i = getelementptr inbounds <4 x float>, ptr addrspace(2) %bones, i32 %i
  %to.j = getelementptr inbounds <4 x float>, ptr addrspace(2) %bones, i32 %j
  %to.k = getelementptr inbounds <4 x float>, ptr addrspace(2) %bones, i32 %k
  %to.l = getelementptr inbounds <4 x float>, ptr addrspace(2) %bones, i32 %l
  %bone.i = load <4 x float>, ptr addrspace(2) %to.i, align 16
  %bone.j = load <4 x float>, ptr addrspace(2) %to.j, align 16
  %bone.k = load <4 x float>, ptr addrspace(2) %to.k, align 16
  %bone.l = load <4 x float>, ptr addrspace(2) %to.l, align 16
  %first = fadd <4 x float> %bone.i, %bone.j
  %second = fsub <4 x float> %bone.k, %bone.l
  %sum = fadd <4 x float> %first, %second
  ret <4 x float> %sum
}

; *(device float4 *)((device char *)data + layout.p + v * layout.q)
define <4 x float> @pulled_by_bytes(i32 %v, ptr addrspace(1) %data, ptr addrspace(2) %layout) {
  %start = load i32, ptr addrspace(2) %layout, align 4
  %to.step = getelementptr inbounds i32, ptr addrspace(2) %layout, i32 1
  %step = load i32, ptr addrspace(2) %to.step, align 4
  %far = mul i32 %v, %step
  %byte = add i32 %start, %far
  %p = getelementptr inbounds i8, ptr addrspace(1) %data, i32 %byte
  %place = load <4 x float>, ptr addrspace(1) %p, align 16
  ret <4 x float> %place
}

; square[ids[v] - layout.p] + eyes[v / layout.q]
define <4 x float> @pulled_by_index(i32 %v, ptr addrspace(1) %ids, ptr addrspace(2) %layout) {
  %first = load i32, ptr addrspace(2) %layout, align 4
  %to.count = getelementptr inbounds i32, ptr addrspace(2) %layout, i32 1
  %count = load i32, ptr addrspace(2) %to.count, align 4
  %to.id = getelementptr inbounds i32, ptr addrspace(1) %ids, i32 %v
  %id = load i32, ptr addrspace(1) %to.id, align 4
  %corner = sub i32 %id, %first
  %to.place = getelementptr inbounds <4 x float>, ptr addrspace(2) @square, i32 %corner
  %place = load <4 x float>, ptr addrspace(2) %to.place, align 16
  %side = udiv i32 %v, %count
  %to.eye = getelementptr inbounds <4 x float>, ptr addrspace(2) @eyes, i32 %side
  %eye = load <4 x float>, ptr addrspace(2) %to.eye, align 16
  %sum = fadd <4 x float> %place, %eye
  ret <4 x float> %sum
}

; layout.p == 3 ? square[v] : float4(0.5). The table must be reached, and not only avoided.
define <4 x float> @table_in_one_mode(i32 %v, ptr addrspace(2) %layout) {
entry:
  %mode = load i32, ptr addrspace(2) %layout, align 4
  %is.square = icmp eq i32 %mode, 3
  br i1 %is.square, label %look.up, label %plain
look.up:
  %p = getelementptr inbounds <4 x float>, ptr addrspace(2) @square, i32 %v
  %place = load <4 x float>, ptr addrspace(2) %p, align 16
  ret <4 x float> %place
plain:
  ret <4 x float> <float 0.5, float 0.5, float 0.5, float 0.5>
}

; square[mesh.corner[v]] * mesh.scale, where `struct Mesh { float scale; uint corner[1]; }` stands for
; any number of corners.
define <4 x float> @open_ended(i32 %v, ptr addrspace(2) %mesh) {
  %scale = load float, ptr addrspace(2) %mesh, align 4
  %to.corner = getelementptr inbounds { float, [1 x i32] }, ptr addrspace(2) %mesh, i32 0, i32 1, i32 %v
  %corner = load i32, ptr addrspace(2) %to.corner, align 4
  %to.place = getelementptr inbounds <4 x float>, ptr addrspace(2) @square, i32 %corner
  %place = load <4 x float>, ptr addrspace(2) %to.place, align 16
  %one = insertelement <4 x float> poison, float %scale, i32 0
  %all = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  %scaled = fmul <4 x float> %place, %all
  ret <4 x float> %scaled
}

!air.vertex = !{!0, !1, !2, !3, !4, !5, !6, !21}
!air.version = !{!9}
!0 = !{ptr @triangle, !7, !{!10}}
!1 = !{ptr @quad_for_each_eye, !7, !{!10, !11}}
!2 = !{ptr @strip_in_vectors, !7, !{!10}}
!3 = !{ptr @skinned, !7, !{!12, !13, !14}}
!4 = !{ptr @pulled_by_bytes, !7, !{!10, !16, !18}}
!5 = !{ptr @pulled_by_index, !7, !{!10, !17, !18}}
!6 = !{ptr @table_in_one_mode, !7, !{!10, !19}}
!7 = !{!8}
!8 = !{!"air.position", !"air.arg_type_name", !"float4"}
!9 = !{i32 2, i32 6, i32 0}
!10 = !{i32 0, !"air.vertex_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"v"}
!11 = !{i32 1, !"air.instance_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"instance"}
!12 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"uint2", !"air.arg_name", !"a"}
!13 = !{i32 1, !"air.vertex_input", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"uint2", !"air.arg_name", !"b"}
!14 = !{i32 2, !"air.buffer", !"air.buffer_size", i32 32, !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !15, !"air.arg_type_size", i32 32, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"Bones", !"air.arg_name", !"bones"}
!15 = !{i32 0, i32 16, i32 2, !"float4", !"of"}
!16 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 16, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"float4", !"air.arg_name", !"data"}
!17 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"ids"}
!18 = !{i32 2, !"air.buffer", !"air.buffer_size", i32 8, !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !20, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"Layout", !"air.arg_name", !"layout"}
!19 = !{i32 1, !"air.buffer", !"air.buffer_size", i32 8, !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !20, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"Layout", !"air.arg_name", !"layout"}
!20 = !{i32 0, i32 4, i32 0, !"uint", !"p", i32 4, i32 4, i32 0, !"uint", !"q"}
!21 = !{ptr @open_ended, !7, !{!10, !22}}
!22 = !{i32 1, !"air.buffer", !"air.buffer_size", i32 8, !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !23, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"Mesh", !"air.arg_name", !"mesh"}
!23 = !{i32 0, i32 4, i32 0, !"float", !"scale", i32 4, i32 4, i32 1, !"uint", !"corner"}
