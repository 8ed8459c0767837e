import subprocess

import numpy as np

from m2v_gates.execution.uninitialized import fill_uninitialized
from m2v_gates.runner import Launch, run_kernel
from metal2vulkan import tools

# Copies one element of an uninitialized array, and a variable that starts as 1, to the buffer.
MODULE = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %out
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %out DescriptorSet 0
OpDecorate %out Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%word = OpTypeInt 32 0
%pair = OpTypeVector %word 2
%zero = OpConstant %word 0
%one = OpConstant %word 1
%three = OpConstant %word 3
%array = OpTypeArray %word %three
%block = OpTypeStruct %pair
%to_block = OpTypePointer StorageBuffer %block
%to_pair = OpTypePointer StorageBuffer %pair
%to_array = OpTypePointer Function %array
%to_word = OpTypePointer Function %word
%out = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %signature
%start = OpLabel
%unset = OpVariable %to_array Function
%set = OpVariable %to_word Function %one
%element = OpAccessChain %to_word %unset %one
%first = OpLoad %word %element
%second = OpLoad %word %set
%both = OpCompositeConstruct %pair %first %second
%target = OpAccessChain %to_pair %out %zero
OpStore %target %both
OpReturn
OpFunctionEnd
"""


def test_only_uninitialized_variables_are_filled():
    command = ["spirv-as", "--target-env", "vulkan1.3", "-", "-o", "-"]
    module = subprocess.run(command, input=MODULE.encode(), capture_output=True, check=True).stdout
    filled = fill_uninitialized(module)
    tools.spirv_val(filled)
    assert fill_uninitialized(filled) == filled
    binding = {"kind": "Buffer", "metal_index": 0, "descriptor": {"set": 0, "binding": 0}}
    launch = Launch({0: np.zeros(2, "u4")}, groups=1)
    result = run_kernel(filled, {"stage": "kernel", "bindings": [binding]}, launch, device="cpu")
    assert result.buffers[0].tolist() == [0x4B4B4B4B, 1]
