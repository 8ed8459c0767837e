"""A quantized llama block on llama.cpp's kernels, against NumPy."""

from dataclasses import replace

import pytest

from devtools.ggml.__main__ import main
from devtools.ggml.backend import Backend
from devtools.ggml.block import TOLERANCE, VARIANTS, run_block
from m2v_gates.runner import open_device
from metal2vulkan import TransformOptions
from metal2vulkan.target import DEFAULT

# The kernels that each variant must run without their optional source.
LACKING = {
    "softmax": {"rope_norm_f32", "soft_max_f32_4"},
    "flash-64": {"rope_norm_f32", "flash_attn_ext_f16_h64"},
    "flash-128": {"flash_attn_ext_vec_f16_h128"},
}


def run(real, device, variant, **options):
    """Lavapipe has subgroups of 8 lanes. The strict executor runs the bytes that ship."""
    if device == "strict":
        backend = Backend(real("ggml"), TransformOptions(**options), None)
    else:
        emulating = TransformOptions(simd="emulate", **options)
        backend = Backend(real("ggml"), emulating, open_device(device, validation=True))
    batches = run_block(backend, VARIANTS[variant], in_place=options.get("in_place", False))
    return [step for batch in batches for step in batch.steps], [batch.error for batch in batches]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("device", ["strict", "cpu"])
def test_prefill_and_decode_match_numpy(real, device, variant):
    steps, errors = run(real, device, variant)
    assert [step for step in steps if not step.is_right] == []
    assert all(error <= TOLERANCE for error in errors), errors
    assert {step.kernel for step in steps if step.lacks_source} == LACKING[variant]
    formats = "q4_0", "q8_0", "q4_K", "q6_K"
    products = {f"mul_{kind}_{format}_f32" for kind in ("mm", "mv") for format in formats}
    assert products <= {step.kernel for step in steps}


@pytest.mark.parametrize("device", ["strict", "cpu"])
def test_the_block_works_in_place(real, device):
    steps, errors = run(real, device, "softmax", in_place=True)
    assert [step for step in steps if not step.is_right] == []
    assert all(error <= TOLERANCE for error in errors), errors
    overwriting = {step.kernel for step in steps if step.is_in_place}
    assert overwriting >= {
        "add",
        "mul_row",
        "rms_norm",
        "rope_norm_f32",
        "silu_4",
        "soft_max_f32_4",
    }


def test_the_block_runs_with_few_descriptors(real, monkeypatch):
    """Without uniform buffers, most of these kernels would be refused or take the tier `bda`."""
    monkeypatch.setattr("devtools.ggml.block.BATCHES", (1,))
    limits = ("maxPerStageDescriptorStorageBuffers", 8), ("maxPerStageDescriptorUniformBuffers", 15)
    steps, errors = run(real, "strict", "softmax", profile=replace(DEFAULT, limits=limits))
    assert steps and [step for step in steps if not step.is_right] == []
    assert all(error <= TOLERANCE for error in errors), errors


def test_modules_that_take_two_buffers_for_distinct_fail_where_a_source_is_absent(real):
    steps, _ = run(real, "strict", "flash-64", distinct_buffers=True)
    assert {step.kernel for step in steps if not step.is_right} == LACKING["flash-64"]
    assert all(step.is_right != step.lacks_source for step in steps)


def test_the_command_prints_the_error_of_each_kernel(real, capsys, monkeypatch):
    monkeypatch.setattr("devtools.ggml.block.BATCHES", (1,))
    arguments = ["--device", "strict", "--variant", "flash-128", "--library", str(real("ggml"))]
    assert main(arguments) == 0
    printed = capsys.readouterr().out
    assert "flash-128, in place" in printed and "\nmul_mv_q6_K_f32 " in printed
    assert "WRONG" not in printed

    monkeypatch.setattr("devtools.ggml.block.TOLERANCE", 0)
    assert main(arguments) == 1
    assert "WRONG" in capsys.readouterr().out
