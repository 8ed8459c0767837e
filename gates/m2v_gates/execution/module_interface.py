"""What an outside translator's module declares: its resources, inputs, constants and features."""

from __future__ import annotations

from collections import defaultdict
from typing import Final, NamedTuple

from m2v_gates.execution.capabilities import EXTENSIONS, FEATURES
from m2v_gates.runner.facts import RECONVERGENCE
from metal2vulkan import spirv
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.spirv.names import Capability, Decoration, ExecutionMode, Op, StorageClass

_SUBGROUP_CAPABILITIES: Final = range(
    Capability.GroupNonUniform, Capability.GroupNonUniformQuad + 1
)
_FEATURES: Final = {getattr(Capability, name): need for name, need in FEATURES.items()}
_EXTENSIONS: Final = {getattr(Capability, name): need for name, need in EXTENSIONS.items()}
_MODES: Final = {getattr(ExecutionMode, name): need for name, need in RECONVERGENCE.items()}
_INTEGERS: Final = {8: "uchar", 16: "ushort", 32: "uint", 64: "ulong"}
_COMPARING: Final = frozenset(code for name, code in vars(Op).items() if "Dref" in name)
_STORAGE_IMAGE: Final = 2
"""The `Sampled` operand of an image type that is used without a sampler."""


def outside_contract(why: str) -> UnsupportedError:
    return UnsupportedError("outside the module contract", why)


class DeclaredImage(NamedTuple):
    """An `OpTypeImage`."""

    component: str
    dim: int
    depth: bool
    arrayed: bool
    multisampled: bool
    is_storage: bool


class DeclaredResource(NamedTuple):
    """A descriptor binding."""

    set: int
    binding: int
    opcode: int
    """Of the type of one descriptor: a struct, an image or a sampler."""
    length: int
    image: DeclaredImage | None

    @property
    def place(self) -> dict[str, int]:
        return {"set": self.set, "binding": self.binding}


class ModuleInterface:
    """Reads a valid module. Raises `UnsupportedError` for what only a reflection could explain."""

    def __init__(self, module: bytes) -> None:
        self.constants: dict[int, tuple[str, int]] = {}
        """The Metal type and the size, by specialization id."""
        self.resources: dict[tuple[int, int], DeclaredResource] = {}
        """By set and binding. Of several views of one binding, the first."""
        self.inputs: dict[int, str] = {}
        """The component of the input at each location."""
        self.comparing: set[int] = set()
        """The bindings of the samplers that compare depth."""
        self.on_integers: set[int] = set()
        """The bindings of the samplers that sample an integer image."""
        self.features: set[str] = set()
        self.extensions: set[str] = set()
        self.has_subgroups = False
        self._decorations: dict[int, dict[int, int]] = defaultdict(dict)
        self._types: dict[int, tuple[int, ...]] = {}
        self._numbers: dict[int, int] = {}
        self._origins: dict[int, DeclaredResource] = {}
        """The resource behind each pointer and handle. Of a sampled image, it is the sampler."""
        for opcode, words in spirv.parse(module).instructions:
            self._read(opcode, words)

    def _read(self, opcode: int, words: tuple[int, ...]) -> None:
        match opcode:
            case Op.Capability:
                self.has_subgroups |= words[0] in _SUBGROUP_CAPABILITIES
                self.features.update(filter(None, [_FEATURES.get(words[0])]))
                self.extensions.update(filter(None, [_EXTENSIONS.get(words[0])]))
            case Op.ExecutionMode if words[1] == ExecutionMode.DenormPreserve:
                self.features.add(f"shaderDenormPreserveFloat{words[2]}")
            case Op.ExecutionMode if words[1] in _MODES:
                feature, extension = _MODES[words[1]]
                self.features.add(feature)
                self.extensions.add(extension)
            case Op.ImageFetch | Op.ImageRead:
                self.features.add("robustImageAccess")  # The contract has hosts enable it.
            case Op.Decorate if len(words) == 3:
                self._decorations[words[0]][words[1]] = words[2]
            case _ if Op.TypeBool <= opcode <= Op.TypePointer:
                self._types[words[0]] = opcode, *words[1:]
            case Op.Constant:
                self._numbers[words[1]] = words[2]
            case Op.SpecConstant | Op.SpecConstantTrue | Op.SpecConstantFalse:
                if (number := self._decorations[words[1]].get(Decoration.SpecId)) is not None:
                    self.constants[number] = self._scalar(words[0])
            case Op.Variable:
                self._declare(self._types[words[0]][2], *words[1:3])
            case Op.Load | Op.AccessChain | Op.CopyObject if words[2] in self._origins:
                self._origins[words[1]] = self._origins[words[2]]
            case Op.SampledImage if words[3] in self._origins:
                sampler = self._origins[words[1]] = self._origins[words[3]]
                if self._image(self._types[words[0]][1]).component != "float":
                    self.on_integers.add(sampler.binding)
            case _ if opcode in _COMPARING:
                if words[2] not in self._origins:
                    raise outside_contract("it cannot be told which of its samplers compares")
                self.comparing.add(self._origins[words[2]].binding)

    def _declare(self, type: int, variable: int, storage: int) -> None:
        decorations = self._decorations[variable]
        if storage == StorageClass.PushConstant:
            raise outside_contract("it has push constants")
        if storage == StorageClass.Input and Decoration.Location in decorations:
            self.inputs[decorations[Decoration.Location]] = self._component(type)
        if Decoration.Binding not in decorations:
            return
        place, length = (decorations[Decoration.DescriptorSet], decorations[Decoration.Binding]), 1
        if self._types[type][0] == Op.TypeArray and self._types[type][2] in self._numbers:
            type, length = self._types[type][1], self._numbers[self._types[type][2]]
        opcode = self._types.get(type, (Op.Nop,))[0]
        image = self._image(type) if opcode == Op.TypeImage else None
        resource = DeclaredResource(*place, opcode, length, image)
        self._origins[variable] = self.resources.setdefault(place, resource)

    def _scalar(self, type: int) -> tuple[str, int]:
        match self._types[type]:
            case Op.TypeInt, bits, *_:
                return _INTEGERS[bits], bits // 8
            case Op.TypeFloat, bits, *_:
                return "half" if bits == 16 else "float", bits // 8
        return "bool", 4

    def _component(self, type: int) -> str:
        match self._types[type]:
            case Op.TypeInt, _, is_signed:
                return "sint" if is_signed else "uint"
            case Op.TypeVector, lane, _:
                return self._component(lane)
        return "float"

    def _image(self, type: int) -> DeclaredImage:
        _, texel, dim, depth, arrayed, multisampled, sampled, *_ = self._types[type]
        traits = depth == 1, bool(arrayed), bool(multisampled), sampled == _STORAGE_IMAGE
        return DeclaredImage(self._component(texel), dim, *traits)
