; Quad functions in fragment functions. Helper threads take part in them, and threads that have branched off do not.
; Written for this project.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; A number from 1 to 251 that differs from pixel to pixel.
define internal i32 @noise(<4 x float> %position) {
  %across = extractelement <4 x float> %position, i32 0
  %down = extractelement <4 x float> %position, i32 1
  %x = fptoui float %across to i32
  %y = fptoui float %down to i32
  %row = mul i32 %y, 37
  %index = add i32 %row, %x
  %square = mul i32 %index, %index
  %rest = urem i32 %square, 251
  %noise = add i32 %rest, 1
  ret i32 %noise
}

define <{ <4 x i32>, <4 x i32>, <4 x i32> }> @shuffles(<4 x float> %position) {
  %n = call i32 @noise(<4 x float> %position)
  %short = trunc i32 %n to i16
  %lane = and i16 %short, 3
  %fill = add i32 %n, 1000
  %xor1 = call i32 @air.quad_shuffle_xor.u.i32(i32 %n, i16 1)
  %xor2 = call i32 @air.quad_shuffle_xor.u.i32(i32 %n, i16 2)
  %xor3 = call i32 @air.quad_shuffle_xor.u.i32(i32 %n, i16 3)
  %any = call i32 @air.quad_shuffle.u.i32(i32 %n, i16 %lane)
  %third = call i32 @air.quad_broadcast.u.i32(i32 %n, i16 2)
  %up = call i32 @air.quad_shuffle_up.u.i32(i32 %n, i16 1)
  %down = call i32 @air.quad_shuffle_down.u.i32(i32 %n, i16 2)
  %rotated_up = call i32 @air.quad_shuffle_rotate_up.u.i32(i32 %n, i16 1)
  %rotated_down = call i32 @air.quad_shuffle_rotate_down.u.i32(i32 %n, i16 1)
  %filled_up = call i32 @air.quad_shuffle_and_fill_up.u.i32(i32 %n, i32 %fill, i16 1)
  %filled_down = call i32 @air.quad_shuffle_and_fill_down.u.i32(i32 %n, i32 %fill, i16 1, i16 2)
  %narrow = call i16 @air.quad_shuffle_xor.u.i16(i16 %short, i16 1)
  %widened = zext i16 %narrow to i32
  %color0.0 = insertelement <4 x i32> zeroinitializer, i32 %xor1, i32 0
  %color0.1 = insertelement <4 x i32> %color0.0, i32 %xor2, i32 1
  %color0.2 = insertelement <4 x i32> %color0.1, i32 %xor3, i32 2
  %color0.3 = insertelement <4 x i32> %color0.2, i32 %any, i32 3
  %color1.0 = insertelement <4 x i32> zeroinitializer, i32 %third, i32 0
  %color1.1 = insertelement <4 x i32> %color1.0, i32 %up, i32 1
  %color1.2 = insertelement <4 x i32> %color1.1, i32 %down, i32 2
  %color1.3 = insertelement <4 x i32> %color1.2, i32 %rotated_up, i32 3
  %color2.0 = insertelement <4 x i32> zeroinitializer, i32 %rotated_down, i32 0
  %color2.1 = insertelement <4 x i32> %color2.0, i32 %filled_up, i32 1
  %color2.2 = insertelement <4 x i32> %color2.1, i32 %filled_down, i32 2
  %color2.3 = insertelement <4 x i32> %color2.2, i32 %widened, i32 3
  %result0 = insertvalue <{ <4 x i32>, <4 x i32>, <4 x i32> }> undef, <4 x i32> %color0.3, 0
  %result1 = insertvalue <{ <4 x i32>, <4 x i32>, <4 x i32> }> %result0, <4 x i32> %color1.3, 1
  %result2 = insertvalue <{ <4 x i32>, <4 x i32>, <4 x i32> }> %result1, <4 x i32> %color2.3, 2
  ret <{ <4 x i32>, <4 x i32>, <4 x i32> }> %result2
}

