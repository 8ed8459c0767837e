import dataclasses
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

import metal2vulkan as m2v
from devtools.samples import air, kernels, library_of, metallib
from metal2vulkan.cli import main
from metal2vulkan.cli.arguments import OPTION_FLAGS, build_options, option_words, parse_arguments
from translator.tests.programs import COMMAND, command, script


def files(folder):
    return {
        str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()
    }


def test_success(shader):
    done = command(shader, "--emit-meta", "meta.json", "out.spv")
    assert done.stdout == "metal2vulkan: wrote out.spv; spirv-val vulkan1.3: PASS\n"
    assert (done.returncode, done.stderr) == (0, "")
    spirv, reflection = m2v.translate_reflected(shader)
    assert Path("out.spv").read_bytes() == spirv
    assert Path("meta.json").read_text() == reflection.to_json()


def test_without_a_validator_it_says_so(shader):
    done = command(shader, PATH="", METAL2VULKAN_SPIRV_VAL="")
    assert done.stdout == "metal2vulkan: wrote scale.spv; not validated (spirv-val not found)\n"
    assert Path("scale.spv").read_bytes() == m2v.translate(shader)


def test_input_from_a_pipe(shader):
    subprocess.run([*COMMAND, "/dev/stdin", "out.spv"], input=shader.read_bytes(), check=True)
    assert Path("out.spv").read_bytes() == m2v.translate(shader)


def test_version():
    assert command("--version").stdout == f"metal2vulkan {m2v.__version__}\n"


def test_every_option_has_a_flag():
    fields = {field.name for field in dataclasses.fields(m2v.TransformOptions)}
    assert {row.field for row in OPTION_FLAGS} == fields - {"requires_native"}  # `--simd` sets it.


