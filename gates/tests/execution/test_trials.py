import numpy as np

from m2v_gates.execution.trials import Trial, compare_buffer
from m2v_gates.reference.result import Floats, Output
from m2v_gates.runner import KernelResult, Launch


def as_bytes(*values):
    return np.array(values, "f4").view("u1")


WRITTEN = np.arange(12) < 8
OUTPUT = Output(
    as_bytes(1, 2, 9),
    WRITTEN,
    np.zeros(12, bool),
    (Floats("f32", np.array([0, 4]), np.array([0.25, 0])),),
    "f32",
)


def test_a_float_within_its_tolerance_agrees():
    assert compare_buffer(OUTPUT, as_bytes(1.25, 2, 9)) is None


def test_differing_floats_come_in_order_with_their_tolerance():
    found = compare_buffer(OUTPUT, as_bytes(1.5, 3, 9))
    assert found.detail.endswith("[0] should be 1.0 ± 0.25, is 1.5; f32 [1] should be 2.0, is 3.0")


def test_bytes_that_the_reference_left_alone_must_be_untouched():
    found = compare_buffer(OUTPUT, as_bytes(1, 2, 8))
    assert found.reason == "wrote bytes that the reference left alone"
    assert found.detail.endswith("f32 [2] should be 9.0 (not written), is 8.0")


def test_writes_before_and_after_a_buffer_and_validation_messages_count():
    launch = Launch({0: as_bytes(7, 0, 0, 9)}, offsets={0: 4})
    trial = Trial("t", b"", {"bindings": []}, launch, {0: OUTPUT})

    def reason(first=7, overruns=(), messages=()):
        found = trial.compare(KernelResult({0: as_bytes(first, 1, 2, 9)}, overruns, messages, ()))
        return found and found.reason

    assert reason() is None
    assert reason(first=6) == reason(overruns=(0,)) == "wrote outside a buffer"
    assert reason(messages=("VUID",)) == "validation layer"
