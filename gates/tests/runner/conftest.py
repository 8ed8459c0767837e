"""The runner is tested on GLSL, so that no fault of the translator can cancel one of its own."""

import re
import subprocess

import pytest

from m2v_gates.runner import open_device
from metal2vulkan.spirv import assemble, parse
from metal2vulkan.spirv.names import Decoration, Op

HEADER = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x_id = 65536, local_size_y_id = 65537, local_size_z_id = 65538) in;
"""
CONSTANT_ID = r"(?<=constant_id = )\d+"


@pytest.fixture(scope="session")
def device():
    return open_device("cpu", validation=True)


@pytest.fixture
def glsl(tmp_path):
    def compile_kernel(text):
        source, module = tmp_path / "kernel.comp", tmp_path / "kernel.spv"
        # Debian 12's glslang takes no id above 2046. So it gets 0, 1, ..., which are then replaced.
        ids = re.findall(CONSTANT_ID, text)
        source.write_text(HEADER + re.sub(CONSTANT_ID, lambda at: str(ids.index(at[0])), text))
        options = "--quiet", "--target-env", "vulkan1.3"
        subprocess.run(["glslangValidator", *options, source, "-o", module], check=True)
        return with_constant_ids(module.read_bytes(), dict(enumerate(map(int, ids))))

    return compile_kernel


def with_constant_ids(spirv, new_ids):
    module = parse(spirv)
    for index, each in enumerate(module.instructions):
        if each.opcode == Op.Decorate and each.operands[1] == Decoration.SpecId:
            *head, old = each.operands
            module.instructions[index] = each._replace(operands=(*head, new_ids.get(old, old)))
    return assemble(module)
