"""`rate` on manifests, folders and libraries."""

import pytest


def test_failures_stay_in_the_denominator_and_are_grouped(project):
    project.add_kernel("refused_with_a_long_name")
    project.add_kernel("short")
    project.write("shaders/broken.air", "BC not really")
    project.write("other/k.ll", project.kernel("k", "add i32 %x, 1"))
    project.manifest.write_text(project.manifest.read_text() + '[sources.real]\npath = "other"\n')
    outcome = project.gates("rate")
    assert outcome.code == 0
    keys = ("origin", "source", "stage", "primary_valid", "total")
    assert [tuple(row[key] for key in keys) for row in outcome.report["rates"]] == [
        ("compiler", "real", "kernel", 1, 1),
        ("project", "own", "kernel", 3, 5),
        ("project", "own", "unknown", 0, 1),
    ]
    groups = [(group["count"], group["example"]) for group in outcome.report["failure_groups"]]
    assert groups == [(2, "own/short.ll:short"), (1, "own/broken.air")]
    assert "real compiler output" in outcome.text
    assert "3/5" in outcome.text


@pytest.mark.parametrize(
    ("corpus", "case"), [("shaders", "corpus/add.ll:add"), ("shaders/add.ll", "corpus/add")]
)
def test_a_folder_or_a_file_is_a_corpus(project, corpus, case):
    outcome = project.gates("rate", "--tier", "raw", "--case", case, corpus=corpus)
    assert outcome.cases.popitem()[1]["result"]["outcome"] == "raw"


def test_an_outside_translator_gets_its_placeholders(project):
    project.write("shaders/add.toml", "[options]\nkernel_local_size = [8, 2, 1]\n")
    project.fake("add", 'grep -q "add i32" "$input" && echo "saw $4 $5" >&2; exit 1')
    project.fake("flip", "exit 0")
    project.fake("triple", 'echo text > "$output"')
    outcome = project.gates("rate", "--translator", project.outside[1] + " {stage} {local_size}")
    results = {name: case["result"] for name, case in outcome.cases.items()}
    assert results["add"]["cause"] == "saw kernel 8,2,1"
    assert [result["outcome"] for result in results.values()] == ["refused", "crashed", "invalid"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("--translator", "true {input}"), "both {input} and {output}"),
        (("--translator", "true {input} {output} {name}"), "unknown placeholder {name}"),
        (("--translator", "no-such-program {input} {output}"), "cannot find the program"),
        (("--translator", "'{input} {output}"), "closing quotation"),
        (("-k", "add and"), "-k 'add and'"),
        (("--case", "own/add.ll:add", "--case", "own/typo"), "no case own/typo"),
        (("-n", "-1"), "not a number of workers"),
        (("--timeout", "0"), "not a positive number"),
        (("--tx", "nonsense"), "--tx nonsense"),
    ],
)
def test_bad_arguments_are_named(project, arguments, complaint):
    outcome = project.gates("rate", *arguments)
    assert outcome.code == 2
    assert complaint in outcome.text
