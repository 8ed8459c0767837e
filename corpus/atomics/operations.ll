; AIR written for this project. Every operation of LLVM's `atomicrmw`.
; Each thread has one cell, beside those of the others. After each operation it exchanges the result
; for the old value, so that all start from the same number.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@threadgroup_i16.cells = internal addrspace(3) global [4 x i16] undef, align 8
@threadgroup_i64.cells = internal addrspace(3) global [4 x i64] undef, align 8
@threadgroup_bfloat.cells = internal addrspace(3) global [4 x bfloat] undef, align 8

define void @device_i32(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %cells, i32 %i) {
  %in.at = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %i
  %first = load i32, ptr addrspace(1) %in.at, align 4
  %x.at = getelementptr i32, ptr addrspace(1) %in.at, i32 1
  %x = load i32, ptr addrspace(1) %x.at, align 4
  %p = getelementptr i32, ptr addrspace(1) %cells, i32 %i
  %row = getelementptr [16 x i32], ptr addrspace(1) %out, i32 %i
  store atomic i32 %first, ptr addrspace(1) %p release, align 4
  %xchg.old = atomicrmw xchg ptr addrspace(1) %p, i32 %x monotonic, align 4
  %xchg.new = atomicrmw xchg ptr addrspace(1) %p, i32 %xchg.old monotonic, align 4
  %xchg.at = getelementptr i32, ptr addrspace(1) %row, i32 0
  store i32 %xchg.new, ptr addrspace(1) %xchg.at, align 4
  %add.old = atomicrmw volatile add ptr addrspace(1) %p, i32 %x syncscope("device") acquire, align 4
  %add.new = atomicrmw xchg ptr addrspace(1) %p, i32 %add.old monotonic, align 4
  %add.at = getelementptr i32, ptr addrspace(1) %row, i32 1
  store i32 %add.new, ptr addrspace(1) %add.at, align 4
  %sub.old = atomicrmw sub ptr addrspace(1) %p, i32 %x release, align 4
  %sub.new = atomicrmw xchg ptr addrspace(1) %p, i32 %sub.old monotonic, align 4
  %sub.at = getelementptr i32, ptr addrspace(1) %row, i32 2
  store i32 %sub.new, ptr addrspace(1) %sub.at, align 4
  %and.old = atomicrmw and ptr addrspace(1) %p, i32 %x acq_rel, align 4
  %and.new = atomicrmw xchg ptr addrspace(1) %p, i32 %and.old monotonic, align 4
  %and.at = getelementptr i32, ptr addrspace(1) %row, i32 3
  store i32 %and.new, ptr addrspace(1) %and.at, align 4
  %or.old = atomicrmw or ptr addrspace(1) %p, i32 %x syncscope("device") seq_cst, align 4
  %or.new = atomicrmw xchg ptr addrspace(1) %p, i32 %or.old monotonic, align 4
  %or.at = getelementptr i32, ptr addrspace(1) %row, i32 4
  store i32 %or.new, ptr addrspace(1) %or.at, align 4
  %xor.old = atomicrmw xor ptr addrspace(1) %p, i32 %x monotonic, align 4
  %xor.new = atomicrmw xchg ptr addrspace(1) %p, i32 %xor.old monotonic, align 4
  %xor.at = getelementptr i32, ptr addrspace(1) %row, i32 5
  store i32 %xor.new, ptr addrspace(1) %xor.at, align 4
  %nand.old = atomicrmw nand ptr addrspace(1) %p, i32 %x acquire, align 4
  %nand.new = atomicrmw xchg ptr addrspace(1) %p, i32 %nand.old monotonic, align 4
  %nand.at = getelementptr i32, ptr addrspace(1) %row, i32 6
  store i32 %nand.new, ptr addrspace(1) %nand.at, align 4
  %min.old = atomicrmw min ptr addrspace(1) %p, i32 %x syncscope("device") release, align 4
  %min.new = atomicrmw xchg ptr addrspace(1) %p, i32 %min.old monotonic, align 4
  %min.at = getelementptr i32, ptr addrspace(1) %row, i32 7
  store i32 %min.new, ptr addrspace(1) %min.at, align 4
  %max.old = atomicrmw max ptr addrspace(1) %p, i32 %x acq_rel, align 4
  %max.new = atomicrmw xchg ptr addrspace(1) %p, i32 %max.old monotonic, align 4
  %max.at = getelementptr i32, ptr addrspace(1) %row, i32 8
  store i32 %max.new, ptr addrspace(1) %max.at, align 4
  %umin.old = atomicrmw umin ptr addrspace(1) %p, i32 %x seq_cst, align 4
  %umin.new = atomicrmw xchg ptr addrspace(1) %p, i32 %umin.old monotonic, align 4
  %umin.at = getelementptr i32, ptr addrspace(1) %row, i32 9
  store i32 %umin.new, ptr addrspace(1) %umin.at, align 4
  %umax.old = atomicrmw umax ptr addrspace(1) %p, i32 %x syncscope("device") monotonic, align 4
  %umax.new = atomicrmw xchg ptr addrspace(1) %p, i32 %umax.old monotonic, align 4
  %umax.at = getelementptr i32, ptr addrspace(1) %row, i32 10
  store i32 %umax.new, ptr addrspace(1) %umax.at, align 4
  %uinc_wrap.old = atomicrmw uinc_wrap ptr addrspace(1) %p, i32 %x acquire, align 4
  %uinc_wrap.new = atomicrmw xchg ptr addrspace(1) %p, i32 %uinc_wrap.old monotonic, align 4
  %uinc_wrap.at = getelementptr i32, ptr addrspace(1) %row, i32 11
  store i32 %uinc_wrap.new, ptr addrspace(1) %uinc_wrap.at, align 4
  %udec_wrap.old = atomicrmw udec_wrap ptr addrspace(1) %p, i32 %x release, align 4
  %udec_wrap.new = atomicrmw xchg ptr addrspace(1) %p, i32 %udec_wrap.old monotonic, align 4
  %udec_wrap.at = getelementptr i32, ptr addrspace(1) %row, i32 12
  store i32 %udec_wrap.new, ptr addrspace(1) %udec_wrap.at, align 4
  %usub_cond.old = atomicrmw usub_cond ptr addrspace(1) %p, i32 %x syncscope("device") acq_rel, align 4
  %usub_cond.new = atomicrmw xchg ptr addrspace(1) %p, i32 %usub_cond.old monotonic, align 4
  %usub_cond.at = getelementptr i32, ptr addrspace(1) %row, i32 13
  store i32 %usub_cond.new, ptr addrspace(1) %usub_cond.at, align 4
  %usub_sat.old = atomicrmw usub_sat ptr addrspace(1) %p, i32 %x seq_cst, align 4
  %usub_sat.new = atomicrmw xchg ptr addrspace(1) %p, i32 %usub_sat.old monotonic, align 4
  %usub_sat.at = getelementptr i32, ptr addrspace(1) %row, i32 14
  store i32 %usub_sat.new, ptr addrspace(1) %usub_sat.at, align 4
  %last = load atomic i32, ptr addrspace(1) %p acquire, align 4
  %last.at = getelementptr i32, ptr addrspace(1) %row, i32 15
  store i32 %last, ptr addrspace(1) %last.at, align 4
  ret void
}

