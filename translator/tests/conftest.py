import re
from pathlib import Path

import pytest

from devtools.samples import kernels
from metal2vulkan import TransformOptions, disassemble
from metal2vulkan.host import pipeline
from metal2vulkan.host.observer import Observer
from metal2vulkan.options import Tier
from metal2vulkan.tools import spirv_val

VERIFYING = Observer(verify=True)


class Kernel:
    """A kernel `k` with i32 buffers `%b0`... and its grid position `%i`."""

    def __init__(self, body, buffers=2, outside="", space=1):
        params = [f'ptr addrspace({space}) "air-buffer-no-alias" %b{n}' for n in range(buffers)]
        nodes = [
            f'!{{i32 {n}, !"air.buffer", !"air.location_index", i32 {n}, i32 1, !"air.read_write"}}'
            for n in range(buffers)
        ]
        nodes.append(f'!{{i32 {buffers}, !"air.thread_position_in_grid"}}')
        self.text = (
            f"{outside}\ndefine void @k({', '.join(params)}, i32 %i) {{\nentry:\n{body}\n}}\n"
            f"!air.kernel = !{{!0}}\n!0 = !{{ptr @k, !{{}}, !{{{', '.join(nodes)}}}}}\n"
        )

    def read(self):
        """The function as the reader gives it, before any pass."""
        module = pipeline.read_module(self.text)
        return module.read(module.entries[0]).function

    def program(self, **options):
        return pipeline.prepare(self.text, None, None, TransformOptions(**options), VERIFYING)

    def emit(self, tier="primary", **options):
        program = self.program(**options)
        emitted = pipeline.emit(program, Tier(tier), VERIFYING)
        spirv_val(emitted.spirv, environment=program.options.target.environment)
        return emitted

    def listing(self, tier="primary", **options):
        return disassemble(self.emit(tier, **options).spirv)

    def capabilities(self, tier="primary", **options):
        return set(re.findall(r"OpCapability (\w+)", self.listing(tier, **options)))


@pytest.fixture
def kernel():
    return Kernel


@pytest.fixture(autouse=True)
def verified_in_own_folder(tmp_path, monkeypatch):
    """Every translation, in any process, is verified after each pass."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("METAL2VULKAN_VERIFY", "1")
    monkeypatch.setenv("METAL2VULKAN_REPRO_DIR", str(tmp_path / "repros"))


@pytest.fixture
def shader(verified_in_own_folder):
    path = Path("scale.ll")
    path.write_text(kernels("scale"))
    return path
