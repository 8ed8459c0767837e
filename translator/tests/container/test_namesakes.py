"""Functions that share a name: what the list says of them, and which a bare name picks."""

import struct
from pathlib import Path

import pytest

from devtools.samples import air, kernels, library_of, metallib
from metal2vulkan import CompiledFor, EntryChoiceWarning, InputError, open_library, translate
from translator.tests.programs import command

IOS = (0x82, 17, 0)


def built(factor, *versions, **more):
    return metallib([("a", air(kernels("a", factor=factor)))], versions=versions, **more)


def fat(arm64, x86_64):
    slices = (0x100000C, 0, 48, len(arm64), 0, 0x1000007, 3, 48 + len(arm64), len(x86_64), 0)
    return struct.pack(">12I", 0xCAFEBABE, 2, *slices) + arm64 + x86_64


def test_the_list_shows_the_difference_and_a_bare_name_takes_the_newest():
    new = built(5, 2, 8, 4, 0, system=(0x81, 26, 1))
    Path("app").write_bytes(b"\0" + new + library_of("b") + built(3, 2, 6, 3, 1))
    assert command("app", "--list").stdout.splitlines() == [
        "a@1\tkernel\tAIR 2.8, Metal 4.0, macOS 26.1",
        "b\tkernel",
        "a@2\tkernel\tAIR 2.6, Metal 3.1, macOS 14.0",
    ]
    assert command("app", "--entry", "a").stderr == (
        "metal2vulkan: note: took a@1 (AIR 2.8, Metal 4.0, macOS 26.1), the newest; "
        "there is also a@2 (AIR 2.6, Metal 3.1, macOS 14.0)\n"
    )
    assert Path("app.spv").read_bytes() == translate(new)
    assert command("app", "--entry", "a@2").stderr == ""
    assert Path("app.spv").read_bytes() == translate(built(3))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (built(3, 1, 8, 9, 9), built(5, 1, 11, 1, 1)),
        (built(3, 2, 6, 3, 0), built(5, 2, 6, 3, 1)),
        (built(3, 2, 6, 3, 1), built(5, 2, 6, 3, 1, system=(0x81, 14, 2))),
        (built(3, 2, 5, 3, 0, system=IOS), built(5, 2, 6, 3, 1)),
    ],
    ids=["AIR", "Metal", "release", "AIR on another platform"],
)
def test_what_newest_means(old, new):
    for binary in (b"\0" + old + new, b"\0" + new + old):
        with pytest.warns(EntryChoiceWarning, match="the newest"):
            assert translate(binary, entry="a") == translate(new)


@pytest.mark.parametrize(
    ("other", "shown"),
    [
        (built(5, 2, 6, 3, 1, system=IOS), "iOS 17.0"),
        (built(5, 2, 6, 3, 1), r"\d+ bytes"),
        (built(5), "macOS"),
        (built(5, 2, 8, 4, 0, kind=0), "vertex"),
    ],
    ids=["another platform", "equally new", "no version", "another stage"],
)
def test_where_none_is_the_newest_the_user_must_choose(other, shown):
    with pytest.raises(InputError, match=f"name one of a@1, a@2.*none is the newest.*{shown}"):
        translate(b"\0" + built(3, 2, 6, 3, 1) + other, entry="a")


def test_architectures_are_shown_where_they_differ():
    shared = library_of("b")
    Path("app").write_bytes(fat(built(3) + shared, built(5) + shared))
    assert command("app", "--list").stdout == (
        "a@1\tkernel\tmacOS 14.0, arm64\nb\tkernel\na@2\tkernel\tmacOS 14.0, x86_64\n"
    )
    both = CompiledFor((), (), "macOS", (14, 0), ("arm64", "x86_64"))
    assert open_library("app").find("b").compiled_for == both


def test_the_newest_of_a_folder_whatever_its_files_are():
    Path("My.app").mkdir()
    for name in ("one", "copy"):
        Path(f"My.app/{name}.metallib").write_bytes(built(3, 2, 5, 3, 0))
    assert "first of equal copies" in command("My.app", "--entry", "a").stderr
    Path("My.app/text.ll").write_text(kernels("a", factor=5))
    assert "took text.ll:a (AIR 2.6), the newest" in command("My.app/", "--entry", "a").stderr
    assert Path("a.spv").read_bytes() == translate("My.app/text.ll")
