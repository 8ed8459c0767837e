"""The parts of `--serve` that need no process."""

import dataclasses
import json
import os
import threading
from pathlib import Path

import pytest

import metal2vulkan as m2v
from devtools.samples import air, kernels, metallib
from metal2vulkan.cli.server import inputs, outbox
from metal2vulkan.cli.server.options import fields_from_json
from metal2vulkan.cli.server.outline import LineOutline
from metal2vulkan.cli.server.replies import reply_to
from metal2vulkan.cli.server.requests import Request
from metal2vulkan.host.stamps import Stamp


def test_every_option_has_a_json_form():
    defaults = m2v.TransformOptions()
    plain = {field.name: getattr(defaults, field.name) for field in dataclasses.fields(defaults)}
    given = json.loads(json.dumps(plain | {"profile": "vulkan1.3"}))
    assert m2v.TransformOptions(**fields_from_json(given)) == defaults


def test_options_in_their_natural_forms():
    given = {
        "constants": {"0": True, "1": [1.5, -2], "2": {"base64": "AACAPw=="}, "3": 1 << 63},
        "varying_locations": {"user(a)": 3},
        "storage_formats": {"1": "r32_uint"},
        "pixel_samplers": [[0, "linear"]],
        "excluded_features": ["shaderInt8"],
        "tier": "raw",
    }
    same = {"constants": {0: True, 1: (1.5, -2), 2: b"\0\0\x80\x3f", 3: 1 << 63}}
    assert m2v.TransformOptions(**fields_from_json(given)) == m2v.TransformOptions(**given | same)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("validate", "false"),
        ("validate", None),
        ("descriptor_set", True),
        ("descriptor_set", 1.5),
        ("kernel_local_size", [1, 2]),
        ("kernel_local_size", [True, 1, 1]),
        ("excluded_features", "shaderInt8"),
        ("constants", {"x": 1}),
        ("constants", {"0": "1"}),
        ("constants", {"1": 1, "01": 2}),
        ("constants", {"0": {"base64": "!"}}),
        ("simd", "wide"),
        ("profile", {}),
    ],
)
def test_a_value_of_the_wrong_type_is_refused(name, value):
    with pytest.raises(m2v.OptionError, match=f"{name} takes .+; not "):
        fields_from_json({name: value})


def test_a_request_overrides_either_spelling_of_the_simd_mode():
    pair = ({"simd_cluster32": True}, {"simd": "emulate"})
    for default, given in (pair, pair[::-1]):
        request = Request("1", kernels("a").encode(), None, "auto", given)
        assert "spirv" in json.loads(reply_to(request, default, False))


@pytest.mark.parametrize(
    ("text", "id"),
    [
        (rb'{"air": "' + rb"a\"\\" * 1500 + rb'", "id": "x\"y"}', r'"x\"y"'),
        (b'{"options": {"id": 1}, "entry": "\\"id\\": 2", "id" : -3.5 ,', "-3.5"),
        (b'{"id": "' + b"x" * 5000 + b'"}', "null"),
        (b'{"id": 12', "null"),
        (b'{"entry": "id", "path": 4}', "null"),
    ],
    ids=range(5),
)
def test_an_id_is_found_however_the_line_arrives(text, id):
    by_bytes = LineOutline(b"")
    for at in range(len(text)):
        by_bytes.add(text[at : at + 1])
    assert LineOutline(text).id() == by_bytes.id() == id


@pytest.fixture
def settled(monkeypatch):
    """No file is too new to be remembered. A test's changes must then show in its stamp."""
    monkeypatch.setattr(Stamp, "is_settled", lambda _: True)
    inputs._listing.cache_clear()
    inputs._profile.cache_clear()


def replace_file(path, data):
    Path("new").write_bytes(data)
    os.replace("new", path)


@pytest.mark.parametrize("path", ["in/x.metallib", "in"])
def test_a_library_is_listed_once_for_each_of_its_versions(settled, monkeypatch, path):
    readings, read = [], inputs.read_source
    monkeypatch.setattr(inputs, "read_source", lambda path: readings.append(path) or read(path))
    modules = {name: air(kernels(name)) for name in "ab"}
    os.mkdir("in")
    for order in ("ab", "ba"):
        library = metallib([(name, modules[name]) for name in order])
        replace_file("in/x.metallib", library + bytes(1 << 16))
        for name in "abab":
            assert inputs.find_module(path, name, None, print).stored() == modules[name]
    assert len(readings) == 2


def test_a_file_that_changes_while_it_is_read_is_read_again(settled, monkeypatch):
    modules, pick = [(name, air(kernels(name * 50))) for name in "ab"], inputs.pick_entry
    replace_file("x.metallib", metallib(modules) + bytes(1 << 16))

    def pick_and_change(*args):
        monkeypatch.setattr(inputs, "pick_entry", pick)
        replace_file("x.metallib", metallib(modules[::-1]) + bytes(1 << 16))
        return pick(*args)

    monkeypatch.setattr(inputs, "pick_entry", pick_and_change)
    assert inputs.find_module("x.metallib", "a", None, print).stored() == modules[0][1]


def test_a_stamp_is_trusted_only_once_the_clock_has_moved_on(monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 100_500_000_000)
    changes = (100_499_000_000, 100_400_000_000, 100_000_000_000, 98_000_000_000)
    assert [Stamp(1, 1, 1, at).is_settled() for at in changes] == [False, True, False, True]


def test_a_profile_is_read_again_when_a_file_that_it_requires_changes(settled):
    def write(name, limit=None, requires=()):
        limits = {"limits": {"maxPushConstantsSize": limit} if limit else {}}
        profile = {"api-version": "1.2.0", "capabilities": ["c"], "profiles": list(requires)}
        blocks = {"c": {"properties": {"VkPhysicalDeviceProperties": limits}}}
        document = {"capabilities": blocks, "profiles": {name: profile}}
        replace_file(f"{name}.json", json.dumps(document).encode())

    write("top", requires=["base"])
    for limit in (128, 256):
        write("base", limit)
        first, second, third = (inputs.find_profile("top.json#top") for _ in range(3))
        assert first.limit("maxPushConstantsSize") == limit and second is third
    write("top", 512)
    assert inputs.find_profile("top.json#top").limit("maxPushConstantsSize") == 512


@pytest.mark.parametrize("temp_folder", [".", "absent"])
def test_unread_replies_keep_their_order_with_a_disk_or_without(monkeypatch, temp_folder):
    monkeypatch.setattr(outbox, "_MAX_MEMORY_BYTES", 10)
    monkeypatch.setattr("tempfile.tempdir", temp_folder)
    lines = [b"%d\n" % n * 4 for n in range(200)]
    with open("replies", "wb") as file:
        box = outbox.Outbox(file.fileno())
        writer = threading.Thread(target=box.deliver)
        writer.start()
        for line in lines:
            box.put(line)
        box.close()
        writer.join()
    assert Path("replies").read_bytes() == b"".join(lines)
