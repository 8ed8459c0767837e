; AIR written for this project. A function constant of each element type, as vectors of 2, 3 and 4.
target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v96:128:128-v192:256:256-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

@a_bool2.MTL_FC_INIT_0_Dv2_b = internal addrspace(2) externally_initialized constant <2 x i8> undef, section "air.fc_initializer", align 2
@a_char3.MTL_FC_INIT_1_Dv3_c = internal addrspace(2) externally_initialized constant <3 x i8> undef, section "air.fc_initializer", align 4
@a_uchar4.MTL_FC_INIT_2_Dv4_h = internal addrspace(2) externally_initialized constant <4 x i8> undef, section "air.fc_initializer", align 4
@a_short2.MTL_FC_INIT_3_Dv2_s = internal addrspace(2) externally_initialized constant <2 x i16> undef, section "air.fc_initializer", align 4
@a_ushort3.MTL_FC_INIT_4_Dv3_t = internal addrspace(2) externally_initialized constant <3 x i16> undef, section "air.fc_initializer", align 8
@a_int4.MTL_FC_INIT_5_Dv4_i = internal addrspace(2) externally_initialized constant <4 x i32> undef, section "air.fc_initializer", align 16
@a_uint2.MTL_FC_INIT_6_Dv2_j = internal addrspace(2) externally_initialized constant <2 x i32> undef, section "air.fc_initializer", align 8
@a_long3.MTL_FC_INIT_7_Dv3_l = internal addrspace(2) externally_initialized constant <3 x i64> undef, section "air.fc_initializer", align 32
@a_ulong4.MTL_FC_INIT_8_Dv4_m = internal addrspace(2) externally_initialized constant <4 x i64> undef, section "air.fc_initializer", align 32
@a_half2.MTL_FC_INIT_9_Dv2_Dh = internal addrspace(2) externally_initialized constant <2 x half> undef, section "air.fc_initializer", align 4
@a_bfloat3.MTL_FC_INIT_10_Dv3_DF16b = internal addrspace(2) externally_initialized constant <3 x bfloat> undef, section "air.fc_initializer", align 8
@a_float4.MTL_FC_INIT_700_Dv4_f = internal addrspace(2) externally_initialized constant <4 x float> undef, section "air.fc_initializer", align 16
@a_bool2 = internal addrspace(2) global <2 x i8> undef, align 2
@a_char3 = internal addrspace(2) global <3 x i8> undef, align 4
@a_uchar4 = internal addrspace(2) global <4 x i8> undef, align 4
@a_short2 = internal addrspace(2) global <2 x i16> undef, align 4
@a_ushort3 = internal addrspace(2) global <3 x i16> undef, align 8
@a_int4 = internal addrspace(2) global <4 x i32> undef, align 16
@a_uint2 = internal addrspace(2) global <2 x i32> undef, align 8
@a_long3 = internal addrspace(2) global <3 x i64> undef, align 32
@a_ulong4 = internal addrspace(2) global <4 x i64> undef, align 32
@a_half2 = internal addrspace(2) global <2 x half> undef, align 4
@a_bfloat3 = internal addrspace(2) global <3 x bfloat> undef, align 8
@a_float4 = internal addrspace(2) global <4 x float> undef, align 16
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]

