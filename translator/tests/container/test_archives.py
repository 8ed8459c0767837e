"""Archives as input: all their AIR is read or named, within the limits and in little memory."""

import bz2
import copy
import gc
import gzip
import io
import lzma
import os
import pickle
import random
import tarfile
import tracemalloc
import zipfile
from functools import partial
from pathlib import Path

import pytest

from devtools.samples import air, kernels, library_of
from metal2vulkan import InputError, LimitError, limits, open_library, translate
from metal2vulkan.container.cursor import CHUNK_BYTES
from translator.tests.programs import command

LIBRARY = library_of("a")


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return data.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, contents in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(contents)
            archive.addfile(info, io.BytesIO(contents))
    return data.getvalue()


def ar(members):
    parts = (
        f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)
        for name, data in members.items()
    )
    return b"!<arch>\n" + b"".join(parts)


def bsd_ar(members):
    return ar({f"#1/{len(n) + 1}": n.encode() + b"\0" + data for n, data in members.items()})


def gnu_ar(members):
    names = "".join(f"{name}/\n" for name in members)
    stored = {f"/{names.index(name)}": data for name, data in members.items()}
    return ar({"//": names.encode(), **stored})


PACKERS = {
    "zip": zipped,
    "stored zip": partial(zipped, method=zipfile.ZIP_STORED),
    "bzip2 zip": partial(zipped, method=zipfile.ZIP_BZIP2),
    "lzma zip": partial(zipped, method=zipfile.ZIP_LZMA),
    "tar": tarred,
    "ar": ar,
    "BSD ar": bsd_ar,
    "GNU ar": gnu_ar,
    "tar.gz": lambda members: gzip.compress(tarred(members)),
    "tar.bz2": lambda members: bz2.compress(tarred(members)),
    "tar.xz": lambda members: lzma.compress(tarred(members)),
    "zip in a zip": lambda members: zipped({"inner": zipped(members)}),
    "tar.gz in a zip": lambda members: zipped({"app.tar.gz": gzip.compress(tarred(members))}),
}


def listed(src):
    library = open_library(src)
    return [e.label for e in library.entries], {path: str(e) for path, e in library.problems}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_every_kind_of_archive_is_read(pack):
    modules = {name: air(kernels(name)) for name in "abc"} | {"d": kernels("d").encode()}
    members = {
        "notes.txt": b"A metallib starts with MTLB.",
        "x.metallib": LIBRARY,
        "app": bytes(9) + library_of("b") + b"end",
        "c.AIR": modules["c"],
        "._c.AIR": b"\0\5\x16\7",
        "d.ll": modules["d"],
    }
    Path("shaders.whl").write_bytes(data := pack(members))
    for src in ("shaders.whl", data):
        library = open_library(src)
        assert {e.label: e.stored() for e in library.entries} == modules and not library.problems
    assert translate("shaders.whl", entry="b") == translate(modules["b"])
    assert translate(data, entry="d") == translate(modules["d"])
    with pytest.raises(InputError, match=r"this archive .* holds no metallib"):
        open_library(pack({"sky.png": b"blue"}))


def test_the_archives_of_a_folder_are_read():
    Path("in").mkdir()
    Path("in/app.ipa").write_bytes(zipped({"app": bytes(9) + LIBRARY, "bad.air": b""}))
    Path("in/lib.a").write_bytes(ar({"lib.o": bytes(9) + LIBRARY}))
    Path("in/pictures.zip").write_bytes(zipped({"sky.png": b"blue"}))
    Path("in/x.air.gz").write_bytes(gzip.compress(air(kernels("x"))))
    Path("in/cut.zip").write_bytes(zipped({"sky.png": b"blue"})[:-30])
    Path("in/other.7z").write_bytes(b"7z\xbc\xaf\x27\x1c" + bytes(30))
    labels, problems = listed("in")
    assert labels == ["app.ipa:a", "lib.a:a", "x.air.gz:x"]
    assert list(problems) == ["app.ipa/bad.air", "cut.zip", "other.7z"]
    assert "truncated" in problems["cut.zip"] and "7z cannot be read" in problems["other.7z"]


def test_members_tell_namesakes_apart_and_copies_merge():
    other = library_of("a", factor=5)
    inner = gzip.compress(tarred({"./three": LIBRARY}))
    Path("x.zip").write_bytes(zipped({"one": LIBRARY, "sub/two": other, "in.tgz": inner}))
    done = command("x.zip", "--list")
    assert done.stderr.endswith("equal copies in other members of an archive are left out: 1\n")
    assert done.stdout == (
        "a@1\tkernel\tmacOS 14.0, in one and in.tgz/three\na@2\tkernel\tmacOS 14.0, in sub/two\n"
    )
    assert translate("x.zip", entry="sub/two:a") == translate(other)
    assert translate("x.zip", entry="in.tgz/three:a") == translate(LIBRARY)


def test_a_link_in_a_zip_is_no_shader():
    link = zipfile.ZipInfo("default.metallib")
    link.external_attr = 0o120777 << 16
    assert listed(zipped({link: b"Versions/A/x", "Versions/A/x": LIBRARY})) == (["a"], {})