define void @device_i8(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %cells, i32 %i) {
  %in.at = getelementptr [2 x i8], ptr addrspace(1) %in, i32 %i
  %first = load i8, ptr addrspace(1) %in.at, align 1
  %x.at = getelementptr i8, ptr addrspace(1) %in.at, i32 1
  %x = load i8, ptr addrspace(1) %x.at, align 1
  %p = getelementptr i8, ptr addrspace(1) %cells, i32 %i
  %row = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %i
  store atomic i8 %first, ptr addrspace(1) %p release, align 1
  %xchg.old = atomicrmw xchg ptr addrspace(1) %p, i8 %x monotonic, align 1
  %xchg.new = atomicrmw xchg ptr addrspace(1) %p, i8 %xchg.old monotonic, align 1
  %xchg.at = getelementptr i8, ptr addrspace(1) %row, i32 0
  store i8 %xchg.new, ptr addrspace(1) %xchg.at, align 1
  %add.old = atomicrmw volatile add ptr addrspace(1) %p, i8 %x syncscope("device") acquire, align 1
  %add.new = atomicrmw xchg ptr addrspace(1) %p, i8 %add.old monotonic, align 1
  %add.at = getelementptr i8, ptr addrspace(1) %row, i32 1
  store i8 %add.new, ptr addrspace(1) %add.at, align 1
  %sub.old = atomicrmw sub ptr addrspace(1) %p, i8 %x release, align 1
  %sub.new = atomicrmw xchg ptr addrspace(1) %p, i8 %sub.old monotonic, align 1
  %sub.at = getelementptr i8, ptr addrspace(1) %row, i32 2
  store i8 %sub.new, ptr addrspace(1) %sub.at, align 1
  %and.old = atomicrmw and ptr addrspace(1) %p, i8 %x acq_rel, align 1
  %and.new = atomicrmw xchg ptr addrspace(1) %p, i8 %and.old monotonic, align 1
  %and.at = getelementptr i8, ptr addrspace(1) %row, i32 3
  store i8 %and.new, ptr addrspace(1) %and.at, align 1
  %or.old = atomicrmw or ptr addrspace(1) %p, i8 %x syncscope("device") seq_cst, align 1
  %or.new = atomicrmw xchg ptr addrspace(1) %p, i8 %or.old monotonic, align 1
  %or.at = getelementptr i8, ptr addrspace(1) %row, i32 4
  store i8 %or.new, ptr addrspace(1) %or.at, align 1
  %xor.old = atomicrmw xor ptr addrspace(1) %p, i8 %x monotonic, align 1
  %xor.new = atomicrmw xchg ptr addrspace(1) %p, i8 %xor.old monotonic, align 1
  %xor.at = getelementptr i8, ptr addrspace(1) %row, i32 5
  store i8 %xor.new, ptr addrspace(1) %xor.at, align 1
  %nand.old = atomicrmw nand ptr addrspace(1) %p, i8 %x acquire, align 1
  %nand.new = atomicrmw xchg ptr addrspace(1) %p, i8 %nand.old monotonic, align 1
  %nand.at = getelementptr i8, ptr addrspace(1) %row, i32 6
  store i8 %nand.new, ptr addrspace(1) %nand.at, align 1
  %min.old = atomicrmw min ptr addrspace(1) %p, i8 %x syncscope("device") release, align 1
  %min.new = atomicrmw xchg ptr addrspace(1) %p, i8 %min.old monotonic, align 1
  %min.at = getelementptr i8, ptr addrspace(1) %row, i32 7
  store i8 %min.new, ptr addrspace(1) %min.at, align 1
  %max.old = atomicrmw max ptr addrspace(1) %p, i8 %x acq_rel, align 1
  %max.new = atomicrmw xchg ptr addrspace(1) %p, i8 %max.old monotonic, align 1
  %max.at = getelementptr i8, ptr addrspace(1) %row, i32 8
  store i8 %max.new, ptr addrspace(1) %max.at, align 1
  %umin.old = atomicrmw umin ptr addrspace(1) %p, i8 %x seq_cst, align 1
  %umin.new = atomicrmw xchg ptr addrspace(1) %p, i8 %umin.old monotonic, align 1
  %umin.at = getelementptr i8, ptr addrspace(1) %row, i32 9
  store i8 %umin.new, ptr addrspace(1) %umin.at, align 1
  %umax.old = atomicrmw umax ptr addrspace(1) %p, i8 %x syncscope("device") monotonic, align 1
  %umax.new = atomicrmw xchg ptr addrspace(1) %p, i8 %umax.old monotonic, align 1
  %umax.at = getelementptr i8, ptr addrspace(1) %row, i32 10
  store i8 %umax.new, ptr addrspace(1) %umax.at, align 1
  %uinc_wrap.old = atomicrmw uinc_wrap ptr addrspace(1) %p, i8 %x acquire, align 1
  %uinc_wrap.new = atomicrmw xchg ptr addrspace(1) %p, i8 %uinc_wrap.old monotonic, align 1
  %uinc_wrap.at = getelementptr i8, ptr addrspace(1) %row, i32 11
  store i8 %uinc_wrap.new, ptr addrspace(1) %uinc_wrap.at, align 1
  %udec_wrap.old = atomicrmw udec_wrap ptr addrspace(1) %p, i8 %x release, align 1
  %udec_wrap.new = atomicrmw xchg ptr addrspace(1) %p, i8 %udec_wrap.old monotonic, align 1
  %udec_wrap.at = getelementptr i8, ptr addrspace(1) %row, i32 12
  store i8 %udec_wrap.new, ptr addrspace(1) %udec_wrap.at, align 1
  %usub_cond.old = atomicrmw usub_cond ptr addrspace(1) %p, i8 %x syncscope("device") acq_rel, align 1
  %usub_cond.new = atomicrmw xchg ptr addrspace(1) %p, i8 %usub_cond.old monotonic, align 1
  %usub_cond.at = getelementptr i8, ptr addrspace(1) %row, i32 13
  store i8 %usub_cond.new, ptr addrspace(1) %usub_cond.at, align 1
  %usub_sat.old = atomicrmw usub_sat ptr addrspace(1) %p, i8 %x seq_cst, align 1
  %usub_sat.new = atomicrmw xchg ptr addrspace(1) %p, i8 %usub_sat.old monotonic, align 1
  %usub_sat.at = getelementptr i8, ptr addrspace(1) %row, i32 14
  store i8 %usub_sat.new, ptr addrspace(1) %usub_sat.at, align 1
  %last = load atomic i8, ptr addrspace(1) %p acquire, align 1
  %last.at = getelementptr i8, ptr addrspace(1) %row, i32 15
  store i8 %last, ptr addrspace(1) %last.at, align 1
  ret void
}

