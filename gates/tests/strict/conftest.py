"""The strict executor must judge any translator's modules, so none of these is from ours."""

import re
import subprocess
from functools import cache

import numpy as np
import pytest

from m2v_gates.runner import Launch, open_device
from m2v_gates.strict import run_strictly
from metal2vulkan import spirv
from metal2vulkan.spirv.names import ExecutionMode, Op
from metal2vulkan.tools import spirv_val

SUBGROUPS = ["vote", "ballot", "arithmetic", "shuffle", "shuffle_relative", "clustered", "quad"]
EXTENSIONS = {
    **{f"GL_KHR_shader_subgroup_{name}": "ubgroup" for name in SUBGROUPS},
    "GL_EXT_shader_explicit_arithmetic_types": r"\d_t\b",
    "GL_EXT_buffer_reference": "buffer_reference",
    "GL_KHR_memory_scope_semantics": "gl_Scope",
    "GL_EXT_nonuniform_qualifier": "nonuniformEXT",
    "GL_EXT_samplerless_texture_functions": r"uniform \w?texture",
}
"""Each with a pattern for the kernels that need it."""
RECONVERGENCE = {
    "MaximallyReconvergesKHR": b"SPV_KHR_maximal_reconvergence",
    "SubgroupUniformControlFlowKHR": b"SPV_KHR_subgroup_uniform_control_flow",
}
NEEDS_VERSION_450 = r"\d_t\b|buffer_reference|nonuniformEXT|uniform \w?(texture|image)|double"
"""glslang starts twice as fast for version 430."""

