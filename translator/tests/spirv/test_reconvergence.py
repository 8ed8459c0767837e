"""Validating with a spirv-val that does not know maximal reconvergence."""

import struct

import pytest

from metal2vulkan import env_vars, spirv, tools
from metal2vulkan.spirv.names import Op
from metal2vulkan.spirv.reconvergence import smallest_module
from translator.tests.programs import assembled, script

MODULE = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %3 "main"
OpExecutionMode %3 LocalSize 1 1 1
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 0
%yes = OpConstantTrue %bool
%one = OpConstant %int 1
%type = OpTypeFunction %void
%3 = OpFunction %void None %type
%entry = OpLabel
OpSelectionMerge %end None
{}
%end = OpLabel
OpReturn
OpFunctionEnd
"""
ARMS = "%a = OpLabel; OpBranch %{0}; %b = OpLabel; OpBranch %{0}"
DIAMOND = "OpBranchConditional %yes %a %b;" + ARMS.format("end")
FALL_THROUGH = (
    "OpSwitch %one %end 1 %a 2 %b; %a = OpLabel; OpBranch %b; %b = OpLabel; OpBranch %end"
)
EARLY_JOIN = "OpBranchConditional %yes %a %b;" + ARMS.format("c") + "; %c = OpLabel; OpBranch %end"


def asking(code, extension_at=1):
    _, extension, _, _, _, mode, *_ = spirv.parse(smallest_module()).instructions
    module = spirv.parse(assembled(MODULE.format(code.replace(";", "\n"))))
    module.instructions.insert(4, mode)
    module.instructions.insert(extension_at, extension)
    return spirv.assemble(module)


@pytest.fixture
def old(tmp_path, monkeypatch):
    """The real validator, behind a script that rejects the extension as an old one does."""
    real = tools.require_validator().path
    body = f'grep -q SPV_KHR_maximal_reconvergence "$3" && exit 1\nexec {real} "$@"'
    monkeypatch.setenv(env_vars.SPIRV_VAL.name, script(tmp_path / "val", body))
    return tools.require_validator()


@pytest.mark.parametrize("code", [DIAMOND, FALL_THROUGH])
def test_a_sound_module_is_accepted(old, code):
    assert old.check(asking(code)) is None


def test_the_modes_own_rule_still_holds(old):
    assert old.check(assembled(MODULE.format(EARLY_JOIN.replace(";", "\n")))) is None
    assert "paths must not join" in old.check(asking(EARLY_JOIN))


def test_every_other_rule_still_holds(old):
    assert "boolean" in old.check(asking(DIAMOND.replace("%yes", "%one")))
    assert old.check(asking(DIAMOND, extension_at=8))
    assert old.check(asking(DIAMOND) + struct.pack("<I", 9 << 16 | Op.Nop))


def test_the_probe_is_valid_and_disassembles():
    tools.spirv_val(smallest_module())
    assert "OpExecutionMode %3 MaximallyReconvergesKHR" in spirv.disassemble(smallest_module())
