"""Rules for both packages and their docs that import-linter cannot state."""

import ast
import re
from collections import Counter

import pytest

from devtools.samples import ROOT

GATES, TRANSLATOR = ROOT / "gates/m2v_gates", ROOT / "translator/metal2vulkan"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def trees(package):
    return [ast.parse(path.read_text("utf-8")) for path in package.rglob("*.py")]


def translator_names(tree):
    """What `tree` imports from the translator, and the attributes that it takes from those."""
    imported = {"metal2vulkan"}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("metal2vulkan"):
            imported.update(alias.name for alias in node.names)
            yield from node.module.split(".")
            if node.module != "metal2vulkan.spirv.names":  # Those names are Khronos's.
                yield from (alias.name for alias in node.names)
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner in imported and owner.islower():
                yield name


def test_the_gates_use_only_documented_names_of_the_translator():
    page = (ROOT / "docs/python-api.md").read_text("utf-8")
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    used = {name for tree in trees(GATES) for name in translator_names(tree)}
    assert len(used) > 50
    assert sorted(used - documented - {"__file__"}) == []


def test_no_two_public_classes_share_a_name():
    nodes = (node for tree in trees(GATES) + trees(TRANSLATOR) for node in tree.body)
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    repeated = {name for name, count in counts.items() if count > 1 and not name.startswith("_")}
    assert repeated == {"Launch", "Stage"}  # Both meanings of each are public API.


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_and_source_paths_lead_somewhere(page):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
    for path in re.findall(r"`(\w+/[\w/]+\.py)`", text):
        assert any((top / path).exists() for top in (ROOT, GATES, TRANSLATOR)), path
