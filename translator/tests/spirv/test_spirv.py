import json
import math
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from devtools import generate_spirv_tables as generator
from devtools.samples import kernels
from metal2vulkan import (
    InputError,
    OptionError,
    canonicalize_spirv_bytes,
    disassemble,
    specialize_function_constants,
    spirv,
    tools,
    translate,
)
from metal2vulkan.spirv import names
from translator.tests.programs import assembled

# Every operand whose layout depends on something else, with numbers that could pass for ids.
AWKWARD = r"""
OpCapability Shader
%90 = OpExtInstImport "OpenCL.std"
%80 = OpExtInstImport "NonSemantic.Anything"
%85 = OpExtInstImport "GLSL.std.450"
OpEntryPoint GLCompute %70 "a \"b\" \\ é" %60
OpExecutionModeId %70 LocalSizeId %50 %50 %50
OpExecutionMode %70 LocalSize 90 80 70
OpName %70 !0x1b0a41
OpName %50 "four"
OpDecorate %60 BuiltIn LocalInvocationId
OpDecorate %60 LinkageAttributes "name" Export
OpGroupMemberDecorate %61 %40 90
%40 = OpTypeInt 64 1
%41 = OpTypeInt 16 1
%42 = OpTypeFloat 32
%50 = OpConstant %40 -90
%51 = OpConstant %41 -3
%52 = OpConstant %42 0.1
%53 = OpSpecConstantOp %40 CompositeExtract %50 90 80
%54 = OpSpecConstantOp %40 IAdd %50 %53
%30 = OpLoad %40 %60 Volatile|Aligned|MakePointerVisible 80 %51
%31 = OpExtInst %42 %90 vloadn %30 %60 80
%32 = OpExtInst %42 %80 90 %30 %60
%33 = OpExtInst %42 %85 Fma %52 %52 %52
%34 = OpImageSampleExplicitLod %42 %60 %52 Grad|ConstOffset %52 %52 %51
OpLoopMerge %20 %21 Unroll|DependencyLength 80
OpSelectionMerge %20 None
OpSwitch %30 %20 90 %21 -4294967386 %22
OpSwitch %51 %20 -80 %21
%35 = OpPhi %40 %30 %20 %36 %21
"""
FRAGMENT = """#version 450
layout(constant_id = 3) const int count = 2;
layout(binding = 0) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
    colour = textureLodOffset(image, uv, 0.5, ivec2(1, -1));
    for (int i = 0; i < count + 1; i++)
        switch (i) { case -1: discard; case 7: colour = sin(colour); }
}
"""


def body(module):
    return spirv.parse(module).instructions


def test_awkward_operands_read_as_they_were_written():
    assert disassemble(assembled(AWKWARD)).splitlines()[3:] == AWKWARD.strip().splitlines()


@pytest.mark.parametrize("width", [16, 32, 64])
def test_every_kind_of_float_round_trips(width):
    rng = random.Random(width)
    fraction = {16: 10, 32: 23, 64: 52}[width]
    infinity = (1 << width - 1) - (1 << fraction)
    patterns = [0, 1, (1 << fraction) - 1, infinity - 1, infinity, infinity + 1, 2**width - 1]
    patterns += [bits | 1 << width - 1 for bits in patterns]
    patterns += [rng.getrandbits(width) for _ in range(3000)]
    text = f"%1 = OpTypeFloat {width}\n"
    for number, bits in enumerate(patterns, 2):
        high = f"!{bits >> 32}" if width == 64 else ""
        text += f"%{number} = OpConstant %1 !{bits & 0xFFFFFFFF} {high}\n"
    module = assembled(text)
    assert "!" not in disassemble(module)
    assert body(assembled(disassemble(module))) == body(module)


@pytest.mark.parametrize("debug", ["-g", "-gVS"])
def test_another_compilers_module(debug):
    Path("x.frag").write_text(FRAGMENT)
    subprocess.run(["glslangValidator", "-V", debug, "x.frag", "-o", "x.spv"], check=True)
    module = Path("x.spv").read_bytes()
    assert body(assembled(disassemble(module))) == body(module)
    canonical = canonicalize_spirv_bytes(module)
    assert canonical != module and canonicalize_spirv_bytes(canonical) == canonical
    tools.spirv_val(canonical)


def test_canonicalization_renumbers_ids_and_nothing_else():
    canonical = canonicalize_spirv_bytes(assembled(AWKWARD))
    shifted = re.sub(r"%(\d+)", lambda id: f"%{1000 - int(id[1])}", AWKWARD)
    assert canonicalize_spirv_bytes(assembled(shifted)) == canonical
    text = disassemble(canonical).split("\n", 3)[3]
    assert re.sub(r"%\d+", "%", text) == re.sub(r"%\d+", "%", AWKWARD.lstrip())
    order = list(dict.fromkeys(re.findall(r"%(\d+)", text)))
    assert order == [str(n) for n in range(1, spirv.parse(canonical).bound)]


