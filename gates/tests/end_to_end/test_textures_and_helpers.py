"""The gates go red, on inputs that they make up, if the translator drops one of its guards."""

import pytest

from devtools.samples import ROOT
from m2v_gates.execution.judging import judge
from m2v_gates.measure.static_checks import static_faults
from m2v_gates.verdicts import Status, Subject, ValidModule, VerdictReason
from metal2vulkan import TransformOptions, run_cascade
from metal2vulkan.lower.simd.subgroups import SubgroupLanes
from metal2vulkan.spirv.names import Op

LOWER = "metal2vulkan.lower."
PLACE = LOWER + "textures.bounds.TexelPlace."
ORDERED_TEXTURES = "metal2vulkan.analysis.ordering.in_order"
BOUNDS = "textures/out_of_bounds:"


def nothing(*_):
    return []


def always(place):
    return place.b.compare(Op.IEqual, place.level, place.level)


def as_found(cx, found, expected):
    return found


def loaded(case):
    name, _, entry = case.partition(":")
    return (ROOT / f"corpus/{name}.ll").read_bytes(), entry or name.split("/")[1]


def translated(data, entry, options):
    return run_cascade(data, None, options, entry=entry, isolate=False).unwrap()


def status(case, device):
    data, entry = loaded(case)

    def translate(options):
        made = translated(data, entry, options)
        return ValidModule(made.spirv, made.reflection)

    facts = case, entry, "kernel", data, None, TransformOptions()
    verdict = judge(Subject(*facts, translate, lambda: None, {"device": device}))
    if verdict.reason is VerdictReason.DeviceLimit:
        pytest.skip(verdict.detail)
    return verdict.status


def causes(case):
    data, entry = loaded(case)
    made = translated(data, entry, TransformOptions())
    faults = static_faults(data, entry, TransformOptions(), made.spirv, made.reflection)
    return {fault.cause for fault in faults}


@pytest.mark.parametrize(
    ("case", "device", "target", "broken"),
    [
        ("textures/write_missing_level", "cpu", PLACE + "_view_tests", nothing),
        ("textures/cube_read_outside", "cpu", PLACE + "is_inside", always),
        (BOUNDS + "write_level_2", "cpu", PLACE + "_view_tests", nothing),
        (BOUNDS + "write_1d", "cpu", PLACE + "_level_tests", nothing),
        (BOUNDS + "write_cube_array", "cpu", PLACE + "has_plane", always),
        (BOUNDS + "read_writable_3d", "cpu", PLACE + "_view_tests", nothing),
        (BOUNDS + "read_depth_cube_array", "cpu", PLACE + "_level_tests", nothing),
        (BOUNDS + "read_2d", "strict", PLACE + "_level_tests", nothing),
        (BOUNDS + "read_2d", "strict", LOWER + "textures.texels._ROBUST_IMAGES", "shaderInt16"),
        (BOUNDS + "read_buffer", "strict", PLACE + "is_inside", always),
        (BOUNDS + "count_2d", "strict", PLACE + "is_inside", always),
        ("textures/sharing:unnamed_barrier", "strict", ORDERED_TEXTURES, nothing),
        ("textures/sharing:simdgroup_function", "strict", ORDERED_TEXTURES, nothing),
    ],
)
def test_a_run_shows_a_missing_guard(monkeypatch, case, device, target, broken):
    assert status(case, device) is Status.Match
    monkeypatch.setattr(target, broken)
    assert status(case, device) is Status.Mismatch


@pytest.mark.parametrize(
    ("case", "target", "broken", "cause"),
    [
        (
            "graphics/helper_atomic_float",
            "intrinsics.atomics.succeed_in_helpers",
            as_found,
            "a compare-exchange can fail in a helper",
        ),
        (
            "graphics/helper_retries:on_a_buffer",
            "intrinsics.atomics.succeed_in_helpers",
            as_found,
            "a compare-exchange can fail in a helper",
        ),
        (
            "graphics/helper_retries:on_a_texture",
            "textures.texels.succeed_in_helpers",
            as_found,
            "a compare-exchange can fail in a helper",
        ),
        (
            "graphics/quad_helper",
            "simd.modes.QuadLanes",
            SubgroupLanes,
            "a quad function may miss helpers",
        ),
        (
            "textures/sharing:device_coherent",
            "textures.calls.TextureCall.is_device_coherent",
            False,
            "wrong Coherent in the module",
        ),
        (
            BOUNDS + "read_2d",
            "textures.texels._ROBUST_IMAGES",
            "shaderInt16",
            "the reflection lacks a required feature",
        ),
    ],
)
def test_a_static_check_shows_what_drivers_forgive(monkeypatch, case, target, broken, cause):
    assert not causes(case)
    monkeypatch.setattr(LOWER + target, broken)
    assert cause in causes(case)