define <{ <4 x i32>, <4 x i32>, <4 x i32> }> @reductions(<4 x float> %position) {
  %n = call i32 @noise(<4 x float> %position)
  %sum = call i32 @air.quad_sum.u.i32(i32 %n)
  %least = call i32 @air.quad_min.u.i32(i32 %n)
  %before = call i32 @air.quad_prefix_exclusive_sum.u.i32(i32 %n)
  %product = call i32 @air.quad_prefix_inclusive_product.u.i32(i32 %n)
  %first = call i32 @air.quad_broadcast_first.u.i32(i32 %n)
  %is_large = icmp ugt i32 %n, 100
  %votes = call i16 @air.quad_ballot.i16(i1 %is_large)
  %ballot = zext i16 %votes to i32
  %lanes = call i16 @air.quad_active_threads_mask.i16()
  %active = zext i16 %lanes to i32
  %is_first = call i1 @air.quad_is_first()
  %leads = zext i1 %is_first to i32
  %is_any = call i1 @air.quad_any(i1 %is_large)
  %any = zext i1 %is_any to i32
  %is_all = call i1 @air.quad_all(i1 %is_large)
  %all = zext i1 %is_all to i32
  %real = uitofp i32 %n to float
  %real_most = call float @air.quad_max.f32(float %real)
  %most = fptoui float %real_most to i32
  %real_sum = call float @air.quad_sum.f32(float %real)
  %total = fptoui float %real_sum to i32
  %color0.0 = insertelement <4 x i32> zeroinitializer, i32 %sum, i32 0
  %color0.1 = insertelement <4 x i32> %color0.0, i32 %least, i32 1
  %color0.2 = insertelement <4 x i32> %color0.1, i32 %before, i32 2
  %color0.3 = insertelement <4 x i32> %color0.2, i32 %product, i32 3
  %color1.0 = insertelement <4 x i32> zeroinitializer, i32 %first, i32 0
  %color1.1 = insertelement <4 x i32> %color1.0, i32 %ballot, i32 1
  %color1.2 = insertelement <4 x i32> %color1.1, i32 %active, i32 2
  %color1.3 = insertelement <4 x i32> %color1.2, i32 %leads, i32 3
  %color2.0 = insertelement <4 x i32> zeroinitializer, i32 %any, i32 0
  %color2.1 = insertelement <4 x i32> %color2.0, i32 %all, i32 1
  %color2.2 = insertelement <4 x i32> %color2.1, i32 %most, i32 2
  %color2.3 = insertelement <4 x i32> %color2.2, i32 %total, i32 3
  %result0 = insertvalue <{ <4 x i32>, <4 x i32>, <4 x i32> }> undef, <4 x i32> %color0.3, 0
  %result1 = insertvalue <{ <4 x i32>, <4 x i32>, <4 x i32> }> %result0, <4 x i32> %color1.3, 1
  %result2 = insertvalue <{ <4 x i32>, <4 x i32>, <4 x i32> }> %result1, <4 x i32> %color2.3, 2
  ret <{ <4 x i32>, <4 x i32>, <4 x i32> }> %result2
}

