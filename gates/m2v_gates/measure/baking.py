"""The job that translates a case which needs its function constants, with those of `exec`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from m2v_gates.corpus.cases import Case
from m2v_gates.measure.records import BakedResult
from m2v_gates.measure.translating import translate_case, valid_module
from m2v_gates.outcomes import OUTCOMES
from m2v_gates.verdicts import Subject
from metal2vulkan import Entry


def bake_case(case: Case) -> BakedResult:
    """Translate once for each set of constants that `exec` would bake, and give the worst result,
    since `exec` needs a module for each."""
    from m2v_gates.execution.judging import chosen_constants  # It loads NumPy and Vulkan.

    entry = case.entry
    assert isinstance(entry, Entry)
    facts = case.id, entry.name, entry.kind, entry.data, case.sidecar, case.options
    translate = partial(valid_module, case, outside=None)
    results = []
    for chosen in chosen_constants(Subject(*facts, translate, lambda: None, recipes=case.recipes)):
        options = replace(case.options, constants={**chosen, **dict(case.options.constants)})
        result = translate_case(replace(case, options=options), None, readable=False)
        spelled = tuple(f"{index}={_spelled(value)}" for index, value in sorted(chosen.items()))
        results.append(BakedResult(spelled, result))
    return max(results, key=lambda each: OUTCOMES.index(each.result.outcome))


def _spelled(value: object) -> str:
    """As `metal2vulkan --constant` takes it."""
    return ",".join(map(_spelled, value)) if isinstance(value, tuple) else str(value).lower()
