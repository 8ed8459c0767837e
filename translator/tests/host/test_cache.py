import os
import shutil
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import metal2vulkan as m2v
from devtools.samples import ROOT, kernels, library_of
from metal2vulkan.cli import main
from metal2vulkan.cli.jobs import job_of
from metal2vulkan.host import pipeline
from metal2vulkan.host.cache.keys import key_of
from metal2vulkan.host.cache.store import DiskCache
from metal2vulkan.host.library import locate
from translator.tests.programs import script

VARIABLE = "METAL2VULKAN_TRANSLATION_CACHE"


def entries(folder="cache"):
    return sorted(Path(folder).rglob("*.m2v"))


@pytest.fixture
def translations(monkeypatch):
    """Gets an item for each translation that this process really does."""
    done, prepare = [], pipeline.prepare
    monkeypatch.setattr(pipeline, "prepare", lambda *args: done.append(1) or prepare(*args))
    return done


def cached(src, options=None, **keywords):
    return m2v.run_cascade(src, None, options, isolate=False, cache="cache", **keywords)


def test_a_hit_gives_the_same_cascade_wherever_the_bytes_lie(translations):
    data = kernels("a", byte=True).encode()
    Path("a.ll").write_bytes(data)
    options = m2v.TransformOptions(excluded_features=["storageBuffer8BitAccess"])
    first, second = cached(data, options), cached("a.ll", options)
    assert len(translations) == 1 and second.validated
    assert second.unwrap() == first.unwrap()
    told = [[(a.tier, type(a.error), str(a.error)) for a in c.attempts] for c in (first, second)]
    assert told[0] == told[1]


def test_a_failure_a_trace_and_an_exhaustive_run_are_not_cached(shader):
    assert cached(kernels("a", refused=["a"]).encode()).error and not entries()
    cached(shader)
    passes = []
    cached(shader, trace=lambda name, _: passes.append(name))
    assert passes and len(cached(shader, exhaustive=True).attempts) == len(m2v.Tier)


def test_all_that_can_change_a_result_changes_the_key(shader, tmp_path):
    with job_of(locate(shader, None, None), None, None, m2v.TransformOptions(), False) as job:
        pass
    other_nan = struct.unpack("<d", struct.pack("<Q", 0xFFF8 << 48))[0]
    values = (1, True, 1.0, 0.0, -0.0, float("nan"), other_nan, b"1", (1,))
    device = job.options.profile
    options = [
        *({"constants": {0: value}} for value in values),
        {"kernel_local_size": (64, 1, 1)},
        {"validate": False},
        {"profile": replace(device, limits=(("maxPushConstantsSize", 128),))},
        {"profile": replace(device, limits=(("maxPushConstantsSize", 256),))},
    ]
    validator = m2v.tools.Validator(script(tmp_path / "val", "true"))
    changes = [
        {},
        *({"options": m2v.TransformOptions(**fields)} for fields in options),
        {"module": locate(kernels("scale", factor=4).encode(), None, None)},
        {"entry": "scale"},
        {"stage": m2v.Stage.Kernel},
        {"tiers": (m2v.Tier.Raw,)},
        {"observer": job.observer._replace(verify=False)},
        {"validator": None},
        {"validator": validator},
    ]
    keys = [key_of(replace(job, **change)) for change in changes]
    script(tmp_path / "val", "false")
    keys.append(key_of(replace(job, validator=validator)))
    assert None not in keys and len(set(keys)) == len(keys)
    assert key_of(replace(job, tmp="elsewhere")) == keys[0]
    assert key_of(replace(job, options=m2v.TransformOptions(constants={0: object()}))) is None


def test_functions_of_one_module_are_kept_apart():
    Path("x.ll").write_text(kernels("a", "b"))
    for entry in m2v.open_library("x.ll").entries * 2:
        assert cached(entry).unwrap().reflection.entry_point == entry.name


PROGRAM = """
import sys, metal2vulkan as m2v
for edit in sys.argv[1:]:
    m2v.run_cascade("scale.ll", isolate=False, cache=False)
    with open(edit, "a") as file:
        file.write("# edited")
m2v.run_cascade("scale.ll", isolate=False).unwrap()
print("llvmlite" in sys.modules)
"""


