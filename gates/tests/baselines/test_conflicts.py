"""What git makes of two branches' baselines, and what is read from that."""

import json
import subprocess
from dataclasses import replace

import pytest

from m2v_gates.baselines.ledger import Baseline, MatchNeeds
from m2v_gates.baselines.store import Lowering, load_baselines, save_baselines
from m2v_gates.errors import GateError
from metal2vulkan import SimdMode, Tier


def case(outcome=Tier.Raw, matches=("default",), spirv="b0", **needs):
    needed = {name: MatchNeeds(SimdMode.Emulate, needs or {"x": 1}) for name in matches}
    return Baseline("1a", outcome, matches, spirv, "2b", ("psb",), needs=needed)


BASE = {f"s/{name}.ll:k": case() for name in "abc"} | {f"lib/{name}": case() for name in "abc"}


def record(project, changes, reason="", **tools):
    """Commit baselines with these changes. None removes a case."""
    old = load_baselines(project.baselines)
    cases = {i: each for i, each in {**old.cases, **changes}.items() if each}
    lowered = [Lowering(number=1, reason=reason, cases=dict.fromkeys(changes, "lost"))]
    lowerings = [*old.lowerings, *(lowered if reason else ())]
    new = replace(old, cases=cases, lowerings=lowerings, tools={**old.tools, **tools})
    save_baselines(project.baselines, new, old.digest)
    project.commit()


def branches(project, ours, theirs):
    """Run each action on a branch of its own, and end on ours."""
    project.git("branch", "theirs")
    ours()
    project.git("checkout", "theirs")
    theirs()
    project.git("checkout", "-")


def conflicts(project, *command):
    try:
        project.git(*command)
    except subprocess.CalledProcessError:
        assert project.git("ls-files", "--unmerged").stdout
        return True
    return False


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"lib/a": case(Tier.Primary, spirv="b1")}, {"lib/b": case(matches=("psb",), spirv="b2")}),
        ({"s/new1.ll:k": case()}, {"s/new2.ll:k": case()}),
        ({"s/a2.ll:k": case()}, {"s/a.ll:k": case(spirv="b1"), "s/b.ll:k": case(spirv="b1")}),
        ({"s/a.ll:k": None}, {"s/b.ll:k": case(spirv="b1")}),
        ({"s/a.ll:k": None, "s/a2.ll:k": case()}, {"s/b.ll:k": None}),
        (
            {"s/a.ll:k": replace(case(), excuses={"mismatch": "A"})},
            {"s/b.ll:k": replace(case(), excuses={"mismatch": "B"})},
        ),
    ],
    ids=["neighbours", "two new files", "add, edit", "remove, edit", "move, remove", "two excuses"],
)
def test_changes_to_different_cases_merge_cleanly(project, ours, theirs):
    record(project, BASE)
    branches(project, lambda: record(project, ours, "one"), lambda: record(project, theirs, "two"))
    assert not conflicts(project, "merge", "theirs")
    merged, files = load_baselines(project.baselines), project.stored()
    assert merged.cases == {i: each for i, each in (BASE | ours | theirs).items() if each}
    assert {lowering["reason"] for lowering in merged.lowerings} == {"one", "two"}
    save_baselines(project.baselines, merged, merged.digest)
    assert project.stored() == files


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize("state", ["merge", "rebase", "cherry-pick", "committed", "crlf", "ours"])
def test_a_conflict_is_read_as_the_floor_of_both_sides(project, style, state):
    record(project, BASE, driver="first")
    ours = replace(case(Tier.Primary, spirv="b1", x=2, y=1), forced=("raw",))
    theirs = case(matches=("default", "psb"), spirv="b2", x=3)
    branches(
        project,
        lambda: record(project, {"lib/b": ours}, driver="ours"),
        lambda: record(project, {"lib/b": theirs, "lib/d": case()}, driver="theirs"),
    )
    verb = state if state in ("rebase", "cherry-pick") else "merge"
    assert conflicts(project, "-c", f"merge.conflictStyle={style}", verb, "theirs")
    if state in ("committed", "crlf"):
        project.commit()
    if state == "crlf":
        for name, data in project.stored().items():
            (project.baselines / name).write_bytes(data.replace(b"\n", b"\r\n"))
    if state == "ours":
        project.git("checkout", "--ours", "baselines")
    else:
        with pytest.raises(GateError, match=r"merge conflict.*`m2v-gates refresh` settles it"):
            load_baselines(project.baselines)
    merged = load_baselines(project.baselines, merge=True)
    both = merged.cases["lib/b"]
    assert (both.outcome, both.matches, both.forced) == (
        "primary",
        ("default", "psb"),
        ("raw", "psb"),
    )
    assert both.needs["default"] == MatchNeeds(SimdMode.Emulate, {"x": 2}, is_of_other_driver=True)
    assert merged.cases.keys() == {*BASE, "lib/d"}


