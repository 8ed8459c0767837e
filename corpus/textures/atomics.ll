; Atomic operations on texels. Each thread has a texel of its own, except in `contended`.
; Written for this project.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64-apple-macosx14.0.0"

define void @unsigned(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d(ptr addrspace(1) %t, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d(ptr addrspace(1) %t, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %y.rest, 0
  br i1 %inside, label %update, label %done
update:
  %mixed = mul i32 %i, -1640531535
  %value = insertelement <4 x i32> zeroinitializer, i32 %mixed, i32 0
  %old0 = call <4 x i32> @air.atomic_fetch_max_explicit_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, <4 x i32> %value, i32 0, i32 3)
  %first0 = extractelement <4 x i32> %old0, i32 0
  %spread0 = mul i32 0, 31
  %hash0 = add i32 %spread0, %first0
  %old1 = call <4 x i32> @air.atomic_fetch_add_explicit_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, <4 x i32> %value, i32 0, i32 3)
  %first1 = extractelement <4 x i32> %old1, i32 0
  %spread1 = mul i32 %hash0, 31
  %hash1 = add i32 %spread1, %first1
  %old2 = call <4 x i32> @air.atomic_fetch_min_explicit_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, <4 x i32> %value, i32 0, i32 3)
  %first2 = extractelement <4 x i32> %old2, i32 0
  %spread2 = mul i32 %hash1, 31
  %hash2 = add i32 %spread2, %first2
  %old3 = call <4 x i32> @air.atomic_fetch_xor_explicit_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, <4 x i32> %value, i32 0, i32 3)
  %first3 = extractelement <4 x i32> %old3, i32 0
  %spread3 = mul i32 %hash2, 31
  %hash3 = add i32 %spread3, %first3
  %old4 = call <4 x i32> @air.atomic_fetch_sub_explicit_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, <4 x i32> %value, i32 0, i32 3)
  %first4 = extractelement <4 x i32> %old4, i32 0
  %spread4 = mul i32 %hash3, 31
  %hash4 = add i32 %spread4, %first4
  %old5 = call <4 x i32> @air.atomic_fetch_or_explicit_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, <4 x i32> %value, i32 0, i32 3)
  %first5 = extractelement <4 x i32> %old5, i32 0
  %spread5 = mul i32 %hash4, 31
  %hash5 = add i32 %spread5, %first5
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %hash5, ptr addrspace(1) %to, align 4
  br label %done
done:
  ret void
}

define void @signed(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_2d_array(ptr addrspace(1) %t, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_2d_array(ptr addrspace(1) %t, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %layer.count = call i32 @air.get_array_size_texture_2d_array(ptr addrspace(1) %t)
  %layer = urem i32 %y.rest, %layer.count
  %layer.rest = udiv i32 %y.rest, %layer.count
  %at.x = insertelement <2 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <2 x i32> %at.x, i32 %y, i32 1
  %inside = icmp eq i32 %layer.rest, 0
  br i1 %inside, label %update, label %done
update:
  %mixed = mul i32 %i, -1640531535
  %value = insertelement <4 x i32> zeroinitializer, i32 %mixed, i32 0
  %old0 = call <4 x i32> @air.atomic_fetch_min_explicit_texture_2d_array.s.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, i32 %layer, <4 x i32> %value, i32 0, i32 3)
  %first0 = extractelement <4 x i32> %old0, i32 0
  %spread0 = mul i32 0, 31
  %hash0 = add i32 %spread0, %first0
  %old1 = call <4 x i32> @air.atomic_fetch_add_explicit_texture_2d_array.s.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, i32 %layer, <4 x i32> %value, i32 0, i32 3)
  %first1 = extractelement <4 x i32> %old1, i32 0
  %spread1 = mul i32 %hash0, 31
  %hash1 = add i32 %spread1, %first1
  %old2 = call <4 x i32> @air.atomic_fetch_max_explicit_texture_2d_array.s.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, i32 %layer, <4 x i32> %value, i32 0, i32 3)
  %first2 = extractelement <4 x i32> %old2, i32 0
  %spread2 = mul i32 %hash1, 31
  %hash2 = add i32 %spread2, %first2
  %old3 = call <4 x i32> @air.atomic_fetch_and_explicit_texture_2d_array.s.v4i32(ptr addrspace(1) %t, <2 x i32> %at.y, i32 %layer, <4 x i32> %value, i32 0, i32 3)
  %first3 = extractelement <4 x i32> %old3, i32 0
  %spread3 = mul i32 %hash2, 31
  %hash3 = add i32 %spread3, %first3
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %hash3, ptr addrspace(1) %to, align 4
  br label %done