define internal void @initialize() section "air.static_init" {
  %bool2 = load <2 x i8>, ptr addrspace(2) @a_bool2.MTL_FC_INIT_0_Dv2_b, align 2
  store <2 x i8> %bool2, ptr addrspace(2) @a_bool2, align 2
  %char3 = load <3 x i8>, ptr addrspace(2) @a_char3.MTL_FC_INIT_1_Dv3_c, align 4
  store <3 x i8> %char3, ptr addrspace(2) @a_char3, align 4
  %uchar4 = load <4 x i8>, ptr addrspace(2) @a_uchar4.MTL_FC_INIT_2_Dv4_h, align 4
  store <4 x i8> %uchar4, ptr addrspace(2) @a_uchar4, align 4
  %short2 = load <2 x i16>, ptr addrspace(2) @a_short2.MTL_FC_INIT_3_Dv2_s, align 4
  store <2 x i16> %short2, ptr addrspace(2) @a_short2, align 4
  %ushort3 = load <3 x i16>, ptr addrspace(2) @a_ushort3.MTL_FC_INIT_4_Dv3_t, align 8
  store <3 x i16> %ushort3, ptr addrspace(2) @a_ushort3, align 8
  %int4 = load <4 x i32>, ptr addrspace(2) @a_int4.MTL_FC_INIT_5_Dv4_i, align 16
  store <4 x i32> %int4, ptr addrspace(2) @a_int4, align 16
  %uint2 = load <2 x i32>, ptr addrspace(2) @a_uint2.MTL_FC_INIT_6_Dv2_j, align 8
  store <2 x i32> %uint2, ptr addrspace(2) @a_uint2, align 8
  %long3 = load <3 x i64>, ptr addrspace(2) @a_long3.MTL_FC_INIT_7_Dv3_l, align 32
  store <3 x i64> %long3, ptr addrspace(2) @a_long3, align 32
  %ulong4 = load <4 x i64>, ptr addrspace(2) @a_ulong4.MTL_FC_INIT_8_Dv4_m, align 32
  store <4 x i64> %ulong4, ptr addrspace(2) @a_ulong4, align 32
  %half2 = load <2 x half>, ptr addrspace(2) @a_half2.MTL_FC_INIT_9_Dv2_Dh, align 4
  store <2 x half> %half2, ptr addrspace(2) @a_half2, align 4
  %bfloat3 = load <3 x bfloat>, ptr addrspace(2) @a_bfloat3.MTL_FC_INIT_10_Dv3_DF16b, align 8
  store <3 x bfloat> %bfloat3, ptr addrspace(2) @a_bfloat3, align 8
  %float4 = load <4 x float>, ptr addrspace(2) @a_float4.MTL_FC_INIT_700_Dv4_f, align 16
  store <4 x float> %float4, ptr addrspace(2) @a_float4, align 16
  ret void
}

define void @vectors(ptr addrspace(1) %out) {
  %bool2 = load <2 x i8>, ptr addrspace(2) @a_bool2, align 2
  store <2 x i8> %bool2, ptr addrspace(1) %out, align 2
  %char3 = load <3 x i8>, ptr addrspace(2) @a_char3, align 4
  %p1 = getelementptr inbounds <3 x i8>, ptr addrspace(1) %out, i32 1
  store <3 x i8> %char3, ptr addrspace(1) %p1, align 4
  %uchar4 = load <4 x i8>, ptr addrspace(2) @a_uchar4, align 4
  %p2 = getelementptr inbounds <4 x i8>, ptr addrspace(1) %out, i32 2
  store <4 x i8> %uchar4, ptr addrspace(1) %p2, align 4
  %short2 = load <2 x i16>, ptr addrspace(2) @a_short2, align 4
  %p3 = getelementptr inbounds <2 x i16>, ptr addrspace(1) %out, i32 3
  store <2 x i16> %short2, ptr addrspace(1) %p3, align 4
  %ushort3 = load <3 x i16>, ptr addrspace(2) @a_ushort3, align 8
  %p4 = getelementptr inbounds <3 x i16>, ptr addrspace(1) %out, i32 2
  store <3 x i16> %ushort3, ptr addrspace(1) %p4, align 8
  %int4 = load <4 x i32>, ptr addrspace(2) @a_int4, align 16
  %p5 = getelementptr inbounds <4 x i32>, ptr addrspace(1) %out, i32 2
  store <4 x i32> %int4, ptr addrspace(1) %p5, align 16
  %uint2 = load <2 x i32>, ptr addrspace(2) @a_uint2, align 8
  %p6 = getelementptr inbounds <2 x i32>, ptr addrspace(1) %out, i32 6
  store <2 x i32> %uint2, ptr addrspace(1) %p6, align 8
  %long3 = load <3 x i64>, ptr addrspace(2) @a_long3, align 32
  %p7 = getelementptr inbounds <3 x i64>, ptr addrspace(1) %out, i32 2
  store <3 x i64> %long3, ptr addrspace(1) %p7, align 32
  %ulong4 = load <4 x i64>, ptr addrspace(2) @a_ulong4, align 32
  %p8 = getelementptr inbounds <4 x i64>, ptr addrspace(1) %out, i32 3
  store <4 x i64> %ulong4, ptr addrspace(1) %p8, align 32
  %half2 = load <2 x half>, ptr addrspace(2) @a_half2, align 4
  %p9 = getelementptr inbounds <2 x half>, ptr addrspace(1) %out, i32 32
  store <2 x half> %half2, ptr addrspace(1) %p9, align 4
  %bfloat3 = load <3 x bfloat>, ptr addrspace(2) @a_bfloat3, align 8
  %p10 = getelementptr inbounds <3 x bfloat>, ptr addrspace(1) %out, i32 17
  store <3 x bfloat> %bfloat3, ptr addrspace(1) %p10, align 8
  %float4 = load <4 x float>, ptr addrspace(2) @a_float4, align 16
  %p11 = getelementptr inbounds <4 x float>, ptr addrspace(1) %out, i32 9
  store <4 x float> %float4, ptr addrspace(1) %p11, align 16
  ret void
}

