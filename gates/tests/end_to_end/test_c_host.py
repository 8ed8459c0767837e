"""docs/examples/host.c, built and run under the validation layer."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from devtools.samples import ROOT
from m2v_gates.inputs.sidecar import read_launches

EXAMPLES = ROOT / "docs/examples"
HEADERS = ("include/jansson.h", "include/vulkan/vulkan.h")
PLAIN = "vulkan1.1-plain"


def installed(path):
    """The prefix, among those of the programs on PATH, that has this file."""
    prefixes = (Path(folder).parent for folder in os.get_exec_path())
    found = next((prefix for prefix in prefixes if (prefix / path).exists()), None)
    return found or pytest.skip(f"needs {path}")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = tmp_path_factory.mktemp("host") / "host"
    command = [installed("bin/gcc") / "bin/gcc", "-std=c11", "-Wall", "-Wextra", "-Werror"]
    for prefix in dict.fromkeys(map(installed, HEADERS)):
        command += ["-idirafter", prefix / "include"]
        command += ["-L", prefix / "lib", f"-Wl,--enable-new-dtags,-rpath,{prefix}/lib"]
    for folder in filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)):
        command += ["-L", folder]
    libraries = ["-l:libjansson.so.4", "-l:libvulkan.so.1"]
    subprocess.run([*command, EXAMPLES / "host.c", "-o", built, *libraries], check=True)
    return built


@pytest.fixture
def host(program, tmp_path):
    """Runs a job whose `buffers` are arrays. Gives those that were written, or else the message."""

    def run(job, buffers, on_swiftshader=False):
        for slot, array in buffers.items():
            array.tofile(tmp_path / f"{slot}.bin")
        files = {slot: f"{slot}.bin" for slot in buffers}
        (tmp_path / "job.json").write_text(json.dumps({**job, "buffers": files}))
        variables = {
            "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
            "VK_LOADER_DEBUG": "layer",
        }
        if on_swiftshader:
            driver = "lib/chromium/vk_swiftshader_icd.json"
            variables["VK_DRIVER_FILES"] = str(installed(driver) / driver)
        done = subprocess.run(
            [program, "job.json"], cwd=tmp_path, env=os.environ | variables, capture_output=True
        )
        errors = done.stderr.decode()
        if done.returncode:
            assert done.returncode == 1, errors
            return errors.rpartition("host: ")[2].strip()
        assert 'Insert instance layer "VK_LAYER_KHRONOS_validation"' in errors
        assert done.stdout == b""  # The layer reports there.
        written = {slot: tmp_path / f"{slot}.bin.out" for slot in buffers}
        return {n: np.fromfile(f, buffers[n].dtype) for n, f in written.items() if f.exists()}

    return run


def job_for(path, entry, threads, threadgroup, **options):
    options = {"dispatch_threads": True, **options}
    request = {"id": 1, "path": str(path), "entry": entry, "options": options}
    vulkan = "1.1" if "profile" in options else "1.3"
    return {"request": request, "vulkan": vulkan, "threads": threads, "threadgroup": threadgroup}


def test_the_manuals_job(host, tmp_path):
    shutil.copy(EXAMPLES / "scale.ll", tmp_path)
    job, data = json.loads((EXAMPLES / "scale.json").read_text()), np.arange(80, dtype=np.float32)
    assert host(job, {0: data})[0].tolist() == [*(2.5 * data[:70]), *data[70:]]


@pytest.mark.parametrize(
    ("options", "on_swiftshader"),
    [({}, False), ({"profile": PLAIN, "dense_specialization_ids": True}, True)],
    ids=["lavapipe", "swiftshader"],
)
def test_mlx_rotates_pairs_in_a_grid_that_is_cut_on_two_sides(host, real, options, on_swiftshader):
    """Rotary position embedding of 5 rows of 7 pairs, at position 3 and with a base of 2 ** 4."""
    job = job_for(real("mlx"), "rope_single_float32", [7, 5], [4, 2], **options)
    job["constants"] = {1: [1], 2: [1]}  # `forward` and `traditional`.
    x = np.arange(6 * 14, dtype=np.float32).reshape(6, 14) / 8
    scalars = {2: np.int32([3]), 3: np.float32([0.5]), 4: np.int64([14]), 10: np.float32([4])}
    after = host(job, {0: x, 1: np.full_like(x, -1), **scalars}, on_swiftshader)
    angles = 0.5 * 3 * 2 ** (-4 * np.arange(7) / 7)
    rotated = (x[:5].view(np.complex64) * np.exp(1j * angles)).view(np.float64)
    assert list(after) == [1], after
    np.testing.assert_allclose(after[1][:70], rotated.ravel(), atol=0.01)
    assert after[1][70:].tolist() == [-1] * 14


def test_uniform_and_left_out_buffers_on_vulkan_1_1_with_extensions(host, own, tmp_path):
    offered = {
        "features": {
            "VkPhysicalDevice8BitStorageFeatures": {"storageBuffer8BitAccess": True},
            "VkPhysicalDeviceShaderFloat16Int8Features": {"shaderInt8": True},
        },
        "extensions": {"VK_KHR_8bit_storage": 1, "VK_KHR_shader_float16_int8": 1},
        "properties": {
            "VkPhysicalDeviceProperties": {"limits": {"maxPerStageDescriptorStorageBuffers": 1}}
        },
    }
    profiles = {"few": {"api-version": "1.1.0", "capabilities": ["device"]}}
    profile = {"capabilities": {"device": offered}, "profiles": profiles}
    (tmp_path / "few.json").write_text(json.dumps(profile))
    name = "memory/constant_arguments"
    (launch,) = read_launches(own(name, ".toml").decode(), "members")
    job = job_for(ROOT / f"corpus/{name}.ll", "members", [5], [2], profile="few.json")
    after = host(job, {slot: launch.buffers[slot].data for slot in range(5)})
    assert after[0].tolist() == launch.expected[0].data.tolist()


def test_what_cannot_run_is_named(host):
    job = job_for(ROOT / "corpus/simd/operations.ll", "simd_reductions", [32], [32])
    assert host(job, {}) == "the device has no subgroups of 32: translate with simd=emulate"
    job = job_for(EXAMPLES / "scale.ll", "scael", [1], [1])
    assert host(job, {}).startswith("InputError: no entry point scael")
