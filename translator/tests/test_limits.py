"""Input past a limit is refused by name, under a cap on memory and time."""

import resource
import subprocess
from pathlib import Path

import pytest

from devtools.benchmarks.scaling import nested_loops
from devtools.samples import module_of
from translator.tests.programs import COMMAND


def kernel(*lines):
    return module_of({"k": "\n".join([*lines, "%y = add i32 %x, 1"])})


def call_chain(length, calls, last):
    text = kernel("%z = call i32 @f0(i32 %x)")
    for n in range(length):
        body = "".join(f"%v{k} = call i32 @f{n + 1}(i32 %x)\n" for k in range(calls))
        text += f"define i32 @f{n}(i32 %x) {{\n{body}%w = mul i32 %v0, %x\nret i32 %w\n}}\n"
    return text + f"define i32 @f{length}(i32 %x) {{\n%w = {last}\nret i32 %w\n}}\n"


def copy_of(type):
    return kernel(f"%v = load {type}, ptr addrspace(1) %p", f"store {type} %v, ptr addrspace(1) %p")


SQUARE = "mul i32 %x, %x"
INPUTS = {
    "recursion: f0 -> f1 -> f0": lambda: call_chain(1, 1, "call i32 @f0(i32 %x)"),
    "instructions after inlining": lambda: call_chain(40, 2, SQUARE),
    "inlining would copy": lambda: call_chain(3000, 1, SQUARE),
    "a load or a store has more": lambda: (
        '%"a b" = type { [2000 x [2000 x i32]], i8 }\n' + copy_of('%"a b"')
    ).replace("target ", "; "),
    "value too large": lambda: copy_of("<100000000 x i32>"),
    "nest more than": lambda: copy_of("[1 x " * 500 + "i32" + "]" * 500),
    "nested too deeply": lambda: copy_of("[1 x " * 500_000 + "i32" + "]" * 500_000),
    "loops in one another": lambda: nested_loops(300).decode(),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 23, 1 << 23))


@pytest.mark.parametrize("cause", INPUTS)
def test_refusal(cause):
    Path("x.ll").write_text(INPUTS[cause]())
    done = subprocess.run([*COMMAND, "x.ll"], capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 2 and cause in done.stderr.splitlines()[0], done.stderr
    assert not Path("x.spv").exists()
