; AIR written for this project. As Mojo writes them, simdgroup matrices and plain vectors of 64 floats have one
; type, and both stand in arrays, phis, selects and splats.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @arrays_and_splats(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %tiles = alloca [2 x <64 x float>], align 256
  %m = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1(ptr addrspace(1) %in, <2 x i64> splat (i64 8), <2 x i64> <i64 1, i64 8>, <2 x i64> zeroinitializer)
  store <64 x float> %m, ptr %tiles, align 256
  %second = getelementptr <64 x float>, ptr %tiles, i64 1
  store <64 x float> splat (float 2.0), ptr %second, align 4
  br label %loop
loop:
  %sum = phi <64 x float> [ splat (float 1.0), %entry ], [ %next, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %at = getelementptr <64 x float>, ptr %tiles, i32 %n
  %tile = load <64 x float>, ptr %at, align 256
  %is.first = icmp eq i32 %n, 0
  %right = select i1 %is.first, <64 x float> splat (float 3.0), <64 x float> %m
  %next = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float> %tile, <64 x float> %right, <64 x float> %sum)
  %n1 = add i32 %n, 1
  br i1 %is.first, label %loop, label %done
done:
  %r = extractelement <64 x float> %next, i64 1
  %out.at = getelementptr float, ptr addrspace(1) %out, i32 %i
  store float %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; The vector is turned by one element in each trip, and takes a cell of the matrix.
define void @beside_a_plain_vector(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
entry:
  %m = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1(ptr addrspace(1) %in, <2 x i64> splat (i64 8), <2 x i64> <i64 1, i64 8>, <2 x i64> zeroinitializer)
  %cell = extractelement <64 x float> %m, i64 0
  br label %loop
loop:
  %list = phi <64 x float> [ splat (float -1.0), %entry ], [ %turned, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %pushed = insertelement <64 x float> %list, float %cell, i64 0
  %is.first = icmp eq i32 %n, 0
  %chosen = select i1 %is.first, <64 x float> %pushed, <64 x float> %list
  %turned = shufflevector <64 x float> %chosen, <64 x float> poison, <64 x i32> <i32 63, i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31, i32 32, i32 33, i32 34, i32 35, i32 36, i32 37, i32 38, i32 39, i32 40, i32 41, i32 42, i32 43, i32 44, i32 45, i32 46, i32 47, i32 48, i32 49, i32 50, i32 51, i32 52, i32 53, i32 54, i32 55, i32 56, i32 57, i32 58, i32 59, i32 60, i32 61, i32 62>
  %n1 = add i32 %n, 1
  %go = icmp ult i32 %n1, 5
  br i1 %go, label %loop, label %done
done:
  %k = and i32 %i, 7
  %r = extractelement <64 x float> %turned, i32 %k
  %out.at = getelementptr float, ptr addrspace(1) %out, i32 %i
  store float %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; All 64 floats are stored, though the module has matrices.
define void @array_filled_by_a_vector(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %array = alloca [64 x float], align 256
  store <64 x float> splat (float 0.5), ptr %array, align 4
  %m = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1(ptr addrspace(1) %in, <2 x i64> splat (i64 8), <2 x i64> <i64 1, i64 8>, <2 x i64> zeroinitializer)
  %cell = extractelement <64 x float> %m, i64 0
  %at = getelementptr float, ptr %array, i32 %i
  %x = load float, ptr %at, align 4
  %r = fadd float %x, %cell
  %out.at = getelementptr float, ptr addrspace(1) %out, i32 %i
  store float %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; The first two elements of a vector from a buffer are the cells of a matrix.
define void @both_at_once(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %v = load <64 x float>, ptr addrspace(1) %in, align 4
  %product = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float> splat (float 1.0), <64 x float> %v, <64 x float> %v)
  %cell = extractelement <64 x float> %product, i64 1
  %x = extractelement <64 x float> %v, i64 41
  %r = fadd float %x, %cell
  %out.at = getelementptr float, ptr addrspace(1) %out, i32 %i
  store float %r, ptr addrspace(1) %out.at, align 4
  ret void
}

declare <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float>, <64 x float>, <64 x float>)
declare <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1(ptr addrspace(1), <2 x i64>, <2 x i64>, <2 x i64>)

!air.kernel = !{!5, !6, !7, !8}
!air.version = !{!9}
!air.compile_options = !{!10}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @arrays_and_splats, !3, !4}
!6 = !{ptr @beside_a_plain_vector, !3, !4}
!7 = !{ptr @array_filled_by_a_vector, !3, !4}
!8 = !{ptr @both_at_once, !3, !4}
!9 = !{i32 2, i32 6, i32 0}
!10 = !{!"air.compile.fast_math_disable"}
