"""Recipes, each on a real kernel of its family."""

import pytest

import metal2vulkan
from m2v_gates.inputs.evidence import gather_here

FAMILIES = [
    ("mlx", "block_softmax_float32", "softmax"),
    ("mlx", "looped_logsumexp_float16", "softmax"),
    ("mlx", "layer_normfloat16", "norm"),
    ("mlx", "contig_scan_inclusive_sum_int16_int16", "scan"),
    ("mlx", "strided_scan_inclusive_sum_int16_int16", "scan"),
    ("mlx", "row_reduce_looped_2_reduce_andint64", "reduction"),
    ("mlx", "col_reduce_longcolumn_2_reduce_andint64", "reduction"),
    ("mlx", "c_block_sort_float16_float16_bn64_tn4", "sort"),
    ("mlx", "steel_gemm_fused_nn_float32_float32_bm64_bn64_bk16_wm2_wn2", "gemm"),
    ("mlx", "gemv_bfloat16_bm1_bn8_sm1_sn32_tm4_tn4_nc0_axpby0", "gemv"),
    (
        "mlx",
        "implicit_gemm_conv_2d_float16_bm32_bn64_bk16_wm2_wn2_channel_l_filter_s",
        "convolution",
    ),
    ("mlx", "affine_qmv_float16_t_gs_64_b_4_hgs_0_batch_1_pr_0_r_4", "quantized matmul"),
    ("mlx", "affine_qmv_mma_float16_t_gs_64_b_5_wk_4_bn_16_tm_1", "quantized matmul"),
    ("mlx", "sdpa_vector_bfloat16_t_192_128", "attention"),
    ("mlx", "fft_mem_1024_float2_float2", "fft"),
    ("mlx", "rope_bfloat16", "rope"),
    ("msplat", "rasterize_backward_kernel", "splatting"),
    ("ggml", "kernel_mul_mv_q6_K_f32", "ggml gemv"),
    ("ggml", "kernel_mul_mv_id_iq2_xs_f32", "ggml gemv"),
    ("ggml", "kernel_mul_mm_q4_K_f32", "ggml gemm"),
    ("ggml", "kernel_mul_mm_id_f32_f32", "ggml gemm"),
    ("ggml", "kernel_get_rows_q5_K", "ggml gather"),
    ("ggml", "kernel_cpy_f32_q4_0", "ggml layout"),
    ("ggml", "kernel_concat", "ggml layout"),
    ("ggml", "kernel_rms_norm", "ggml norm"),
    ("ggml", "kernel_argsort_f32_i32_desc", "ggml sort"),
    ("ggml", "kernel_soft_max_f16_4", "ggml softmax"),
    ("ggml", "kernel_rope_neox_f16", "ggml rope"),
    ("ggml", "kernel_flash_attn_ext_f16_h64", "ggml attention"),
]


@pytest.mark.parametrize(("source", "name", "family"), FAMILIES)
def test_a_recipe_reaches_most_of_a_real_kernel(real, source, name, family):
    entry = metal2vulkan.open_library(real(source)).find(name)
    evidence = gather_here(entry.data, name, [], {}, None)
    assert evidence.family == family
    assert evidence.coverage > 0.7


@pytest.mark.parametrize(
    ("name", "slot"),
    [
        ("kernel_soft_max_f32", 1),
        ("kernel_rope_norm_f16", 2),
        ("kernel_flash_attn_ext_vec_f16_h128", 3),
    ],
)
def test_an_optional_tensor_is_present_in_one_launch_and_absent_in_another(real, name, slot):
    entry = metal2vulkan.open_library(real("ggml")).find(name)
    results = gather_here(entry.data, name, [], {}, None).results
    launches = [result.launch for result in results if result.varied and not result.is_extra]
    assert {launch.locate(slot) == launch.locate(0) for launch in launches} == {False, True}
