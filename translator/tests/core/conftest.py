import re

import pytest

from metal2vulkan import TransformOptions, disassemble
from metal2vulkan.host import pipeline
from metal2vulkan.options import Tier
from metal2vulkan.tools import spirv_val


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

    def program(self, **options):
        return pipeline.prepare(self.text, None, None, TransformOptions(**options))

    def emit(self, tier="primary", **options):
        emitted = pipeline.emit(self.program(**options), Tier(tier))
        spirv_val(emitted.spirv)
        return emitted

    def listing(self, tier="primary", **options):
        return disassemble(self.emit(tier, **options).spirv)

    def capabilities(self, tier="primary", **options):
        return set(re.findall(r"OpCapability (\w+)", self.listing(tier, **options)))


@pytest.fixture
def kernel():
    return Kernel
