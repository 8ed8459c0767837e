"""Describes changes to baselines: what the ledgers show, and how the modules differ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from m2v_gates.baselines.changes import Change
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.corpus.cases import Case
from m2v_gates.diffs.earlier import BaselineModule, BaselineModules
from m2v_gates.diffs.edits import CaseDiff, EditClass, ModuleEdit, remark
from m2v_gates.diffs.modules import module_diff, reflection_edits
from m2v_gates.outcomes import FailureKind
from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import Pool


def describe_changes(
    changes: Sequence[Change],
    load_corpus: Callable[[], Sequence[Case]],
    before: BaselineModules,
    after: BaselineModules,
) -> dict[str, CaseDiff]:
    """Describe each change. The corpus is loaded only if a module has to be made again."""
    diffs = {change.case: CaseDiff.of(*_ledger_edits(change)) for change in changes}
    pairs = {c.case: (c.old, c.new) for c in changes if c.old and c.new and _has_other_module(c)}
    old_ids = {change.case: change.moved_from or change.case for change in changes}
    is_readable = all(each.disassembly for pair in pairs.values() for each in pair)
    now = {} if is_readable else {case.id: case for case in load_corpus() if case.id in pairs}
    # With the same input and LLVM, the run's translator would only give the new module again.
    changed = {old_ids[i] for i, (old, new) in pairs.items() if old.input == new.input}
    olds = before.modules(
        {old_ids[case_id]: old for case_id, (old, _) in pairs.items()},
        {old_ids[case_id]: case for case_id, case in now.items()},
        changed if before.llvmlite == after.llvmlite else (),
    )
    news = after.modules({i: pairs[i][1] for i in pairs if not olds[old_ids[i]].missing}, now)
    jobs = []
    for case_id, (old, new) in pairs.items():
        earlier = olds[old_ids[case_id]]
        if missing := earlier.missing or news[case_id].missing:
            # A recompile is a difference in itself, whether or not the module can be shown.
            kind = EditClass.Unknown if old.input == new.input else EditClass.Outcome
            diffs[case_id] += CaseDiff.of(remark(kind, f"the module changed, but {missing}"))
        else:
            has_other_reflection = old.reflection != new.reflection
            jobs.append((case_id, partial(_compare, earlier, news[case_id], has_other_reflection)))
    setup = after.setup
    with (
        Pool(setup.workers, setup.timeout, setup.remotes) as pool,
        after.progress("comparing", len(jobs)) as step,
    ):
        for case_id, reply in pool.map(jobs):
            diffs[case_id] += (
                CaseDiff.of(remark(EditClass.Unknown, reply.cause))
                if isinstance(reply, Lost)
                else reply
            )
            step()
    for change in changes:
        if not diffs[change.case].edits:
            text = f"its record changed: {change.describe()}"
            diffs[change.case] = CaseDiff.of(remark(EditClass.Outcome, text, "its record changed"))
    return diffs


def describe_readable(changes: Iterable[Change]) -> dict[str, CaseDiff]:
    """Describe those changes of modules that have both disassemblies, without translating."""
    diffs = {}
    for change in filter(_has_other_module, changes):
        old, new = change.old, change.new
        if old and new and old.disassembly and new.disassembly:
            earlier, later = (BaselineModule(b.disassembly, b.reflection_json) for b in (old, new))
            found = _compare(earlier, later, old.reflection != new.reflection)
            if (diff := CaseDiff.of(*_ledger_edits(change)) + found).edits:
                diffs[change.case] = diff
    return diffs


def _has_other_module(change: Change) -> bool:
    """Whether both baselines have a module, and the two differ."""
    old, new = change.old or Baseline(), change.new or Baseline()
    has_other_text = old.disassembly and new.disassembly and old.disassembly != new.disassembly
    differs = bool(has_other_text) or (old.spirv, old.reflection) != (new.spirv, new.reflection)
    return differs and all(
        each.spirv and not isinstance(each.outcome, FailureKind) for each in (old, new)
    )


def _ledger_edits(change: Change) -> Iterator[ModuleEdit]:
    """Describe the changes that the ledgers show: of id, input, outcome, sample, matches, tiers."""
    old, new = change.old, change.new
    outcome = partial(remark, EditClass.Outcome)
    if old is None or new is None:
        yield outcome(f"{change.kind}: {change.describe()}")
        return
    if change.moved_from:
        yield outcome(f"moved from {change.moved_from}", "moved")
    if old.input != new.input:
        is_same = old.spirv and (old.spirv, old.reflection) == (new.spirv, new.reflection)
        yield outcome("the input changed" + ", but not what is made of it" * bool(is_same))
    for name in ("needs", "excuses"):
        if old.matches == new.matches and getattr(old, name) != getattr(new, name):
            yield outcome(f"its {name} changed")
    if old.outcome != new.outcome:
        yield outcome(f"{old.outcome or ''} is now {new.outcome}")
    elif bool(old.spirv) != bool(new.spirv):
        yield outcome("it joined the sample" if new.spirv else "it left the sample")
    elif isinstance(new.outcome, FailureKind) and old.spirv != new.spirv:
        yield outcome(f"{new.outcome} in another way")
    for what, before, after, counted in (
        ("match in", old.matches, new.matches, "matches"),
        ("valid when forced to", old.forced, new.forced, "valid tiers"),
    ):
        for word, names, more in (
            ("now", {*after} - {*before}, "more"),
            ("no longer", {*before} - {*after}, "fewer"),
        ):
            if names:
                yield outcome(f"{word} {what} {', '.join(sorted(names))}", f"{more} {counted}")


def _compare(old: BaselineModule, new: BaselineModule, has_other_reflection: bool) -> CaseDiff:
    diff = module_diff(old.text, new.text)
    if not has_other_reflection:
        return diff
    try:
        fields = reflection_edits(old.reflection_json, new.reflection_json)
    except ValueError:
        fields = []
    return diff + CaseDiff.of(*fields or [remark(EditClass.Interface, "the reflection changed")])
