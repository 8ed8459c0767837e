; AIR written for this project. Two helpers call each other on opposite sides of one test.
;   uint low(uint n)  { return n < 10 ? n + 5 : high(n) + 1; }
;   uint high(uint n) { return n < 10 ? low(n) * 2 : n * 7; }
;   kernel void pick(device uint *sink, uint i) { sink[i] = i < 10 ? high(i) : low(i); }
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define internal fastcc i32 @low(i32 %n) {
  %small = icmp ult i32 %n, 10
  br i1 %small, label %here, label %there
here:
  %a = add i32 %n, 5
  ret i32 %a
there:
  %h = call fastcc i32 @high(i32 %n)
  %b = add i32 %h, 1
  ret i32 %b
}

define internal fastcc i32 @high(i32 %n) {
  %small = icmp ult i32 %n, 10
  br i1 %small, label %there, label %here
here:
  %a = mul i32 %n, 7
  ret i32 %a
there:
  %l = call fastcc i32 @low(i32 %n)
  %b = shl i32 %l, 1
  ret i32 %b
}

define void @pick(ptr addrspace(1) %sink, i32 %i) {
  %h = call fastcc i32 @high(i32 %i)
  %l = call fastcc i32 @low(i32 %i)
  %small = icmp ult i32 %i, 10
  %value = select i1 %small, i32 %h, i32 %l
  %at = zext i32 %i to i64
  %to = getelementptr inbounds i32, ptr addrspace(1) %sink, i64 %at
  store i32 %value, ptr addrspace(1) %to, align 4
  ret void
}

!air.kernel = !{!0}
!air.version = !{!5}
!0 = !{ptr @pick, !1, !2}
!1 = !{}
!2 = !{!3, !4}
!3 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_size", i32 4, !"air.arg_type_align_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name", !"sink"}
!4 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!5 = !{i32 2, i32 6, i32 0}
