"""`--profile`, the option `profile`, and the floors that a manifest holds for its profiles."""

import json
import shlex
import sys

import pytest

from m2v_gates.baselines.changes import orphans
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import Baselines, load_baselines
from m2v_gates.corpus.cases import load_cases
from m2v_gates.corpus.manifest import load_manifest
from m2v_gates.corpus.profile_cases import load_with_profiles
from m2v_gates.corpus.selection import Selection
from m2v_gates.errors import GateError
from m2v_gates.reports.results import read_run, render
from metal2vulkan import TransformOptions, translate_reflected_with_options

PLAIN = "vulkan1.1-plain"
TABLE = f'\n[profiles."{PLAIN}"]\n'
NO_RUN = ("--skip", "execution", "--skip", "retry-tier")
FOLLOWS = """add i32 %x, 0
  %held = load ptr addrspace(1), ptr addrspace(1) %in, align 8
  store i32 %x, ptr addrspace(1) %held, align 4"""
DOUBLE = """add i32 %x, 0
  %d = load double, ptr addrspace(1) %in, align 8
  %e = fmul double %d, %d
  store double %e, ptr addrspace(1) %out, align 8"""


def phone(version="1.1.0", **features):
    capabilities = {"all": {"features": {"VkPhysicalDeviceFeatures": features}}}
    profiles = {"VP_phone": {"api-version": version, "capabilities": ["all"]}}
    return json.dumps({"capabilities": capabilities, "profiles": profiles})


def declare(project, text=""):
    project.write("corpus.toml", project.manifest.read_text() + TABLE + text)


def ids(outcome):
    return [case["id"] for case in outcome.report["cases"]]


def test_rate_gives_the_share_among_the_cases_that_need_no_address(project):
    project.add_kernel("follows", FOLLOWS)
    project.add_kernel("twice", DOUBLE)
    project.add_kernel("odd")
    outcome = project.gates("rate", "--profile", PLAIN)
    assert outcome.code == 0, outcome.text
    counts = {"total": 6, "need_address": 1, "valid": 3, "valid_with_constants": 0}
    assert outcome.report["profile_rates"] == [{"source": "own", **counts, "fail_anyway": 1}]
    assert "3/5   60.0%" in outcome.text
    causes = {group["example"]: group["cause"] for group in outcome.report["profile_groups"]}
    assert causes.keys() == {"own/twice.ll:twice", "own/odd.ll:odd"}
    assert causes["own/twice.ll:twice"].endswith(": shaderFloat64")
    report = project.root.parent / "report.json"
    assert render(read_run(report)) == report.read_text()


def test_a_profile_counts_by_its_content(project):
    def rate(name):
        report = project.gates("rate", "--profile", name, "-k", "add").report
        return report["profile"]["digest"], report["cache"]["hits"], report["cases"][0]["result"]

    project.write("a.json", phone())
    project.write("elsewhere/b.json", phone())
    digest, hits, result = rate("a.json")
    assert hits == 0 and rate("elsewhere/b.json") == (digest, 1, result)
    project.write("a.json", phone("1.2.0"))
    other, hits, changed = rate("a.json")
    assert other != digest and hits == 0 and changed["shipped"] != result["shipped"]


def test_a_path_starts_at_the_file_that_names_it(project, monkeypatch):
    project.write("shaders/phone.json", phone("1.2.0"))
    project.write("shaders/add.toml", '[options]\nprofile = "phone.json"\n')
    project.write("phone.json", phone())
    rule = '[cases."*flip"]\noptions = { profile = "phone.json" }\n'
    project.write("corpus.toml", project.manifest.read_text() + rule)
    monkeypatch.chdir(project.root / "fake")
    cases = load_cases(load_manifest(project.manifest))
    versions = {case.entry.name: case.options.target.vulkan for case in cases}
    assert versions == {"add": (1, 2), "flip": (1, 1), "triple": (1, 3)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"\n[profiles.{PLAIN}]\n", "quote a name with a dot"),
        ("\n[profiles.Phone]\n", "takes small letters"),
        ("\n[profiles.phone]\n", "a file that exists"),
        (TABLE + "driver = 'x'\n", "unknown key 'driver'"),
        (TABLE + "sample = { other = 1 }\n", "unknown key 'other'"),
        (TABLE + "execute = -1\n", "execute must be at least 0"),
        ('\n[cases."own/*"]\noptions = { profile = 1 }\n', "a name or a path"),
        ('\n[cases."own@phone/*"]\nexpect = { mismatch = "x" }\n', "names no case"),
        (TABLE + f'[cases."own@{PLAIN}/*"]\noptions = {{ in_place = true }}\n', "no options"),
    ],
)
def test_a_bad_table_is_named(project, text, message):
    project.write("corpus.toml", project.manifest.read_text() + text)
    with pytest.raises(GateError, match=message):
        load_with_profiles(load_manifest(project.manifest))


def test_a_bad_profile_gives_no_verdict(project):
    project.write("cut.json", phone()[:40])
    for name in ("cut.json", "vulkan1.1-plan"):
        outcome = project.gates("check", "--profile", name)
        assert outcome.code == 2 and name in outcome.report["error"]


