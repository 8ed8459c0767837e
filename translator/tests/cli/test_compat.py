"""`--compat crate-0.1`: its command line, its messages, its JSON and its refusals."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import metal2vulkan as m2v
from devtools.samples import air, kernels, library_of
from metal2vulkan.cli import main
from metal2vulkan.cli.compat.arguments import for_crate_host
from metal2vulkan.target import DEFAULT
from translator.tests.cases import case, edited
from translator.tests.programs import COMMAND, command

DETECTED = "metal2vulkan: auto-detected stage kernel"
FAILED = r"metal2vulkan: wrote repro (.+)\nmetal2vulkan: FALLBACK \((.+)\)\n"


@pytest.fixture
def crate(capsys):
    """Runs the command in this mode. Gives its exit status, its output and its errors."""

    def run(*words):
        return main([*map(str, words), "--compat", "crate-0.1"]), *capsys.readouterr()

    return run


@pytest.fixture
def reflect(crate):
    """The JSON of a function. `source` is the name of a case, or IR text as bytes."""

    def run(source, *words):
        Path("in.ll").write_bytes(case(source).read_bytes() if isinstance(source, str) else source)
        code, _, err = crate("in.ll", "--emit-meta", "in.json", *words)
        assert code == 0, err
        return json.loads(Path("in.json").read_text())

    return run


def binding(kind, index, number, parameter, type_name, **more):
    return {
        "kind": kind,
        "metal_index": index,
        "descriptor": None if number is None else {"set": 0, "binding": number},
        "param_index": parameter,
        "type_name": type_name,
        **dict.fromkeys(("address_space", "declared_size", "type_layout", "texture_shape")),
        **dict.fromkeys(("embedded_source", "access")),
        **more,
    }


def shape(dimension, component="Float", **more):
    flags = dict.fromkeys(("arrayed", "multisampled", "writable", "array_ref"), False)
    return {"dimension": dimension, "component": component, "storage_format": None} | flags | more


def test_success_by_the_variable(shader):
    words = ["--entry", "other", "--local", "8x8", "--emit-meta", "m.json", "--simd-cluster32"]
    done = command(shader, *words, METAL2VULKAN_COMPAT="crate-0.1")
    assert (done.returncode, done.stderr) == (0, DETECTED + "\n")
    assert done.stdout == (
        "metal2vulkan: wrote scale.vk.spv; spirv-val vulkan1.3: PASS\n"
        "metal2vulkan: wrote reflection m.json\n"
    )
    assert Path("scale.vk.spv").read_bytes() == m2v.translate(shader)
    assert json.loads(Path("m.json").read_text())["local_size"] == [64, 1, 1]


def test_outputs_replace_their_own_kind_alone(crate, shader):
    Path("sub").mkdir()
    moved = shader.rename("sub/a.b.ll")
    wrote = "metal2vulkan: wrote sub/a.b.vk.spv; spirv-val vulkan1.3: PASS\n"
    assert crate(moved, "--stage", "kernel") == (0, wrote, "")
    Path("m.json").write_text(m2v.translate_reflected(moved)[1].to_json())
    assert [crate(moved, "o.spv", "--emit-meta", "m.json")[0] for _ in range(2)] == [0, 0]
    Path("m.json").write_text('{"mine": 1}')
    assert crate(moved, "--emit-meta", "m.json")[0] == 2
    assert Path("m.json").read_text() == '{"mine": 1}'


def test_without_the_mode_its_variables_do_nothing(shader, capsys, monkeypatch):
    for name, value in (("COMPAT", ""), ("TIER_CENSUS", "1"), ("RETRY_DEBUG", "1")):
        monkeypatch.setenv(f"METAL2VULKAN_{name}", value)
    assert main([str(shader)]) == 0
    assert capsys.readouterr() == ("metal2vulkan: wrote scale.spv; spirv-val vulkan1.3: PASS\n", "")


def test_an_unknown_mode(shader, capsys, monkeypatch, crate):
    assert main([str(shader), "--compat=0.2"]) == 2
    assert "--compat takes crate-0.1, not '0.2'" in capsys.readouterr().err
    monkeypatch.setenv("METAL2VULKAN_COMPAT", "1")
    assert main([str(shader)]) == 2
    assert "METAL2VULKAN_COMPAT takes crate-0.1, not '1'" in capsys.readouterr().err
    assert crate(shader)[0] == 0


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("--stage geometry", "geometry"),
        ("--stage vertex", "not a vertex"),
        ("--stage", "--stage: expected one argument"),
        ("--unheard-of", "unrecognized arguments: --unheard-of"),
        ("a.spv b.spv", "unrecognized arguments: b.spv"),
        ("absent/a.spv --stage kernel", "cannot write the output"),
        ("--all", "--all does not go with --compat=crate-0.1"),
        ("--pair a b", "--pair does not go with"),
        ("--serve", "--serve does not go with"),
        ("--buffer-offsets", "cannot describe the offset table"),
        ("--dispatch-threads", "cannot describe push constants"),
        ("--tier bda --stage kernel", "cannot describe the address table: the tier is bda"),
    ],
)
def test_a_failure_leaves_a_repro_and_falls_back(crate, shader, words, why):
    code, out, err = crate(shader, *words.split())
    bundle, reason = re.fullmatch(FAILED, err).groups()
    assert (code, out) == (2, "") and why in reason
    assert Path(bundle, "input.ll").read_bytes() == shader.read_bytes()
    assert not list(Path().glob("*.spv"))


@pytest.mark.parametrize("words", ["", "absent.air", "absent.air --unheard-of", "--stage kernel"])
def test_with_no_input_there_is_no_repro(crate, words):
    code, out, err = crate(*words.split())
    assert (code, out) == (2, "") and re.fullmatch(r"metal2vulkan: FALLBACK \(.+\)\n", err)
    assert not Path("repros").exists()


@pytest.mark.parametrize("words", ["--tier psb", "--stage geometry"])
def test_a_repro_replays_in_the_mode(shader, capsys, monkeypatch, words):
    with monkeypatch.context() as patch:
        patch.setenv("METAL2VULKAN_COMPAT", "crate-0.1")
        assert main([str(shader), *words.split()]) == 2
    bundle, reason = re.search(FAILED, capsys.readouterr().err).groups()
    shader.unlink()
    replay = subprocess.run([f"{bundle}/repro.sh"], capture_output=True, text=True)
    assert re.search(FAILED, replay.stderr)[2] == reason.replace("scale.ll", "input.ll")


def test_the_census_and_the_retries(crate, monkeypatch):
    Path("x.ll").write_text(kernels("bytes", byte=True))
    Path("bad.ll").write_text(kernels("bad", refused=["bad"]))
    Path("text.air").write_text("no shader")
    monkeypatch.setenv("METAL2VULKAN_TIER_CENSUS", "1")
    assert crate("x.ll")[2].splitlines() == [DETECTED, "[tier-census] default"]
    assert re.fullmatch(rf"{DETECTED}\n\[tier-census\] fallback\n{FAILED}", crate("bad.ll")[2])
    assert re.fullmatch(rf"\[tier-census\] fallback\n{FAILED}", crate("text.air")[2])
    monkeypatch.setenv("METAL2VULKAN_RETRY_DEBUG", "1")
    _, first, *rest = crate("x.ll", "--exclude-feature", "storageBuffer8BitAccess")[2].splitlines()
    assert re.fullmatch(r"\[retry-debug\] primary: .*storageBuffer8BitAccess.*", first)
    assert rest == ["[retry-debug] raw: accepted", "[tier-census] raw"]


def test_among_several_functions_none_is_guessed(crate, reflect):
    Path("x.metallib").write_bytes(library_of("a", "b"))
    assert "several entry points" in crate("x.metallib")[2]
    assert crate("x.metallib", "--list") == (0, "a\tkernel\nb\tkernel\n", "")
    assert reflect(library_of("a", "b"), "--entry", "b")["entry_point"] == "b"
    assert reflect("graphics/pair", "--stage", "vertex", "--entry", "x")["entry_point"] == "place"


def test_the_json_of_a_kernel(reflect):
    text = edited("constants/arguments", "@slot.MTL", "@_ZL4slot.MTL")
    assert reflect(air(text.decode()), "--entry", "optional") == {
        "reflection_version": 2,
        "stage": "Kernel",
        "entry_point": "optional",
        "bindings": [binding("Buffer", n, n, n, "uint", address_space=1) for n in (0, 1)],
        "vertex_attributes": [],
        "varyings": [],
        "render_targets": [],
        "depth_members": [],
        "stencil_members": [],
        "local_size": [64, 1, 1],
        "vertex_builtins": None,
        "imageblock_layouts": [],
        "datalayout": re.search(r'datalayout = "(.*)"', text.decode())[1],
        "function_constants": [
            {"index": 0, "name": "use_bias", "type_name": "i8"},
            {"index": 1, "name": "_ZL4slot", "type_name": "i32"},
        ],
    }
    last = reflect("constants/vectors")["function_constants"][-1]
    assert last == {"index": 700, "name": "a_float4", "type_name": "<4 x float>"}


def test_the_json_of_the_graphics_stages(reflect):
    vertex, fragment = (reflect("graphics/pair", "--stage", s) for s in ("vertex", "fragment"))
    assert (vertex["stage"], fragment["stage"]) == ("Vertex", "Fragment")
    assert vertex["local_size"] is fragment["local_size"] is fragment["vertex_builtins"] is None
    assert vertex["bindings"] == [
        binding("Buffer", 0, 0, 2, "float4", address_space=2, declared_size=16, access="ReadOnly")
    ]
    assert vertex["vertex_attributes"] == [
        {"location": 0, "type_name": "float4", "name": "corner"},
        {"location": 1, "type_name": "float2", "name": "uv"},
    ]
    builtins = {"uses_vertex_index": False, "uses_instance_index": False, "writes_position": True}
    assert vertex["vertex_builtins"] == builtins
    assert fragment["varyings"][:2] == [
        {"location": 0, "type_name": "float4", "name": "color", "user_semantic": None},
        {"location": 1, "type_name": "int", "name": "index", "user_semantic": "user(cell)"},
    ]
    assert fragment["render_targets"][2] == {"member_index": 2, "location": 2, "type_name": "int"}
    passthrough = reflect("graphics/pair", "--stage", "passthrough")
    assert passthrough["varyings"] == fragment["varyings"]
    assert passthrough["vertex_builtins"] == builtins | {"uses_vertex_index": True}


def test_depth_stencil_and_a_note_on_an_extension(reflect, crate):
    assert len(reflect("graphics/fragment_outputs", "--entry", "depth_any")["depth_members"]) == 1
    assert len(reflect("graphics/fragment_outputs", "--entry", "stencil")["stencil_members"]) == 1
    note = "metal2vulkan: note: the device must have enabled VK_EXT_shader_stencil_export\n"
    assert crate("in.ll", "--entry", "stencil", "--stage", "fragment")[2] == note


@pytest.mark.parametrize(
    ("name", "entry", "kind", "access", "expected"),
    [
        ("out_of_bounds", "read_1d_array", "Texture", "Sampled", {"D1", "arrayed"}),
        ("out_of_bounds", "read_2d_ms", "Texture", "Sampled", {"D2", "multisampled"}),
        ("out_of_bounds", "read_buffer", "Texture", "Sampled", {"Buffer"}),
        ("out_of_bounds", "read_3d", "Texture", "Sampled", {"D3"}),
        ("levels", "gradient_cube", "Texture", "Sampled", {"Cube"}),
        ("arrays", "written", "TextureArray", "Storage", {"D2", "writable", "array_ref"}),
    ],
)
def test_the_shapes_of_textures(reflect, name, entry, kind, access, expected):
    bindings = reflect(f"textures/{name}", "--entry", entry)["bindings"]
    texture = next(each for each in bindings if each["texture_shape"])
    found = texture["texture_shape"]
    traits = {found["dimension"], *(key for key, value in found.items() if value is True)}
    assert (texture["kind"], texture["access"], traits) == (kind, access, expected)


def test_the_other_kinds_of_binding(reflect):
    def first(kind, source, entry):
        return next(b for b in reflect(source, "--entry", entry)["bindings"] if b["kind"] == kind)

    given = first("ThreadgroupBuffer", "memory/threadgroup", "ping_pong")
    more = {"address_space": 3, "access": "ReadWrite"}
    assert given == binding("ThreadgroupBuffer", 0, None, 2, "uint", **more)
    counter = first("StorageImage", "textures/atomics", "signed")["texture_shape"]
    assert counter == shape("D2", "Sint", arrayed=True, writable=True, storage_format="R32i")
    assert first("Sampler", "textures/levels", "bias")["descriptor"] == {"set": 0, "binding": 64}
    assert first("ColorInput", "graphics/framebuffer_fetch", "blend")["texture_shape"] is None
    shadow = first("AccelerationStructureShadow", "graphics/acceleration_structure", "children")
    assert shadow["access"] == "ReadOnly"


HOLDER = """
define void @k(ptr addrspace(2) %holder) {
  ret void
}
!air.kernel = !{!0}
!0 = !{ptr @k, !{}, !{!1}}
!1 = !{i32 0, !"air.indirect_buffer", !"air.buffer_size", i32 24, !"air.location_index", i32 3,
  i32 1, !"air.read", !"air.struct_type_info", !2, !"air.arg_type_name", !"Holder"}
