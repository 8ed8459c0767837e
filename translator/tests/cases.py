"""Translates the project's graphics and texture cases, and looks inside the modules."""

import re
from collections import defaultdict

from devtools.samples import ROOT
from metal2vulkan import TransformOptions, disassemble, run_cascade


def case(name):
    return ROOT / "corpus" / f"{name}.ll"


def edited(name, old, new):
    text = case(name).read_text()
    assert old in text
    return text.replace(old, new).encode()


class Translated:
    """A validated module. `source` is a case's name, or IR text as bytes."""

    def __init__(self, source, entry, **options):
        source = case(source) if isinstance(source, str) else source
        cascade = run_cascade(source, None, TransformOptions(**options), entry=entry, isolate=False)
        translation = cascade.unwrap()
        assert cascade.validated
        self.spirv = translation.spirv
        self.reflection = translation.reflection
        self.features = set(self.reflection.required_features)
        self.text = disassemble(translation.spirv)

    def operands(self, op):
        return re.findall(rf"\bOp{op}\b ?(.*)", self.text)

    def decorated(self, decoration):
        """All the decorations of each thing that has this one."""
        found = defaultdict(set)
        for operands in self.operands("Decorate"):
            target, _, rest = operands.partition(" ")
            found[target].add(rest)
        return [group - {decoration} for group in found.values() if decoration in group]

    @property
    def modes(self):
        return {operands.split()[1] for operands in self.operands("ExecutionMode")}

    @property
    def layout(self):
        return [
            (b.kind, b.metal_index, b.descriptor.binding, b.descriptor_type, b.descriptor_count)
            for b in self.reflection.bindings
        ]
