"""`rate --history`, in real repositories."""

import json
import os
import shutil
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import INDEX, Baselines, load_baselines, save_baselines
from m2v_gates.outcomes import FailureKind
from metal2vulkan.options import Tier

MANIFEST = """version = 1
[sources.own]
path = "shaders"
origin = "project"
[sources.game]
path = "no such folder"
"""
MATCHES = Baseline("1", Tier.Primary, ("default", "strict"), "b", "r")
STRICT_ONLY = Baseline("1", Tier.Primary, ("strict",))
RETRIED = Baseline("1", Tier.Raw, ("default",))
REFUSED = Baseline("1", FailureKind.Refused)
HOSTILE = "<script>alert(1)</script> | \x1b[31m"


def record(project, cases, folder="baselines"):
    old = load_baselines(project.root / folder)
    save_baselines(project.root / folder, Baselines(cases, {"llvm": "1"}), old.digest)


def commit(project, subject):
    project.git("add", "--all")
    project.git("commit", "--quiet", "--allow-empty", "--message", subject)
    return project.git("rev-parse", "HEAD").stdout.decode().strip()


def history(project, *flags, corpus="corpus.toml"):
    return project.gates("rate", "--history", *flags, corpus=corpus)


def figures(outcome, source, *names):
    (trend,) = (each for each in outcome.report["sources"] if each["source"] == source)
    return [tuple(point[name] for name in names) for point in trend["points"]]


@pytest.fixture
def team(project):
    """Three refreshes, whose commits are `team.ids`, with other commits between them."""
    project.git("init", "--quiet", "--initial-branch=main")
    project.write("corpus.toml", MANIFEST)
    commit(project, "Start")
    project.ids = []
    for subject, cases in (
        ("First", {"own/a": REFUSED, "own/b": MATCHES, "game/a": REFUSED}),
        (HOSTILE, {"own/a": RETRIED, "own/b": MATCHES, "game/a": REFUSED}),
        ("Third", {"own/a": STRICT_ONLY, "own/b": MATCHES, "game/a": MATCHES, "game/b": REFUSED}),
    ):
        record(project, cases)
        project.ids.append(commit(project, subject))
        commit(project, "Change nothing")
    return project


def test_each_source_has_its_own_rate_and_matches(team):
    outcome = history(team)
    assert outcome.code == 0, outcome.text
    assert [each["commit"] for each in outcome.report["revisions"]] == team.ids
    sources = [(each["origin"], each["source"]) for each in outcome.report["sources"]]
    assert sources == [("compiler", "game"), ("project", "own")]
    assert figures(outcome, "game", "primary_valid", "total") == [(0, 1), (0, 1), (1, 2)]
    assert figures(outcome, "own", "primary_valid", "total") == [(1, 2), (1, 2), (2, 2)]
    kinds = "matching", "matching_on_driver", "matching_in_strict", "matches"
    assert figures(outcome, "own", *kinds) == [(1, 1, 1, 2), (2, 2, 1, 3), (2, 1, 2, 3)]
    last = [line.split()[-5:] for line in outcome.text.splitlines() if team.ids[2][:10] in line]
    assert last == [["1/2", "50.0%", "1", "1", "1"], ["2/2", "100.0%", "2", "1", "2"]]
    assert "\x1b" not in outcome.text and outcome.report["notes"] == []


def test_filters_and_since(team):
    filtered = history(team, "-k", "own/a")
    assert figures(filtered, "own", "total") == [(1,)] * 3 and "partial" in filtered.text
    assert figures(history(team, "--sample"), "own", "total", "matching") == [(1, 1)] * 3
    since = history(team, "--since", f"{team.ids[2]}~1")
    assert [each["commit"] for each in since.report["revisions"]] == team.ids[1:]


def test_an_uncommitted_refresh_is_the_last_point(team):
    record(team, {"own/a": REFUSED})
    outcome = history(team)
    assert figures(outcome, "own", "commit", "total")[-2:] == [(team.ids[2], 2), ("", 1)]
    assert outcome.report["notes"] == ["the working tree no longer records game"]


def test_a_merged_branch_counts_from_its_merge(team):
    team.git("switch", "--quiet", "--create", "side")
    for count in (5, 7):
        record(team, {f"own/{n}": MATCHES for n in range(count)})
        commit(team, "On the branch")
    team.git("switch", "--quiet", "main")
    team.git("merge", "--quiet", "--no-ff", "side", "--message", "Merge")
    outcome = history(team)
    assert figures(outcome, "own", "total") == [(2,), (2,), (2,), (7,)]
    assert outcome.report["revisions"][-1]["subject"] == "Merge"


def test_a_source_whose_origin_changes_is_never_pooled(team):
    team.write("corpus.toml", MANIFEST.replace("project", "compiler"))
    commit(team, "Another origin")
    own = [each for each in history(team).report["sources"] if each["source"] == "own"]
    assert {each["origin"]: len(each["points"]) for each in own} == {"project": 3, "compiler": 1}


