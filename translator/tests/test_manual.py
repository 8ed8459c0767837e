"""Runs the examples of the command's and the API's pages, and checks that they are complete."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import metal2vulkan
from devtools.generate_supported import PAGE, page
from devtools.samples import ROOT
from metal2vulkan import env_vars
from metal2vulkan.files import safe_name
from translator.tests.programs import command

COMMANDS = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
HOSTS = (ROOT / "docs/hosts.md").read_text(encoding="utf-8")
COMPAT = (ROOT / "docs/compat.md").read_text(encoding="utf-8")
API = (ROOT / "docs/python-api.md").read_text(encoding="utf-8")


def blocks(text, language):
    found = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    shutil.copy(ROOT / "docs/examples/scale.ll", tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)


@pytest.mark.parametrize(
    "block", blocks(COMMANDS + COMPAT, "console") + blocks(HOSTS, "console")[:1]
)
def test_commands_print_what_the_page_shows(block):
    for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
        printed = subprocess.check_output(line, shell=True, stderr=subprocess.STDOUT, text=True)
        assert re.fullmatch(re.escape(shown).replace(r"\.\.\.", ".*"), printed), printed


def test_the_python_examples_run(capsys):
    exec("\n".join(blocks(API, "python")), {})
    assert "this is Metal source; compile it first" in capsys.readouterr().out


def test_the_pages_name_every_flag_variable_and_public_name():
    flags = re.findall(r"--[a-z][\w-]+", command("--help").stdout)
    names = [*flags, *(variable.name for variable in env_vars.REGISTRY), safe_name("a/b")]
    assert [name for name in names if name not in COMMANDS] == []
    assert [name for name in metal2vulkan.__all__ if f"`{name}" not in API] == []


def test_the_list_of_supported_air_is_current():
    assert PAGE.read_text("utf-8") == page(), "run python -m devtools.generate_supported"