define void @threadgroup_i16(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %in.at = getelementptr [2 x i16], ptr addrspace(1) %in, i32 %i
  %first = load i16, ptr addrspace(1) %in.at, align 2
  %x.at = getelementptr i16, ptr addrspace(1) %in.at, i32 1
  %x = load i16, ptr addrspace(1) %x.at, align 2
  %p = getelementptr i16, ptr addrspace(3) @threadgroup_i16.cells, i32 %i
  store i16 %first, ptr addrspace(3) %p, align 2
  call void @air.wg.barrier(i32 2, i32 1)
  %row = getelementptr [16 x i16], ptr addrspace(1) %out, i32 %i
  store atomic i16 %first, ptr addrspace(3) %p release, align 2
  %xchg.old = atomicrmw xchg ptr addrspace(3) %p, i16 %x monotonic, align 2
  %xchg.new = atomicrmw xchg ptr addrspace(3) %p, i16 %xchg.old monotonic, align 2
  %xchg.at = getelementptr i16, ptr addrspace(1) %row, i32 0
  store i16 %xchg.new, ptr addrspace(1) %xchg.at, align 2
  %add.old = atomicrmw volatile add ptr addrspace(3) %p, i16 %x syncscope("device") acquire, align 2
  %add.new = atomicrmw xchg ptr addrspace(3) %p, i16 %add.old monotonic, align 2
  %add.at = getelementptr i16, ptr addrspace(1) %row, i32 1
  store i16 %add.new, ptr addrspace(1) %add.at, align 2
  %sub.old = atomicrmw sub ptr addrspace(3) %p, i16 %x syncscope("workgroup") release, align 2
  %sub.new = atomicrmw xchg ptr addrspace(3) %p, i16 %sub.old monotonic, align 2
  %sub.at = getelementptr i16, ptr addrspace(1) %row, i32 2
  store i16 %sub.new, ptr addrspace(1) %sub.at, align 2
  %and.old = atomicrmw and ptr addrspace(3) %p, i16 %x acq_rel, align 2
  %and.new = atomicrmw xchg ptr addrspace(3) %p, i16 %and.old monotonic, align 2
  %and.at = getelementptr i16, ptr addrspace(1) %row, i32 3
  store i16 %and.new, ptr addrspace(1) %and.at, align 2
  %or.old = atomicrmw or ptr addrspace(3) %p, i16 %x syncscope("device") seq_cst, align 2
  %or.new = atomicrmw xchg ptr addrspace(3) %p, i16 %or.old monotonic, align 2
  %or.at = getelementptr i16, ptr addrspace(1) %row, i32 4
  store i16 %or.new, ptr addrspace(1) %or.at, align 2
  %xor.old = atomicrmw xor ptr addrspace(3) %p, i16 %x syncscope("workgroup") monotonic, align 2
  %xor.new = atomicrmw xchg ptr addrspace(3) %p, i16 %xor.old monotonic, align 2
  %xor.at = getelementptr i16, ptr addrspace(1) %row, i32 5
  store i16 %xor.new, ptr addrspace(1) %xor.at, align 2
  %nand.old = atomicrmw nand ptr addrspace(3) %p, i16 %x acquire, align 2
  %nand.new = atomicrmw xchg ptr addrspace(3) %p, i16 %nand.old monotonic, align 2
  %nand.at = getelementptr i16, ptr addrspace(1) %row, i32 6
  store i16 %nand.new, ptr addrspace(1) %nand.at, align 2
  %min.old = atomicrmw min ptr addrspace(3) %p, i16 %x syncscope("device") release, align 2
  %min.new = atomicrmw xchg ptr addrspace(3) %p, i16 %min.old monotonic, align 2
  %min.at = getelementptr i16, ptr addrspace(1) %row, i32 7
  store i16 %min.new, ptr addrspace(1) %min.at, align 2
  %max.old = atomicrmw max ptr addrspace(3) %p, i16 %x syncscope("workgroup") acq_rel, align 2
  %max.new = atomicrmw xchg ptr addrspace(3) %p, i16 %max.old monotonic, align 2
  %max.at = getelementptr i16, ptr addrspace(1) %row, i32 8
  store i16 %max.new, ptr addrspace(1) %max.at, align 2
  %umin.old = atomicrmw umin ptr addrspace(3) %p, i16 %x seq_cst, align 2
  %umin.new = atomicrmw xchg ptr addrspace(3) %p, i16 %umin.old monotonic, align 2
  %umin.at = getelementptr i16, ptr addrspace(1) %row, i32 9
  store i16 %umin.new, ptr addrspace(1) %umin.at, align 2
  %umax.old = atomicrmw umax ptr addrspace(3) %p, i16 %x syncscope("device") monotonic, align 2
  %umax.new = atomicrmw xchg ptr addrspace(3) %p, i16 %umax.old monotonic, align 2
  %umax.at = getelementptr i16, ptr addrspace(1) %row, i32 10
  store i16 %umax.new, ptr addrspace(1) %umax.at, align 2
  %uinc_wrap.old = atomicrmw uinc_wrap ptr addrspace(3) %p, i16 %x syncscope("workgroup") acquire, align 2
  %uinc_wrap.new = atomicrmw xchg ptr addrspace(3) %p, i16 %uinc_wrap.old monotonic, align 2
  %uinc_wrap.at = getelementptr i16, ptr addrspace(1) %row, i32 11
  store i16 %uinc_wrap.new, ptr addrspace(1) %uinc_wrap.at, align 2
  %udec_wrap.old = atomicrmw udec_wrap ptr addrspace(3) %p, i16 %x release, align 2
  %udec_wrap.new = atomicrmw xchg ptr addrspace(3) %p, i16 %udec_wrap.old monotonic, align 2
  %udec_wrap.at = getelementptr i16, ptr addrspace(1) %row, i32 12
  store i16 %udec_wrap.new, ptr addrspace(1) %udec_wrap.at, align 2
  %usub_cond.old = atomicrmw usub_cond ptr addrspace(3) %p, i16 %x syncscope("device") acq_rel, align 2
  %usub_cond.new = atomicrmw xchg ptr addrspace(3) %p, i16 %usub_cond.old monotonic, align 2
  %usub_cond.at = getelementptr i16, ptr addrspace(1) %row, i32 13
  store i16 %usub_cond.new, ptr addrspace(1) %usub_cond.at, align 2
  %usub_sat.old = atomicrmw usub_sat ptr addrspace(3) %p, i16 %x syncscope("workgroup") seq_cst, align 2
  %usub_sat.new = atomicrmw xchg ptr addrspace(3) %p, i16 %usub_sat.old monotonic, align 2
  %usub_sat.at = getelementptr i16, ptr addrspace(1) %row, i32 14
  store i16 %usub_sat.new, ptr addrspace(1) %usub_sat.at, align 2
  %last = load atomic i16, ptr addrspace(3) %p acquire, align 2
  %last.at = getelementptr i16, ptr addrspace(1) %row, i32 15
  store i16 %last, ptr addrspace(1) %last.at, align 2
  ret void
}

