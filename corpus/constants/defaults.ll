; AIR written for this project. The initializer gives a constant that is not defined a default, and
; derives a table in a loop.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@count.MTL_FC_INIT_0_j = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer", align 4
@bias.MTL_FC_INIT_1_i = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer", align 4
@count = internal addrspace(2) global i32 undef, align 4
@table = internal addrspace(2) global [4 x i32] undef, align 4
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
entry:
  %has_count = call i1 @air.is_function_constant_defined(ptr addrspace(2) @count.MTL_FC_INIT_0_j)
  %has_bias = call i1 @air.is_function_constant_defined(ptr addrspace(2) @bias.MTL_FC_INIT_1_i)
  %given = load i32, ptr addrspace(2) @count.MTL_FC_INIT_0_j, align 4
  %count = select i1 %has_count, i32 %given, i32 2
  store i32 %count, ptr addrspace(2) @count, align 4
  br i1 %has_bias, label %read, label %fill
read:
  %bias = load i32, ptr addrspace(2) @bias.MTL_FC_INIT_1_i, align 4
  br label %fill
fill:
  %x = phi i32 [ 1000, %entry ], [ %bias, %read ], [ %next, %fill ]
  %n = phi i32 [ 0, %entry ], [ 0, %read ], [ %n1, %fill ]
  %p1 = getelementptr inbounds i32, ptr addrspace(2) @table, i32 %n
  store i32 %x, ptr addrspace(2) %p1, align 4
  %next = add i32 %x, %count
  %n1 = add i32 %n, 1
  %go = icmp ult i32 %n1, 4
  br i1 %go, label %fill, label %done
done:
  ret void
}

define void @defaults(ptr addrspace(1) %out, i32 %i) {
  %count = load i32, ptr addrspace(2) @count, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(2) @table, i32 %i
  %x = load i32, ptr addrspace(2) %p1, align 4
  %r = mul i32 %x, %count
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

define void @partly_baked(ptr addrspace(1) %out, i32 %i) {
  %count = load i32, ptr addrspace(2) @count, align 4
  %p1 = getelementptr inbounds i32, ptr addrspace(2) @table, i32 %i
  %x = load i32, ptr addrspace(2) %p1, align 4
  %r = mul i32 %x, %count
  %p2 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %p2, align 4
  ret void
}

declare i1 @air.is_function_constant_defined(ptr addrspace(2))

!air.kernel = !{!4, !5}
!air.version = !{!6}
!air.function_constants = !{!50, !51}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"out"}
!1 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"i"}
!2 = !{}
!3 = !{!0, !1}
!4 = !{ptr @defaults, !2, !3}
!5 = !{ptr @partly_baked, !2, !3}
!6 = !{i32 2, i32 6, i32 0}
!50 = !{ptr addrspace(2) @count.MTL_FC_INIT_0_j, !"uint", !"count", i32 0, i1 false}
!51 = !{ptr addrspace(2) @bias.MTL_FC_INIT_1_i, !"int", !"bias", i32 1, i1 false}