define <{ <4 x i32>, <4 x i32>, <4 x i32> }> @in_a_branch(<4 x float> %position) {
  %n = call i32 @noise(<4 x float> %position)
  %rest = urem i32 %n, 3
  %leaves = icmp eq i32 %rest, 0
  br i1 %leaves, label %leave, label %stay
leave:
  ret <{ <4 x i32>, <4 x i32>, <4 x i32> }> zeroinitializer
stay:
  %sum = call i32 @air.quad_sum.u.i32(i32 %n)
  %least = call i32 @air.quad_min.u.i32(i32 %n)
  %before = call i32 @air.quad_prefix_exclusive_sum.u.i32(i32 %n)
  %product = call i32 @air.quad_prefix_inclusive_product.u.i32(i32 %n)
  %first = call i32 @air.quad_broadcast_first.u.i32(i32 %n)
  %is_large = icmp ugt i32 %n, 100
  %votes = call i16 @air.quad_ballot.i16(i1 %is_large)
  %ballot = zext i16 %votes to i32
  %lanes = call i16 @air.quad_active_threads_mask.i16()
  %active = zext i16 %lanes to i32
  %is_first = call i1 @air.quad_is_first()
  %leads = zext i1 %is_first to i32
  %is_any = call i1 @air.quad_any(i1 %is_large)
  %any = zext i1 %is_any to i32
  %is_all = call i1 @air.quad_all(i1 %is_large)
  %all = zext i1 %is_all to i32
  %real = uitofp i32 %n to float
  %real_most = call float @air.quad_max.f32(float %real)
  %most = fptoui float %real_most to i32
  %real_sum = call float @air.quad_sum.f32(float %real)
  %total = fptoui float %real_sum to i32
  %color0.0 = insertelement <4 x i32> zeroinitializer, i32 %sum, i32 0
  %color0.1 = insertelement <4 x i32> %color0.0, i32 %least, i32 1
  %color0.2 = insertelement <4 x i32> %color0.1, i32 %before, i32 2
  %color0.3 = insertelement <4 x i32> %color0.2, i32 %product, i32 3
  %color1.0 = insertelement <4 x i32> zeroinitializer, i32 %first, i32 0
  %color1.1 = insertelement <4 x i32> %color1.0, i32 %ballot, i32 1
  %color1.2 = insertelement <4 x i32> %color1.1, i32 %active, i32 2
  %color1.3 = insertelement <4 x i32> %color1.2, i32 %leads, i32 3
  %color2.0 = insertelement <4 x i32> zeroinitializer, i32 %any, i32 0
  %color2.1 = insertelement <4 x i32> %color2.0, i32 %all, i32 1
  %color2.2 = insertelement <4 x i32> %color2.1, i32 %most, i32 2
  %color2.3 = insertelement <4 x i32> %color2.2, i32 %total, i32 3
  %result0 = insertvalue <{ <4 x i32>, <4 x i32>, <4 x i32> }> undef, <4 x i32> %color0.3, 0
  %result1 = insertvalue <{ <4 x i32>, <4 x i32>, <4 x i32> }> %result0, <4 x i32> %color1.3, 1
  %result2 = insertvalue <{ <4 x i32>, <4 x i32>, <4 x i32> }> %result1, <4 x i32> %color2.3, 2
  ret <{ <4 x i32>, <4 x i32>, <4 x i32> }> %result2
}

; Threads leave the loop on different trips, and meet again after it.
define <4 x i32> @in_a_loop(<4 x float> %position) {
  %n = call i32 @noise(<4 x float> %position)
  %trips = and i32 %n, 3
  br label %start
start:
  br label %loop
loop:
  %trip = phi i32 [ 0, %start ], [ %next, %loop ]
  %so_far = phi i32 [ 0, %start ], [ %total, %loop ]
  %sum = call i32 @air.quad_sum.u.i32(i32 %n)
  %total = add i32 %so_far, %sum
  %next = add i32 %trip, 1
  %again = icmp ult i32 %trip, %trips
  br i1 %again, label %loop, label %done
done:
  %all = call i32 @air.quad_sum.u.i32(i32 %total)
  %color0.0 = insertelement <4 x i32> zeroinitializer, i32 %total, i32 0
  %color0.1 = insertelement <4 x i32> %color0.0, i32 %all, i32 1
  ret <4 x i32> %color0.1
}

define <4 x i32> @after_discard(<4 x float> %position) {
  %n = call i32 @noise(<4 x float> %position)
  %rest = urem i32 %n, 3
  %discards = icmp eq i32 %rest, 0
  br i1 %discards, label %discard, label %go_on
discard:
  call void @air.discard_fragment()
  br label %go_on
go_on:
  %sum = call i32 @air.quad_sum.u.i32(i32 %n)
  %across = call i32 @air.quad_shuffle_xor.u.i32(i32 %n, i16 3)
  %color0.0 = insertelement <4 x i32> zeroinitializer, i32 %sum, i32 0
  %color0.1 = insertelement <4 x i32> %color0.0, i32 %across, i32 1
  ret <4 x i32> %color0.1
}

define <4 x i32> @vectors(<4 x float> %position, i16 %lane) {
  %n = call i32 @noise(<4 x float> %position)
  %real = uitofp i32 %n to half
  %pair.0 = insertelement <2 x half> zeroinitializer, half %real, i32 0
  %own = uitofp i16 %lane to half
  %pair = insertelement <2 x half> %pair.0, half %own, i32 1
  %opposite = sub i16 3, %lane
  %moved = call <2 x half> @air.quad_shuffle.v2f16(<2 x half> %pair, i16 %opposite)
  %most = call <2 x half> @air.quad_max.v2f16(<2 x half> %pair)
  %all = shufflevector <2 x half> %moved, <2 x half> %most, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %whole = fptoui <4 x half> %all to <4 x i32>
  %r = extractelement <4 x i32> %whole, i32 0
  %g = extractelement <4 x i32> %whole, i32 1
  %b = extractelement <4 x i32> %whole, i32 2
  %a = extractelement <4 x i32> %whole, i32 3
  %color0.0 = insertelement <4 x i32> zeroinitializer, i32 %r, i32 0
  %color0.1 = insertelement <4 x i32> %color0.0, i32 %g, i32 1
  %color0.2 = insertelement <4 x i32> %color0.1, i32 %b, i32 2
  %color0.3 = insertelement <4 x i32> %color0.2, i32 %a, i32 3
  ret <4 x i32> %color0.3
}

