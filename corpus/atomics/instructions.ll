; AIR written for this project. LLVM's atomic instructions, where threads contend or pass data.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@cell = internal addrspace(3) global i32 undef, align 4

; All threads change the same cells, of three widths. A plain store shares a word with them.
define void @contended(ptr addrspace(1) %out, i32 %i) {
  %a = atomicrmw add ptr addrspace(1) %out, i8 3 monotonic, align 1
  %half = getelementptr i8, ptr addrspace(1) %out, i32 2
  %b = atomicrmw uinc_wrap ptr addrspace(1) %half, i16 9 monotonic, align 2
  %long = getelementptr i8, ptr addrspace(1) %out, i32 8
  %c = atomicrmw add ptr addrspace(1) %long, i64 4294967295 monotonic, align 8
  %is.first = icmp eq i32 %i, 0
  br i1 %is.first, label %first, label %done
first:
  %beside = getelementptr i8, ptr addrspace(1) %out, i32 1
  store i8 7, ptr addrspace(1) %beside, align 1
  br label %done
done:
  ret void
}

; Each thread adds its number in a loop of compare-exchange.
define void @weak_exchange(ptr addrspace(1) %out, i32 %i) {
entry:
  %p = getelementptr i32, ptr addrspace(1) %out, i32 1
  %n = add i32 %i, 0
  %seen = load atomic i32, ptr addrspace(1) %p monotonic, align 4
  br label %loop
loop:
  %expected = phi i32 [ %seen, %entry ], [ %found, %loop ]
  %sum = add i32 %expected, %n
  %pair = cmpxchg weak ptr addrspace(1) %p, i32 %expected, i32 %sum acq_rel monotonic, align 4
  %found = extractvalue { i32, i1 } %pair, 0
  %stored = extractvalue { i32, i1 } %pair, 1
  br i1 %stored, label %done, label %loop
done:
  ret void
}

define void @narrow_exchange(ptr addrspace(1) %out, i32 %i) {
entry:
  %p = getelementptr i16, ptr addrspace(1) %out, i32 1
  %n = trunc i32 %i to i16
  %seen = load atomic i16, ptr addrspace(1) %p monotonic, align 2
  br label %loop
loop:
  %expected = phi i16 [ %seen, %entry ], [ %found, %loop ]
  %sum = add i16 %expected, %n
  %pair = cmpxchg ptr addrspace(1) %p, i16 %expected, i16 %sum acq_rel monotonic, align 2
  %found = extractvalue { i16, i1 } %pair, 0
  %stored = extractvalue { i16, i1 } %pair, 1
  br i1 %stored, label %done, label %loop
done:
  ret void
}

; A strong exchange stores only where it finds what it expects, and says so.
define void @failed_exchange(ptr addrspace(1) %out, ptr addrspace(1) %cells, i32 %i) {
  %p = getelementptr i8, ptr addrspace(1) %cells, i32 %i
  %pair = cmpxchg volatile ptr addrspace(1) %p, i8 -3, i8 40 syncscope("device") seq_cst acquire, align 1
  %found = extractvalue { i8, i1 } %pair, 0
  %stored = extractvalue { i8, i1 } %pair, 1
  %wide = zext i8 %found to i32
  %r = select i1 %stored, i32 1000, i32 %wide
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; With no barrier, all lanes of a simdgroup have added before any of them loads.
define void @lockstep(ptr addrspace(1) %out, i32 %i) {
  store atomic i32 0, ptr addrspace(3) @cell monotonic, align 4
  call void @air.wg.barrier(i32 2, i32 1)
  %old = atomicrmw add ptr addrspace(3) @cell, i32 %i monotonic, align 4
  fence syncscope("singlethread") seq_cst
  %sum = load atomic i32, ptr addrspace(3) @cell monotonic, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %out.at, align 4
  ret void
}

; A fence orders device memory, so the buffers are coherent.
define void @fenced(ptr addrspace(1) %out, ptr addrspace(1) %counter, i32 %i) {
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %i, ptr addrspace(1) %out.at, align 4
  fence release
  %old = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic, align 4
  fence syncscope("workgroup") acquire
  ret void
}

; As Mojo writes it: the pointer itself is loaded, here atomically.
define void @through_an_address(ptr addrspace(1) %out, ptr addrspace(1) %table, i32 %i) {
  %base = load atomic ptr addrspace(1), ptr addrspace(1) %table acquire, align 8
  %p = getelementptr i16, ptr addrspace(1) %base, i32 %i
  %old = atomicrmw sub ptr addrspace(1) %p, i16 1 release, align 2
  %r = zext i16 %old to i32
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

; A pointer keeps its buffer through atomics on the stack.
define void @exchanged_pointer(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %i) {
  %slot = alloca ptr addrspace(1), align 8
  store atomic ptr addrspace(1) %in, ptr %slot monotonic, align 8
  %odd = trunc i32 %i to i1
  %guess = select i1 %odd, ptr addrspace(1) %in, ptr addrspace(1) null
  %pair = cmpxchg ptr %slot, ptr addrspace(1) %guess, ptr addrspace(1) %other monotonic monotonic, align 8
  %p = atomicrmw xchg ptr %slot, ptr addrspace(1) null monotonic, align 8
  %r = load i32, ptr addrspace(1) %p, align 4
  %out.at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %out.at, align 4
  ret void
}

declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!4, !5, !6, !10, !11, !14, !17, !22}
!air.version = !{!23}
!air.compile_options = !{!24}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!2 = !{}
!3 = !{!0, !1}
!4 = !{ptr @contended, !2, !3}
!5 = !{ptr @weak_exchange, !2, !3}
!6 = !{ptr @narrow_exchange, !2, !3}
!7 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"cells"}
!8 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!9 = !{!0, !7, !8}
!10 = !{ptr @failed_exchange, !2, !9}
!11 = !{ptr @lockstep, !2, !3}
!12 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"counter"}
!13 = !{!0, !12, !8}
!14 = !{ptr @fenced, !2, !13}
!15 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"table"}
!16 = !{!0, !15, !8}
!17 = !{ptr @through_an_address, !2, !16}
!18 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!19 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"other"}
!20 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!21 = !{!0, !18, !19, !20}
!22 = !{ptr @exchanged_pointer, !2, !21}
!23 = !{i32 2, i32 6, i32 0}
!24 = !{!"air.compile.fast_math_disable"}
