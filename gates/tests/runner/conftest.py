"""The runner is tested on GLSL, so that no fault of the translator can cancel one of its own."""

import shutil
import subprocess

import pytest

from m2v_gates.runner import open_device

HEADER = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x_id = 65536, local_size_y_id = 65537, local_size_z_id = 65538) in;
"""


@pytest.fixture(scope="session")
def device():
    return open_device("cpu", validation=True)


@pytest.fixture
def glsl(tmp_path):
    def compile_kernel(text):
        source, module = tmp_path / "kernel.comp", tmp_path / "kernel.spv"
        source.write_text(HEADER + text)
        compiler = shutil.which("glslang") or "glslangValidator"
        command = [compiler, "--quiet", "--target-env", "vulkan1.3", source, "-o", module]
        subprocess.run(command, check=True)
        return module.read_bytes()

    return compile_kernel
