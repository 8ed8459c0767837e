"""The choice of commits, in real repositories whose commits say what they are."""

import subprocess
from itertools import pairwise

import pytest

from m2v_gates.bisection.search import Mark, Reading, find_culprit, find_start
from m2v_gates.history.repository import Repository

MARKS = {"g": Mark.Good, "b": Mark.Bad, "x": Mark.Bad, "s": Mark.Skipped, "a": Mark.Absent}
"""By the first letter of a commit's subject. `x` is bad in another way than `b`."""


class Graph:
    """A repository from lines of `SUBJECT PARENT...`, which also judges its commits."""

    def __init__(self, folder, lines):
        numbers = {line.split()[0]: number for number, line in enumerate(lines, 1)}
        script = ""
        for subject, *parents in map(str.split, lines):
            script += f"commit refs/tags/{subject}\nmark :{numbers[subject]}\n"
            script += f"committer test <test@example.invalid> 0 +0000\ndata <<.\n{subject}\n.\n"
            for index, parent in enumerate(parents):
                script += f"{'merge' if index else 'from'} :{numbers[parent]}\n"
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=script.encode())
        self.repository, self.tried = Repository(folder), set()
        self.root, self.tip = (self.repository.commit(lines[at].split()[0]) for at in (0, -1))

    def read(self, commit):
        self.tried.add(commit.subject)
        return Reading(MARKS[commit.subject[0]], "", commit.subject[0])

    def for_branch(self, base, merge):
        return self

    def culprit(self, start=None):
        start = self.repository.commit(start) if start else self.root
        return find_culprit(self.repository, self, start, self.tip)


def chain(letters):
    names = [f"{letter}{index}" for index, letter in enumerate(letters)]
    return [names[0], *(f"{name} {parent}" for parent, name in pairwise(names))]


def subjects(commits):
    return [commit.subject for commit in commits]


@pytest.mark.parametrize("first", [1, 2, 333, 998, 999])
def test_a_long_history_takes_few_trials(tmp_path, first):
    graph = Graph(tmp_path, chain("g" * first + "b" * (1000 - first)))
    assert graph.culprit().commit.subject == f"b{first}"
    assert len(graph.tried) <= 12


@pytest.mark.parametrize(
    ("letters", "culprit", "unjudged", "later"),
    [
        ("gggsssssgbbb", "b9", [], []),
        ("ggbsssssssbb", "b2", [], []),
        ("gggssbbb", "b5", ["s3", "s4"], []),
        ("gggxxxggbb", "b8", [], []),  # The earlier fault was fixed.
        ("ggxxxxxbbb", "x2", [], ["b7"]),
        ("gbxxgxxbb", "x5", [], ["b7"]),
        ("ggbaaaaabb", "b2", [], []),
        ("aaaaagbbbbb", "b6", [], []),
        ("aaaaabbbbbb", "b5", [], []),
    ],
)
def test_skips_and_other_faults(tmp_path, letters, culprit, unjudged, later):
    found = Graph(tmp_path, chain(letters)).culprit()
    assert found.commit.subject == culprit
    assert (subjects(found.unjudged), subjects(found.later)) == (unjudged, later)


def test_a_long_run_of_skips_is_not_walked_through(tmp_path):
    graph = Graph(tmp_path, chain("g" * 20 + "b" * 20 + "s" * 200 + "b" * 40))
    assert graph.culprit().commit.subject == "b20"
    assert len(graph.tried) < 20


@pytest.mark.parametrize(
    ("lines", "start", "culprit", "merges"),
    [
        ("g0, g1 g0, g2 g0, b3 g2, b4 b3, bM g1 b4, b5 bM", None, "b3", ["bM"]),
        ("g0, g1 g0, g2 g0, bM g1 g2, b3 bM", None, "bM", []),
        ("g0, g1 g0, g2 g0, b3 g0, bN g2 b3, bM g1 bN", None, "b3", ["bN", "bM"]),
        ("g0, g1 g0, g2 g0, b3 g0, bM g1 g2 b3", None, "b3", ["bM"]),
        # The branch has an old fault, which the merge does not.
        ("b0, g1 b0, b2 b0, b3 b2, b4 b3, gM g1 b4, b5 gM", "g1", "b5", []),
        ("b0, g1 b0, b2 b0, bM g1 b2", "g1", "bM", []),
        # The good commit is a second parent, as after `git pull`.
        ("g0, b1 g0, b2 b1, g3 g0, bM b2 g3", "g3", "b1", ["bM"]),
        ("g0, g1 g0, b2 g0, s3 b2, bM g1 s3", None, "b2", ["bM"]),
        ("g0, b9, bM g0 b9", None, "bM", []),
    ],
)
def test_merges(tmp_path, lines, start, culprit, merges):
    found = Graph(tmp_path, lines.split(", ")).culprit(start)
    assert (found.commit.subject, subjects(found.merges)) == (culprit, merges)
    assert not found.unjudged


def test_a_branch_that_cannot_be_judged_shares_the_blame_with_its_merge(tmp_path):
    found = Graph(tmp_path, ["g0", "g1 g0", "g2 g0", "s3 g2", "bM g1 s3"]).culprit()
    assert (found.commit.subject, subjects(found.unjudged)) == ("bM", ["s3"])


@pytest.mark.parametrize(
    ("letters", "start"),
    [("g" + "b" * 20, "g0"), ("aaagbbbbb", "a0"), ("sssssgbbbbbb", "g5"), ("ssbbbb", None)],
)
def test_a_start_is_found_without_baselines(tmp_path, letters, start):
    graph = Graph(tmp_path, chain(letters))
    found = find_start(graph.repository, graph, graph.tip, ())
    assert (found and found.subject) == start
