"""What a folder holds is read or named: nothing behind a link is passed over."""

from pathlib import Path

import pytest

from devtools.samples import kernels, library_of
from metal2vulkan import EntryChoiceWarning, InputError, open_library, translate

LIBRARY = library_of("a")


def found(path):
    library = open_library(path)
    problems = {name: str(error) for name, error in library.problems}
    return [entry.label for entry in library.entries], problems


def write(name, data=LIBRARY):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)


def test_a_linked_folder_is_read_once():
    for name in ("in/own/x", "far/y", "far/shared", "farther/z"):
        write(f"{name}.metallib")
    for link, target in {
        "in/again": "own",
        "in/itself": ".",
        "in/file.metallib": "../far/shared.metallib",
        "in/linked": "../far",
        "in/linked twice": "../far",
        "far/back": "../in",
        "far/on": "../farther",
        "farther/loop": "../far",
    }.items():
        Path(link).symlink_to(target)
    files = ["file", "linked/on/z", "linked/y", "own/x"]
    assert found("in") == ([f"{file}.metallib:a" for file in files], {})


def test_a_link_that_is_not_followed_is_named():
    write("in/x.metallib")
    Path("in/unmounted").symlink_to("../absent")
    Path("in/up").symlink_to("..")
    labels, problems = found("in")
    assert labels == ["x.metallib:a"]
    assert "No such file" in problems.pop("unmounted")
    assert "link not followed" in problems.pop("up") and not problems


def test_a_function_is_picked_from_a_folder_by_name():
    write("My.app/Contents/Resources/default.metallib", library_of("a", "b"))
    write("My.app/Contents/MacOS/my", bytes(9) + library_of("c"))
    write("My.app/two.ll", kernels("d", "e").encode())
    for name in ("a", "c", "Contents/MacOS/my:c"):
        assert translate("My.app", entry=name) == translate(library_of(name[-1]))
    assert translate("My.app", entry="e") == translate("My.app/two.ll", entry="e")
    with pytest.raises(InputError, match="is a folder: name a function with --entry"):
        translate("My.app")


def test_picking_from_a_folder_names_the_files_that_could_not_be_read():
    write("in/good.metallib")
    write("in/bad.metallib", LIBRARY[:200])
    with pytest.warns(EntryChoiceWarning, match=r"bad\.metallib could not be read"):
        assert translate("in", entry="a") == translate(LIBRARY)
    with pytest.raises(InputError, match=r"no such entry point: z.*bad\.metallib could not"):
        translate("in", entry="z")