def test_a_hit_needs_no_llvm_and_edited_code_gets_none(shader):
    shutil.copytree(ROOT / "translator/metal2vulkan", "metal2vulkan")

    def loads_llvm(*edited):
        command = [sys.executable, "-c", PROGRAM, *edited]
        return subprocess.check_output(command, env=os.environ | {VARIABLE: "cache"}) == b"True\n"

    assert loads_llvm() and not loads_llvm()
    loads_llvm("metal2vulkan/emit/encode.py")
    assert len(entries()) == 1, "a process that runs older code must keep nothing"
    assert loads_llvm() and len(entries()) == 2


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[-5] ^= 1
    path.write_bytes(data)


def put_another_entry(path):
    cached(kernels("other").encode())
    (other,) = set(entries()) - {path}
    other.replace(path)


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_bit,
        put_another_entry,
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, path.stat().st_size - 4),
        lambda path: path.unlink() or os.mkfifo(path),
        lambda path: path.unlink() or path.symlink_to(Path("scale.ll").absolute()),
    ],
)
def test_a_damaged_entry_is_made_again(shader, translations, damage):
    expected = cached(shader).unwrap()
    damage(*entries())
    translations.clear()
    assert [cached(shader).unwrap(), cached(shader).unwrap()] == [expected] * 2
    assert len(translations) == 1 and shader.read_text() == kernels("scale")


def test_a_cache_that_cannot_be_written_costs_only_a_note(shader, capsys):
    Path("cache").write_text("mine")
    assert main([str(shader), "--cache", "cache"]) == 0
    assert "nothing can be added to the cache" in capsys.readouterr().err
    assert Path("scale.spv").read_bytes() == m2v.translate(shader)
    assert Path("cache").read_text() == "mine"


def test_the_entries_used_longest_ago_make_room():
    cache = DiskCache("cache", 64 * 3500)
    keys = [bytes([0, n]) * 16 for n in range(5)]
    Path("cache/00").mkdir(parents=True)
    for name in ("mine", ".0123456789abcdef.part"):
        Path("cache/00", name).write_bytes(bytes(5000))
        os.utime(f"cache/00/{name}", (0, 0))
    for age, key in enumerate(keys[:3]):
        cache.save(key, bytes(1000))
        os.utime(f"cache/00/{key.hex()}.m2v", (age, age))
    cache.load(keys[0])
    cache.save(keys[3], bytes(1000))
    cache.save(keys[4], bytes(4000))
    assert [cache.load(key) is not None for key in keys] == [True, False, True, True, False]
    assert [name for name in os.listdir("cache/00") if not name.endswith(".m2v")] == ["mine"]


SHARER = """
from metal2vulkan.host.cache.store import DiskCache
cache = DiskCache("cache", 64 * 250_000)
for turn in range(150):
    key = bytes([0, turn % 3]) * 16
    assert cache.load(key) in (None, key * 3000)
    cache.save(key, key * 3000)
"""


def test_processes_share_a_folder():
    sharers = [subprocess.Popen([sys.executable, "-c", SHARER]) for _ in range(3)]
    assert [sharer.wait() for sharer in sharers] == [0] * 3
    assert entries() and not list(Path("cache").rglob("*.part"))


def test_it_is_used_only_when_asked_for(shader, monkeypatch):
    monkeypatch.setenv("METAL2VULKAN_CACHE_DIR", "gates")
    m2v.translate(shader)
    monkeypatch.setenv(VARIABLE, "cache")
    assert main([str(shader), "--no-cache"]) == 0
    assert not m2v.run_cascade(shader, cache=False).error and not entries(".")
    m2v.translate(shader)
    assert len(entries()) == len(entries(".")) == 1
    monkeypatch.setenv(f"{VARIABLE}_MIB", "1G")
    with pytest.raises(m2v.OptionError, match="_MIB=1G"):
        m2v.translate(shader)


def test_every_mode_of_the_command_uses_it():
    Path("x.metallib").write_bytes(library_of("a", "b"))
    pair = str(ROOT / "corpus/graphics/pair.ll")
    lines = [
        ["x.metallib", "--all", "-o", "out", "-j", "1", "--emit-meta", "out/all.json"],
        [pair, "--pair", "place", "paint", "-o", "out"],
        [pair, "out/full.spv", "--stage", "passthrough", "--emit-meta", "out/full.json"],
        ["x.metallib", "out/crate.spv", "--entry", "a", "--compat", "crate-0.1"],
    ]
    rounds = []
    for _ in range(2):
        shutil.rmtree("out", ignore_errors=True)
        assert [main([*line, "--cache", "cache"]) for line in lines] == [0] * 4
        files = {path: path.read_bytes() for path in Path("out").iterdir()}
        rounds.append((files, [path.stat().st_ino for path in entries()]))
    assert rounds[0] == rounds[1] and len(entries()) == 7