CAPABILITIES = """Shader Int8 Int16 Int64 Float16 Float64 Int64Atomics VariablePointers
StorageBuffer8BitAccess StorageBuffer16BitAccess DenormPreserve DenormFlushToZero RoundingModeRTE
RoundingModeRTZ SignedZeroInfNanPreserve AtomicFloat32AddEXT AtomicFloat32MinMaxEXT
DotProduct DotProductInput4x8BitPacked"""
SCALARS = {
    **{f"{kind}{8 * size}": size for kind in "ui" for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": size for size in (2, 4, 8)},
}
IEEE = [
    f"{mode} {width}"
    for mode in ("DenormPreserve", "RoundingModeRTE", "SignedZeroInfNanPreserve")
    for width in (16, 32, 64)
]
BUFFER_DECORATIONS = """OpDecorate %{0}_array ArrayStride {1}
OpDecorate %{0}_at ArrayStride {1}
OpDecorate %{0}_block Block
OpMemberDecorate %{0}_block 0 Offset 0"""
BUFFER_TYPES = """%{0}_array = OpTypeRuntimeArray %{0}
%{0}_block = OpTypeStruct %{0}_array
%{0}_buffer = OpTypePointer StorageBuffer %{0}_block
%{0}_at = OpTypePointer StorageBuffer %{0}"""
MODULE = """{capabilities}
OpExtension "SPV_EXT_shader_atomic_float_add"
OpExtension "SPV_EXT_shader_atomic_float_min_max"
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %group {interface}
OpExecutionMode %main LocalSize 1 1 1
{modes}
OpDecorate %group BuiltIn WorkgroupId
{decorations}
%void = OpTypeVoid
%bool = OpTypeBool
{types}
%u32x3 = OpTypeVector %u32 3
%input = OpTypePointer Input %u32x3
%group = OpVariable %input Input
%zero = OpConstant %u32 0
%one = OpConstant %u32 1
%two = OpConstant %u32 2
{declarations}
%function = OpTypeFunction %void
%main = OpFunction %void None %function
%entry = OpLabel
{variables}
%ids = OpLoad %u32x3 %group
%i = OpCompositeExtract %u32 %ids 0
{body}
OpStore %r_at %r
OpReturn
OpFunctionEnd
"""


def _scalar_type(name):
    bits = name[1:]
    return f"OpTypeFloat {bits}" if name[0] == "f" else f"OpTypeInt {bits} {int(name[0] == 'i')}"


def _type_name(array):
    return f"{array.dtype.kind}{8 * array.itemsize}"


class Kernels:
    """Makes modules from GLSL or from assembly, and runs them."""

    def __init__(self, folder):
        self._output = folder / "kernel.spv"
        self.glsl = cache(self.glsl)

    def _compile(self, text, *command):
        subprocess.run([*command, "-o", self._output], input=text, text=True, check=True)
        return self._output.read_bytes()

    def glsl(self, text):
        """In `text`, `i` is the invocation's number in the grid, and `l` in its workgroup."""
        lines = [f"#version {450 if re.search(NEEDS_VERSION_450, text) else 430}"]
        lines += (f"#extension {e} : require" for e, p in EXTENSIONS.items() if re.search(p, text))
        lines += "#define i gl_GlobalInvocationID.x", "#define l gl_LocalInvocationIndex", text
        options = "--quiet", "--target-env", "vulkan1.3", "--stdin", "-S", "comp"
        return self._compile("\n".join(lines), "glslangValidator", *options)

    @staticmethod
    def with_mode(module, mode):
        """Adds a reconvergence mode, which an older glslang may not know. None adds none."""
        parsed = spirv.parse(module)
        code = list(parsed.instructions)
        at = [opcode for opcode, _ in code].index(Op.EntryPoint)
        if mode:
            words = code[at].operands[1], getattr(ExecutionMode, mode)
            code.insert(at + 1, spirv.Instruction(Op.ExecutionMode, words))
            text = RECONVERGENCE[mode]
            name = np.frombuffer(text + bytes(4 - len(text) % 4), "<u4").tolist()
            at = max(n for n, (opcode, _) in enumerate(code) if opcode == Op.Capability)
            code.insert(at + 1, spirv.Instruction(Op.Extension, tuple(name)))
        return spirv.assemble(parsed._replace(instructions=code))

    def _assemble(self, text):
        return self._compile(text, "spirv-as", "--target-env", "vulkan1.3", "-")

    def assemble(self, text):
        """For a disassembly that a test has changed, which must still be valid."""
        spirv_val(module := self._assemble(text))
        return module

    def elementwise(
        self, body, result, *operands, modes=IEEE, decorations="", declarations="", variables=""
    ):
        """A module and a launch in which `body` computes `%r` from `%a`, `%b` and so on.

        Each element has a workgroup of one invocation. `%a_at` is the pointer to `%a`, and `%T`
        the type of `%r`. A semicolon ends a line. The buffers are the operands, then the results.
        """
        count = len(operands[0])
        arrays = [*operands, np.zeros(count, result)]
        names = [*"abcd"[: len(operands)], "r"]
        notes, types, loads = [decorations], [], []
        for scalar in dict.fromkeys(map(_type_name, arrays)):
            notes.append(BUFFER_DECORATIONS.format(scalar, SCALARS[scalar]))
            types.append(BUFFER_TYPES.format(scalar))
        for binding, (name, scalar) in enumerate(zip(names, map(_type_name, arrays), strict=True)):
            notes += (f"OpDecorate %{name}s {d}" for d in ("DescriptorSet 0", f"Binding {binding}"))
            types.append(f"%{name}s = OpVariable %{scalar}_buffer StorageBuffer")
            loads.append(f"%{name}_at = OpAccessChain %{scalar}_at %{name}s %zero %i")
            loads += [f"%{name} = OpLoad %{scalar} %{name}_at"] * (name != "r")
        text = MODULE.format(
            capabilities="\n".join(f"OpCapability {name}" for name in CAPABILITIES.split()),
            variables=variables,
            interface=" ".join(f"%{name}s" for name in names),
            modes="\n".join(f"OpExecutionMode %main {mode}" for mode in modes),
            decorations="\n".join(notes),
            types="\n".join(f"%{name} = {_scalar_type(name)}" for name in SCALARS),
            declarations="\n".join([*types, declarations]),
            body="\n".join([*loads, body]),
        )
        text = re.sub(r"%T\b", f"%{_type_name(arrays[-1])}", text).replace(";", "\n")
        return self._assemble(text), Launch(dict(enumerate(arrays)), groups=count)

    @staticmethod
    def reflection(launch, *bindings, **more):
        """Buffer n is at binding n."""
        numbers = [key for key in launch.buffers if isinstance(key, int)]
        places = ({"set": 0, "binding": n} for n in numbers)
        buffers = [{"kind": "Buffer", "metal_index": p["binding"], "descriptor": p} for p in places]
        return {"stage": "kernel", "bindings": [*buffers, *bindings], **more}

    def results(self, module, launch, reflection=None):
        """The result of each temperament."""
        found = []
        reflection = reflection or self.reflection(launch)
        run_strictly(module, reflection, launch, lambda result: found.append(result) is None)
        assert len(found) == 2
        return found

    def computed(self, body, result, *operands, **more):
        """What each temperament gives for an `elementwise` module."""
        results = self.results(*self.elementwise(body, result, *operands, **more))
        return [each.buffers[len(operands)] for each in results]


@pytest.fixture(scope="session")
def kernels(tmp_path_factory):
    return Kernels(tmp_path_factory.mktemp("strict"))


@pytest.fixture(scope="session")
def device():
    return open_device("cpu")
