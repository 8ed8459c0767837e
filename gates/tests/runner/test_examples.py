"""Runs docs/examples.md, whose own assertions check its images and the validation layer."""

import re

from devtools.samples import ROOT


def test_the_examples_run(monkeypatch):
    page = (ROOT / "docs/examples.md").read_text(encoding="utf-8")
    names = {}
    monkeypatch.chdir(ROOT)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["image"][[4, 4, 11], [4, 11, 4]].argmax(axis=1).tolist() == [0, 1, 2]