define void @threadgroup_i64(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %in.at = getelementptr [2 x i64], ptr addrspace(1) %in, i32 %i
  %first = load i64, ptr addrspace(1) %in.at, align 8
  %x.at = getelementptr i64, ptr addrspace(1) %in.at, i32 1
  %x = load i64, ptr addrspace(1) %x.at, align 8
  %p = getelementptr i64, ptr addrspace(3) @threadgroup_i64.cells, i32 %i
  store i64 %first, ptr addrspace(3) %p, align 8
  call void @air.wg.barrier(i32 2, i32 1)
  %row = getelementptr [16 x i64], ptr addrspace(1) %out, i32 %i
  store atomic i64 %first, ptr addrspace(3) %p release, align 8
  %xchg.old = atomicrmw xchg ptr addrspace(3) %p, i64 %x monotonic, align 8
  %xchg.new = atomicrmw xchg ptr addrspace(3) %p, i64 %xchg.old monotonic, align 8
  %xchg.at = getelementptr i64, ptr addrspace(1) %row, i32 0
  store i64 %xchg.new, ptr addrspace(1) %xchg.at, align 8
  %add.old = atomicrmw volatile add ptr addrspace(3) %p, i64 %x syncscope("device") acquire, align 8
  %add.new = atomicrmw xchg ptr addrspace(3) %p, i64 %add.old monotonic, align 8
  %add.at = getelementptr i64, ptr addrspace(1) %row, i32 1
  store i64 %add.new, ptr addrspace(1) %add.at, align 8
  %sub.old = atomicrmw sub ptr addrspace(3) %p, i64 %x syncscope("workgroup") release, align 8
  %sub.new = atomicrmw xchg ptr addrspace(3) %p, i64 %sub.old monotonic, align 8
  %sub.at = getelementptr i64, ptr addrspace(1) %row, i32 2
  store i64 %sub.new, ptr addrspace(1) %sub.at, align 8
  %and.old = atomicrmw and ptr addrspace(3) %p, i64 %x acq_rel, align 8
  %and.new = atomicrmw xchg ptr addrspace(3) %p, i64 %and.old monotonic, align 8
  %and.at = getelementptr i64, ptr addrspace(1) %row, i32 3
  store i64 %and.new, ptr addrspace(1) %and.at, align 8
  %or.old = atomicrmw or ptr addrspace(3) %p, i64 %x syncscope("device") seq_cst, align 8
  %or.new = atomicrmw xchg ptr addrspace(3) %p, i64 %or.old monotonic, align 8
  %or.at = getelementptr i64, ptr addrspace(1) %row, i32 4
  store i64 %or.new, ptr addrspace(1) %or.at, align 8
  %xor.old = atomicrmw xor ptr addrspace(3) %p, i64 %x syncscope("workgroup") monotonic, align 8
  %xor.new = atomicrmw xchg ptr addrspace(3) %p, i64 %xor.old monotonic, align 8
  %xor.at = getelementptr i64, ptr addrspace(1) %row, i32 5
  store i64 %xor.new, ptr addrspace(1) %xor.at, align 8
  %nand.old = atomicrmw nand ptr addrspace(3) %p, i64 %x acquire, align 8
  %nand.new = atomicrmw xchg ptr addrspace(3) %p, i64 %nand.old monotonic, align 8
  %nand.at = getelementptr i64, ptr addrspace(1) %row, i32 6
  store i64 %nand.new, ptr addrspace(1) %nand.at, align 8
  %min.old = atomicrmw min ptr addrspace(3) %p, i64 %x syncscope("device") release, align 8
  %min.new = atomicrmw xchg ptr addrspace(3) %p, i64 %min.old monotonic, align 8
  %min.at = getelementptr i64, ptr addrspace(1) %row, i32 7
  store i64 %min.new, ptr addrspace(1) %min.at, align 8
  %max.old = atomicrmw max ptr addrspace(3) %p, i64 %x syncscope("workgroup") acq_rel, align 8
  %max.new = atomicrmw xchg ptr addrspace(3) %p, i64 %max.old monotonic, align 8
  %max.at = getelementptr i64, ptr addrspace(1) %row, i32 8
  store i64 %max.new, ptr addrspace(1) %max.at, align 8
  %umin.old = atomicrmw umin ptr addrspace(3) %p, i64 %x seq_cst, align 8
  %umin.new = atomicrmw xchg ptr addrspace(3) %p, i64 %umin.old monotonic, align 8
  %umin.at = getelementptr i64, ptr addrspace(1) %row, i32 9
  store i64 %umin.new, ptr addrspace(1) %umin.at, align 8
  %umax.old = atomicrmw umax ptr addrspace(3) %p, i64 %x syncscope("device") monotonic, align 8
  %umax.new = atomicrmw xchg ptr addrspace(3) %p, i64 %umax.old monotonic, align 8
  %umax.at = getelementptr i64, ptr addrspace(1) %row, i32 10
  store i64 %umax.new, ptr addrspace(1) %umax.at, align 8
  %uinc_wrap.old = atomicrmw uinc_wrap ptr addrspace(3) %p, i64 %x syncscope("workgroup") acquire, align 8
  %uinc_wrap.new = atomicrmw xchg ptr addrspace(3) %p, i64 %uinc_wrap.old monotonic, align 8
  %uinc_wrap.at = getelementptr i64, ptr addrspace(1) %row, i32 11
  store i64 %uinc_wrap.new, ptr addrspace(1) %uinc_wrap.at, align 8
  %udec_wrap.old = atomicrmw udec_wrap ptr addrspace(3) %p, i64 %x release, align 8
  %udec_wrap.new = atomicrmw xchg ptr addrspace(3) %p, i64 %udec_wrap.old monotonic, align 8
  %udec_wrap.at = getelementptr i64, ptr addrspace(1) %row, i32 12
  store i64 %udec_wrap.new, ptr addrspace(1) %udec_wrap.at, align 8
  %usub_cond.old = atomicrmw usub_cond ptr addrspace(3) %p, i64 %x syncscope("device") acq_rel, align 8
  %usub_cond.new = atomicrmw xchg ptr addrspace(3) %p, i64 %usub_cond.old monotonic, align 8
  %usub_cond.at = getelementptr i64, ptr addrspace(1) %row, i32 13
  store i64 %usub_cond.new, ptr addrspace(1) %usub_cond.at, align 8
  %usub_sat.old = atomicrmw usub_sat ptr addrspace(3) %p, i64 %x syncscope("workgroup") seq_cst, align 8
  %usub_sat.new = atomicrmw xchg ptr addrspace(3) %p, i64 %usub_sat.old monotonic, align 8
  %usub_sat.at = getelementptr i64, ptr addrspace(1) %row, i32 14
  store i64 %usub_sat.new, ptr addrspace(1) %usub_sat.at, align 8
  %last = load atomic i64, ptr addrspace(3) %p acquire, align 8
  %last.at = getelementptr i64, ptr addrspace(1) %row, i32 15
  store i64 %last, ptr addrspace(1) %last.at, align 8
  ret void
}

