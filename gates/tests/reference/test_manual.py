"""The examples of docs/reference.md and docs/internals/reference.md."""

import re
from pathlib import Path

import numpy as np

from gates.tests.reference.kernels import COPY, kernel_text
from m2v_gates.inputs.sidecar import read_launches
from m2v_gates.reference.launch import StoredPointer
from m2v_gates.reference.scalars import decode

DOCS = (Path(__file__).parents[3] / "docs" / "reference.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", DOCS, re.S)[1]


def test_the_documented_sidecar_reads_as_described():
    (launch,) = read_launches("\ufeff" + example("toml").replace("\n", "\r\n"))
    assert (launch.threads, launch.threadgroup, launch.partial) == ((70, 1, 1), (32, 1, 1), True)
    assert launch.constants == {0: True, 3: (1.0, 2.0)}
    assert decode("f32", launch.buffers[1000].data).tolist() == [1, 1.5, 2, 2.5]
    assert launch.buffers[2].pointers == (StoredPointer(8, 1000),)
    assert launch.buffers[2].data.tolist() == [70] + [0] * 15


def test_the_documented_program_runs(tmp_path, monkeypatch, capsys):
    (tmp_path / "copy.ll").write_text(kernel_text(COPY))
    monkeypatch.chdir(tmp_path)
    exec(example("python"))
    assert capsys.readouterr().out == "[5, 6, 7, 8]\n"


def test_the_documented_tolerance_of_an_exponential(run):
    body = (
        "%x = load float, @in[0]\n%y = call float @air.exp.f32(float %x)\nstore float %y, @out[0]"
    )
    _, result = run(body, [1], element="f32", threads=1)
    (floats,) = result.outputs[1].floats
    assert floats.tolerance.tolist() == [16 * np.spacing(np.float32(np.e))]
