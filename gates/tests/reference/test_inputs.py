"""Sidecars, automatic inputs and recipes."""

import re
from pathlib import Path

import numpy as np
import pytest

import metal2vulkan
from m2v_gates.inputs.evidence import gather, gather_here
from m2v_gates.inputs.sidecar import read_launches
from m2v_gates.reference.launch import LaunchError, StoredPointer
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.scalars import decode

DOCS = (Path(__file__).parents[3] / "docs" / "reference.md").read_text(encoding="utf-8")
RUN = "[[run]]\nthreadgroup = 4\n"
COPY = "%v = load i32, @in[%id]\nstore i32 %v, @out[%id]"


def example(language):
    return re.search(f"```{language}\n(.*?)```", DOCS, re.S)[1]


def test_the_documented_sidecar_reads_as_described():
    (launch,) = read_launches("\ufeff" + example("toml").replace("\n", "\r\n"))
    assert (launch.threads, launch.threadgroup, launch.partial) == ((70, 1, 1), (32, 1, 1), True)
    assert launch.constants == {0: True, 3: (1.0, 2.0)}
    assert decode("f32", launch.buffers[1000].data).tolist() == [1, 1.5, 2, 2.5]
    assert launch.buffers[2].pointers == (StoredPointer(8, 1000),)
    assert launch.buffers[2].data.tolist() == [70] + [0] * 15


def test_the_documented_program_runs(text, tmp_path, monkeypatch, capsys):
    (tmp_path / "copy.ll").write_text(text(COPY))
    monkeypatch.chdir(tmp_path)
    exec(example("python"))
    assert capsys.readouterr().out == "[5, 6, 7, 8]\n"


@pytest.mark.parametrize(
    ("sidecar", "words"),
    [
        ("[[run]", "not TOML"),
        ("format = 2", "newer release"),
        ("runs = []", "unknown key `runs`"),
        ("[[run]]", "give `threadgroup`"),
        (RUN + "grid = 4", "unknown key `grid`"),
        (RUN + "threads = [1, 0]", "threads: 0 is not"),
        (RUN + "buffers.a = {}", "must be a number"),
        (RUN + "buffers.0 = { type = 'float', count = 1 }", "`type` must be one of"),
        (RUN + "buffers.0 = { type = 'u8', values = [256] }", "buffers.0"),
        (RUN + "buffers.0 = { type = 'u8', values = [0.5] }", "0.5 is not a value of type u8"),
        (RUN + "buffers.0 = { type = 'u8', count = 1, fill = 1, start = 1 }", "exclude each other"),
        (RUN + "buffers.0 = { type = 'u8', count = 1, random = 'wild' }", "`random` must be"),
        (RUN + "buffers.0 = { fields = [{ pointer = 1000 }] }", "buffer 1000, which is not given"),
        (RUN + "expected.0 = { hex = '00' }", "does not fit"),
        (RUN + "constants.0 = 'on'", "must be a number"),
    ],
)
def test_a_bad_sidecar_is_explained(sidecar, words):
    with pytest.raises(LaunchError, match=re.escape(words)):
        read_launches(sidecar)


def test_a_sidecar_runs_in_the_sandbox(text):
    buffers = "buffers.0 = {type='i32', count=%d, start=3}\nbuffers.1 = {type='i32', count=4}"
    evidence = gather(text(COPY), "k", RUN + buffers % 4)
    assert evidence.family == "sidecar"
    assert decode("i32", evidence.results[0].outputs[1].data).tolist() == [3, 4, 5, 6]
    with pytest.raises(Inconclusive, match="out of bounds: run 1"):
        gather(text(COPY), "k", RUN + buffers % 3)


def test_automatic_inputs_are_seeded_and_hold_edge_values(text):
    first, again = (gather_here(text(COPY, types=("float",) * 2), "k", [], {}, None) for _ in "12")
    data = first.results[0].launch.buffers[0].data
    assert np.array_equal(data, again.results[0].launch.buffers[0].data)
    values = decode("f32", data)
    assert np.isnan(values).any() and np.isinf(values).any()


def test_automatic_inputs_avoid_undefined_behaviour(text):
    body = "%d = load i32, @in[%id]\n%v = shl i32 3, %d\nstore i32 %v, @out[%id]"
    assert gather_here(text(body), "k", [], {}, None).coverage == 1


@pytest.mark.parametrize("body", ["", "store i32 7, @out[%id]", "store i32 7, @out[0]"])
def test_constant_output_is_trivial(text, body):
    with pytest.raises(Inconclusive) as raised:
        gather_here(text(body), "k", [], {}, None)
    assert raised.value.reason is Reason.Trivial


def test_output_that_varies_only_between_launches_counts(text):
    evidence = gather_here(text(COPY.replace("@in[%id]", "@in[0]")), "k", [], {}, None)
    assert len({result.extremes for result in evidence.results}) > 1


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
]


@pytest.mark.parametrize(("source", "name", "family"), FAMILIES)
def test_a_recipe_reaches_most_of_a_real_kernel(real, source, name, family):
    entry = metal2vulkan.open_library(real(source)).find(name)
    evidence = gather_here(entry.data, name, [], {}, None)
    assert evidence.family == family
    assert evidence.coverage > 0.7


def test_shaking_finds_the_launch_that_meets_a_bound_exactly(real):
    """A vector kernel takes its slow path when `index + 2 > size`."""
    entry = metal2vulkan.open_library(real("mlx")).find("vn_copyfloat32float32")
    evidence = gather_here(entry.data, entry.name, [], {}, None)
    sizes = {int(decode("u32", result.launch.buffers[2].data)[0]) for result in evidence.results}
    assert {size % 2 == 0 for size in sizes} == {True, False}