def test_translated_modules_are_canonical_and_round_trip():
    module = translate(kernels("a").encode())
    assert canonicalize_spirv_bytes(module) == module
    assert body(assembled(disassemble(module))) == body(module)


def test_big_endian_modules():
    def swapped(data):
        return struct.pack(f">{len(data) // 4}I", *struct.unpack(f"<{len(data) // 4}I", data))

    module = assembled(AWKWARD)
    assert disassemble(swapped(module)) == disassemble(module)
    assert canonicalize_spirv_bytes(swapped(module)) == swapped(canonicalize_spirv_bytes(module))


HEADER = struct.pack("<5I", 0x07230203, 0x10600, 0, 9, 0)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "magic"),
        ("text", "expected bytes"),
        (HEADER[:-1], "truncated"),
        (HEADER + bytes(4), "bad length"),
        (HEADER + struct.pack("<I", 2 << 16), "bad length"),
        (HEADER + struct.pack("<I", 1 << 16 | 0xFFFF), "unknown opcode"),
        (HEADER + struct.pack("<2I", 2 << 16, 1), "too many"),
        (HEADER + struct.pack("<3I", 3 << 16 | names.Op.Name, 1, 0x41414141), "too few"),
        (HEADER + struct.pack("<4I", 4 << 16 | names.Op.Constant, 1, 2, 3), "scalar type"),
    ],
)
def test_malformed_modules(data, cause):
    for function in (disassemble, canonicalize_spirv_bytes):
        with pytest.raises(InputError, match=cause):
            function(data)


CONSTANTS = """
OpName %14 "bfloat"
OpDecorate %10 SpecId 0
OpDecorate %11 SpecId 131072
OpDecorate %12 SpecId 1
OpDecorate %13 SpecId 131078
OpDecorate %14 SpecId 2
OpDecorate %15 SpecId 3
OpDecorate %16 SpecId 4
%1 = OpTypeBool
%2 = OpTypeFloat 16
%3 = OpTypeInt 16 0
%4 = OpTypeInt 64 0
%10 = OpSpecConstantTrue %1
%11 = OpSpecConstantFalse %1
%12 = OpSpecConstant %2 0
%13 = OpSpecConstant %2 0
%14 = OpSpecConstant %3 0
%15 = OpSpecConstant %3 0
%16 = OpSpecConstant %4 0
"""


@pytest.mark.parametrize(
    ("index", "value", "expected"),
    [
        (0, False, ["False", "True"]),
        (1, (1.5, 9, -2), ["1.5", "-2"]),
        (1, struct.pack("<4e", 0.25, 0, 8, 0), ["0.25", "8"]),
        (2, 1.01171875, [str(0x3F82)]),
        (2, math.nan, [str(0x7FC0)]),
        (3, -1, ["65535"]),
        (4, 1 << 40, [str(1 << 40)]),
        (9, 1, []),
    ],
)
def test_specialization_bakes_the_lanes_and_the_defined_flag(index, value, expected):
    text = disassemble(specialize_function_constants(assembled(CONSTANTS), [(index, value)]))
    baked = re.findall(r"OpConstant(\w*) %\d+ ?(.*)", text)
    assert [truth or number for truth, number in baked] == expected
    assert text.count("SpecId") == text.count("OpSpecConstant") == 7 - len(expected)


@pytest.mark.parametrize(
    "given", [(0, 2), (1, (1, 2)), (1, b"ab"), (3, 1.5), (3, 65536), (3, "1"), (65536, 1), (-1, 1)]
)
def test_specialization_refuses_values_that_do_not_fit(given):
    with pytest.raises(OptionError):
        specialize_function_constants(assembled(CONSTANTS), [given])


def test_the_tables_are_those_of_khronos_grammar():
    prefixes = [Path(shutil.which("spirv-val")).parents[1], Path("/usr")]
    found = [file for p in prefixes for file in p.glob(f"include/spirv/unified1/{generator.CORE}")]
    if not found:
        pytest.skip("spirv-headers is not installed")
    stored = {name: (generator.PACKAGE / name).read_text() for name in ("names.py", "grammar.json")}
    if json.loads(stored["grammar.json"])["source_sha256"] == generator.digest(found[0].parent):
        assert generator.generate(found[0].parent) == stored
    # Another release of the headers still agrees on every name that both have.
    opcodes = {
        i["opname"][2:]: i["opcode"] for i in json.loads(found[0].read_text())["instructions"]
    }
    shared = opcodes.keys() & vars(names.Op).keys()
    assert len(shared) > 500 and all(getattr(names.Op, name) == opcodes[name] for name in shared)