define void @thread_i32(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %cells = alloca [4 x i32], align 8
  %in.at = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %i
  %first = load i32, ptr addrspace(1) %in.at, align 4
  %x.at = getelementptr i32, ptr addrspace(1) %in.at, i32 1
  %x = load i32, ptr addrspace(1) %x.at, align 4
  %p = getelementptr i32, ptr %cells, i32 %i
  %row = getelementptr [16 x i32], ptr addrspace(1) %out, i32 %i
  store atomic i32 %first, ptr %p unordered, align 4
  %xchg.old = atomicrmw xchg ptr %p, i32 %x monotonic, align 4
  %xchg.new = atomicrmw xchg ptr %p, i32 %xchg.old monotonic, align 4
  %xchg.at = getelementptr i32, ptr addrspace(1) %row, i32 0
  store i32 %xchg.new, ptr addrspace(1) %xchg.at, align 4
  %add.old = atomicrmw volatile add ptr %p, i32 %x syncscope("device") acquire, align 4
  %add.new = atomicrmw xchg ptr %p, i32 %add.old monotonic, align 4
  %add.at = getelementptr i32, ptr addrspace(1) %row, i32 1
  store i32 %add.new, ptr addrspace(1) %add.at, align 4
  %sub.old = atomicrmw sub ptr %p, i32 %x syncscope("workgroup") release, align 4
  %sub.new = atomicrmw xchg ptr %p, i32 %sub.old monotonic, align 4
  %sub.at = getelementptr i32, ptr addrspace(1) %row, i32 2
  store i32 %sub.new, ptr addrspace(1) %sub.at, align 4
  %and.old = atomicrmw and ptr %p, i32 %x acq_rel, align 4
  %and.new = atomicrmw xchg ptr %p, i32 %and.old monotonic, align 4
  %and.at = getelementptr i32, ptr addrspace(1) %row, i32 3
  store i32 %and.new, ptr addrspace(1) %and.at, align 4
  %or.old = atomicrmw or ptr %p, i32 %x syncscope("device") seq_cst, align 4
  %or.new = atomicrmw xchg ptr %p, i32 %or.old monotonic, align 4
  %or.at = getelementptr i32, ptr addrspace(1) %row, i32 4
  store i32 %or.new, ptr addrspace(1) %or.at, align 4
  %xor.old = atomicrmw xor ptr %p, i32 %x syncscope("workgroup") monotonic, align 4
  %xor.new = atomicrmw xchg ptr %p, i32 %xor.old monotonic, align 4
  %xor.at = getelementptr i32, ptr addrspace(1) %row, i32 5
  store i32 %xor.new, ptr addrspace(1) %xor.at, align 4
  %nand.old = atomicrmw nand ptr %p, i32 %x acquire, align 4
  %nand.new = atomicrmw xchg ptr %p, i32 %nand.old monotonic, align 4
  %nand.at = getelementptr i32, ptr addrspace(1) %row, i32 6
  store i32 %nand.new, ptr addrspace(1) %nand.at, align 4
  %min.old = atomicrmw min ptr %p, i32 %x syncscope("device") release, align 4
  %min.new = atomicrmw xchg ptr %p, i32 %min.old monotonic, align 4
  %min.at = getelementptr i32, ptr addrspace(1) %row, i32 7
  store i32 %min.new, ptr addrspace(1) %min.at, align 4
  %max.old = atomicrmw max ptr %p, i32 %x syncscope("workgroup") acq_rel, align 4
  %max.new = atomicrmw xchg ptr %p, i32 %max.old monotonic, align 4
  %max.at = getelementptr i32, ptr addrspace(1) %row, i32 8
  store i32 %max.new, ptr addrspace(1) %max.at, align 4
  %umin.old = atomicrmw umin ptr %p, i32 %x seq_cst, align 4
  %umin.new = atomicrmw xchg ptr %p, i32 %umin.old monotonic, align 4
  %umin.at = getelementptr i32, ptr addrspace(1) %row, i32 9
  store i32 %umin.new, ptr addrspace(1) %umin.at, align 4
  %umax.old = atomicrmw umax ptr %p, i32 %x syncscope("device") monotonic, align 4
  %umax.new = atomicrmw xchg ptr %p, i32 %umax.old monotonic, align 4
  %umax.at = getelementptr i32, ptr addrspace(1) %row, i32 10
  store i32 %umax.new, ptr addrspace(1) %umax.at, align 4
  %uinc_wrap.old = atomicrmw uinc_wrap ptr %p, i32 %x syncscope("workgroup") acquire, align 4
  %uinc_wrap.new = atomicrmw xchg ptr %p, i32 %uinc_wrap.old monotonic, align 4
  %uinc_wrap.at = getelementptr i32, ptr addrspace(1) %row, i32 11
  store i32 %uinc_wrap.new, ptr addrspace(1) %uinc_wrap.at, align 4
  %udec_wrap.old = atomicrmw udec_wrap ptr %p, i32 %x release, align 4
  %udec_wrap.new = atomicrmw xchg ptr %p, i32 %udec_wrap.old monotonic, align 4
  %udec_wrap.at = getelementptr i32, ptr addrspace(1) %row, i32 12
  store i32 %udec_wrap.new, ptr addrspace(1) %udec_wrap.at, align 4
  %usub_cond.old = atomicrmw usub_cond ptr %p, i32 %x syncscope("device") acq_rel, align 4
  %usub_cond.new = atomicrmw xchg ptr %p, i32 %usub_cond.old monotonic, align 4
  %usub_cond.at = getelementptr i32, ptr addrspace(1) %row, i32 13
  store i32 %usub_cond.new, ptr addrspace(1) %usub_cond.at, align 4
  %usub_sat.old = atomicrmw usub_sat ptr %p, i32 %x syncscope("workgroup") seq_cst, align 4
  %usub_sat.new = atomicrmw xchg ptr %p, i32 %usub_sat.old monotonic, align 4
  %usub_sat.at = getelementptr i32, ptr addrspace(1) %row, i32 14
  store i32 %usub_sat.new, ptr addrspace(1) %usub_sat.at, align 4
  %last = load atomic i32, ptr %p acquire, align 4
  %last.at = getelementptr i32, ptr addrspace(1) %row, i32 15
  store i32 %last, ptr addrspace(1) %last.at, align 4
  ret void
}

