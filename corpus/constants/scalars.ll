; AIR written for this project. A function constant of each scalar type.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@a_bool.MTL_FC_INIT_0_b = internal addrspace(2) externally_initialized constant i8 undef, section "air.fc_initializer", align 1
@a_char.MTL_FC_INIT_1_c = internal addrspace(2) externally_initialized constant i8 undef, section "air.fc_initializer", align 1
@a_uchar.MTL_FC_INIT_2_h = internal addrspace(2) externally_initialized constant i8 undef, section "air.fc_initializer", align 1
@a_short.MTL_FC_INIT_3_s = internal addrspace(2) externally_initialized constant i16 undef, section "air.fc_initializer", align 2
@a_ushort.MTL_FC_INIT_4_t = internal addrspace(2) externally_initialized constant i16 undef, section "air.fc_initializer", align 2
@a_int.MTL_FC_INIT_5_i = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer", align 4
@a_uint.MTL_FC_INIT_6_j = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer", align 4
@a_long.MTL_FC_INIT_7_l = internal addrspace(2) externally_initialized constant i64 undef, section "air.fc_initializer", align 8
@a_ulong.MTL_FC_INIT_8_m = internal addrspace(2) externally_initialized constant i64 undef, section "air.fc_initializer", align 8
@a_half.MTL_FC_INIT_9_Dh = internal addrspace(2) externally_initialized constant half undef, section "air.fc_initializer", align 2
@a_bfloat.MTL_FC_INIT_10_DF16b = internal addrspace(2) externally_initialized constant bfloat undef, section "air.fc_initializer", align 2
@a_float.MTL_FC_INIT_700_f = internal addrspace(2) externally_initialized constant float undef, section "air.fc_initializer", align 4
@a_bool = internal addrspace(2) global i8 undef, align 1
@a_char = internal addrspace(2) global i8 undef, align 1
@a_uchar = internal addrspace(2) global i8 undef, align 1
@a_short = internal addrspace(2) global i16 undef, align 2
@a_ushort = internal addrspace(2) global i16 undef, align 2
@a_int = internal addrspace(2) global i32 undef, align 4
@a_uint = internal addrspace(2) global i32 undef, align 4
@a_long = internal addrspace(2) global i64 undef, align 8
@a_ulong = internal addrspace(2) global i64 undef, align 8
@a_half = internal addrspace(2) global half undef, align 2
@a_bfloat = internal addrspace(2) global bfloat undef, align 2
@a_float = internal addrspace(2) global float undef, align 4
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %bool = load i8, ptr addrspace(2) @a_bool.MTL_FC_INIT_0_b, align 1
  store i8 %bool, ptr addrspace(2) @a_bool, align 1
  %char = load i8, ptr addrspace(2) @a_char.MTL_FC_INIT_1_c, align 1
  store i8 %char, ptr addrspace(2) @a_char, align 1
  %uchar = load i8, ptr addrspace(2) @a_uchar.MTL_FC_INIT_2_h, align 1
  store i8 %uchar, ptr addrspace(2) @a_uchar, align 1
  %short = load i16, ptr addrspace(2) @a_short.MTL_FC_INIT_3_s, align 2
  store i16 %short, ptr addrspace(2) @a_short, align 2
  %ushort = load i16, ptr addrspace(2) @a_ushort.MTL_FC_INIT_4_t, align 2
  store i16 %ushort, ptr addrspace(2) @a_ushort, align 2
  %int = load i32, ptr addrspace(2) @a_int.MTL_FC_INIT_5_i, align 4
  store i32 %int, ptr addrspace(2) @a_int, align 4
  %uint = load i32, ptr addrspace(2) @a_uint.MTL_FC_INIT_6_j, align 4
  store i32 %uint, ptr addrspace(2) @a_uint, align 4
  %long = load i64, ptr addrspace(2) @a_long.MTL_FC_INIT_7_l, align 8
  store i64 %long, ptr addrspace(2) @a_long, align 8
  %ulong = load i64, ptr addrspace(2) @a_ulong.MTL_FC_INIT_8_m, align 8
  store i64 %ulong, ptr addrspace(2) @a_ulong, align 8
  %half = load half, ptr addrspace(2) @a_half.MTL_FC_INIT_9_Dh, align 2
  store half %half, ptr addrspace(2) @a_half, align 2
  %bfloat = load bfloat, ptr addrspace(2) @a_bfloat.MTL_FC_INIT_10_DF16b, align 2
  store bfloat %bfloat, ptr addrspace(2) @a_bfloat, align 2
  %float = load float, ptr addrspace(2) @a_float.MTL_FC_INIT_700_f, align 4
  store float %float, ptr addrspace(2) @a_float, align 4
  ret void
}

