"""Large ledgers and lowerings are small on disk, and read back whole."""

import hashlib
import random
from dataclasses import replace
from itertools import product

import pytest

from devtools.samples import air, kernels, metallib
from m2v_gates.baselines import ledger
from m2v_gates.baselines.braces import contract, expand, runs_of
from m2v_gates.baselines.ledger import Baseline, MatchNeeds
from m2v_gates.baselines.store import Baselines, Lowering, load_baselines, save_baselines
from m2v_gates.errors import GateError
from metal2vulkan import SimdMode, Tier

WORDS = (
    [f"operation{n}" for n in range(40)],
    ["dense", "strided", "inner_contiguous"],
    ["float", "half", "bfloat", "int", "long"],
)
IDS = [f"lib/{'_'.join(words)}@{n}" for words in product(*WORDS) for n in (1, 2)]
CASES = {i: Baseline(hashlib.sha256(i.encode()).hexdigest()[:12], Tier.Primary) for i in IDS}
MATCHED = {"matches": ("default",), "needs": {"default": MatchNeeds(SimdMode.Emulate, {"x": 2})}}


def saved(folder, cases, lowerings=()):
    save_baselines(folder, Baselines(cases, {}, lowerings), load_baselines(folder).digest)
    return (folder / "lib.floor.txt").read_text()


def test_a_pattern_stands_for_exactly_its_ids():
    assert contract(["a_x1", "b_x1", "a_x2", "b_x2"]) == "{a,b}_x{1,2}"
    draw = random.Random(1)
    for _ in range(300):
        ids = {"".join(draw.choices("ab1_@", k=draw.randrange(6))) for _ in range(30)}
        assert sorted(expand(contract(ids))) == sorted(ids)


def test_one_more_id_changes_only_its_own_run():
    before = list(runs_of(IDS))
    assert sum(run not in before for run in runs_of([*IDS, "lib/operation3_new"])) <= 2


def test_a_large_ledger_is_a_third_of_the_size_and_reads_back_whole(tmp_path, monkeypatch):
    cases = CASES | {i: replace(CASES[i], **MATCHED) for i in IDS[100:]}
    cases[IDS[5]] = replace(CASES[IDS[5]], outcome="refused", excuses={"mismatch": "{a, b}"})
    cases[IDS[6]] = replace(CASES[IDS[6]], spirv="b0")
    cases |= {f"lib/odd {{a,b}}=é{n}": Baseline(f"{n:012}", Tier.Raw) for n in range(9)}
    cases |= {f"lib/f{n % 2}.air:k{n}": Baseline(f"{n:{n}}".strip(), Tier.Raw) for n in range(9)}
    new, old = tmp_path / "new", tmp_path / "old"
    floor = saved(new, cases)
    assert "version 3" in floor and f"\n{IDS[6]} {cases[IDS[6]].input} primary -\n" in floor
    monkeypatch.setattr(ledger, "MANY_CASES", 10**6)
    assert "version 2" in saved(old, cases)
    assert load_baselines(new).cases == load_baselines(old).cases == cases
    for name in ("lib.floor.txt", "lib.needs.txt"):
        assert (new / name).stat().st_size * 3 < (old / name).stat().st_size


def test_a_large_lowering_is_small_and_reads_back_whole(tmp_path):
    lost = dict.fromkeys(IDS, "dropped (it was primary)") | {"lib/a {b}": "raw is now refused"}
    lowering = Lowering(number=1, reason="a new release", cases=lost)
    saved(tmp_path / "baselines", CASES, [lowering])
    assert load_baselines(tmp_path / "baselines").lowerings == [lowering]
    (file,) = (tmp_path / "baselines").glob("_lowerings/*")
    assert file.stat().st_size < 8 * len(IDS)


@pytest.mark.parametrize(
    "first_cell",
    [
        "lib/{a,b}=AAAAAAAA",
        "lib/{a,b}=AAAAAAAAAAAAAAAAAAAAAAAA",
        "lib/{a,b}=AAAAAAAAAAAAAAA!",
        "lib/{a,b=AAAAAAAAAAAAAAAA",
        "lib/{a,b}}=AAAAAAAAAAAAAAAA",
        "lib/{a,b}",
        "lib/" + "{a,b}" * 99 + " 0",
    ],
)
def test_a_damaged_shared_line_is_named(tmp_path, first_cell):
    folder = tmp_path / "baselines"
    header = saved(folder, CASES).partition("\n")[0]
    (folder / "lib.floor.txt").write_text(f"{header}\n{first_cell} primary -\n")
    with pytest.raises(GateError, match=r"lib\.floor\.txt:2 is damaged"):
        load_baselines(folder)


def test_the_gates_name_each_case_of_a_shared_line(project, monkeypatch):
    def library(names, edited=""):
        modules = [(name, air(kernels(name, factor=3 + (name == edited)))) for name in names]
        (project.root / "lib.metallib").write_bytes(metallib(modules))

    monkeypatch.setattr(ledger, "MANY_CASES", 2)
    project.populate()
    project.write("corpus.toml", 'version = 1\n[sources.lib]\npath = "lib.metallib"\nsample = 1\n')
    names = [f"k{n}" for n in range(6)]
    library(names)
    for name in names:
        project.fake(name, 'cp "$here/add.spv" "$output"')
    every_case = (*project.outside, "--full")
    recorded = project.gates("refresh", *every_case, "--skip", "execution")
    assert recorded.code == 0, recorded.text
    floor = (project.baselines / "lib.floor.txt").read_text()
    gone, edited, refused, *_ = (name for name in names if f"lib/{name} " not in floor)
    library([name for name in names if name != gone], edited)
    project.fake(refused, "exit 1")
    outcome = project.gates("check", *every_case, "--gate", "primary-validity")
    named = {finding["case"] for finding in outcome.report["findings"]}
    assert (outcome.code, named) == (1, {f"lib/{name}" for name in (gone, edited, refused)})