define void @device_float(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %cells, i32 %i) {
  %in.at = getelementptr [2 x float], ptr addrspace(1) %in, i32 %i
  %first = load float, ptr addrspace(1) %in.at, align 4
  %x.at = getelementptr float, ptr addrspace(1) %in.at, i32 1
  %x = load float, ptr addrspace(1) %x.at, align 4
  %p = getelementptr float, ptr addrspace(1) %cells, i32 %i
  %row = getelementptr [8 x float], ptr addrspace(1) %out, i32 %i
  store atomic float %first, ptr addrspace(1) %p release, align 4
  %xchg.old = atomicrmw xchg ptr addrspace(1) %p, float %x monotonic, align 4
  %xchg.new = atomicrmw xchg ptr addrspace(1) %p, float %xchg.old monotonic, align 4
  %xchg.at = getelementptr float, ptr addrspace(1) %row, i32 0
  store float %xchg.new, ptr addrspace(1) %xchg.at, align 4
  %fadd.old = atomicrmw volatile fadd ptr addrspace(1) %p, float %x syncscope("device") acquire, align 4
  %fadd.new = atomicrmw xchg ptr addrspace(1) %p, float %fadd.old monotonic, align 4
  %fadd.at = getelementptr float, ptr addrspace(1) %row, i32 1
  store float %fadd.new, ptr addrspace(1) %fadd.at, align 4
  %fsub.old = atomicrmw fsub ptr addrspace(1) %p, float %x release, align 4
  %fsub.new = atomicrmw xchg ptr addrspace(1) %p, float %fsub.old monotonic, align 4
  %fsub.at = getelementptr float, ptr addrspace(1) %row, i32 2
  store float %fsub.new, ptr addrspace(1) %fsub.at, align 4
  %fmin.old = atomicrmw fmin ptr addrspace(1) %p, float %x acq_rel, align 4
  %fmin.new = atomicrmw xchg ptr addrspace(1) %p, float %fmin.old monotonic, align 4
  %fmin.at = getelementptr float, ptr addrspace(1) %row, i32 3
  store float %fmin.new, ptr addrspace(1) %fmin.at, align 4
  %fmax.old = atomicrmw fmax ptr addrspace(1) %p, float %x syncscope("device") seq_cst, align 4
  %fmax.new = atomicrmw xchg ptr addrspace(1) %p, float %fmax.old monotonic, align 4
  %fmax.at = getelementptr float, ptr addrspace(1) %row, i32 4
  store float %fmax.new, ptr addrspace(1) %fmax.at, align 4
  %fminimum.old = atomicrmw fminimum ptr addrspace(1) %p, float %x monotonic, align 4
  %fminimum.new = atomicrmw xchg ptr addrspace(1) %p, float %fminimum.old monotonic, align 4
  %fminimum.at = getelementptr float, ptr addrspace(1) %row, i32 5
  store float %fminimum.new, ptr addrspace(1) %fminimum.at, align 4
  %fmaximum.old = atomicrmw fmaximum ptr addrspace(1) %p, float %x acquire, align 4
  %fmaximum.new = atomicrmw xchg ptr addrspace(1) %p, float %fmaximum.old monotonic, align 4
  %fmaximum.at = getelementptr float, ptr addrspace(1) %row, i32 6
  store float %fmaximum.new, ptr addrspace(1) %fmaximum.at, align 4
  %last = load atomic float, ptr addrspace(1) %p acquire, align 4
  %last.at = getelementptr float, ptr addrspace(1) %row, i32 7
  store float %last, ptr addrspace(1) %last.at, align 4
  ret void
}