define void @scalars(ptr addrspace(1) %out) {
  %bool = load i8, ptr addrspace(2) @a_bool, align 1
  store i8 %bool, ptr addrspace(1) %out, align 1
  %char = load i8, ptr addrspace(2) @a_char, align 1
  %p1 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 1
  store i8 %char, ptr addrspace(1) %p1, align 1
  %uchar = load i8, ptr addrspace(2) @a_uchar, align 1
  %p2 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 2
  store i8 %uchar, ptr addrspace(1) %p2, align 1
  %short = load i16, ptr addrspace(2) @a_short, align 2
  %p3 = getelementptr inbounds i16, ptr addrspace(1) %out, i32 2
  store i16 %short, ptr addrspace(1) %p3, align 2
  %ushort = load i16, ptr addrspace(2) @a_ushort, align 2
  %p4 = getelementptr inbounds i16, ptr addrspace(1) %out, i32 3
  store i16 %ushort, ptr addrspace(1) %p4, align 2
  %int = load i32, ptr addrspace(2) @a_int, align 4
  %p5 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 2
  store i32 %int, ptr addrspace(1) %p5, align 4
  %uint = load i32, ptr addrspace(2) @a_uint, align 4
  %p6 = getelementptr inbounds i32, ptr addrspace(1) %out, i32 3
  store i32 %uint, ptr addrspace(1) %p6, align 4
  %long = load i64, ptr addrspace(2) @a_long, align 8
  %p7 = getelementptr inbounds i64, ptr addrspace(1) %out, i32 2
  store i64 %long, ptr addrspace(1) %p7, align 8
  %ulong = load i64, ptr addrspace(2) @a_ulong, align 8
  %p8 = getelementptr inbounds i64, ptr addrspace(1) %out, i32 3
  store i64 %ulong, ptr addrspace(1) %p8, align 8
  %half = load half, ptr addrspace(2) @a_half, align 2
  %p9 = getelementptr inbounds half, ptr addrspace(1) %out, i32 16
  store half %half, ptr addrspace(1) %p9, align 2
  %bfloat = load bfloat, ptr addrspace(2) @a_bfloat, align 2
  %p10 = getelementptr inbounds bfloat, ptr addrspace(1) %out, i32 17
  store bfloat %bfloat, ptr addrspace(1) %p10, align 2
  %float = load float, ptr addrspace(2) @a_float, align 4
  %p11 = getelementptr inbounds float, ptr addrspace(1) %out, i32 9
  store float %float, ptr addrspace(1) %p11, align 4
  ret void
}

!air.kernel = !{!3}
!air.version = !{!4}
!air.function_constants = !{!50, !51, !52, !53, !54, !55, !56, !57, !58, !59, !60, !61}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"out"}
!1 = !{}
!2 = !{!0}
!3 = !{ptr @scalars, !1, !2}
!4 = !{i32 2, i32 6, i32 0}
!50 = !{ptr addrspace(2) @a_bool.MTL_FC_INIT_0_b, !"bool", !"a_bool", i32 0, i1 false}
!51 = !{ptr addrspace(2) @a_char.MTL_FC_INIT_1_c, !"char", !"a_char", i32 1, i1 false}
!52 = !{ptr addrspace(2) @a_uchar.MTL_FC_INIT_2_h, !"uchar", !"a_uchar", i32 2, i1 false}
!53 = !{ptr addrspace(2) @a_short.MTL_FC_INIT_3_s, !"short", !"a_short", i32 3, i1 false}
!54 = !{ptr addrspace(2) @a_ushort.MTL_FC_INIT_4_t, !"ushort", !"a_ushort", i32 4, i1 false}
!55 = !{ptr addrspace(2) @a_int.MTL_FC_INIT_5_i, !"int", !"a_int", i32 5, i1 false}
!56 = !{ptr addrspace(2) @a_uint.MTL_FC_INIT_6_j, !"uint", !"a_uint", i32 6, i1 false}
!57 = !{ptr addrspace(2) @a_long.MTL_FC_INIT_7_l, !"long", !"a_long", i32 7, i1 false}
!58 = !{ptr addrspace(2) @a_ulong.MTL_FC_INIT_8_m, !"ulong", !"a_ulong", i32 8, i1 false}
!59 = !{ptr addrspace(2) @a_half.MTL_FC_INIT_9_Dh, !"half", !"a_half", i32 9, i1 false}
!60 = !{ptr addrspace(2) @a_bfloat.MTL_FC_INIT_10_DF16b, !"bfloat", !"a_bfloat", i32 10, i1 false}
!61 = !{ptr addrspace(2) @a_float.MTL_FC_INIT_700_f, !"float", !"a_float", i32 700, i1 false}