done:
  ret void
}

define void @exchanges(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %expected = alloca <4 x i32>, align 16
  %x.count = call i32 @air.get_width_texture_3d(ptr addrspace(1) %t, i32 0)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %y.count = call i32 @air.get_height_texture_3d(ptr addrspace(1) %t, i32 0)
  %y = urem i32 %x.rest, %y.count
  %y.rest = udiv i32 %x.rest, %y.count
  %z.count = call i32 @air.get_depth_texture_3d(ptr addrspace(1) %t, i32 0)
  %z = urem i32 %y.rest, %z.count
  %z.rest = udiv i32 %y.rest, %z.count
  %at.x = insertelement <3 x i32> undef, i32 %x, i32 0
  %at.y = insertelement <3 x i32> %at.x, i32 %y, i32 1
  %at.z = insertelement <3 x i32> %at.y, i32 %z, i32 2
  %inside = icmp eq i32 %z.rest, 0
  br i1 %inside, label %update, label %done
update:
  %mixed = mul i32 %i, -1640531535
  %value = insertelement <4 x i32> zeroinitializer, i32 %mixed, i32 0
  %old0 = call <4 x i32> @air.atomic_load_explicit_texture_3d.u.v4i32(ptr addrspace(1) %t, <3 x i32> %at.z, i32 0, i32 3)
  %first0 = extractelement <4 x i32> %old0, i32 0
  %spread0 = mul i32 0, 31
  %hash0 = add i32 %spread0, %first0
  %odd = and i32 %i, 1
  %guess = add i32 %first0, %odd
  %guesses = insertelement <4 x i32> zeroinitializer, i32 %guess, i32 0
  store <4 x i32> %guesses, ptr %expected, align 16
  %swapped = call i1 @air.atomic_compare_exchange_weak_explicit_texture_3d.u.v4i32(ptr addrspace(1) %t, <3 x i32> %at.z, ptr %expected, <4 x i32> %value, i32 0, i32 0, i32 3)
  %seen = load <4 x i32>, ptr %expected, align 16
  %old1 = select i1 %swapped, <4 x i32> zeroinitializer, <4 x i32> %seen
  %first1 = extractelement <4 x i32> %old1, i32 0
  %spread1 = mul i32 %hash0, 31
  %hash1 = add i32 %spread1, %first1
  %old2 = call <4 x i32> @air.atomic_exchange_explicit_texture_3d.u.v4i32(ptr addrspace(1) %t, <3 x i32> %at.z, <4 x i32> %value, i32 0, i32 3)
  %first2 = extractelement <4 x i32> %old2, i32 0
  %spread2 = mul i32 %hash1, 31
  %hash2 = add i32 %spread2, %first2
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %hash2, ptr addrspace(1) %to, align 4
  br label %done
done:
  ret void
}

define void @texel_buffer(ptr addrspace(1) %t, ptr addrspace(1) %out, i32 %i) {
  %x.count = call i32 @air.get_width_texture_buffer_1d(ptr addrspace(1) %t)
  %x = urem i32 %i, %x.count
  %x.rest = udiv i32 %i, %x.count
  %inside = icmp eq i32 %x.rest, 0
  br i1 %inside, label %update, label %done
update:
  %mixed = mul i32 %i, -1640531535
  %value = insertelement <4 x i32> zeroinitializer, i32 %mixed, i32 0
  call void @air.atomic_store_explicit_texture_buffer_1d.u.v4i32(ptr addrspace(1) %t, i32 %x, <4 x i32> %value, i32 0, i32 3)
  %old1 = call <4 x i32> @air.atomic_fetch_add_explicit_texture_buffer_1d.u.v4i32(ptr addrspace(1) %t, i32 %x, <4 x i32> %value, i32 0, i32 3)
  %first1 = extractelement <4 x i32> %old1, i32 0
  %spread1 = mul i32 0, 31
  %hash1 = add i32 %spread1, %first1
  %old2 = call <4 x i32> @air.atomic_load_explicit_texture_buffer_1d.u.v4i32(ptr addrspace(1) %t, i32 %x, i32 0, i32 3)
  %first2 = extractelement <4 x i32> %old2, i32 0
  %spread2 = mul i32 %hash1, 31
  %hash2 = add i32 %spread2, %first2
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %hash2, ptr addrspace(1) %to, align 4
  br label %done
done:
  ret void
}

