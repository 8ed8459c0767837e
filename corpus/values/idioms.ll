; AIR written for this project. Saturating sums and differences, a three-way comparison and an
; overflow test, all in plain instructions. NVIDIA's compiler gets them wrong in a module that also
; divides floats, or converts one to a 64-bit integer.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define internal void @idioms(ptr addrspace(1) %out, i32 %i, i64 %a, i64 %b, i64 %r) {
  %below = icmp ult i64 %a, %b
  %difference = sub i64 %a, %b
  %gap = select i1 %below, i64 0, i64 %difference

  %none = icmp eq i64 %a, 0
  %less = add i64 %a, -1
  %fewer = select i1 %none, i64 0, i64 %less

  %sum = add i64 %a, %b
  %wrapped = icmp ult i64 %sum, %a
  %capped = select i1 %wrapped, i64 -1, i64 %sum

  %a8 = trunc i64 %a to i8
  %b8 = trunc i64 %b to i8
  %sum8 = add i8 %a8, %b8
  %wrapped8 = icmp ult i8 %sum8, %a8
  %capped8 = select i1 %wrapped8, i8 -1, i8 %sum8
  %byte = zext i8 %capped8 to i64

  %above = icmp ugt i64 %a, %b
  %one = zext i1 %above to i64
  %order = select i1 %below, i64 -1, i64 %one

  %a32 = and i64 %a, 4294967295
  %b32 = and i64 %b, 4294967295
  %product = mul i64 %a32, %b32
  %large = icmp ugt i64 %product, 4294967295
  %overflows = zext i1 %large to i64

  %o0 = getelementptr inbounds [7 x i64], ptr addrspace(1) %out, i32 %i, i32 0
  store i64 %r, ptr addrspace(1) %o0, align 8
  %o1 = getelementptr inbounds [7 x i64], ptr addrspace(1) %out, i32 %i, i32 1
  store i64 %gap, ptr addrspace(1) %o1, align 8
  %o2 = getelementptr inbounds [7 x i64], ptr addrspace(1) %out, i32 %i, i32 2
  store i64 %fewer, ptr addrspace(1) %o2, align 8
  %o3 = getelementptr inbounds [7 x i64], ptr addrspace(1) %out, i32 %i, i32 3
  store i64 %capped, ptr addrspace(1) %o3, align 8
  %o4 = getelementptr inbounds [7 x i64], ptr addrspace(1) %out, i32 %i, i32 4
  store i64 %byte, ptr addrspace(1) %o4, align 8
  %o5 = getelementptr inbounds [7 x i64], ptr addrspace(1) %out, i32 %i, i32 5
  store i64 %order, ptr addrspace(1) %o5, align 8
  %o6 = getelementptr inbounds [7 x i64], ptr addrspace(1) %out, i32 %i, i32 6
  store i64 %overflows, ptr addrspace(1) %o6, align 8
  ret void
}

define void @beside_a_division(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %at = getelementptr inbounds [2 x i64], ptr addrspace(1) %in, i32 %i
  %next = getelementptr inbounds i64, ptr addrspace(1) %at, i32 1
  %a = load i64, ptr addrspace(1) %at, align 8
  %b = load i64, ptr addrspace(1) %next, align 8
  %a.low = trunc i64 %a to i8
  %a.float = uitofp i8 %a.low to float
  %b.low = trunc i64 %b to i1
  %b.float = select i1 %b.low, float 4.0, float 2.0
  %quotient = fdiv float %a.float, %b.float
  %whole = fptoui float %quotient to i32
  %r = zext i32 %whole to i64
  call void @idioms(ptr addrspace(1) %out, i32 %i, i64 %a, i64 %b, i64 %r)
  ret void
}

define void @beside_a_conversion(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %at = getelementptr inbounds [2 x i64], ptr addrspace(1) %in, i32 %i
  %next = getelementptr inbounds i64, ptr addrspace(1) %at, i32 1
  %a = load i64, ptr addrspace(1) %at, align 8
  %b = load i64, ptr addrspace(1) %next, align 8
  %short = trunc i64 %a to i16
  %float = sitofp i16 %short to float
  %scaled = fmul float %float, 0x41E0000000000000
  %r = fptosi float %scaled to i64
  call void @idioms(ptr addrspace(1) %out, i32 %i, i64 %a, i64 %b, i64 %r)
  ret void
}

!air.kernel = !{!7, !8}
!air.version = !{!5}
!air.compile_options = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"long", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"long", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{i32 2, i32 6, i32 0}
!6 = !{!"air.compile.fast_math_disable"}
!7 = !{ptr @beside_a_division, !3, !4}
!8 = !{ptr @beside_a_conversion, !3, !4}
