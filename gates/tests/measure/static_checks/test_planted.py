"""A translator with a bug that no run on lavapipe shows is red, and `refresh` cannot accept it."""

import shutil

from devtools.samples import ROOT
from metal2vulkan.spirv.names import Decoration, Op

BUGS = {
    "centroid": (
        ("lower/graphics/fragment.py", '("centroid", Decoration.Centroid),', ""),
        "wrong interpolation in the module",
    ),
    "depth_less": (
        (
            "lower/graphics/fragment.py",
            '"less": ExecutionMode.DepthLess, "greater": ExecutionMode.DepthGreater',
            '"less": ExecutionMode.DepthGreater, "greater": ExecutionMode.DepthLess',
        ),
        "the module lacks an execution mode",
    ),
    "simd_reductions": (
        ("lower/run.py", "else SIMD_WIDTH", "else 64"),
        "wrong subgroup_size in the reflection",
    ),
    "reversed": (
        ("host/reflection.py", "ThreadgroupMemory(fixed,", "ThreadgroupMemory(fixed // 2,"),
        "wrong threadgroup_memory in the reflection",
    ),
    "add": (
        ("lower/memory/buffers.py", "is_fixed = not usage.written and", "is_fixed = True or"),
        "a written resource is NonWritable",
    ),
}
"""By the entry point that shows it: the change, and the cause that the gates give."""
FILES = (
    "graphics/fragment_inputs",
    "graphics/fragment_outputs",
    "simd/operations",
    "threads/dispatch",
)


def test_five_bugs_in_the_translator(checkout):
    project = checkout.project
    for file in FILES:
        shutil.copy(ROOT / f"corpus/{file}.ll", project.root / "shaders")
    for edit, _ in BUGS.values():
        checkout.edit(*edit)
    chosen = " or ".join(f":{name}" for name in BUGS)
    outcome = project.gates("refresh", "-k", chosen, "--skip", "execution", "--skip", "retry-tier")
    assert outcome.code == 1
    assert not project.baselines.exists()
    for name, (_, cause) in BUGS.items():
        result = outcome.cases[name]["result"]
        assert (result["outcome"], result["cause"]) == ("invalid", cause)
        assert cause in outcome.text
    assert "nondeterministic" not in {kind for _, kind in outcome.findings}


def test_a_fault_of_one_forced_tier(project):
    project.plant(
        "if tier == 'raw': "
        "emitted = emitted._replace(reflection=replace(emitted.reflection, local_size=(1, 1, 1)))"
    )
    outcome = project.gates("refresh", "-k", "add", "--skip", "execution")
    assert outcome.code == 1
    assert "wrong local_size in the reflection" in outcome.text


def test_an_outside_translator_that_drops_centroid(project, translated):
    shutil.copy(ROOT / "corpus/graphics/fragment_inputs.ll", project.root / "shaders")
    sound = translated("graphics/fragment_inputs.ll:centroid")
    module = sound.edited(Op.Decorate, (Decoration.Centroid,))
    (project.root / "fake/centroid.spv").write_bytes(module)
    outcome = project.gates("rate", "-k", ":centroid", *project.outside)
    result = outcome.cases["centroid"]["result"]
    assert (result["outcome"], result["cause"]) == ("invalid", "wrong interpolation in the module")