define void @threadgroup_bfloat(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %i) {
  %in.at = getelementptr [2 x bfloat], ptr addrspace(1) %in, i32 %i
  %first = load bfloat, ptr addrspace(1) %in.at, align 2
  %x.at = getelementptr bfloat, ptr addrspace(1) %in.at, i32 1
  %x = load bfloat, ptr addrspace(1) %x.at, align 2
  %p = getelementptr bfloat, ptr addrspace(3) @threadgroup_bfloat.cells, i32 %i
  store bfloat %first, ptr addrspace(3) %p, align 2
  call void @air.wg.barrier(i32 2, i32 1)
  %row = getelementptr [8 x bfloat], ptr addrspace(1) %out, i32 %i
  store atomic bfloat %first, ptr addrspace(3) %p release, align 2
  %xchg.old = atomicrmw xchg ptr addrspace(3) %p, bfloat %x monotonic, align 2
  %xchg.new = atomicrmw xchg ptr addrspace(3) %p, bfloat %xchg.old monotonic, align 2
  %xchg.at = getelementptr bfloat, ptr addrspace(1) %row, i32 0
  store bfloat %xchg.new, ptr addrspace(1) %xchg.at, align 2
  %fadd.old = atomicrmw volatile fadd ptr addrspace(3) %p, bfloat %x syncscope("device") acquire, align 2
  %fadd.new = atomicrmw xchg ptr addrspace(3) %p, bfloat %fadd.old monotonic, align 2
  %fadd.at = getelementptr bfloat, ptr addrspace(1) %row, i32 1
  store bfloat %fadd.new, ptr addrspace(1) %fadd.at, align 2
  %fsub.old = atomicrmw fsub ptr addrspace(3) %p, bfloat %x syncscope("workgroup") release, align 2
  %fsub.new = atomicrmw xchg ptr addrspace(3) %p, bfloat %fsub.old monotonic, align 2
  %fsub.at = getelementptr bfloat, ptr addrspace(1) %row, i32 2
  store bfloat %fsub.new, ptr addrspace(1) %fsub.at, align 2
  %fmin.old = atomicrmw fmin ptr addrspace(3) %p, bfloat %x acq_rel, align 2
  %fmin.new = atomicrmw xchg ptr addrspace(3) %p, bfloat %fmin.old monotonic, align 2
  %fmin.at = getelementptr bfloat, ptr addrspace(1) %row, i32 3
  store bfloat %fmin.new, ptr addrspace(1) %fmin.at, align 2
  %fmax.old = atomicrmw fmax ptr addrspace(3) %p, bfloat %x syncscope("device") seq_cst, align 2
  %fmax.new = atomicrmw xchg ptr addrspace(3) %p, bfloat %fmax.old monotonic, align 2
  %fmax.at = getelementptr bfloat, ptr addrspace(1) %row, i32 4
  store bfloat %fmax.new, ptr addrspace(1) %fmax.at, align 2
  %fminimum.old = atomicrmw fminimum ptr addrspace(3) %p, bfloat %x syncscope("workgroup") monotonic, align 2
  %fminimum.new = atomicrmw xchg ptr addrspace(3) %p, bfloat %fminimum.old monotonic, align 2
  %fminimum.at = getelementptr bfloat, ptr addrspace(1) %row, i32 5
  store bfloat %fminimum.new, ptr addrspace(1) %fminimum.at, align 2
  %fmaximum.old = atomicrmw fmaximum ptr addrspace(3) %p, bfloat %x acquire, align 2
  %fmaximum.new = atomicrmw xchg ptr addrspace(3) %p, bfloat %fmaximum.old monotonic, align 2
  %fmaximum.at = getelementptr bfloat, ptr addrspace(1) %row, i32 6
  store bfloat %fmaximum.new, ptr addrspace(1) %fmaximum.at, align 2
  %last = load atomic bfloat, ptr addrspace(3) %p acquire, align 2
  %last.at = getelementptr bfloat, ptr addrspace(1) %row, i32 7
  store bfloat %last, ptr addrspace(1) %last.at, align 2
  ret void
}