!air.kernel = !{!3}
!air.version = !{!4}
!air.function_constants = !{!50, !51, !52, !53, !54, !55, !56, !57, !58, !59, !60, !61}
!0 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.arg_type_name", !"uchar", !"air.arg_name", !"out"}
!1 = !{}
!2 = !{!0}
!3 = !{ptr @vectors, !1, !2}
!4 = !{i32 2, i32 6, i32 0}
!50 = !{ptr addrspace(2) @a_bool2.MTL_FC_INIT_0_Dv2_b, !"bool2", !"a_bool2", i32 0, i1 false}
!51 = !{ptr addrspace(2) @a_char3.MTL_FC_INIT_1_Dv3_c, !"char3", !"a_char3", i32 1, i1 false}
!52 = !{ptr addrspace(2) @a_uchar4.MTL_FC_INIT_2_Dv4_h, !"uchar4", !"a_uchar4", i32 2, i1 false}
!53 = !{ptr addrspace(2) @a_short2.MTL_FC_INIT_3_Dv2_s, !"short2", !"a_short2", i32 3, i1 false}
!54 = !{ptr addrspace(2) @a_ushort3.MTL_FC_INIT_4_Dv3_t, !"ushort3", !"a_ushort3", i32 4, i1 false}
!55 = !{ptr addrspace(2) @a_int4.MTL_FC_INIT_5_Dv4_i, !"int4", !"a_int4", i32 5, i1 false}
!56 = !{ptr addrspace(2) @a_uint2.MTL_FC_INIT_6_Dv2_j, !"uint2", !"a_uint2", i32 6, i1 false}
!57 = !{ptr addrspace(2) @a_long3.MTL_FC_INIT_7_Dv3_l, !"long3", !"a_long3", i32 7, i1 false}
!58 = !{ptr addrspace(2) @a_ulong4.MTL_FC_INIT_8_Dv4_m, !"ulong4", !"a_ulong4", i32 8, i1 false}
!59 = !{ptr addrspace(2) @a_half2.MTL_FC_INIT_9_Dv2_Dh, !"half2", !"a_half2", i32 9, i1 false}
!60 = !{ptr addrspace(2) @a_bfloat3.MTL_FC_INIT_10_Dv3_DF16b, !"bfloat3", !"a_bfloat3", i32 10, i1 false}
!61 = !{ptr addrspace(2) @a_float4.MTL_FC_INIT_700_Dv4_f, !"float4", !"a_float4", i32 700, i1 false}