@pytest.mark.parametrize("flags", [(), ("--baselines", "gates é/floor")], ids=["stated", "given"])
def test_a_moved_manifest_and_folder_are_followed_and_named(team, flags):
    (team.root / "gates é").mkdir()
    team.git("mv", "baselines", "gates é/floor")
    team.git("mv", "corpus.toml", "gates é/all.toml")
    team.write("gates é/all.toml", f'baselines = "floor"\n{MANIFEST}')
    moved = commit(team, "Move")
    outcome = history(team, *flags, corpus="gates é/all.toml")
    assert figures(outcome, "own", "commit") == [(each,) for each in (*team.ids, moved)]
    assert {each["origin"] for each in outcome.report["sources"]} == {"compiler", "project"}
    assert f"moved from baselines to gates é/floor in {moved[:10]}" in outcome.text


def test_another_corpus_with_an_equal_index_is_not_taken_for_an_earlier_name(team):
    record(team, {"own/z": MATCHES}, "second")
    added = commit(team, "A second corpus")
    outcome = history(team, "--baselines", "second")
    assert figures(outcome, "own", "commit", "total") == [(added, 1)]


def test_unreadable_revisions_are_named_and_left_out(team):
    index = team.baselines / INDEX
    sound = index.read_text()
    index.write_text(json.dumps(json.loads(sound) | {"version": 999}))
    newer = commit(team, "From a later release")
    shutil.rmtree(team.baselines)
    removed = commit(team, "Remove them")
    team.write("corpus.toml", "not [ a manifest")
    record(team, {"own/a": MATCHES})
    back = commit(team, "Record them again")
    team.write("corpus.toml", MANIFEST)
    commit(team, "Repair the manifest")
    outcome = history(team)
    assert figures(outcome, "own", "commit") == [(each,) for each in (*team.ids, back)]
    why = {each["commit"]: each["unreadable"] for each in outcome.report["revisions"]}
    assert why[newer].startswith(f"baselines/{INDEX} has format version 999")
    assert f"{newer[:10]} is left out" in outcome.text
    assert f"{removed[:10]} has no baselines" in outcome.text


def test_version_1_of_the_baselines_is_read(project, request):
    shutil.copytree(request.path.parents[1] / "formats/1/baselines", project.baselines)
    project.commit()
    stored = load_baselines(project.baselines).cases
    totals = [each["points"][0]["total"] for each in history(project).report["sources"]]
    assert len(totals) == 2 and sum(totals) == len(stored)


def test_a_shallow_clone_says_so(team, tmp_path):
    team.git("clone", "--quiet", "--depth=1", team.root.as_uri(), str(tmp_path / "clone"))
    outcome = history(team, corpus=tmp_path / "clone/corpus.toml")
    assert figures(outcome, "own", "primary_valid") == [(2,)]
    assert "shallow clone" in outcome.text


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_the_page_has_charts_loads_nothing_and_keeps_text_as_text(team, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "../summary.md")
    for _ in range(2):  # The second run replaces the reports of the first.
        assert history(team, "--html", "../h.html", "--markdown", "../h.md").code == 0
    page = Page((team.root.parent / "h.html").read_text())
    names = [tag for tag, _ in page.tags]
    assert names.count("svg") == 4 and not {"script", "img", "link"} & set(names)
    assert "<script>alert(1)</script>" in page.text
    rate_of_own = [attributes["points"] for tag, attributes in page.tags if tag == "polyline"][4]
    heights = [float(point.split(",")[1]) for point in rate_of_own.split()[::2]]
    assert heights[0] == heights[1] > heights[2]
    markdown = (team.root.parent / "h.md").read_text()
    assert "| `<script>alert(1)</script> \\| \\x1b[31m` | 1/2 | 50.0% | 2 | 2 | 1 |" in markdown
    assert (team.root.parent / "summary.md").read_text() == 2 * markdown


def test_it_needs_no_validator_and_changes_nothing(team, monkeypatch):
    def state():
        return {path: path.read_bytes() for path in team.root.rglob("*") if path.is_file()}

    record(team, {"own/a": replace(MATCHES, input="2")})
    team.git("add", "baselines")
    team.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch hooked\n").chmod(0o755)
    monkeypatch.setenv("METAL2VULKAN_SPIRV_VAL", os.devnull)
    before = state()
    assert history(team).code == 0
    assert state() == before


def test_what_it_cannot_show_is_an_error(project):
    assert "in no git repository" in history(project).text
    project.commit()
    outcome = history(project)
    assert outcome.code == 2 and "`m2v-gates refresh` records them" in outcome.report["error"]
    assert "takes no --tier" in history(project, "--tier", "raw").text
    assert "no commit 'nowhere'" in history(project, "--since", "nowhere").text
    assert "--since needs --history" in project.gates("rate", "--since", "HEAD").text
