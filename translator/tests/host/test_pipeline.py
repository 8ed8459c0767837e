import gc
import re
import sys

import pytest

from devtools.samples import ROOT
from metal2vulkan import CrashError, TransformOptions, open_library, run_cascade
from metal2vulkan.analysis import verify as ir_verifier
from metal2vulkan.spv import verify as spirv_verifier

UNVALIDATED = TransformOptions(validate=False)


def test_every_pass_keeps_the_rules_in_every_tier_and_mode(real):
    own = open_library(ROOT / "corpus", isolate=False).entries
    emitted = 0
    for entry in (*own, *open_library(real("mlx")).entries[::700]):
        first = run_cascade(entry, None, UNVALIDATED, exhaustive=True, isolate=False, verify=True)
        cascades = [first]
        declared = first.result.reflection.function_constants if first.result else ()
        for simd, value in (("emulate", 0), ("cluster32", 1)):
            constants = {constant.index: value for constant in declared}
            options = TransformOptions(simd=simd, constants=constants, validate=False)
            cascades.append(run_cascade(entry, None, options, isolate=False, verify=True))
        for cascade in cascades:
            errors = [cascade.error, *(attempt.error for attempt in cascade.attempts)]
            assert [e for e in errors if isinstance(e, CrashError)] == [], entry.label
            emitted += sum(attempt.spirv is not None for attempt in cascade.attempts)
    assert emitted > 2000


def test_a_verifier_runs_after_each_pass_that_a_trace_sees(monkeypatch):
    events = []

    def noting(*arguments):
        events.append("verified")
        return []

    for name in ("verify", "verify_tree"):
        monkeypatch.setattr(ir_verifier, name, noting)
    for name in ("verify_body", "verify_graph"):
        monkeypatch.setattr(spirv_verifier, name, noting)
    entry = open_library(ROOT / "corpus/simd/divergence.ll").entries[0]
    options = TransformOptions(simd="emulate")
    run_cascade(entry, None, options, verify=True, trace=lambda name, _: events.append(name))
    assert "predicate primary" in events
    following = dict(zip(events, [*events[1:], None], strict=True))
    unverified = {name for name, after in following.items() if after != "verified"}
    assert unverified - {"verified"} == {"llvm", "memory", "emit primary"}  # None is an IR.


def test_a_trace_can_print_after_the_translation_has_ended():
    printers = {}
    run_cascade(ROOT / "corpus/control/loops.ll", entry="three_exits", trace=printers.__setitem__)
    assert all(printer().count("\n") > 3 for printer in printers.values()) and len(printers) > 10


@pytest.mark.parametrize("collecting", [True, False])
def test_the_interpreter_is_left_as_it_was_found(collecting):
    limit = sys.getrecursionlimit()
    gc.enable() if collecting else gc.disable()
    try:
        assert run_cascade(ROOT / "docs/examples/scale.ll", isolate=False).error is None
        assert run_cascade(b"define nonsense", isolate=False).error is not None
        assert (gc.isenabled(), sys.getrecursionlimit()) == (collecting, limit)
    finally:
        gc.enable()


def test_only_one_module_touches_the_collector_or_the_recursion_limit():
    package = ROOT / "translator/metal2vulkan"
    touches = re.compile(r"\bimport gc\b|setrecursionlimit").search
    found = [path.name for path in package.rglob("*.py") if touches(path.read_text("utf-8"))]
    assert found == ["interpreter.py"]
