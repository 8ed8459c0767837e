"""Recipes that a corpus brings, as docs/recipes.md describes them."""

import re

import pytest

import m2v_gates.recipes
from devtools.samples import ROOT
from gates.tests.reference.kernels import COPY, kernel_text
from m2v_gates.inputs.evidence import gather_here
from m2v_gates.inputs.recipes.following import RecipeError
from m2v_gates.reference.scalars import decode
from m2v_gates.verdicts import RecipeFile

PAGE = (ROOT / "docs/recipes.md").read_text("utf-8")
IMPORTS = "from m2v_gates.recipes import *\n"


def own(body, signature="in out", family="mine"):
    return f'{IMPORTS}@recipe("{family}", "{signature}")\ndef mine(search):\n    {body}\n'


def evidence_with(*texts, kernel=None):
    files = [RecipeFile(f"r{n}.py", text) for n, text in enumerate(texts)]
    return gather_here(kernel or kernel_text(COPY), "k", [], {}, None, recipes=files)


def test_the_page_names_the_whole_interface():
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", PAGE))))
    members = [name for name in vars(m2v_gates.recipes.Search) if not name.startswith("_")]
    styles = [style.name for style in m2v_gates.recipes.DataStyle]
    assert {*m2v_gates.recipes.__all__, *members, *styles} <= named


def test_the_pages_example_gives_its_values_to_a_kernel_that_fits():
    (example,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    members = ", ".join(
        f'i32 {4 * n}, i32 4, i32 0, !"uint", !"{name}"'
        for n, name in enumerate(("width", "height", "pitch"))
    )
    words = '!"air.arg_type_size", i32 4, !"air.arg_type_name", !"uint", !"air.arg_name"'
    kernel = f"""
define void @k(ptr addrspace(1) %src, ptr addrspace(1) %dst, ptr addrspace(2) %p, <2 x i32> %at) {{
  %x = extractelement <2 x i32> %at, i32 0
  %y = extractelement <2 x i32> %at, i32 1
  %third = getelementptr i32, ptr addrspace(2) %p, i32 2
  %pitch = load i32, ptr addrspace(2) %third
  %row = mul i32 %y, %pitch
  %i = add i32 %row, %x
  %from = getelementptr i32, ptr addrspace(1) %src, i32 %i
  %v = load i32, ptr addrspace(1) %from
  %to = getelementptr i32, ptr addrspace(1) %dst, i32 %i
  store i32 %v, ptr addrspace(1) %to
  ret void
}}
!air.kernel = !{{!0}}
!0 = !{{ptr @k, !{{}}, !{{!1, !2, !3, !4}}}}
!1 = !{{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read", {words}, !"src"}}
!2 = !{{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.write", {words}, !"dst"}}
!3 = !{{i32 2, !"air.buffer", !"air.buffer_size", i32 12, !"air.location_index", i32 2, i32 1,
  !"air.read", !"air.struct_type_info", !{{{members}}}, !"air.arg_type_size", i32 12}}
!4 = !{{i32 3, !"air.thread_position_in_grid"}}"""
    evidence = evidence_with(example, kernel=kernel)
    launch = evidence.results[0].launch
    assert evidence.family == "image filter"
    assert launch.threads == (16, 8, 1)
    assert decode("u32", launch.buffers[2].data).tolist() == [13, 7, 20]


def test_a_recipe_sees_the_kernel_and_what_a_plan_stores():
    body = """
    assert search.buffers["out"].type_name == "int" and search.buffers["out"].dtype == "i4"
    assert not (search.traits or search.max_threads or search.varied)
    stored = search.stored(LaunchPlan((5,)))
    search.keep([LaunchPlan((2 * int(stored["out"].sum()),))])"""
    assert evidence_with(own(body.strip())).results[0].launch.threads == (10, 1, 1)


def test_the_first_file_and_then_the_longer_signature_win():
    keep = "search.keep([LaunchPlan((9,))])"
    short, long = own(keep, "in", "short"), own(keep, "in out", "long").replace("mine", "other")
    assert evidence_with(short + long).family == "long"
    assert evidence_with(short, long).family == "short"
    assert evidence_with(own(keep, "in out missing")).family == "automatic"


def test_each_of_two_decorators_counts():
    text = own("search.keep([LaunchPlan((9,))])").replace("@", '@recipe("outer", "missing")\n@')
    assert evidence_with(text).family == "mine"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (own("search.buffers['typo']"), "r0.py:4: KeyError: 'typo'"),
        (own("search.keep([LaunchPlan((4,), values={'in': 'text'})])"), "r0.py:4: "),
        (own("search.keep(LaunchPlan((4,)))"), "r0.py:4: TypeError"),
        (own("search.keep([LaunchPlan((0,))])"), "r0.py:4: "),
        (own("raise SystemExit"), "r0.py:4: SystemExit"),
        ("import neighbour", "r0.py:1: ModuleNotFoundError"),
        (IMPORTS + "@recipe\ndef mine(search): pass", "r0.py:2: TypeError: `recipe` takes a"),
        (IMPORTS, "r0.py has no function that is marked with @recipe"),
    ],
)
def test_a_broken_recipe_is_named_with_its_line(text, complaint):
    with pytest.raises(RecipeError, match=re.escape(complaint)):
        evidence_with(text)


def test_a_corpus_brings_a_recipe_for_what_no_search_finds(project):
    locked = project.kernel("locked", "select i1 %open, i32 %i, i32 0").replace(
        "  %y =", "  %key = mul i32 %x, 2654435761\n  %open = icmp eq i32 %key, 12345\n  %y ="
    )
    project.write("shaders/locked.ll", locked)
    opener = 12345 * pow(2654435761, -1, 1 << 32) % (1 << 32)

    def verdict(*flags):
        outcome = project.gates("exec", "--device", "strict", "-k", "locked", *flags)
        return outcome, outcome.cases["locked"]["executions"]["default"]

    project.write("corpus.toml", 'recipes = ["my recipes.py"]\n' + project.manifest.read_text())
    text = own(f"search.keep([LaunchPlan((16,), values={{'in': {opener}}})])")
    (project.root / "my recipes.py").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    _, found = verdict()
    assert (found["status"], found["extra"]["family"]) == ("match", "mine")
    assert verdict("--no-recipes")[1]["reason"] == "trivial output"

    project.write("my recipes.py", own("1 / 0"))  # The cached match must not stand.
    outcome, found = verdict()
    assert (outcome.code, found["reason"]) == (1, "bad recipe")
    assert "my recipes.py:4: ZeroDivisionError" in outcome.text

    project.write("my recipes.py", own("search.keep([LaunchPlan((1,))])"))
    outcome = project.gates("exec", "--device", "strict", "-k", "add")
    assert outcome.code == 0
    assert "the recipe `mine` in my recipes.py found no launch: it stores one" in outcome.text


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ('["gone.py"]', "cannot read gone.py"),
        ('["broken.py"]', "broken.py:2: "),
        ("[1]", "recipes must be a list of paths"),
        ('"broken.py"', "recipes"),
    ],
)
def test_a_file_that_cannot_be_loaded_stops_the_run(project, value, complaint):
    project.write("broken.py", "\ndef (")
    project.write("corpus.toml", f"recipes = {value}\n" + project.manifest.read_text())
    outcome = project.gates("exec", "--device", "strict")
    assert outcome.code == 2
    assert complaint in outcome.text
