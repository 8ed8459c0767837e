"""The files behind the cache's keys and a bundle's program follow from what is imported."""

import ast
import subprocess
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

import pytest

import m2v_gates
from m2v_gates import dependencies
from m2v_gates.dependencies import required_files

TRANSLATING, JUDGING = "m2v_gates.measure.translating", "m2v_gates.execution.judging"
OURS = ("m2v_gates", "metal2vulkan")

TRANSLATOR = {
    "__init__.py": "if TYPE_CHECKING:\n    from metal2vulkan.lazy import (\n        Name,\n    )\n"
    "    from metal2vulkan.other import Other\ndef __getattr__(name):\n    import_module(name)\n",
    "lazy.py": "def late():\n    from metal2vulkan.inner.deep import thing\n",
    "other.py": "",
    "inner/__init__.py": "",
    "inner/deep.py": "from . import sibling\n",
    "inner/sibling.py": "",
    "inner/unused.py": "",
    "inner/table.json": "",
    "inner/data/more.txt": "",
    "inner/.table.json.swp": "",
    "plugins/__init__.py": "if TYPE_CHECKING:\n    from metal2vulkan.other import Other\n"
    'def load(name):\n    return import_module(f"{__name__}.{name}")\n',
    "plugins/one.py": "",
}
INNER = {f"inner/{name}" for name in ("__init__.py", "deep.py", "sibling.py", "table.json")}
INNER |= {"inner/data/more.txt"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from metal2vulkan import other", {"other.py"}),
        ("from metal2vulkan import Other as Renamed", {"other.py"}),
        ("from metal2vulkan import Name", {"lazy.py", *INNER}),
        ("import metal2vulkan", {"lazy.py", "other.py", *INNER}),
        ('import_module("metal2vulkan.other")', {"other.py"}),
        ("from metal2vulkan.plugins import load", {"plugins/__init__.py", "plugins/one.py"}),
        (
            "if TYPE_CHECKING:\n\n    import metal2vulkan.lazy\nimport metal2vulkan.other",
            {"other.py"},
        ),
    ],
)
def test_each_kind_of_import_is_followed(tmp_path, monkeypatch, source, expected):
    texts = {f"metal2vulkan/{name}": text for name, text in TRANSLATOR.items()}
    for name, text in (texts | {"m2v_gates/__init__.py": source + "\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(
        dependencies,
        "find_spec",
        lambda name: ModuleSpec(name, None, origin=str(tmp_path / name / "__init__.py")),
    )
    found = {name.removeprefix("metal2vulkan/") for name in required_files("m2v_gates")}
    assert found == {"m2v_gates/__init__.py", "__init__.py", *expected}


def test_a_translation_depends_on_every_module_that_the_corpus_makes_it_load():
    corpus = Path(__file__).parents[2] / "corpus"
    script = f"""
import sys, {TRANSLATING} as jobs
from pathlib import Path
for path in Path({str(corpus)!r}).rglob("*.ll"):
    jobs.run_cascade(path, isolate=False, verify=True)
print(*(m.__file__ for n, m in sys.modules.items() if n.startswith(("metal2v", "m2v_"))), sep="\\n")
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = set(map(Path, done.stdout.splitlines()))
    assert len(loaded) > 100
    assert loaded <= set(required_files(TRANSLATING).values())


def test_the_judge_depends_on_the_spirv_reader_and_the_whole_reference():
    files = required_files(JUDGING)
    assert {"metal2vulkan/spirv/binary.py", "metal2vulkan/spirv/grammar.json"} <= files.keys()
    root = Path(m2v_gates.__file__).parent
    parts = (path for part in ("inputs", "reference") for path in (root / part).rglob("*.py"))
    assert set(parts) <= set(files.values())


def test_the_patterns_find_every_import_that_pythons_parser_does():
    for path in (required_files(TRANSLATING) | required_files(JUDGING)).values():
        source = path.read_text() if path.suffix == ".py" else ""
        found = set(dependencies._from_imports(source, "m2v_gates"))
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(OURS):
                assert {(node.module, alias.name) for alias in node.names} <= found
            elif isinstance(node, ast.Import):
                ours = {alias.name for alias in node.names if alias.name.startswith(OURS)}
                assert ours <= set(dependencies._IMPORT.findall(source))


def test_a_verdict_outlives_a_change_to_the_passes_but_not_to_the_spirv_reader(checkout):
    def execute():
        report = checkout.project.gates("exec", "-k", "add").report
        return report["tools"]["translator"], report["tools"]["judge"], report["cache"]["hits"]

    def touch(paths):
        for path in paths:
            with path.open("a") as file:
                file.write("\n")

    first = execute()
    passes = (checkout.package / folder for folder in ("read", "ir", "lower", "emit", "host"))
    touch(path for folder in passes for path in folder.rglob("*.py"))
    second = execute()
    assert second[0] != first[0] and second[1:] == (first[1], 1)
    touch([checkout.package / "spirv" / "grammar.json"])
    third = execute()
    assert third[0] != second[0] and third[1] != second[1] and third[2] == 0
