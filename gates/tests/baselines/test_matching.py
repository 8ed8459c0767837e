"""Which baselines follow which cases."""

from dataclasses import replace

import pytest

from m2v_gates.baselines.changes import Change
from m2v_gates.baselines.ids import split_id
from m2v_gates.baselines.ledger import Baseline, OnDriver
from m2v_gates.baselines.moves import changes_between, match_moves, without_overwrites
from m2v_gates.baselines.renamed_entries import match_renamed_entries
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import Origin
from metal2vulkan import Entry, Tier, TransformOptions


def between(old, new):
    return changes_between(Baselines(old), Baselines(new), match_moves(old, new))


def recorded(text):
    """`a.ll:k=1 b.ll:k=2` gives two cases of the source `s`, with the inputs 1 and 2."""
    pairs = (word.split("=") for word in text.split())
    return {f"s/{label}": Baseline(digest, Tier.Primary) for label, digest in pairs}


@pytest.mark.parametrize(
    ("case_id", "file", "entry"),
    [
        ("s/k", "", "k"),
        ("s/k@2", "", "k"),
        ("s/math::k", "", "math::k"),
        ("s/d/a.LL:math::k", "d/a.LL", "math::k"),
        ("s/a:b.air:k", "a:b.air", "k"),
        ("s/Framework:k@2", "Framework", "k"),
        ("s/d/broken.air", "d/broken.air", ""),
    ],
)
def test_the_parts_of_an_id(case_id, file, entry):
    assert split_id(case_id) == ("s", file, entry)


@pytest.mark.parametrize(
    ("old", "new", "moves"),
    [
        ("a.ll:j=1 a.ll:k=1", "b.ll:k=1 b.ll:j=1", "a.ll:j>b.ll:j a.ll:k>b.ll:k"),
        ("a.ll:j=1", "b.ll:k=1", ""),
        ("a.ll:k=1", "b.ll:k=2", ""),
        ("k=1", "d/new.metallib:k=1", "k>d/new.metallib:k"),
        ("a.ll:k=1 b.ll:k=2", "a.ll:k=2 b.ll:k=1", "a.ll:k>b.ll:k b.ll:k>a.ll:k"),
        ("a.ll:k=1 b.ll:k=2", "b.ll:k=1 c.ll:k=2", "a.ll:k>b.ll:k b.ll:k>c.ll:k"),
        ("a.ll:k=1 b.ll:k=2", "b.ll:k=1", ""),
        ("a.ll:k=1", "a.ll:k=1 b.ll:k=1", ""),
        ("a.ll:k=1 b.ll:k=1", "b.ll:k=1", ""),
        ("a.ll:k=1 b.ll:k=1", "c.ll:k=1", "a.ll:k>c.ll:k"),
        ("a.ll:k=1 b.ll:k=1", "x/b.ll:k=1 y/a.ll:k=1", "a.ll:k>y/a.ll:k b.ll:k>x/b.ll:k"),
    ],
    ids=[
        "two entry points of a file",
        "another entry point",
        "another input",
        "a library goes into a folder",
        "a swap",
        "a chain",
        "one overwrites another",
        "a copy",
        "one of two copies is removed",
        "two copies become one",
        "two copies move",
    ],
)
def test_moves_are_one_to_one(old, new, moves):
    pairs = (word.split(">") for word in moves.split())
    assert match_moves(recorded(old), recorded(new)) == {f"s/{b}": f"s/{a}" for a, b in pairs}


def test_copies_with_different_floors_are_paired_so_that_nothing_is_lost():
    plain = Baseline("1", Tier.Primary)
    old = {
        "s/a.ll:k": replace(plain, matches=("raw",)),
        "s/b.ll:k": replace(plain, matches=("psb",)),
    }
    new = {"s/c.ll:k": old["s/b.ll:k"], "s/d.ll:k": old["s/a.ll:k"]}
    changes = between(old, new)
    assert [(c.moved_from, c.case, c.loss) for c in changes] == [
        ("s/b.ll:k", "s/c.ll:k", ""),
        ("s/a.ll:k", "s/d.ll:k", ""),
    ]


def test_a_weaker_copy_of_a_case_that_was_edited_is_no_loss():
    strong = Baseline("1", Tier.Primary, ("default",))
    new = {"s/a.ll:k": replace(strong, input="2"), "s/b.ll:k": replace(strong, matches=())}
    assert match_moves({"s/a.ll:k": strong}, new) == {}


@pytest.mark.parametrize(
    ("was", "matches", "now", "is_loss"),
    [
        (OnDriver.EveryTier, (), OnDriver.OwnTier, True),
        (OnDriver.OwnTier, (), OnDriver.EveryTier, False),
        (OnDriver.Never, ("default",), OnDriver.Never, False),
        (None, ("default",), OnDriver.Never, True),
        (None, ("strict",), OnDriver.Never, False),
    ],
)
def test_a_move_to_where_the_driver_runs_less(was, matches, now, is_loss):
    old = Baseline("1", Tier.Primary, matches, "2", on_driver=was)
    assert bool(Change("s/b", old, replace(old, on_driver=now), moved_from="s/a").loss) is is_loss


def test_half_a_swap_is_not_made():
    old = recorded("a.ll:k=1 b.ll:k=2")
    swap = between(old, recorded("a.ll:k=2 b.ll:k=1"))
    assert without_overwrites(swap, old) == swap
    assert without_overwrites(swap[:1], old) == []


TEXT = """\
; The kernel ONE.
define void @ONE() { %y = add i32 1, 2 }
define void @"TWO"() { call void @ONE.helper() }
!0 = !{ptr @ONE, ptr @"TWO", !"; add"}
"""


def cases(file, one, two, edit=("", ""), **fields):
    data = TEXT.replace("ONE.", "add.").replace("ONE", one).replace("TWO", two)
    data = data.replace(*edit).encode()
    entries = (Entry(file, 0, len(data), data, False, None, n, "kernel", n) for n in (one, two))
    return [Case(f"s/{file}:{e.name}", Origin.Project, "", e, **fields) for e in entries]


@pytest.mark.parametrize(
    ("new", "count"),
    [
        (cases("a.ll", "sum", "other"), 2),
        (cases("b.ll", "sum", "flip"), 2),
        (cases("a.ll", "sum", "other", ("kernel add", "kernel sum")), 2),
        (cases("a.ll", "mul", "other", ("= add", "= mul")), 0),
        (cases("a.ll", "sum", "other", ('"; add', '"; sum')), 0),
        (cases("a.ll", "sum", "other", options=TransformOptions(tier=Tier.Raw)), 0),
        (cases("a.ll", "sum", "other", sidecar="grid = [4, 1, 1]"), 0),
    ],
    ids=["both", "with the file", "in a comment", "an opcode", "a string", "options", "a sidecar"],
)
def test_an_entry_point_is_renamed_only_if_nothing_else_changed(new, count):
    gone = {case.id: case.input_digest() for case in cases("a.ll", "add", "flip")}
    expected = dict(list(zip((case.id for case in new), gone, strict=True))[:count])
    assert match_renamed_entries(gone, new) == expected
