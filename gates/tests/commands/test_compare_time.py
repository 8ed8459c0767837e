"""`compare` gives no time difference that is within its noise. No test here depends on a clock."""

import json
import math
import random

import pytest

from m2v_gates.diffs.timing import DEFAULT_REPEATS, TimeChange


def changes(ratio, scatter, repeats=DEFAULT_REPEATS, trials=2000):
    """What is said of many made-up measurements, on a machine whose speed drifts by far more."""
    rng = random.Random(1)

    def repeat():
        load = rng.uniform(1, 3)
        return tuple(load * each * math.exp(rng.gauss(0, scatter)) for each in (1, ratio))

    return [TimeChange.of([repeat() for _ in range(repeats)], 1).change for _ in range(trials)]


@pytest.mark.parametrize("repeats", [3, DEFAULT_REPEATS, 9, 40])
@pytest.mark.parametrize("scatter", [0.001, 0.05, 0.3])
def test_equal_revisions_are_hardly_ever_said_to_differ(scatter, repeats):
    assert sum(each is not None for each in changes(1, scatter, repeats, 1000)) <= 4


@pytest.mark.parametrize("ratio", [0.8, 1.25])
def test_a_change_well_above_the_noise_is_given(ratio):
    assert all(each == pytest.approx(ratio - 1, abs=0.06) for each in changes(ratio, 0.02))


def test_the_noise_is_students_interval():
    ratios = (0.1, 0.2, 0.1, 0.2, 0.1, 0.2)
    time = TimeChange.of([(1, math.exp(ratio)) for ratio in ratios], 1)
    assert time.noise == pytest.approx(math.expm1(6.87 * 0.05 / math.sqrt(5)))
    assert time.change is None


def test_one_slow_repeat_is_noise_and_no_change():
    assert TimeChange.of([(1, 1)] * 5 + [(1, 9)], 1).change is None


def test_repeats_that_agree_by_chance_do_not_make_a_tiny_change_real():
    assert TimeChange.of([(1, 1.01)] * 6, 1).change is None


def test_too_few_repeats_say_nothing():
    assert TimeChange.of([(1, 2), (1, 2), (0, 0)], 1) is None


CLOCK = """
import time
_now, _run_cascade = [0.0], __getattr__("run_cascade")
time.process_time = lambda: _now[0]

def run_cascade(*arguments, entry, **keywords):
    _now[0] += COSTS.get(entry, 1.0)
    return _run_cascade(*arguments, entry=entry, **keywords)

COSTS = {}
"""
"""Makes a translator's processor time what its `COSTS` say."""


def test_the_report_gives_only_the_change_that_is_real(checkout):
    project = checkout.project
    checkout.add_hashed({"same.ll": project.kernel("same", "add i32 %x, 1").encode()})
    with (checkout.package / "__init__.py").open("a") as module:
        module.write(CLOCK)
    checkout.commit()
    checkout.edit("__init__.py", "COSTS = {}", "COSTS = {'add': 2.5, 'same': 1.01}")
    outcome = project.run(
        "compare", "HEAD", "corpus.toml", "-n", "1", "--repeats", "3", "--json", "../c.json"
    )
    assert outcome.code == 0, outcome.text
    assert "| +50.0% (noise ±2.0%) |" in outcome.text
    assert "| within noise (±2.0%) |" in outcome.text and "+1.0%" not in outcome.text
    own, real = json.loads((project.root.parent / "c.json").read_text())["sources"]
    assert (own["time"]["seconds"], real["time"]["change"]) == ([[3.0, 4.5]] * 3, None)
    assert project.run("compare", "HEAD", "corpus.toml", "--repeats", "2").code == 2
