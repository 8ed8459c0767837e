import random
import re
import shutil
from functools import partial
from pathlib import Path

import pytest

import m2v_gates
import metal2vulkan
from metal2vulkan import ValidationError, ValidatorError, env_vars, tools
from metal2vulkan.errors import OptionError
from metal2vulkan.files import printable, replacing, safe_name, write_atomic
from translator.tests.programs import assembled, command, script

VALID = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %1 "main"
OpExecutionMode %1 LocalSize 1 1 1
%2 = OpTypeVoid
%3 = OpTypeFunction %2
%1 = OpFunction %2 None %3
%4 = OpLabel
OpReturn
OpFunctionEnd
"""


@pytest.mark.parametrize("in_process", [False, True])
def test_the_rules_are_vulkans(in_process):
    check = tools.require_validator().check
    assert check(assembled(VALID), in_process=in_process) is None
    plain_spirv = assembled(VALID.replace("OpExecutionMode %1 LocalSize 1 1 1", ""))
    assert "LocalSize" in check(plain_spirv, in_process=in_process)
    for fragment in (b"", assembled(VALID) + b"\0", assembled(VALID)[:20]):
        assert check(fragment, in_process=in_process)


@pytest.mark.parametrize("in_process", [False, True])
def test_an_older_environment_rejects_a_newer_module(in_process):
    check = partial(tools.require_validator().check, in_process=in_process)
    assert "version" in check(assembled(VALID), environment="vulkan1.1")
    assert check(assembled(VALID), environment="vulkan1.3") is None
    with pytest.raises(OptionError, match="environment takes"):
        check(assembled(VALID), environment="vulkan11")


def test_the_library_and_the_program_agree():
    validator = tools.require_validator()
    if validator.library is None:
        pytest.skip("this spirv-val came without its shared library")
    rng = random.Random(1)
    verdicts = set()
    for _ in range(60):
        module = bytearray(assembled(VALID))
        module[rng.randrange(len(module))] ^= 1 << rng.randrange(3)
        valid = validator.check(bytes(module)) is None
        assert (validator.check(bytes(module), in_process=True) is None) == valid
        verdicts.add(valid)
    assert verdicts == {False, True}


def test_a_script_is_run_even_beside_the_library(tmp_path, monkeypatch):
    real = tools.require_validator()
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(Path(real.path).parents[1] / "lib")
    monkeypatch.setenv(env_vars.SPIRV_VAL.name, script(tmp_path / "bin/spirv-val", "exit 1"))
    assert tools.find_validator().check(assembled(VALID), in_process=True)


@pytest.mark.parametrize(
    ("body", "error", "cause"),
    [
        ("echo error: no; exit 1", ValidationError, "error: no"),
        ("exit 3", ValidatorError, "exit code 3"),
        ("kill -9 $$", ValidatorError, "signal 9"),
    ],
)
def test_only_a_clean_exit_is_a_verdict(tmp_path, monkeypatch, body, error, cause):
    monkeypatch.setenv(env_vars.SPIRV_VAL.name, script(tmp_path / "val", body))
    with pytest.raises(error, match=cause):
        tools.spirv_val(b"")


def test_a_timeout_is_no_verdict(tmp_path, monkeypatch):
    monkeypatch.setenv(env_vars.SPIRV_VAL.name, script(tmp_path / "val", "exec sleep 60"))
    with pytest.raises(ValidatorError, match="out of time"):
        tools.spirv_val(b"", timeout=0.1)


def test_discovery(monkeypatch):
    monkeypatch.delenv(env_vars.SPIRV_VAL.name, raising=False)
    assert tools.find_validator().path == shutil.which("spirv-val")
    assert tools.find_validator().version().startswith("SPIRV-Tools")
    monkeypatch.setenv("PATH", "")
    assert tools.find_validator() is None
    monkeypatch.setenv(env_vars.SPIRV_VAL.name, "absent")
    with pytest.raises(ValidatorError, match="absent"):
        tools.find_validator()


def test_the_registry_and_the_help_have_every_variable():
    pattern = r"METAL2VULKAN_[A-Z_]+"
    sources = [f for p in (metal2vulkan, m2v_gates) for f in Path(p.__path__[0]).rglob("*.py")]
    used = {name for file in sources for name in re.findall(pattern, file.read_text())}
    assert used == {variable.name for variable in env_vars.REGISTRY}
    assert used == set(re.findall(pattern, command("--help").stdout))


def test_safe_names_are_plain_short_and_distinct():
    texts = [
        "",
        ".",
        "..",
        "../x",
        "/x",
        "a/b",
        "a_b",
        "a\\b",
        "-rf",
        "NUL",
        "aux.x",
        "é",
        "\udc80",
    ]
    texts += ["x" * 999, "x" * 998, safe_name("a/b")]
    names = [safe_name(text) for text in texts]
    assert len(set(names)) == len(texts)
    assert all(re.fullmatch(r"[\w~][\w.~-]{0,220}", name, re.ASCII) for name in names)
    assert safe_name("v_Add-1.x") == "v_Add-1.x"
    assert printable("é\x1b[2J\n\u202e") == r"é\x1b[2J\n\u202e"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_atomic("file", b"old")
    with pytest.raises(OSError, match="full"), replacing("file") as file:
        file.write(b"new")
        raise OSError("full")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    Path("link").symlink_to("file")
    write_atomic("link", b"new")
    assert Path("file").read_bytes() == b"new"
