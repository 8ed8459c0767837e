"""Subjects of one small kernel, whose modules can be tampered with on their way to the judge."""

from pathlib import Path

import pytest

from m2v_gates.verdicts import Subject, ValidModule
from metal2vulkan import TransformOptions, translate_reflected_with_options

HERE = Path(__file__).parent


@pytest.fixture
def sidecar():
    return (HERE / "shift.toml").read_text()


@pytest.fixture
def events():
    """The options of each translation, the shipped first, and "device" before each run."""
    return []


@pytest.fixture
def subject(sidecar, events):
    def make(tamper=lambda module: module, sidecar=sidecar, options=None, **settings):
        data = (HERE / "shift.ll").read_bytes()

        def translate(options):
            events.append(options)
            return tamper(ValidModule(*translate_reflected_with_options(data, options=options)))

        return Subject(
            "own/shift.ll:shift",
            "shift",
            "kernel",
            data,
            sidecar,
            options or TransformOptions(),
            translate,
            lambda: events.append("device"),
            {"device": "cpu", **settings},
        )

    return make
