"""LLVM's optimizer stands in for NVIDIA's compiler, which is built on it."""

import pytest

from devtools.idioms.expressions import idiom_kernel
from devtools.idioms.model import find_idioms
from metal2vulkan import Tier, TransformOptions
from metal2vulkan.host import legalizing, pipeline
from metal2vulkan.host.observer import Observer

LOADED = """
%a = load {0}, ptr addrspace(1) %b0
%b = load {0}, ptr addrspace(1) %b1
{1}
store {0} %r, ptr addrspace(1) %b0
ret void"""
FLOORED = "%c = icmp ult {0} %a, %b\n%d = sub {0} %a, %b\n%r = select i1 %c, {0} 0, {0} %d"


def module(text):
    program = pipeline.prepare(text, None, None, TransformOptions())
    return pipeline.emit(program, Tier.Primary, Observer(verify=True)).spirv


@pytest.mark.parametrize("first", range(8), ids=lambda seed: idiom_kernel(seed).idiom)
def test_no_spelling_of_an_idiom_is_left_for_the_driver(first, monkeypatch):
    texts = [idiom_kernel(seed).text for seed in range(first, 400, 8)]
    assert [find_idioms(module(text)) for text in texts] == [set()] * len(texts)
    monkeypatch.setattr(legalizing, "hide_idioms", lambda *_: None)
    assert sum(bool(find_idioms(module(text))) for text in texts) >= 5


@pytest.mark.parametrize(
    ("type", "text", "fields"),
    [
        pytest.param("i64", FLOORED, 1, id="a floored difference"),
        pytest.param("i32", FLOORED, 0, id="the same in 32 bits"),
        pytest.param("i64", FLOORED.replace("{0} %a, %b", "i32 %i, 9", 1), 0, id="a bounds check"),
        pytest.param("i64", "%c = icmp ult i64 %a, %b\n%r = zext i1 %c to i64", 0, id="one flag"),
        pytest.param(
            "i32",
            "%n = add i32 %a, 1\n%c = icmp eq i32 %n, 256\n%r = zext i1 %c to i32",
            0,
            id="a counter's last value",
        ),
    ],
)
def test_other_code_is_left_alone(kernel, type, text, fields):
    listing = kernel(LOADED.format(type, text.format(type))).listing()
    assert listing.count("OpBitFieldUExtract") == fields