LARGE = {f"lib/k{n:04}": Baseline(f"{n:012x}", Tier.Raw) for n in range(1100)}


def with_outcome(case_id, outcome):
    return {case_id: replace(LARGE[case_id], outcome=outcome)}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (with_outcome("lib/k0100", Tier.Primary), with_outcome("lib/k0400", Tier.Bda)),
        ({"lib/k0100": None}, {"lib/k0400x": Baseline("0" * 12, Tier.Raw)}),
        ({"lib/k0007": case(Tier.Primary)}, {"lib/k0008": case(Tier.Bda)}),
        ({"lib/k0007": case(Tier.Primary)}, with_outcome("lib/k0009", Tier.Bda)),
    ],
    ids=["two lines", "remove, add", "sampled neighbours", "sampled, not sampled"],
)
def test_changes_to_a_large_ledger_merge_cleanly(project, ours, theirs):
    base = LARGE | {"lib/k0007": case(), "lib/k0008": case()}
    record(project, base)
    branches(project, lambda: record(project, ours), lambda: record(project, theirs))
    assert not conflicts(project, "merge", "theirs")
    merged = {i: each for i, each in (base | ours | theirs).items() if each}
    assert load_baselines(project.baselines).cases == merged


@pytest.mark.parametrize(
    ("style", "is_committed", "outcome"),
    [("merge", False, Tier.Bda), ("diff3", True, Tier.Bda), ("merge", True, Tier.Raw)],
)
def test_a_conflict_in_a_shared_line_is_settled_case_by_case(project, style, is_committed, outcome):
    record(project, LARGE)
    ours, theirs = with_outcome("lib/k0100", Tier.Primary), with_outcome("lib/k0101", Tier.Bda)
    branches(project, lambda: record(project, ours), lambda: record(project, theirs))
    assert conflicts(project, "-c", f"merge.conflictStyle={style}", "merge", "theirs")
    if is_committed:
        project.commit()
    merged = load_baselines(project.baselines, merge=True)
    assert merged.cases == LARGE | ours | with_outcome("lib/k0101", outcome)
    assert merged.conflicts.cases == ["lib/k0100", "lib/k0101"]


def first_version(project, floor, *reasons):
    header = "# m2v-gates floor ledger, version 1: case input outcome matches\n"
    project.write("baselines/s.floor.txt", header + "".join(f"s/{row}\n" for row in floor))
    lowerings = [{"reason": reason, "cases": {"s/a": "lost"}} for reason in reasons]
    index = {"version": 1, "tools": {"llvm": "1"}, "lowerings": lowerings, "excuses": {}}
    project.write("baselines/index.json", json.dumps(index, indent=2) + "\n")
    project.commit()


@pytest.mark.parametrize("is_migrated", [False, True])
@pytest.mark.parametrize(
    ("style", "is_committed", "outcome"),
    [("merge", False, "raw"), ("diff3", True, "raw"), ("merge", True, "primary")],
)
def test_a_conflict_of_version_1(project, is_migrated, style, is_committed, outcome):
    """One side lowers `a`. That stands only where the base shows that the other left it alone."""

    def ours():
        first_version(project, ["a 1 raw -", "b 2 raw -"], "old", "ours")
        if is_migrated:
            record(project, {})

    first_version(project, ["a 1 primary -", "b 2 raw -"], "old")
    floor = ["a 1 primary -", "b 2 primary -"]
    branches(project, ours, lambda: first_version(project, floor, "old", "theirs"))
    assert conflicts(project, "-c", f"merge.conflictStyle={style}", "merge", "theirs")
    if is_committed:
        project.commit()
    merged = load_baselines(project.baselines, merge=True)
    assert [each.outcome for each in merged.cases.values()] == [outcome, "primary"]
    assert sorted(each["reason"] for each in merged.lowerings) == ["old", "ours", "theirs"]


@pytest.mark.parametrize(
    "lines",
    [
        "< RAW = < BDA = PRIMARY > >",
        "< RAW | BDA PRIMARY >",
        "< RAW | PRIMARY",
        "RAW = PRIMARY >",
        "< PRIMARY RAW",
        "RAW PRIMARY",
    ],
    ids=["nested", "no middle", "cut short", "no start", "only a start", "both lines kept"],
)
def test_a_conflict_that_was_half_resolved_loses_no_line(project, lines):
    first_version(project, [])
    rows = (f"s/a 1 {w.lower()} -" if w.isalpha() else w * 9 + " a label" for w in lines.split())
    with (project.baselines / "s.floor.txt").open("a") as ledger:
        ledger.write("\n".join(rows))
    with pytest.raises(GateError, match="merge conflict"):
        load_baselines(project.baselines)
    assert load_baselines(project.baselines, merge=True).cases["s/a"].outcome == "primary"
