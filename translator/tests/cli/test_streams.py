"""`-` for standard input and output."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import metal2vulkan as m2v
from devtools.samples import ROOT, kernels, library_of
from metal2vulkan.cli import main
from translator.tests.programs import COMMAND


def piped(line, data=b"", **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    done = subprocess.run([*COMMAND, *line.split()], input=data, **streams)
    assert b"Traceback" not in done.stderr
    return done


def test_a_module_goes_from_input_to_output():
    Path("-").write_text("mine")
    library = library_of("a", "b")
    done = piped("- --entry b --emit-meta meta.json", library)
    spirv, reflection = m2v.translate_reflected(library, entry="b")
    assert (done.returncode, done.stdout) == (0, spirv)
    assert done.stderr.startswith(b"metal2vulkan: wrote standard output; ")
    assert Path("meta.json").read_text() == reflection.to_json()
    assert (sorted(os.listdir()), Path("-").read_text()) == (["-", "meta.json"], "mine")


def test_the_other_modes():
    library = library_of("a", "b")
    assert piped("- --list", library).stdout == b"a\tkernel\nb\tkernel\n"
    done = piped("- --all -o out -j 1 --emit-meta -", library)
    assert json.loads(done.stdout)["modules"].keys() == set(os.listdir("out")) == {"a.spv", "b.spv"}
    assert b"translated 2 of 2" in done.stderr
    pair = (ROOT / "corpus/graphics/pair.ll").read_bytes()
    assert piped("- --pair place paint --fragment-input - -o pair", pair).returncode == 0
    assert Path("pair/vertex.spv").read_bytes() == m2v.translate_pair(pair).vertex.spirv


@pytest.mark.parametrize(
    "data", [kernels("a", refused=["a"]).encode(), library_of("a")[:200]], ids=["refused", "cut"]
)
def test_a_failure_writes_nothing_and_its_bundle_replays(data):
    done = piped("-", data)
    assert (done.returncode, done.stdout) == (2, b"")
    said = done.stderr.splitlines()[0].removeprefix(b"metal2vulkan: FALLBACK (standard input: ")
    (bundle,) = Path("repros").iterdir()
    replay = subprocess.run([bundle / "repro.sh"], capture_output=True, stdin=subprocess.DEVNULL)
    assert replay.returncode == 2 and said.removesuffix(b")") in replay.stderr


def test_the_module_is_held_back_if_the_reflection_cannot_be_written(shader):
    done = piped("scale.ll - --emit-meta absent/meta.json")
    assert (done.returncode, done.stdout) == (2, b"")


def test_no_file_is_left_if_the_reader_has_gone(shader):
    reading, writing = os.pipe()
    os.close(reading)
    done = piped("scale.ll - --emit-meta meta.json", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr, os.listdir()) == (2, b"", ["scale.ll"])


def test_no_binary_goes_to_a_terminal(shader):
    screen, terminal = os.openpty()
    refused = piped("scale.ll -o -", stdout=terminal)
    os.close(screen), os.close(terminal)
    assert refused.returncode == 2 and b"is a terminal" in refused.stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("x - --emit-meta -", "cannot both"),
        ("- --emit-meta -", "cannot both"),
        ("x --all -o -", "must be a folder"),
        ("x --pair a b -o -", "must be a folder"),
        ("- --all", "need -o DIR"),
    ],
)
def test_combinations_that_make_no_sense(capsys, line, words):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert words in capsys.readouterr().err
