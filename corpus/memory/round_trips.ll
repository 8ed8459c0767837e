; AIR written for this project. Pointers that pass through integers. They need device addresses only if one of
; those may come from the host.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%struct.View = type { i64, [2 x i64] }
%struct.Table = type { [2 x i64], [2 x i64] }

define void @less_its_remainder(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %n = mul i32 %i, 50
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %n
  %address = ptrtoint ptr addrspace(1) %p to i64
  %rest = urem i64 %address, 128
  %rounded = sub i64 %address, %rest
  %q = inttoptr i64 %rounded to ptr addrspace(1)
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; It is rounded up by a mask, and down again by a remainder.
define void @aligned_at_run_time(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %alignment, i32 %i) {
  %n = mul i32 %i, 50
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %n
  %address = ptrtoint ptr addrspace(1) %p to i64
  %size = load i64, ptr addrspace(1) %alignment, align 8
  %low = add i64 %size, -1
  %high = sub i64 0, %size
  %more = add i64 %address, %low
  %up = and i64 %more, %high
  %further = add i64 %up, 100
  %rest = and i64 %further, %low
  %down = sub i64 %further, %rest
  %q = inttoptr i64 %down to ptr addrspace(1)
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; An integer walks through one of two buffers, with a tag in its lowest bit.
define void @walked(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
entry:
  %a = ptrtoint ptr addrspace(1) %in to i64
  %b = ptrtoint ptr addrspace(1) %other to i64
  %odd = trunc i32 %i to i1
  %start = select i1 %odd, i64 %b, i64 %a
  %tagged = or i64 %start, 1
  br label %loop
loop:
  %at = phi i64 [ %tagged, %entry ], [ %next, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %next = add i64 %at, 8
  %n1 = add i32 %n, 1
  %go = icmp ult i32 %n, %i
  br i1 %go, label %loop, label %done
done:
  %plain = and i64 %next, -2
  %q = inttoptr i64 %plain to ptr addrspace(1)
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; The strides lie beside the address, and are stored in a buffer as the numbers that they are.
define void @in_a_struct_on_the_stack(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %strides, i32 %i) {
  %view = alloca %struct.View, align 8
  %address = ptrtoint ptr addrspace(1) %in to i64
  store i64 %address, ptr %view, align 8
  %k = and i32 %i, 1
  %given = load i64, ptr addrspace(1) %strides, align 8
  %stride.at = getelementptr %struct.View, ptr %view, i32 0, i32 1, i32 %k
  store i64 %given, ptr %stride.at, align 8
  %stride = load i64, ptr %stride.at, align 8
  %copy.at = getelementptr [1 x i64], ptr addrspace(1) %strides, i32 1, i32 %i
  store i64 %stride, ptr addrspace(1) %copy.at, align 8
  %base = load i64, ptr %view, align 8
  %wide = zext i32 %i to i64
  %bytes = mul i64 %wide, %stride
  %sum = add i64 %base, %bytes
  %q = inttoptr i64 %sum to ptr addrspace(1)
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; An address lies beside a pointer and a length.
define void @in_a_struct_value(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %n = mul i32 %i, 50
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %n
  %address = ptrtoint ptr addrspace(1) %p to i64
  %wide = zext i32 %i to i64
  %one = insertvalue { ptr addrspace(1), i64, i64 } poison, ptr addrspace(1) %out, 0
  %two = insertvalue { ptr addrspace(1), i64, i64 } %one, i64 %address, 1
  %all = insertvalue { ptr addrspace(1), i64, i64 } %two, i64 %wide, 2
  %base = extractvalue { ptr addrspace(1), i64, i64 } %all, 1
  %length = extractvalue { ptr addrspace(1), i64, i64 } %all, 2
  %bytes = shl i64 %length, 2
  %sum = add i64 %base, %bytes
  %q = inttoptr i64 %sum to ptr addrspace(1)
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

define void @in_halves(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %n = mul i32 %i, 50
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %n
  %address = ptrtoint ptr addrspace(1) %p to i64
  %low = trunc i64 %address to i32
  %shifted = lshr i64 %address, 32
  %high = trunc i64 %shifted to i32
  %one = insertelement <2 x i32> poison, i32 %low, i32 0
  %both = insertelement <2 x i32> %one, i32 %high, i32 1
  %whole = bitcast <2 x i32> %both to i64
  %q = inttoptr i64 %whole to ptr addrspace(1)
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; Nothing is accessed through the pointers that it loads.
define void @only_tested_for_null(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %table, i32 %i) {
  %k = and i32 %i, 1
  %at = getelementptr ptr addrspace(1), ptr addrspace(1) %table, i32 %k
  %p = load ptr addrspace(1), ptr addrspace(1) %at, align 8
  %absent = icmp eq ptr addrspace(1) %p, null
  %r = zext i1 %absent to i32
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; One slot has a bound buffer's address, and the other one that the host wrote.
define void @either_kind_on_the_stack(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %table, i32 %i) {
  %slots = alloca [2 x i64], align 8
  %bound = ptrtoint ptr addrspace(1) %in to i64
  store i64 %bound, ptr %slots, align 8
  %loaded = load i64, ptr addrspace(1) %table, align 8
  %second = getelementptr i64, ptr %slots, i32 1
  store i64 %loaded, ptr %second, align 8
  %k = and i32 %i, 1
  %slot = getelementptr i64, ptr %slots, i32 %k
  %address = load i64, ptr %slot, align 8
  %q = inttoptr i64 %address to ptr addrspace(1)
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

define void @either_kind_as_a_pointer(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %table, i32 %i) {
  %slots = alloca [2 x i64], align 8
  %bound = ptrtoint ptr addrspace(1) %in to i64
  store i64 %bound, ptr %slots, align 8
  %loaded = load i64, ptr addrspace(1) %table, align 8
  %second = getelementptr i64, ptr %slots, i32 1
  store i64 %loaded, ptr %second, align 8
  %k = and i32 %i, 1
  %slot = getelementptr i64, ptr %slots, i32 %k
  %q = load ptr addrspace(1), ptr %slot, align 8
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

define void @either_kind_by_masks(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %table, i32 %i) {
  %bound = ptrtoint ptr addrspace(1) %in to i64
  %loaded = load i64, ptr addrspace(1) %table, align 8
  %odd = trunc i32 %i to i1
  %mask = sext i1 %odd to i64
  %differ = xor i64 %bound, %loaded
  %kept = and i64 %differ, %mask
  %address = xor i64 %kept, %bound
  %q = inttoptr i64 %address to ptr addrspace(1)
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; The sum has no more of the bound address in it.
define void @rebased(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %table, i32 %i) {
  %bound = ptrtoint ptr addrspace(1) %in to i64
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %moved = ptrtoint ptr addrspace(1) %p to i64
  %loaded = load i64, ptr addrspace(1) %table, align 8
  %distance = sub i64 %loaded, %bound
  %address = add i64 %distance, %moved
  %q = inttoptr i64 %address to ptr addrspace(1)
  %r = load i32, ptr addrspace(1) %q, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

!air.kernel = !{!5, !9, !12, !15, !16, !17, !20, !21, !22, !23, !24}
!air.version = !{!25}
!air.compile_options = !{!26}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @less_its_remainder, !3, !4}
!6 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"alignment"}
!7 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!8 = !{!0, !1, !6, !7}
!9 = !{ptr @aligned_at_run_time, !3, !8}
!10 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"other"}
!11 = !{!0, !1, !10, !7}
!12 = !{ptr @walked, !3, !11}
!13 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"strides"}
!14 = !{!0, !1, !13, !7}
!15 = !{ptr @in_a_struct_on_the_stack, !3, !14}
!16 = !{ptr @in_a_struct_value, !3, !4}
!17 = !{ptr @in_halves, !3, !4}
!18 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"table"}
!19 = !{!0, !1, !18, !7}
!20 = !{ptr @only_tested_for_null, !3, !19}
!21 = !{ptr @either_kind_on_the_stack, !3, !19}
!22 = !{ptr @either_kind_as_a_pointer, !3, !19}
!23 = !{ptr @either_kind_by_masks, !3, !19}
!24 = !{ptr @rebased, !3, !19}
!25 = !{i32 2, i32 6, i32 0}
!26 = !{!"air.compile.fast_math_disable"}
