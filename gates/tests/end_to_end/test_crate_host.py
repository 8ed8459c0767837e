"""Modules of `--compat crate-0.1`, run from its JSON alone, with nothing specialized."""

import json

import numpy as np
import pytest

from gates.tests.end_to_end.test_unspecialized import SHARED
from m2v_gates.execution.drivers import judge_device
from m2v_gates.runner import Launch, run_kernel
from metal2vulkan import disassemble
from metal2vulkan.cli import main


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Translates a kernel, and runs one threadgroup. Gives the buffers, and the module as text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("METAL2VULKAN_REPRO_DIR", str(tmp_path))
    monkeypatch.setattr("m2v_gates.runner.compute.specialization_values", lambda *_: {})

    def run(air, buffers, *words):
        (tmp_path / "k.air").write_bytes(air)
        assert main(["k.air", "--compat", "crate-0.1", "--emit-meta", "k.json", *words]) == 0
        meta = json.loads((tmp_path / "k.json").read_text())
        spirv = (tmp_path / "k.vk.spv").read_bytes()
        known = {"stage": "kernel", "bindings": meta["bindings"], "local_size": meta["local_size"]}
        device = judge_device({"device": "cpu"})
        result = run_kernel(spirv, known, Launch(buffers, groups=1), device=device)
        assert not result.overruns
        return result.buffers, disassemble(spirv)

    return run


@pytest.mark.parametrize("tier", ["primary", "raw-threadgroup"])
def test_a_threadgroup_argument_has_512_elements(host, tier):
    after, _ = host(SHARED.encode(), {0: np.zeros(64, np.uint32)}, "--tier", tier)
    assert after[0].tolist() == [1001 * (511 - 8 * i) for i in range(64)]


@pytest.mark.parametrize(
    ("words", "expected"),
    [([], [2000, 2004, 2008, 2012]), (["--constant", "1=0"], [0, 4, 8, 12])],
)
def test_a_constant_that_is_not_given_is_not_defined(host, own, words, expected):
    words = ["--entry", "defaults", "--local-size", "4,1,1", *words]
    after, _ = host(own("constants/defaults"), {0: np.zeros(4, np.uint32)}, *words)
    assert after[0].tolist() == expected


@pytest.mark.parametrize(
    ("name", "entry", "read_as"),
    [
        ("constants/arguments", "optional", np.uint32),
        ("constants/arguments", "shared_slot", np.uint8),
        ("constants/arguments", "computed_slot", np.uint32),
        ("recursion/given", "by_constant", np.uint32),
    ],
)
def test_constants_are_zero_where_they_must_else_be_given(host, own, name, entry, read_as):
    source = np.arange(1000, 1064, dtype=np.uint32)
    after, _ = host(own(name), {0: np.zeros_like(source), 1: source}, "--entry", entry)
    assert after[0].tolist() == source.view(read_as)[:64].tolist()


def test_the_threadgroup_has_the_size_that_the_json_gives(host, own):
    values = np.arange(1, 65, dtype=np.uint32)
    buffers = {0: values, 1: np.zeros(1, np.uint32), 2: np.zeros_like(values)}
    after, _ = host(own("threads/max_threads"), buffers)
    assert np.count_nonzero(after[2]) == 16


def test_a_real_kernel_with_simdgroups_needs_no_subgroup_size(host, mlx):
    row = np.random.default_rng(1).normal(size=256).astype(np.float32)
    buffers = {0: row, 1: np.zeros_like(row), 2: np.int32([row.size])}
    after, text = host(mlx("block_softmax_float32"), buffers)
    np.testing.assert_allclose(after[1], np.exp(row) / np.exp(row).sum(), rtol=1e-4)
    assert "GroupNonUniform" not in text
