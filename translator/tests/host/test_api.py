import subprocess
import sys
from pathlib import Path

import pytest

import metal2vulkan as m2v
from devtools.samples import air, kernels
from metal2vulkan import Stage, Tier, TransformOptions
from translator.tests.programs import script

TEXT = kernels("scale", byte=True)
DATA = TEXT.encode()


def forced(tier):
    return m2v.translate_with_options(DATA, options=TransformOptions(tier=tier))


@pytest.fixture
def rejecting(tmp_path, monkeypatch):
    """Installs a validator that rejects its first `count` modules."""

    def install(count):
        body = f'echo x >> {tmp_path}/calls; [ "$(wc -l < {tmp_path}/calls)" -gt {count} ]'
        monkeypatch.setenv("METAL2VULKAN_SPIRV_VAL", script(tmp_path / "val", body))

    return install


def test_every_view_gives_the_same_bytes(tmp_path):
    Path("x.air").write_bytes(air(TEXT))
    options = TransformOptions()
    spirv, reflection = m2v.translate_reflected("x.air", Stage.Kernel, tmp_path)
    assert (reflection.entry_point, reflection.tier) == ("scale", Tier.Primary)
    assert {
        m2v.translate(Path("x.air"), "compute", entry="scale"),
        m2v.translate_with_options(bytearray(DATA), None, None, options),
        m2v.translate_reflected_with_options(DATA, "kernel", tmp_path, options)[0],
        m2v.translate_sanitized_native(m2v.tools.sanitize("x.air"), Stage.Kernel, tmp_path),
        m2v.translate_sanitized_native_with_options(TEXT, Stage.Kernel, tmp_path, options),
        m2v.translate_sanitized_native_reflected(TEXT)[0],
        m2v.translate_native_no_retry(TEXT, Stage.Kernel),
        m2v.translate_native_primary_validated(TEXT, Stage.Kernel, tmp_path),
        m2v.translate_pre_psb_probe(TEXT),
        m2v.run_cascade(DATA, isolate=False).unwrap().spirv,
    } == {spirv}
    assert m2v.detect_stage("x.air") is m2v.detect_stage(TEXT) is Stage.Kernel


def test_probes_give_their_own_tiers():
    assert m2v.translate_raw_tiers_probe(TEXT) == [forced("raw"), forced("raw-threadgroup")]
    assert m2v.translate_bda_probe(TEXT) == forced("bda") != forced("primary")
    errors = m2v.translate_raw_tiers_probe("nonsense")
    assert [type(error) for error in errors] == [m2v.InputError] * 2


def test_an_excluded_feature_leads_to_a_later_tier():
    options = TransformOptions(excluded_features=["storageBuffer8BitAccess"])
    first, second = m2v.run_cascade(DATA, options=options).attempts
    assert isinstance(first.error, m2v.TierError)
    assert (second.tier, second.error) == (Tier.Raw, None)


def test_a_rejected_module_is_recorded_and_retried(rejecting):
    primary, raw = forced("primary"), forced("raw")
    rejecting(1)
    cascade = m2v.run_cascade(DATA)
    assert [attempt.spirv for attempt in cascade.attempts] == [primary, raw]
    assert isinstance(cascade.attempts[0].error, m2v.ValidationError)
    assert cascade.validated and cascade.unwrap().spirv == raw


def test_a_validating_call_never_returns_a_rejected_module(rejecting):
    rejecting(99)
    assert [attempt.tier for attempt in m2v.run_cascade(DATA).attempts] == list(Tier)
    for function in (
        m2v.translate_sanitized_native,
        m2v.translate_native_primary_validated,
        m2v.translate_pre_psb_probe,
        m2v.translate_bda_probe,
    ):
        with pytest.raises(m2v.ValidationError):
            function(TEXT)
    assert all(isinstance(e, m2v.ValidationError) for e in m2v.translate_raw_tiers_probe(TEXT))
    assert m2v.translate_native_no_retry(TEXT)


def test_the_validated_primary_is_never_retried(rejecting):
    rejecting(1)
    with pytest.raises(m2v.ValidationError):
        m2v.translate_native_primary_validated(TEXT)


def test_no_verdict_ends_the_cascade(tmp_path, monkeypatch):
    monkeypatch.setenv("METAL2VULKAN_SPIRV_VAL", script(tmp_path / "val", "exit 9"))
    cascade = m2v.run_cascade(DATA)
    assert isinstance(cascade.error, m2v.ValidatorError)
    assert len(cascade.attempts) == 1 and cascade.result is None


def test_without_a_validator_translation_says_so(monkeypatch):
    expected = m2v.translate(DATA)
    monkeypatch.delenv("METAL2VULKAN_SPIRV_VAL", raising=False)
    monkeypatch.setenv("PATH", "")
    with pytest.warns(m2v.UnvalidatedWarning):
        assert m2v.translate(DATA) == expected
    with pytest.raises(m2v.ValidatorError):
        m2v.translate_native_primary_validated(TEXT)


def test_exhaustive_attempts_equal_forced_ones():
    attempts = m2v.run_cascade(DATA, exhaustive=True).attempts
    assert [attempt.spirv for attempt in attempts] == [forced(tier) for tier in Tier]


def test_a_trace_sees_the_passes():
    seen = {}
    result = m2v.run_cascade(DATA, trace=lambda name, show: seen.update({name: show()})).result
    assert len(seen) > 1 and all(seen.values())
    assert len(result.origins) == len(m2v.spirv.parse(result.spirv).instructions)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"stage": "geometry"}, m2v.OptionError),
        ({"stage": Stage.Vertex}, m2v.InputError),
        ({"entry": "absent"}, m2v.InputError),
        ({"entry": 3}, m2v.OptionError),
        ({"options": {"tier": "raw"}}, m2v.OptionError),
        ({"tiers": ["fast"]}, m2v.OptionError),
        ({"tiers": []}, m2v.OptionError),
    ],
)
def test_bad_arguments_are_typed_errors(arguments, error):
    assert isinstance(m2v.run_cascade(DATA, **arguments).error, error)


def test_every_public_name_resolves():
    assert [name for name in dir(m2v) if not hasattr(m2v, name)] == []
    assert not hasattr(m2v, "absent")


def test_a_host_loads_neither_llvm_nor_the_gates(shader):
    program = f"import sys, metal2vulkan; metal2vulkan.translate('{shader}'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"llvmlite", "m2v_gates", "numpy", "pytest", "rich"} & set(loaded)