def test_an_entry_outlives_its_archive_and_pickles_and_leaves_no_file_open():
    Path("x.zip").write_bytes(zipped({"x": LIBRARY}))
    gc.collect()
    descriptors = len(os.listdir("/dev/fd"))
    entry = open_library("x.zip").find("a")
    os.unlink("x.zip")
    sent = pickle.dumps(entry)
    assert copy.deepcopy(entry).stored() == entry.stored() == air(kernels("a"))
    del entry
    assert len(os.listdir("/dev/fd")) == descriptors
    assert pickle.loads(sent).stored() == air(kernels("a"))


def test_a_members_name_is_never_a_path(tmp_path):
    Path("work").mkdir()
    Path("private.air").write_text("not for the bundle")
    names = ["../up.metallib", str(tmp_path / "absolute.metallib"), "a\x1b[2J.metallib"]
    members = {name: library_of("a", factor=n) for n, name in enumerate(names, 3)}
    Path("work/x.zip").write_bytes(zipped(members | {str(tmp_path / "private.air"): b""}))
    done = command("work/x.zip", "--all", "-o", "work/out", "-j1", METAL2VULKAN_REPRO_DIR="repros")
    assert "translated 3 of 4" in done.stdout
    files = {str(path.parent) for path in Path().rglob("*") if path.is_file()}
    assert (files, sorted(os.listdir())) == ({".", "work", "work/out"}, ["private.air", "work"])
    assert "\x1b" not in command("work/x.zip", "--list").stdout


def changed(data, at, mask=1):
    return data[:at] + bytes([data[at] ^ mask]) + data[at + 1 :]


def with_zip_field(offset, mask):
    data = zipped({"x.metallib": LIBRARY})
    return changed(data, data.index(b"PK\1\2") + offset, mask)


TAR = tarred({"x": LIBRARY, "second": LIBRARY})
BAD_ARCHIVES = {
    "encrypted archive.*x.metallib": with_zip_field(8, 1),
    "unread archive.*compression method": with_zip_field(10, 1),
    "damaged archive.*Bad CRC.*x.metallib": with_zip_field(16, 1),
    "damaged archive: this zip.*truncated": zipped({"x": LIBRARY})[:-40],
    "damaged archive: this gzip.*ended before": gzip.compress(TAR)[:-20],
    "damaged archive: this gzip.*CRC": changed(gzip.compress(TAR), -6),
    "damaged archive: this xz": changed(lzma.compress(TAR), 99),
    "damaged archive: this tar.*checksum": changed(TAR, TAR.index(b"second")),
    "damaged archive: this tar.*end of data": TAR[:700],
    "damaged archive: this ar.*truncated": ar({"x": LIBRARY})[:-99],
    "damaged metallib: it is truncated.*in/x": zipped({"in": zipped({"x": LIBRARY[:-9]})}),
    "Git LFS.*x.metallib": zipped({"x.metallib": b"version https://git-lfs"}),
}


@pytest.mark.parametrize("cause", BAD_ARCHIVES)
def test_a_bad_archive_names_the_cause_and_the_file(cause):
    Path("bad.zip").write_bytes(BAD_ARCHIVES[cause])
    with pytest.raises(InputError, match=f"{cause}.*bad.zip"):
        open_library("bad.zip")


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_any_damage_ends_in_a_list_or_a_typed_error(pack):
    data, draw, refused = pack({"x": LIBRARY, "y": b"notes"}), random.Random(1), 0
    for _ in range(150):
        at = draw.randrange(-200, 200)
        try:
            open_library(changed(data, at % len(data), 1 << draw.randrange(8)))
        except (InputError, LimitError):
            refused += 1
    assert refused


@pytest.mark.parametrize("pack", ["zip", "tar.gz", "tar.gz in a zip", "zip in a zip"])
def test_the_limit_is_on_all_that_is_unpacked(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    assert listed(PACKERS[pack]({"x": LIBRARY, "y": bytes(60_000)})) == (["a"], {})
    with pytest.raises(LimitError, match="unpacks to more than the limit of 100000 bytes"):
        open_library(PACKERS[pack]({"x": LIBRARY, "y": bytes(60_000), "z": bytes(60_000)}))


def test_the_limits_on_members_and_on_depth(monkeypatch):
    data = LIBRARY
    for _ in range(limits.MAX_ARCHIVE_DEPTH):
        data = zipped({"x": data})
    assert listed(data) == (["a"], {})
    with pytest.raises(LimitError, match="nested too deeply"):
        open_library(zipped({"x": data}))
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBERS", 2)
    with pytest.raises(LimitError, match="limit of 2 members"):
        open_library(tarred(dict.fromkeys("xyz", LIBRARY)))


@pytest.mark.parametrize("before", [1, 3, 4, 50])
def test_a_library_is_found_across_the_end_of_a_chunk(before):
    binary = bytes(CHUNK_BYTES - before) + LIBRARY + library_of("b")
    assert listed(binary) == listed(zipped({"app": binary})) == (["a", "b"], {})


@pytest.mark.parametrize("pack", ["zip", "bzip2 zip", "tar.gz in a zip"])
def test_a_large_member_is_never_in_memory(pack):
    data = PACKERS[pack]({"app": bytes(24 << 20) + LIBRARY})
    tracemalloc.start()
    try:
        assert listed(data) == (["a"], {})
        assert tracemalloc.get_traced_memory()[1] < 12 << 20
    finally:
        tracemalloc.stop()
