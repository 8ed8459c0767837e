"""Impeller's and SDL's shaders are valid in the primary tier, and go back to Metal."""

import re
import shutil
import subprocess

import pytest

from metal2vulkan import Tier, open_library, run_cascade


@pytest.mark.skipif(not shutil.which("spirv-cross"), reason="spirv-cross is not installed")
@pytest.mark.parametrize(("source", "functions"), [("impeller", 48), ("sdl2", 7)])
def test_spirv_cross_turns_each_module_into_msl(real, source, functions):
    entries = open_library(real(source)).entries
    assert len(entries) == functions
    for entry in entries:
        cascade = run_cascade(entry, tiers=[Tier.Primary], isolate=False)
        assert cascade.validated, entry.name
        command = ["spirv-cross", "--msl", "--msl-version", "20300", "-"]
        done = subprocess.run(command, input=cascade.unwrap().spirv, capture_output=True)
        assert done.returncode == 0, (entry.name, done.stderr)
        assert re.search(rf"^{entry.stage} \w+ main0\(", done.stdout.decode(), re.MULTILINE)