define void @contended(ptr addrspace(1) %t, i32 %i) {
  %value = insertelement <4 x i32> zeroinitializer, i32 %i, i32 0
  %old = call <4 x i32> @air.atomic_fetch_add_explicit_texture_2d.u.v4i32(ptr addrspace(1) %t, <2 x i32> zeroinitializer, <4 x i32> %value, i32 0, i32 3)
  ret void
}

declare i32 @air.get_width_texture_2d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d(ptr addrspace(1), i32)
declare <4 x i32> @air.atomic_fetch_max_explicit_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_add_explicit_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_min_explicit_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_xor_explicit_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_sub_explicit_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_or_explicit_texture_2d.u.v4i32(ptr addrspace(1), <2 x i32>, <4 x i32>, i32, i32)
declare i32 @air.get_width_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_2d_array(ptr addrspace(1), i32)
declare i32 @air.get_array_size_texture_2d_array(ptr addrspace(1))
declare <4 x i32> @air.atomic_fetch_min_explicit_texture_2d_array.s.v4i32(ptr addrspace(1), <2 x i32>, i32, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_add_explicit_texture_2d_array.s.v4i32(ptr addrspace(1), <2 x i32>, i32, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_max_explicit_texture_2d_array.s.v4i32(ptr addrspace(1), <2 x i32>, i32, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_and_explicit_texture_2d_array.s.v4i32(ptr addrspace(1), <2 x i32>, i32, <4 x i32>, i32, i32)
declare i32 @air.get_width_texture_3d(ptr addrspace(1), i32)
declare i32 @air.get_height_texture_3d(ptr addrspace(1), i32)
declare i32 @air.get_depth_texture_3d(ptr addrspace(1), i32)
declare <4 x i32> @air.atomic_load_explicit_texture_3d.u.v4i32(ptr addrspace(1), <3 x i32>, i32, i32)
declare i1 @air.atomic_compare_exchange_weak_explicit_texture_3d.u.v4i32(ptr addrspace(1), <3 x i32>, ptr, <4 x i32>, i32, i32, i32)
declare <4 x i32> @air.atomic_exchange_explicit_texture_3d.u.v4i32(ptr addrspace(1), <3 x i32>, <4 x i32>, i32, i32)
declare i32 @air.get_width_texture_buffer_1d(ptr addrspace(1))
declare void @air.atomic_store_explicit_texture_buffer_1d.u.v4i32(ptr addrspace(1), i32, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_fetch_add_explicit_texture_buffer_1d.u.v4i32(ptr addrspace(1), i32, <4 x i32>, i32, i32)
declare <4 x i32> @air.atomic_load_explicit_texture_buffer_1d.u.v4i32(ptr addrspace(1), i32, i32, i32)

!air.kernel = !{!5, !8, !11, !14, !17}
!air.version = !{!18}
!air.compile_options = !{!19, !20}

!0 = !{}
!1 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture2d<uint, read_write>", !"air.arg_name", !"t"}
!2 = !{i32 1, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!3 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{!1, !2, !3}
!5 = !{ptr @unsigned, !0, !4}
!6 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture2d_array<int, read_write>", !"air.arg_name", !"t"}
!7 = !{!6, !2, !3}
!8 = !{ptr @signed, !0, !7}
!9 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture3d<uint, read_write>", !"air.arg_name", !"t"}
!10 = !{!9, !2, !3}
!11 = !{ptr @exchanges, !0, !10}
!12 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_type_name", !"texture_buffer<uint, read_write>", !"air.arg_name", !"t"}
!13 = !{!12, !2, !3}
!14 = !{ptr @texel_buffer, !0, !13}
!15 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!16 = !{!1, !15}
!17 = !{ptr @contended, !0, !16}
!18 = !{i32 2, i32 7, i32 0}
!19 = !{!"air.compile.denorms_disable"}
!20 = !{!"air.compile.fast_math_disable"}