define void @device_half2(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %cells, i32 %i) {
  %in.at = getelementptr [2 x <2 x half>], ptr addrspace(1) %in, i32 %i
  %first = load <2 x half>, ptr addrspace(1) %in.at, align 4
  %x.at = getelementptr <2 x half>, ptr addrspace(1) %in.at, i32 1
  %x = load <2 x half>, ptr addrspace(1) %x.at, align 4
  %p = getelementptr <2 x half>, ptr addrspace(1) %cells, i32 %i
  %row = getelementptr [7 x <2 x half>], ptr addrspace(1) %out, i32 %i
  store atomic <2 x half> %first, ptr addrspace(1) %p release, align 4
  %fadd.old = atomicrmw fadd ptr addrspace(1) %p, <2 x half> %x monotonic, align 4
  %fadd.new = load atomic <2 x half>, ptr addrspace(1) %p monotonic, align 4
  store atomic <2 x half> %fadd.old, ptr addrspace(1) %p monotonic, align 4
  %fadd.at = getelementptr <2 x half>, ptr addrspace(1) %row, i32 0
  store <2 x half> %fadd.new, ptr addrspace(1) %fadd.at, align 4
  %fsub.old = atomicrmw volatile fsub ptr addrspace(1) %p, <2 x half> %x syncscope("device") acquire, align 4
  %fsub.new = load atomic <2 x half>, ptr addrspace(1) %p monotonic, align 4
  store atomic <2 x half> %fsub.old, ptr addrspace(1) %p monotonic, align 4
  %fsub.at = getelementptr <2 x half>, ptr addrspace(1) %row, i32 1
  store <2 x half> %fsub.new, ptr addrspace(1) %fsub.at, align 4
  %fmin.old = atomicrmw fmin ptr addrspace(1) %p, <2 x half> %x release, align 4
  %fmin.new = load atomic <2 x half>, ptr addrspace(1) %p monotonic, align 4
  store atomic <2 x half> %fmin.old, ptr addrspace(1) %p monotonic, align 4
  %fmin.at = getelementptr <2 x half>, ptr addrspace(1) %row, i32 2
  store <2 x half> %fmin.new, ptr addrspace(1) %fmin.at, align 4
  %fmax.old = atomicrmw fmax ptr addrspace(1) %p, <2 x half> %x acq_rel, align 4
  %fmax.new = load atomic <2 x half>, ptr addrspace(1) %p monotonic, align 4
  store atomic <2 x half> %fmax.old, ptr addrspace(1) %p monotonic, align 4
  %fmax.at = getelementptr <2 x half>, ptr addrspace(1) %row, i32 3
  store <2 x half> %fmax.new, ptr addrspace(1) %fmax.at, align 4
  %fminimum.old = atomicrmw fminimum ptr addrspace(1) %p, <2 x half> %x syncscope("device") seq_cst, align 4
  %fminimum.new = load atomic <2 x half>, ptr addrspace(1) %p monotonic, align 4
  store atomic <2 x half> %fminimum.old, ptr addrspace(1) %p monotonic, align 4
  %fminimum.at = getelementptr <2 x half>, ptr addrspace(1) %row, i32 4
  store <2 x half> %fminimum.new, ptr addrspace(1) %fminimum.at, align 4
  %fmaximum.old = atomicrmw fmaximum ptr addrspace(1) %p, <2 x half> %x monotonic, align 4
  %fmaximum.new = load atomic <2 x half>, ptr addrspace(1) %p monotonic, align 4
  store atomic <2 x half> %fmaximum.old, ptr addrspace(1) %p monotonic, align 4
  %fmaximum.at = getelementptr <2 x half>, ptr addrspace(1) %row, i32 5
  store <2 x half> %fmaximum.new, ptr addrspace(1) %fmaximum.at, align 4
  %last = load atomic <2 x half>, ptr addrspace(1) %p acquire, align 4
  %last.at = getelementptr <2 x half>, ptr addrspace(1) %row, i32 6
  store <2 x half> %last, ptr addrspace(1) %last.at, align 4
  ret void
}

declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!6, !7, !10, !11, !12, !13, !14, !15}
!air.version = !{!16}
!air.compile_options = !{!17}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"in"}
!2 = !{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"cells"}
!3 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{}
!5 = !{!0, !1, !2, !3}
!6 = !{ptr @device_i32, !4, !5}
!7 = !{ptr @device_i8, !4, !5}
!8 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!9 = !{!0, !1, !8}
!10 = !{ptr @threadgroup_i16, !4, !9}
!11 = !{ptr @threadgroup_i64, !4, !9}
!12 = !{ptr @thread_i32, !4, !9}
!13 = !{ptr @device_float, !4, !5}
!14 = !{ptr @threadgroup_bfloat, !4, !9}
!15 = !{ptr @device_half2, !4, !5}
!16 = !{i32 2, i32 6, i32 0}
!17 = !{!"air.compile.fast_math_disable"}
