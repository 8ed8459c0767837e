; AIR written for this project. Arguments that are not marked no-alias, so that the order of
; their loads and stores matters.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; a[i] = 7; out[i] = b[i]
define void @store_then_load(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) "air-buffer-no-alias" %out, i32 %i) {
  %pa = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %i
  %pb = getelementptr inbounds i32, ptr addrspace(1) %b, i32 %i
  %po = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 7, ptr addrspace(1) %pa, align 4
  %x = load i32, ptr addrspace(1) %pb, align 4
  store i32 %x, ptr addrspace(1) %po, align 4
  ret void
}

; The second load cannot reuse the first.
; x = b[i]; a[i] = 3 * x; out[i] = x + b[i]
define void @load_again(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) "air-buffer-no-alias" %out, i32 %i) {
  %pa = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %i
  %pb = getelementptr inbounds i32, ptr addrspace(1) %b, i32 %i
  %po = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  %x = load i32, ptr addrspace(1) %pb, align 4
  %triple = mul i32 %x, 3
  store i32 %triple, ptr addrspace(1) %pa, align 4
  %y = load i32, ptr addrspace(1) %pb, align 4
  %r = add i32 %x, %y
  store i32 %r, ptr addrspace(1) %po, align 4
  ret void
}

; words[i] = 0x04030201; bytes[4 * i] = 255
define void @store_then_store(ptr addrspace(1) %words, ptr addrspace(1) %bytes, i32 %i) {
  %pw = getelementptr inbounds i32, ptr addrspace(1) %words, i32 %i
  %pb = getelementptr inbounds [4 x i8], ptr addrspace(1) %bytes, i32 %i
  store i32 67305985, ptr addrspace(1) %pw, align 4
  store i8 255, ptr addrspace(1) %pb, align 1
  ret void
}

; Where `to` is a little past `from`, it reads what it has just written.
; for (n = 0; n < 70; n++) to[n] = from[n] + 1
define void @overlapping(ptr addrspace(1) %from, ptr addrspace(1) %to) {
entry:
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %pf = getelementptr inbounds i32, ptr addrspace(1) %from, i32 %n
  %pt = getelementptr inbounds i32, ptr addrspace(1) %to, i32 %n
  %x = load i32, ptr addrspace(1) %pf, align 4
  %y = add i32 %x, 1
  store i32 %y, ptr addrspace(1) %pt, align 4
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, 70
  br i1 %more, label %loop, label %done
done:
  ret void
}

!air.kernel = !{!8, !9, !14, !18}
!air.version = !{!1}
!air.compile_options = !{!2}
!0 = !{}
!1 = !{i32 2, i32 6, i32 0}
!2 = !{!"air.compile.fast_math_disable"}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"a"}
!4 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"b"}
!5 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!6 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!7 = !{!3, !4, !5, !6}
!8 = !{ptr @store_then_load, !0, !7}
!9 = !{ptr @load_again, !0, !7}
!10 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"words"}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 1, !"air.arg_type_align_size", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"bytes"}
!12 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!13 = !{!10, !11, !12}
!14 = !{ptr @store_then_store, !0, !13}
!15 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"from"}
!16 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"to"}
!17 = !{!15, !16}
!18 = !{ptr @overlapping, !0, !17}
