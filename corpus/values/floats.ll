; AIR written for this project. Half, bfloat and float.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

; Each step rounds to its own type, and ties go to even.
define void @rounding(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %p1, align 4
  %b = fptrunc float %x to bfloat
  %b2 = fmul bfloat %b, %b
  %b3 = fdiv bfloat %b2, 0xR4040
  %r0 = fpext bfloat %b to float
  %r1 = fpext bfloat %b3 to float
  %h = fptrunc float %x to half
  %h2 = fadd half %h, 0xH3C01
  %h3 = fneg half %h2
  %r2 = fpext half %h3 to float
  %p2 = getelementptr inbounds [3 x float], ptr addrspace(1) %out, i32 %i, i32 0
  store float %r0, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [3 x float], ptr addrspace(1) %out, i32 %i, i32 1
  store float %r1, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [3 x float], ptr addrspace(1) %out, i32 %i, i32 2
  store float %r2, ptr addrspace(1) %p4, align 4
  ret void
}

; Every predicate against 1, as one bit each.
define void @comparisons(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %p1, align 4
  %oeq = fcmp oeq float %x, 1.0
  %m0 = select i1 %oeq, i32 1, i32 0
  %ogt = fcmp ogt float %x, 1.0
  %m1 = select i1 %ogt, i32 2, i32 0
  %s1 = or i32 %m0, %m1
  %oge = fcmp oge float %x, 1.0
  %m2 = select i1 %oge, i32 4, i32 0
  %s2 = or i32 %s1, %m2
  %olt = fcmp olt float %x, 1.0
  %m3 = select i1 %olt, i32 8, i32 0
  %s3 = or i32 %s2, %m3
  %ole = fcmp ole float %x, 1.0
  %m4 = select i1 %ole, i32 16, i32 0
  %s4 = or i32 %s3, %m4
  %one = fcmp one float %x, 1.0
  %m5 = select i1 %one, i32 32, i32 0
  %s5 = or i32 %s4, %m5
  %ord = fcmp ord float %x, 1.0
  %m6 = select i1 %ord, i32 64, i32 0
  %s6 = or i32 %s5, %m6
  %ueq = fcmp ueq float %x, 1.0
  %m7 = select i1 %ueq, i32 128, i32 0
  %s7 = or i32 %s6, %m7
  %ugt = fcmp ugt float %x, 1.0
  %m8 = select i1 %ugt, i32 256, i32 0
  %s8 = or i32 %s7, %m8
  %uge = fcmp uge float %x, 1.0
  %m9 = select i1 %uge, i32 512, i32 0
  %s9 = or i32 %s8, %m9
  %ult = fcmp ult float %x, 1.0
  %m10 = select i1 %ult, i32 1024, i32 0
  %s10 = or i32 %s9, %m10
  %ule = fcmp ule float %x, 1.0
  %m11 = select i1 %ule, i32 2048, i32 0
  %s11 = or i32 %s10, %m11
  %une = fcmp une float %x, 1.0
  %m12 = select i1 %une, i32 4096, i32 0
  %s12 = or i32 %s11, %m12
  %uno = fcmp uno float %x, 1.0
  %m13 = select i1 %uno, i32 8192, i32 0
  %s13 = or i32 %s12, %m13
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %s13, ptr addrspace(1) %p2, align 4
  ret void
}

; Toward zero, with saturation. A conversion to bool means "not zero".
define void @conversions(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %p1, align 4
  %int = call i32 @air.convert.s.i32.f.f32(float %x)
  %byte = call i8 @air.convert.u.i8.f.f32(float %x)
  %bool = call i1 @air.convert.u.i1.f.f32(float %x)
  %r1 = zext i8 %byte to i32
  %r2 = zext i1 %bool to i32
  %p2 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 0
  store i32 %int, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 1
  store i32 %r1, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [3 x i32], ptr addrspace(1) %out, i32 %i, i32 2
  store i32 %r2, ptr addrspace(1) %p4, align 4
  ret void
}

define void @maths(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %p1, align 4
  %e = call float @air.exp.f32(float %x)
  %t = call float @air.tanh.f32(float %x)
  %r = call float @air.round.f32(float %x)
  %s = call fast float @air.fast_sin.f32(float %x)
  %p2 = getelementptr inbounds [4 x float], ptr addrspace(1) %out, i32 %i, i32 0
  store float %e, ptr addrspace(1) %p2, align 4
  %p3 = getelementptr inbounds [4 x float], ptr addrspace(1) %out, i32 %i, i32 1
  store float %t, ptr addrspace(1) %p3, align 4
  %p4 = getelementptr inbounds [4 x float], ptr addrspace(1) %out, i32 %i, i32 2
  store float %r, ptr addrspace(1) %p4, align 4
  %p5 = getelementptr inbounds [4 x float], ptr addrspace(1) %out, i32 %i, i32 3
  store float %s, ptr addrspace(1) %p5, align 4
  ret void
}

define void @packing(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %p1 = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %i
  %x = load i32, ptr addrspace(1) %p1, align 4
  %colour = call <4 x float> @air.unpack.unorm4x8.v4f32(i32 %x)
  %swapped = shufflevector <4 x float> %colour, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = call i32 @air.pack.unorm4x8.v4f32(<4 x float> %swapped)
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

declare i32 @air.convert.s.i32.f.f32(float)
declare i8 @air.convert.u.i8.f.f32(float)
declare i1 @air.convert.u.i1.f.f32(float)
declare float @air.exp.f32(float)
declare float @air.tanh.f32(float)
declare float @air.round.f32(float)
declare float @air.fast_sin.f32(float)
declare <4 x float> @air.unpack.unorm4x8.v4f32(i32)
declare i32 @air.pack.unorm4x8.v4f32(<4 x float>)

!air.kernel = !{!5, !8, !9, !10, !13}
!air.version = !{!14}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"float", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!3 = !{}
!4 = !{!0, !1, !2}
!5 = !{ptr @rounding, !3, !4}
!6 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!7 = !{!6, !1, !2}
!8 = !{ptr @comparisons, !3, !7}
!9 = !{ptr @conversions, !3, !7}
!10 = !{ptr @maths, !3, !4}
!11 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!12 = !{!6, !11, !2}
!13 = !{ptr @packing, !3, !12}
!14 = !{i32 2, i32 6, i32 0}
