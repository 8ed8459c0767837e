"""Stored disassembly changes where its module does, and still determines that module."""

import difflib
import shutil
import subprocess

import pytest

from m2v_gates.baselines.stable_names import with_names, with_numbers
from m2v_gates.baselines.store import load_baselines
from metal2vulkan import disassemble, translate_sanitized_native

QUICK = ("--skip", "execution")
THREE_MORE = [("sub", 99), ("shl", 1), ("or", 77)]
VARIED = [(("mul", "xor", "add")[n % 3], n + 3) for n in range(60)]


def chain(steps):
    """A body for `Project.kernel` that applies each operation to the result of the last."""
    lines = (f"%v{n + 1} = {op} i32 %v{n}, {other}" for n, (op, other) in enumerate(steps))
    return finished(["%v0 = add i32 %x, 1", *lines], f"%v{len(steps)}")


def unrolled(offsets):
    """A body that loads `in[i + offset]` for each offset, by instructions that are all alike."""
    lines = ["%v0 = add i32 %x, 1"]
    for n, offset in enumerate(offsets):
        lines += (
            f"%a{n} = add i32 %i, {offset}",
            f"%p{n} = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %a{n}",
            f"%l{n} = load i32, ptr addrspace(1) %p{n}, align 4",
            f"%v{n + 1} = xor i32 %v{n}, %l{n}",
        )
    return finished(lines, f"%v{len(offsets)}")


def finished(lines, last):
    return "\n".join(["add i32 %x, 0", *lines, f"%z = add i32 {last}, %y"])


def kernel(project, body):
    return project.kernel("add", body).replace("store i32 %y", "store i32 %z")


def rewritten(old, new):
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), n=0)
    return sum(line[0] in "+-" for line in lines) - 2


def translated(project, body):
    return translate_sanitized_native(kernel(project, body))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (chain(VARIED), chain([*THREE_MORE, *VARIED])),
        (chain([("mul", 3), ("xor", 5)] * 30), chain(THREE_MORE + [("mul", 3), ("xor", 5)] * 30)),
        (unrolled(range(2, 30)), unrolled([50, *range(2, 30)])),
    ],
    ids=["varied", "periodic", "unrolled"],
)
def test_a_few_instructions_rewrite_a_few_lines(project, old, new):
    texts = [disassemble(translated(project, body)) for body in (old, new)]
    assert rewritten(*texts) > 100
    assert rewritten(*map(with_names, texts)) <= 20
    assert [with_numbers(with_names(text)) for text in texts] == texts


@pytest.mark.skipif(not shutil.which("spirv-as"), reason="needs spirv-as")
def test_spirv_as_gives_the_module_back(project):
    spirv = translated(project, unrolled([-1, 7, 7]))
    named = with_names(disassemble(spirv))
    assert "%u32_7 = OpConstant %u32 7" in named
    command = ["spirv-as", "--target-env", "vulkan1.3", "-o", "-", "-"]
    assembled = subprocess.run(command, input=named.encode(), capture_output=True, check=True)
    assert assembled.stdout[12:] == spirv[12:]  # The generator's number is in the header.


def test_strings_stay_as_they_are():
    head = "; SPIR-V\n; Version: 1.6\n; Bound: 3\n"
    text = head + '%1 = OpString "%2 \\" %1\n; Bound: 9\n%1 = OpNop"\n%2 = OpTypeVoid\n'
    named = with_names(text)
    assert '"%2 \\" %1\n; Bound: 9\n%1 = OpNop"\n%void = ' in named
    assert with_numbers(named) == text


def test_ids_that_are_out_of_order_keep_their_numbers():
    text = "; SPIR-V\n; Version: 1.6\n; Bound: 3\n%2 = OpTypeVoid\n%1 = OpTypeBool\n"
    assert with_names(text) == text


def test_a_commit_shows_only_what_changed_and_numbered_files_still_pass(project):
    path = project.baselines / "own/add.ll/add.spvasm"
    only = ("--case", "own/add.ll:add", *QUICK)
    project.write("shaders/add.ll", kernel(project, chain(VARIED)))
    assert project.gates("refresh", *only).code == 0
    project.commit()
    project.write("shaders/add.ll", kernel(project, chain([*THREE_MORE, *VARIED])))
    assert project.gates("refresh", *only).code == 0
    added, removed, _ = project.git("diff", "--numstat", path).stdout.split()
    assert (int(added), int(removed)) == (6, 1)  # Three instructions, two constants, one user.

    check = ("check", *only, "--gate", "byte-baseline")
    named = path.read_text()
    path.write_text(named.replace("OpShiftLeftLogical", "OpShiftRightLogical"))
    assert project.gates(*check).findings == {("add", "stored disassembly differs")}
    path.write_text(with_numbers(named))
    assert load_baselines(project.baselines).cases["own/add.ll:add"].disassembly == path.read_text()
    assert project.gates(*check).code == 0
