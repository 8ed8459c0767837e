; AIR written for this project. A threadgroup's number is taken apart with two 64-bit remainders,
; and the first is used after the second. NVIDIA's compiler can mix the two up.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define void @two_remainders(ptr addrspace(1) %out, ptr addrspace(2) %sizes, i32 %group, i32 %i) {
entry:
  %number = zext i32 %group to i64
  %columns = load i64, ptr addrspace(2) %sizes, align 8
  %rows.at = getelementptr inbounds i64, ptr addrspace(2) %sizes, i32 1
  %rows = load i64, ptr addrspace(2) %rows.at, align 8
  %column = urem i64 %number, %columns
  %line = udiv i64 %number, %columns
  %page = udiv i64 %line, %rows
  %exists = icmp ult i64 %page, 2
  br i1 %exists, label %inside, label %done

inside:
  %row = urem i64 %line, %rows
  %thread = zext i32 %i to i64
  %hundreds = mul i64 %row, 100
  %base = add i64 %hundreds, %thread
  %has.left = icmp ne i64 %column, 0
  br i1 %has.left, label %write, label %done

write:
  %left = add i64 %column, -1
  %spread = mul i64 %base, %columns
  %code = add i64 %left, %spread
  %word = trunc i64 %code to i32
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %word, ptr addrspace(1) %to, align 4
  br label %done

done:
  ret void
}

!air.kernel = !{!8}
!air.version = !{!6}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_name", !"ulong", !"air.arg_name", !"sizes"}
!2 = !{i32 2, !"air.threadgroup_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"group"}
!3 = !{i32 3, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!4 = !{}
!5 = !{!0, !1, !2, !3}
!6 = !{i32 2, i32 6, i32 0}
!8 = !{ptr @two_remainders, !4, !5}
