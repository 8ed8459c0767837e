"""`check --full --recorded`: beyond the samples, exactly what the baselines record."""

from m2v_gates.baselines.store import load_baselines

BOTH = "--full", "--recorded"
STRICT = "--device", "strict"


def test_each_refresh_adds_to_what_is_checked(project):
    def executions():
        outcome = project.gates("check", *BOTH, *STRICT)
        assert outcome.code == 0 and outcome.report["partial"], outcome.text
        return {name: set(case["executions"]) for name, case in outcome.cases.items()}, outcome

    project.write("corpus.toml", project.manifest.read_text() + "sample = 1\n")
    assert project.gates("refresh", *STRICT).code == 0
    sample, outcome = executions()
    assert len(sample) == 1 and "2 cases have no baseline, and were not checked" in outcome.text
    first, second = sorted({"add", "flip", "triple"} - sample.keys())
    assert "record none of the cases" in project.gates("check", *BOTH, *STRICT, "-k", first).text

    assert project.gates("refresh", "--full", "--skip", "execution", "-k", first).code == 0
    assert project.gates("refresh", "--full", *STRICT, "-k", second).code == 0
    everything, outcome = executions()
    assert everything == sample | {first: set(), second: {"strict"}}
    assert "have no baseline" not in outcome.text


def test_a_new_case_of_the_sample_still_needs_a_baseline(recorded):
    recorded.add_kernel("new", "add i32 %x, 1")
    arguments = "-k", "new", "--gate", "primary-validity"
    assert recorded.gates("check", *BOTH, *arguments).findings == {("new", "missing baseline")}
    alone = recorded.gates("check", "--recorded", *arguments)
    assert alone.code == 2 and "--recorded narrows --full" in alone.text


def test_a_full_refresh_can_give_up_a_match_that_only_a_full_check_repeats(recorded):
    recorded.write("corpus.toml", recorded.manifest.read_text() + "sample = 1\n")
    assert recorded.gates("refresh", "--prune", "--skip", "execution").code == 0
    case = next(i for i, each in load_baselines(recorded.baselines).cases.items() if not each.spirv)
    recorded.plant("if tier == 'bda': raise UnsupportedError('planted')")
    only = "--full", "--case", case, *STRICT
    outcome = recorded.gates("check", "--recorded", *only)
    assert {kind for _, kind in outcome.findings} == {"no longer matches"}
    assert recorded.gates("refresh", "--lower-floor", "wanted", *only).code == 0
    assert recorded.gates("check", "--recorded", *only).code == 0
