"""Arrays of textures and samplers, on a device that takes only constant indices into them."""

import re

import numpy as np
import pytest

from m2v_gates.runner import Launch, run_kernel
from metal2vulkan import TranslationError
from translator.tests.cases import Translated, edited

KINDS = ("SampledImage", "StorageImage", "UniformTexelBuffer", "StorageTexelBuffer")


def with_constant_indices(source, entry, lacking="NonUniform"):
    excluded = [f"shader{kind}Array{lacking}Indexing" for kind in KINDS]
    module = Translated(source, entry, excluded_features=excluded)
    assert not re.search("Indexing|NonUniform", module.text)
    return module


@pytest.mark.parametrize("lacking", ["Dynamic", "NonUniform"])
def test_each_thread_reads_and_writes_the_element_that_it_names(lacking):
    module = with_constant_indices("textures/indexed", "texel_buffers", lacking)
    read, written = (binding.metal_index for binding in module.reflection.bindings)
    texels = np.arange(64, dtype=np.float32).reshape(2, 8, 4)
    textures = {read: list(texels), written: list(np.zeros_like(texels))}
    launch = Launch({}, threads=16, local_size=16, textures=textures)
    result = run_kernel(module.spirv, module.reflection, launch, device="cpu")
    assert np.array_equal(result.textures[written], texels)


def test_a_sample_in_a_branch_has_its_gradients():
    module = with_constant_indices("textures/arrays", "by_pointer")
    textures, samplers = (binding.descriptor_count for binding in module.reflection.bindings)
    assert len(module.operands("ImageSampleExplicitLod")) == textures * samplers
    assert "ImplicitLod" not in module.text
    assert module.text.rindex("OpDPd") < module.text.index("OpSelectionMerge")


def test_the_whole_quad_asks_each_element_for_its_level():
    query = "@air.calculate_unclamped_lod_texture_2d"
    end = "ret <4 x float> %texel\n}\n\ndefine void @written"
    instead = (
        f"%lod = call float {query}(ptr addrspace(1) %t, ptr addrspace(2) %s, "
        "<2 x float> %uv, i32 0)\n"
        "%all.lod = insertelement <4 x float> zeroinitializer, float %lod, i32 0\n"
        "ret <4 x float> %all.lod\n}\n"
        f"declare float {query}(ptr addrspace(1), ptr addrspace(2), <2 x float>, i32)\n"
        "define void @written"
    )
    module = with_constant_indices(edited("textures/arrays", end, instead), "by_pointer")
    assert len(module.operands("ImageQueryLod")) == 6
    outside_branches = re.sub(r"(?s)OpSelectionMerge (%\d+) .*?\1 = OpLabel", "", module.text)
    assert outside_branches.count("OpImageQueryLod") == 6


def test_an_array_whose_length_the_host_chooses_needs_the_feature():
    with pytest.raises(TranslationError, match="shaderSampledImageArrayNonUniformIndexing"):
        with_constant_indices("textures/argument_buffer", "array_of_structs")
