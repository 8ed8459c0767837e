"""Launches written in TOML."""

import re

import pytest

from gates.tests.reference.kernels import COPY, kernel_text
from m2v_gates.inputs.evidence import gather
from m2v_gates.inputs.sidecar import read_launches
from m2v_gates.reference.launch import LaunchError
from m2v_gates.reference.result import Inconclusive
from m2v_gates.reference.scalars import decode

RUN = "[[run]]\nthreadgroup = 4\n"
WORD = RUN + "buffers.0 = { hex = '00000000' }\n"


@pytest.mark.parametrize(
    ("sidecar", "words"),
    [
        ("[[run]", "not TOML"),
        ("format = 2", "newer release"),
        ("runs = []", "unknown key `runs`"),
        ("[[run]]", "give `threadgroup`"),
        (RUN + "grid = 4", "unknown key `grid`"),
        (RUN + "threads = [1, 0]", "threads: 0 is not"),
        (RUN + "buffers.a = {}", "must be a number"),
        (RUN + "buffers.0 = { type = 'float', count = 1 }", "`type` must be one of"),
        (RUN + "buffers.0 = { type = 'u8', values = [256] }", "buffers.0"),
        (RUN + "buffers.0 = { type = 'u8', values = [0.5] }", "0.5 is not a value of type u8"),
        (RUN + "buffers.0 = { type = 'u8', count = 1, fill = 1, start = 1 }", "exclude each other"),
        (RUN + "buffers.0 = { type = 'u8', count = 1, random = 'wild' }", "`random` must be"),
        (RUN + "buffers.0 = { fields = [{ pointer = 1000 }] }", "buffer 1000, which is not given"),
        (RUN + "buffers.0 = { type = 'u8', count = 1, start = 'a' }", "must be numbers"),
        (RUN + "buffers.0 = { hex = 12 }", "`hex` must be a string"),
        (RUN + "buffers.0 = { type = 'u8', count = 1, random = true, seed = 'a' }", "`seed` must"),
        (RUN + "buffers.0 = { type = 'u8', count = 1, random = true, range = 3 }", "`range` must"),
        (RUN + "expected.0 = { hex = '00' }", "does not fit"),
        (RUN + "buffers.1 = { same_as = 0 }", "run 1: buffer 1 is the same as buffer 0, which is"),
        (RUN + "buffers.0.same_as = 1\nbuffers.1.same_as = 0", "the cycle 0 -> 1 -> 0"),
        (WORD + "buffers.1 = { same_as = 0, offset = 4 }", "byte 4 of buffer 0, which has 4 bytes"),
        (WORD + "buffers.1 = { same_as = 0, offset = -4 }", "buffers.1.offset: -4 is not"),
        (WORD + "buffers.1 = { same_as = 0, count = 1 }", "unknown key `count`"),
        (WORD + "buffers.1 = { same_as = 0, offset = 3 }\nexpected.1.hex = '0000'", "not fit"),
        (RUN + "constants.0 = 'on'", "must be a number"),
    ],
)
def test_a_bad_sidecar_is_explained(sidecar, words):
    with pytest.raises(LaunchError, match=re.escape(words)):
        read_launches(sidecar)


def test_a_sidecar_runs_in_the_sandbox():
    buffers = "buffers.0 = {type='i32', count=%d, start=3}\nbuffers.1 = {type='i32', count=4}"
    evidence = gather(kernel_text(COPY), "k", RUN + buffers % 4)
    assert evidence.family == "sidecar"
    assert decode("i32", evidence.results[0].outputs[1].data).tolist() == [3, 4, 5, 6]
    with pytest.raises(Inconclusive, match="out of bounds: run 1"):
        gather(kernel_text(COPY), "k", RUN + buffers % 3)


def test_a_run_that_names_an_entry_point_is_only_for_that_one():
    sidecar = RUN + "name = 'all'\n" + RUN + "name = 'own'\nentry = 'k'\n"
    assert [launch.name for launch in read_launches(sidecar, "k")] == ["all", "own"]
    assert [launch.name for launch in read_launches(sidecar, "other")] == ["all"]