!2 = !{i32 8, i32 8, i32 0, !"texture2d<uint, read>", !"image", !"air.indirect_argument", !3}
!3 = !{i32 0, !"air.texture", !"air.location_index", i32 5, i32 1, !"air.read",
  !"air.arg_type_name", !"texture2d<uint, read>"}
"""


def test_a_texture_in_an_argument_buffer(reflect, crate):
    meta = reflect(HOLDER.encode())
    holder, texture = meta["bindings"]
    member = {"name": "image", "type_name": "texture2d<uint, read>", "offset": 8, "size": 8}
    assert holder["type_layout"] == [member | {"array_length": 0, "members": []}]
    assert texture == binding(
        *("EmbeddedArgBufferTexture", 5, 258, 0, "texture2d<uint, read>"),
        texture_shape=shape("D2", "Uint"),
        embedded_source={"buffer_index": 3, "field_offset": 8},
        access="Sampled",
    )
    assert meta["datalayout"] is None
    Path("in.ll").write_text(HOLDER.replace("i32 5, i32 1", "i32 5, i32 2"))
    assert "an array of textures in an argument buffer" in crate("in.ll")[2]


@pytest.mark.parametrize(
    ("name", "entry", "what"),
    [
        ("textures/constexpr_samplers", "clamp_to_zero", "a constexpr sampler: binding 8"),
        ("textures/cube_read_outside", "", "a sampler that the translator adds"),
        ("textures/out_of_bounds", "write_level_2", "a view for each mip level"),
        ("textures/indexed", "samplers", "an array of samplers: s, binding 64"),
        ("textures/argument_buffer", "members", "a sampler in an argument buffer: filter"),
        ("tensors/bound_product", "", "the shape of a tensor"),
        ("tiers/bda", "linked_list", "the address table: .*a pointer is loaded from a buffer"),
        ("sharing/compared", "same_buffer", "the address table: .*--distinct-buffers"),
    ],
)
def test_what_the_json_cannot_say_is_refused(crate, name, entry, what):
    code, out, err = crate(case(name), "out.spv", "--entry", entry)
    assert (code, out) == (2, "") and not Path("out.spv").exists()
    assert re.search(f"crate-0.1's reflection cannot describe {what}", err), err


def test_simdgroups_outside_a_kernel_need_a_promise(reflect, crate):
    text = case("graphics/quads").read_bytes().replace(b"air.quad_shuffle", b"air.simd_shuffle")
    reflect(text, "--entry", "shuffles", "--simd-cluster32")
    assert "cannot describe a subgroup size" in crate("in.ll", "--entry", "shuffles")[2]


def test_streams(shader):
    words = [*COMMAND, "-", "--compat=crate-0.1"]
    done = subprocess.run(words, input=shader.read_bytes(), capture_output=True, check=True)
    assert done.stdout == m2v.translate(shader)


def test_our_options_work_beside_it(reflect, crate):
    reflect("sharing/compared", "--entry", "same_buffer", "--distinct-buffers")
    words = ["--constant", "0=true", "--local-size", "8,4,1", "--set", "2"]
    meta = reflect("constants/arguments", "--entry", "optional", *words)
    assert meta["local_size"] == [8, 4, 1]
    assert meta["bindings"][2]["descriptor"] == {"set": 2, "binding": 2}
    Path("x.ll").write_text(kernels("a"))
    assert crate("x.ll", "--profile", "vulkan1.1-plain")[1].endswith("vulkan1.1: PASS\n")


@pytest.mark.parametrize(
    ("device", "mode"),
    [
        ({}, "emulate"),
        ({"subgroup_sizes": (8, 32)}, "emulate"),
        ({"subgroup_sizes": (32, 32)}, "native"),
        ({"subgroup_sizes": (32, 64)}, "cluster32"),
        ({"subgroup_sizes": (32, 32), "vulkan": (1, 2)}, "emulate"),
    ],
)
def test_the_simd_mode_needs_no_request_from_the_pipeline(device, mode):
    given = m2v.TransformOptions(profile=replace(DEFAULT, **device))
    options = for_crate_host(given, m2v.Stage.Kernel)
    cascade = m2v.run_cascade(case("simd/reconverge"), options=options, isolate=False)
    assert cascade.unwrap().reflection.simd_mode == mode


def test_a_simd_flag_is_a_promise(reflect):
    for flag in ("--simd-cluster32", "--simd=native"):
        reflect("simd/reconverge", flag)
        assert "GroupNonUniform" in m2v.disassemble(Path("in.vk.spv").read_bytes())


def test_threadgroup_arguments_count_against_a_profile():
    device = replace(DEFAULT, limits=(("maxComputeSharedMemorySize", 2048),))
    options = for_crate_host(m2v.TransformOptions(profile=device), m2v.Stage.Kernel)
    cascade = m2v.run_cascade(case("memory/threadgroup"), None, options, entry="ping_pong")
    assert re.search("needs 2112 bytes.*given.*--threadgroup-elements", str(cascade.error))