def test_a_table_sizes_its_cases_and_keeps_only_excuses(project):
    expect = "expect = { tier = 'primary', mismatch = 'seen', driver = 'X' }"
    declare(project, f'sample = 2\nexecute = {{ own = 1 }}\n[cases."*"]\n{expect}\n')
    corpus = load_with_profiles(load_manifest(project.manifest))
    added = corpus[3:]
    assert [case.id for case in added] == [c.id.replace("/", f"@{PLAIN}/") for c in corpus[:3]]
    sizes = [(case.sampled, bool(case.executions)) for case in added]
    assert sizes == [(True, True), (True, False), (False, False)]
    assert {(case.expect.outcome, case.expect.driver) for case in added} == {(None, "X")}
    assert load_with_profiles(load_manifest(project.manifest), samples_only=True) == corpus[:5]
    recorded = Baselines({case.id: Baseline(spirv="1") for case in corpus})
    assert orphans(corpus[:5], Selection(), recorded) == {added[2].id: Baseline()}
    assert Selection(full=True).choose(corpus) == corpus[:5]
    assert Selection(full=True, profile=PLAIN).choose(corpus) == added
    assert Selection(full=True, profile="").choose(corpus) == corpus[:3]
    assert Selection(cases=[corpus[0].id], profile=PLAIN).choose(corpus) == added[:1]


def test_a_floor_of_a_profile_is_held_apart(recorded):
    before = recorded.stored()
    declare(recorded)
    assert recorded.gates("refresh", "--profile", PLAIN, *NO_RUN).code == 0
    stored = recorded.stored()
    assert stored.keys() - before.keys() == {f"profile.{PLAIN}.{k}.txt" for k in ("floor", "bytes")}
    assert before.items() <= stored.items()
    recorded.commit()
    recorded.plant(
        "if name == 'flip' and emitted.spirv[5] == 3:",
        "    raise UnsupportedError('not for Vulkan 1.1')",
    )
    outcome = recorded.gates("check", "--gate", "primary-validity")
    (finding,) = outcome.report["findings"]
    assert finding["case"] == f"own@{PLAIN}/flip.ll:flip" and len(ids(outcome)) == 6
    assert finding["kind"] == "no longer primary-valid" and recorded.replay(finding).code == 1
    outcome = recorded.gates("rate", "--profile", PLAIN, "--baselines", "baselines", "--cold")
    assert outcome.findings == {("flip", "no longer primary-valid")}

    recorded.write("corpus.toml", recorded.manifest.read_text().replace(TABLE, ""))
    outcome = recorded.gates("check", "--gate", "primary-validity", "--against", "HEAD")
    (finding,) = outcome.report["findings"]
    assert finding["detail"] == f"since HEAD: the profile {PLAIN} is no longer declared"
    assert "only --profile checks its floor" in outcome.text


def test_a_profile_runs_on_its_own_device(recorded, swiftshader):
    declare(recorded, 'device = "SwiftShader"\nsample = 1\n')
    outcome = recorded.gates("refresh", "--profile", PLAIN, "--require-devices")
    (case,) = outcome.report["cases"]
    verdict = case["executions"]["default"]
    assert verdict["status"] == "match" and "SwiftShader" in verdict["extra"]["device"]
    baselines = load_baselines(recorded.baselines)
    assert baselines.cases[case["id"]].matches == ("default", "strict")
    assert "SwiftShader" in baselines.tools[f"driver for {PLAIN}"]
    assert "SwiftShader" not in baselines.tools["driver"]

    recorded.write("corpus.toml", recorded.manifest.read_text().replace("SwiftShader", "abacus"))
    flags = "--profile", PLAIN, "--gate", "execution"
    outcome = recorded.gates("check", *flags)
    assert outcome.code == 0 and f"no driver for {PLAIN}" in outcome.text.splitlines()[-1]
    assert "abacus" in outcome.report["unchecked"][PLAIN]
    assert list(outcome.report["cases"][0]["executions"]) == ["strict"]
    outcome = recorded.gates("check", *flags, "--require-devices")
    assert outcome.code == 2 and "abacus" in outcome.report["error"]


def test_another_translator_is_told_the_profile_and_held_to_it(project):
    wide = "zext i32 %x to i64\n  %z = mul i64 %y0, %y0\n  %w = lshr i64 %z, 17"
    text = project.kernel("triple", wide + "\n  %y = trunc i64 %w to i32").replace(
        "%y =", "%y0 =", 1
    )
    options = TransformOptions(profile=project.write("wide.json", phone(shaderInt64=True)))
    (project.root / "fake/triple.spv").write_bytes(
        translate_reflected_with_options(text.encode(), options=options)[0]
    )
    real = shlex.join([sys.executable, "-m", "metal2vulkan"])
    project.fake("add", f'{real} "$input" "$output" --profile "$4"')
    flag, command = project.outside
    outcome = project.gates("rate", "--profile", PLAIN, flag, command + " {profile}")
    results = {name: case["result"] for name, case in outcome.cases.items()}
    assert results["add"]["outcome"] == "primary"
    assert results["flip"]["outcome"] == "invalid" and "Vulkan 1.1" in results["flip"]["detail"]
    assert results["triple"]["cause"] == "the module needs what the profile lacks"
    assert results["triple"]["detail"] == "shaderInt64"


def test_pytest_takes_a_profile(recorded):
    done = recorded.pytest("--m2v-corpus=corpus.toml", f"--m2v-profile={PLAIN}", "--collect-only")
    items = [line for line in done.stdout.splitlines() if line.startswith("m2v-gates::")]
    assert len(items) == 15 and all(f"::own@{PLAIN}/" in item for item in items)
