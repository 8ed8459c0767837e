import json

from devtools.samples import ROOT


def test_faults_are_planted_by_seed_and_caught(project):
    first = project.gates("mutate", "--count", "6", "--seed", "3")
    assert first.code == 0, first.text
    again = project.write("again.json", json.dumps(first.report | {"mutations": []}))
    project.gates("mutate", "--count", "6", "--seed", "3", "--json", again)
    assert first.report == json.loads(again.read_text())
    mutations = first.report["mutations"]
    assert [mutation["caught"] for mutation in mutations] == [True] * 6
    assert len({mutation["case"] for mutation in mutations}) == 3
    assert ["all", "6", "6", "100.0%"] in [line.split() for line in first.text.splitlines()]


def test_a_fault_that_no_input_shows_is_missed(project):
    # No number has a square that ends in the bits 10, so the subtraction is never chosen.
    body = """mul i32 %x, %x
      %end = and i32 %square, 3
      %never = icmp eq i32 %end, 2
      %unseen = sub i32 5, %x
      %y = select i1 %never, i32 %unseen, i32 %x"""
    kernel = project.kernel("dull", body).replace("%y = mul", "%square = mul")
    project.write("shaders/dull.ll", kernel)
    outcome = project.gates("mutate", "-k", "dull", "--count", "24")
    caught = {(m["change"], m["caught"]) for m in outcome.report["mutations"]}
    assert ("OpISub", False) in caught
    assert ("OpISub", True) not in caught
    assert "missed: own/dull.ll:dull: operands swapped (OpISub" in outcome.text


def test_cases_that_do_not_match_give_no_measurement(project):
    project.add_kernel("refused")
    outcome = project.gates("mutate", "-k", "refused", "--count", "1")
    assert outcome.code == 2
    assert "too few of these cases match" in outcome.text


def test_faults_are_planted_in_a_fragment_function(project):
    project.write("graphics/filtered.ll", (ROOT / "corpus/textures/filtered.ll").read_text())
    outcome = project.gates("mutate", "-k", "scaled", "--count", "1", corpus="graphics")
    assert outcome.code == 0, outcome.text
    assert [mutation["case"] for mutation in outcome.report["mutations"]] == [
        "corpus/filtered.ll:scaled"
    ]