def test_flags_set_their_options_and_replay():
    line = """x --stage compute --tier raw --simd-cluster32 --constant 0=true
        --constant 3=1.5,-2,0x10 --local-size 8,4,2 --threads-per-grid 9,9,9 --set 2
        --exclude-feature shaderInt8 --buffer-offsets --no-validate --dispatch-threads
        --omit-output depth --varying-location user(a=b)=3 --storage-format 1=R32_UINT
        --pixel-sampler 0=linear --sample-count 4 --amplification-count 2"""
    args = parse_arguments(line.split())
    assert build_options(args) == m2v.TransformOptions(
        tier="raw",
        simd_cluster32=True,
        constants={0: True, 3: (1.5, -2, 16)},
        kernel_local_size=(8, 4, 2),
        kernel_threads_per_grid=(9, 9, 9),
        descriptor_set=2,
        excluded_features=["shaderInt8"],
        buffer_offsets=True,
        dispatch_threads=True,
        omitted_outputs=["depth"],
        varying_locations={"user(a=b)": 3},
        storage_formats={1: "r32_uint"},
        pixel_samplers={0: "linear"},
        sample_count=4,
        amplification_count=2,
        validate=False,
    )
    assert parse_arguments(["x", *option_words(args)]) == args


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("out.spv --local-size 1,2", "three positive"),
        ("out.spv --local-size a,b,c", "--local-size takes X,Y,Z"),
        ("out.spv --constant 1", "INDEX=VALUE"),
        ("out.spv --tier best", "best"),
        ("out.spv --set -1", "-1"),
        ("out.spv --entry absent", "absent"),
        ("out.spv --stage vertex", "vertex"),
        ("out.spv --emit-meta absent/meta.json", "absent/meta.json"),
        ("out.spv --emit-meta out.spv", "different files"),
        ("scale.ll", "different files"),
        (".", "directory"),
        ("--all -o out.spv", "cannot write"),
    ],
)
def test_failure_leaves_every_file_alone(
    shader, capsys, monkeypatch, tmp_path_factory, arguments, cause
):
    monkeypatch.setenv("METAL2VULKAN_REPRO_DIR", str(tmp_path_factory.mktemp("repros")))
    Path("out.spv").write_text("old")
    before = files(".")
    assert main([str(shader), *arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert err.startswith("metal2vulkan: FALLBACK (") and cause in err.splitlines()[0]
    assert (out, files(".")) == ("", before)


@pytest.mark.parametrize("arguments", ["--all", "a -o b", "--list a", "--all -o d -j 0", "--loc 1"])
def test_misuse_shows_the_usage(capsys, arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["x", *arguments.split()])
    assert "usage:" in capsys.readouterr().err


def test_a_bundle_replays_the_failure_elsewhere(tmp_path):
    name = "-it's $(a) `b`\n"
    Path("x.metallib").write_bytes(library_of("a", name, byte=True))
    options = ["--tier", "primary", "--exclude-feature", "storageBuffer8BitAccess"]
    done = command("x.metallib", f"--entry={name}", *options)
    assert done.returncode == 2
    (bundle,) = (tmp_path / "repros").iterdir()
    assert str(bundle) in done.stderr
    Path("x.metallib").unlink()
    moved = bundle.rename("moved bundle")
    replay = subprocess.run([moved / "repro.sh"], capture_output=True, text=True)
    assert replay.returncode == 2
    assert replay.stderr.splitlines()[0] == done.stderr.splitlines()[0].replace(
        "x.metallib", "input.air"
    )


def test_a_pair_and_a_passthrough(real, tmp_path):
    library, pair = real("sdl2"), ("SDL_Copy_vertex", "SDL_Copy_fragment")
    assert command(library, "--pair", *pair, "-o", "out").stdout.count("PASS") == 2
    expected = m2v.translate_pair(library, vertex_entry=pair[0], fragment_entry=pair[1])
    assert files("out") == {
        "vertex.spv": expected.vertex.spirv,
        "vertex.json": expected.vertex.reflection.to_json().encode(),
        "fragment.spv": expected.fragment.spirv,
        "fragment.json": expected.fragment.reflection.to_json().encode(),
    }
    assert (
        command(library, "full.spv", "--stage", "passthrough", "--entry", pair[1]).returncode == 0
    )
    assert Path("full.spv").read_bytes() == m2v.translate_passthrough(library, entry=pair[1])

    assert command(library, "--pair", *pair[::-1], "-o", "none").returncode == 2
    (bundle,) = (tmp_path / "repros").iterdir()
    replay = subprocess.run([bundle / "repro.sh"], capture_output=True, text=True)
    assert "FALLBACK" in replay.stderr and not Path("none").exists()


def test_list(capsys):
    Path("x.metallib").write_bytes(library_of("b", "a\x1b[2J\n"))
    assert main(["x.metallib", "--list"]) == 0
    assert capsys.readouterr().out == "b\tkernel\na\\x1b[2J\\n\tkernel\n"


def test_all_goes_on_past_failures():
    Path("in/sub").mkdir(parents=True)
    Path("in/sub/x.ll").write_text(kernels("a", "bad", "c", refused=["bad"]))
    Path("in/y.metallib").write_bytes(library_of("a"))
    Path("in/empty.air").touch()
    done = command("in", "--all", "-o", "out", "-j", "2", "--emit-meta", "meta.json")
    assert done.returncode == 2
    assert done.stderr.count("FALLBACK") == len(os.listdir("repros")) == 2
    assert "sub/x.ll:bad" in done.stderr and "air.no_such_thing" in done.stderr
    assert done.stdout.endswith("translated 3 of 5 entry points; 2 failed\n")
    assert files("out") == {
        "sub/x.ll/a.spv": m2v.translate("in/sub/x.ll", entry="a"),
        "sub/x.ll/c.spv": m2v.translate("in/sub/x.ll", entry="c"),
        "y.metallib/a.spv": m2v.translate("in/y.metallib"),
    }
    meta = json.loads(Path("meta.json").read_text())
    assert meta["format_version"] == 1 and meta["modules"].keys() == files("out").keys()
    assert meta["modules"]["sub/x.ll/c.spv"]["entry_point"] == "c"


def test_names_from_the_input_stay_inside_and_apart():
    names = ["plain", "Twin", "twin", "../up", "a/b", "a_b", "..", "é", "x" * 300, "x" * 301]
    Path("x.ll").write_text(kernels(*names))
    assert main(["x.ll", "--all", "-o", "out", "-j", "1"]) == 0
    written = files("out")
    assert sorted(os.listdir()) == ["out", "x.ll"] and "plain.spv" in written
    assert len({name.lower() for name in os.listdir("out")}) == len(names)
    assert len(set(written.values())) == len(names)


def test_a_stale_hash_is_a_warning(capsys):
    module = air(kernels("a"))
    data = bytearray(metallib([("a", module)]))
    data[data.index(b"HASH") + 6] ^= 1
    Path("x.metallib").write_bytes(data)
    assert main(["x.metallib"]) == 0
    assert "differs from its hash" in capsys.readouterr().err


@pytest.mark.parametrize("mode", [["out.spv"], ["--all", "-o", "out"]])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_workers(tmp_path, mode, number):
    Path("x.metallib").write_bytes(library_of("a"))
    os.mkfifo("alive")
    Path("scratch").mkdir()
    validator = script(tmp_path / "val", "exec sleep 600 3> alive")
    environment = os.environ | {"METAL2VULKAN_SPIRV_VAL": validator, "TMPDIR": "scratch"}
    with subprocess.Popen(
        [*COMMAND, "x.metallib", *mode],
        env=environment,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        with open("alive") as alive:  # It opens once the validator runs, and ends when that does.
            process.send_signal(number)
            started = time.monotonic()
            assert alive.read() == "" and time.monotonic() - started < 300
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert not list(tmp_path.rglob("*.spv"))