; A quad function orders memory, which needs no simdgroup of 32 either.
define <4 x i32> @between_accesses(<4 x float> %position, ptr addrspace(1) %data) {
  %n = call i32 @noise(<4 x float> %position)
  %given = load i32, ptr addrspace(1) %data, align 4
  %own = add i32 %given, %n
  %sum = call i32 @air.quad_sum.u.i32(i32 %own)
  %second = getelementptr i32, ptr addrspace(1) %data, i32 1
  store i32 %given, ptr addrspace(1) %second, align 4
  %color0.0 = insertelement <4 x i32> zeroinitializer, i32 %sum, i32 0
  ret <4 x i32> %color0.0
}

declare i32 @air.quad_shuffle_xor.u.i32(i32, i16)
declare i32 @air.quad_shuffle.u.i32(i32, i16)
declare i32 @air.quad_broadcast.u.i32(i32, i16)
declare i32 @air.quad_shuffle_up.u.i32(i32, i16)
declare i32 @air.quad_shuffle_down.u.i32(i32, i16)
declare i32 @air.quad_shuffle_rotate_up.u.i32(i32, i16)
declare i32 @air.quad_shuffle_rotate_down.u.i32(i32, i16)
declare i32 @air.quad_shuffle_and_fill_up.u.i32(i32, i32, i16)
declare i32 @air.quad_shuffle_and_fill_down.u.i32(i32, i32, i16, i16)
declare i16 @air.quad_shuffle_xor.u.i16(i16, i16)
declare i32 @air.quad_sum.u.i32(i32)
declare i32 @air.quad_min.u.i32(i32)
declare i32 @air.quad_prefix_exclusive_sum.u.i32(i32)
declare i32 @air.quad_prefix_inclusive_product.u.i32(i32)
declare i32 @air.quad_broadcast_first.u.i32(i32)
declare i16 @air.quad_ballot.i16(i1)
declare i16 @air.quad_active_threads_mask.i16()
declare i1 @air.quad_is_first()
declare i1 @air.quad_any(i1)
declare i1 @air.quad_all(i1)
declare float @air.quad_max.f32(float)
declare float @air.quad_sum.f32(float)
declare void @air.discard_fragment()
declare <2 x half> @air.quad_shuffle.v2f16(<2 x half>, i16)
declare <2 x half> @air.quad_max.v2f16(<2 x half>)

!air.fragment = !{!6, !7, !8, !10, !11, !16, !19}
!air.version = !{!12}
!air.compile_options = !{!13}

!0 = !{i32 0, !"air.position", !"air.center", !"air.no_perspective", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!1 = !{!0}
!2 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"uint4"}
!3 = !{!"air.render_target", i32 1, i32 0, !"air.arg_type_name", !"uint4"}
!4 = !{!"air.render_target", i32 2, i32 0, !"air.arg_type_name", !"uint4"}
!5 = !{!2, !3, !4}
!6 = !{ptr @shuffles, !5, !1}
!7 = !{ptr @reductions, !5, !1}
!8 = !{ptr @in_a_branch, !5, !1}
!9 = !{!2}
!10 = !{ptr @in_a_loop, !9, !1}
!11 = !{ptr @after_discard, !9, !1}
!12 = !{i32 2, i32 7, i32 0}
!13 = !{!"air.compile.fast_math_disable"}
!14 = !{i32 1, !"air.thread_index_in_quadgroup", !"air.arg_type_name", !"ushort", !"air.arg_name", !"lane"}
!15 = !{!0, !14}
!16 = !{ptr @vectors, !9, !15}
!17 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"data"}
!18 = !{!0, !17}
!19 = !{ptr @between_accesses, !9, !18}
