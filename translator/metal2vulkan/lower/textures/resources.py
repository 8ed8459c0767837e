"""All the textures and samplers of an entry point, and their bindings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any, Final, NamedTuple

from metal2vulkan import contract
from metal2vulkan.emit.nodes import U32, Node, Ty, Var
from metal2vulkan.errors import InputError, UnsupportedError
from metal2vulkan.ir.values import Global, Instr, Value
from metal2vulkan.lower.context import Context
from metal2vulkan.lower.textures.calls import Call, decode
from metal2vulkan.lower.textures.handles import Descriptors, Texture
from metal2vulkan.lower.textures.sampler_state import LEVEL_ZERO_ONLY, decode_state
from metal2vulkan.memory.roots import Root, RootKind
from metal2vulkan.options import Stage
from metal2vulkan.reflect import (
    ArgumentBufferMember,
    Binding,
    BindingKind,
    Descriptor,
    SamplerState,
)
from metal2vulkan.spirv.names import Op

HANDLE_BYTES: Final = 8
_STORES: Final = {
    Stage.Vertex: "vertexPipelineStoresAndAtomics",
    Stage.Fragment: "fragmentStoresAndAtomics",
}


class TextureUse(NamedTuple):
    """One texture of a binding."""

    texture: Texture
    index: Node


class SamplerUse(NamedTuple):
    descriptors: Descriptors
    index: Node
    pixel_filter: str | None = None
    """Its filter, if it takes pixel coordinates."""
    level_zero_only: bool = False


def resources(cx: Context) -> Resources:
    if "textures" not in cx.families:
        cx.families["textures"] = Resources(cx)
    found: Resources = cx.families["textures"]
    return found


def is_absent(root: Root) -> bool:
    """A null texture or sampler. What is read through it is zero, and writes are dropped."""
    made_null = isinstance(root.source, Instr) and "get_null_" in str(root.source.detail)
    return root.kind in (RootKind.Null, RootKind.Disabled) or made_null


class Resources:
    def __init__(self, cx: Context) -> None:
        self.cx = cx
        self.b = cx.b
        self.calls: dict[Instr, Call] = {}
        self.textures: dict[Root, Texture] = {}
        self._samplers: dict[Root, Descriptors] = {}
        self._static: dict[tuple[int | None, SamplerState], Descriptors] = {}
        self._bindings: list[Binding] = []
        self._free = count(contract.FIRST_FREE_BINDING)
        self._sampler_type = cx.module.type(Op.TypeSampler)
        self._optional = {e.argument.position for e in cx.program.inputs if e.optional}
        uses = self._scan()
        for root in cx.program.pointers.roots:
            if root.kind is RootKind.Handle and root.argument is not None:
                if root.argument.role == "air.texture":
                    self._declare_texture(root, uses.get(root, []))
                elif root.argument.role == "air.sampler":
                    self._declare_sampler(root)

    def _scan(self) -> dict[Root, list[Call]]:
        program = self.cx.program
        uses: dict[Root, list[Call]] = {}
        used: set[Value] = set()
        statuses = []
        for block in program.function.blocks:
            for instr in (*block.phis, *block.body, block.end):
                used.update(instr.args)
                if call := decode(instr):
                    self.calls[instr] = call
                    for root in program.pointers.roots_of(call.texture):
                        uses.setdefault(root, []).append(call)
                elif instr.op == "extractvalue" and instr.args[0] in self.calls and instr.detail[0]:
                    statuses.append(instr)
        if used.intersection(statuses):
            raise UnsupportedError("sparse textures are not supported", "the residency is read")
        return uses

    def _place(self, root: Root, slots: int, binding_of: Callable[[int], int]) -> Descriptor:
        assert root.argument is not None
        if root.owner is not None:
            return self._added()
        if root.slot is None or root.slot + _length(root) > slots:
            detail = f"{root.argument.name} has {root.slot}, and there are {slots}"
            raise UnsupportedError("slot out of range", detail)
        return Descriptor(self.cx.options.descriptor_set, binding_of(root.slot))

    def _added(self) -> Descriptor:
        return Descriptor(self.cx.options.descriptor_set, next(self._free))

    def _reflect(self, root: Root, kind: BindingKind, found: Descriptors, **fields: Any) -> None:
        argument, parameter = root.argument, (root.owner or root).argument
        assert argument is not None and parameter is not None
        if root.owner is not None:
            offset = next(start for start, _, handle in root.owner.handles if handle is root)
            fields["argument_buffer"] = ArgumentBufferMember(root.owner.slot or 0, offset)
        self._bindings.append(
            Binding(
                kind,
                root.slot,
                found.place,
                found.kind,
                found.count,
                name=argument.name,
                param_index=parameter.position,
                type_name=argument.type_name,
                optional=parameter.position in self._optional,
                **fields,
            )
        )

    def _declare_texture(self, root: Root, uses: list[Call]) -> None:
        assert root.argument is not None
        place = self._place(root, contract.TEXTURE_SLOTS, contract.texture_binding)
        format = _option(self.cx.options.storage_formats, root)
        texture = Texture(self.b, root.argument, uses, _length(root), place, format)
        self.textures[root] = texture
        if texture.written and self.cx.program.stage in _STORES:
            self.cx.module.require(_STORES[self.cx.program.stage])
        if root.owner is not None:
            kind = BindingKind.EmbeddedArgBufferTexture
        elif _length(root) > 1:
            kind = BindingKind.TextureArray
        else:
            kind = BindingKind.StorageImage if texture.is_storage else BindingKind.Texture
        self._reflect(
            root,
            kind,
            texture.descriptors,
            texture_shape=texture.shape.name,
            access=texture.access,
            image=texture.reflected(),
        )

    def _declare_sampler(self, root: Root) -> None:
        place = self._place(root, contract.SAMPLER_SLOTS, contract.sampler_binding)
        found = Descriptors(self.b, self._sampler_type, "sampler", _length(root), place)
        self._samplers[root] = found
        self._reflect(root, BindingKind.Sampler, found)

    def static_sampler(self, state: SamplerState, number: int | None = None) -> SamplerUse:
        """Constexpr sampler `number`, or one that the translator needs. One Metal sampler can take
        several Vulkan samplers, of which the first has its binding."""
        if (number, state) not in self._static:
            first = number is not None and all(other != number for other, _ in self._static)
            if number is not None and first and number < contract.STATIC_SAMPLERS:
                binding = contract.static_sampler_binding(number)
                place = Descriptor(self.cx.options.descriptor_set, binding)
            else:
                place = self._added()
            self._static[number, state] = Descriptors(
                self.b, self._sampler_type, "sampler", 1, place
            )
            index = number if first else None
            self._bindings.append(
                Binding(BindingKind.StaticSampler, index, place, "sampler", sampler_state=state)
            )
            if state.max_anisotropy > 1:
                self.cx.module.require("samplerAnisotropy")
            if state.reduction_mode != "weighted_average":
                self.cx.module.require("samplerFilterMinmax")
        pixel_filter = state.mag_filter if state.pixel_coordinates else None
        level_zero_only = state.max_lod <= LEVEL_ZERO_ONLY and state.mipmap_mode == "nearest"
        return SamplerUse(self._static[number, state], self.b.u32(0), pixel_filter, level_zero_only)

    def _constexpr(self, variable: Global, call: Call) -> SamplerUse:
        """Vulkan wants a sampler to say whether it compares, and whether its border is integer."""
        state = decode_state(variable)
        if call.reference is None:
            state = replace(state, compare_op=None)
        modes = (state.address_mode_u, state.address_mode_v, state.address_mode_w)
        if "clamp_to_border" in modes and call.component_type and not call.component_type.is_float:
            state = replace(state, border_color=state.border_color.replace("float", "int"))
        return self.static_sampler(state, self.cx.program.static_samplers.index(variable.name))

    def _each(
        self, handle: Value, zero: Node | None, fits: Callable[[Root], bool], use: Any
    ) -> Node | None:
        """Runs `use(root, index)` on the root that `handle` has at run time. Roots that do not fit
        come from memory that held handles of several types, and are never the one."""
        cx, b = self.cx, self.b
        pointer = cx.pointer(handle)
        if any(root.kind in (RootKind.Address, RootKind.Opaque) for root in pointer.roots):
            raise UnsupportedError("bindless textures and samplers are not supported")
        if not any(fits(root) or is_absent(root) for root in pointer.roots):
            return _misfit(pointer.roots)
        index = b.resize(cx.memory.index(pointer, HANDLE_BYTES), U32)
        if len(pointer.roots) == 1:
            result: Node | None = use(pointer.roots[0], index) if fits(pointer.roots[0]) else zero
            return result
        var: Var | None = zero and b.var(zero)

        def arm(root: Root) -> None:
            value = use(root, index) if fits(root) else None
            if var and value:
                b.set(var, value)

        cx.memory.each_root(pointer, arm)
        return var and b.get(var)

    def with_texture(
        self, call: Call, ty: Ty | None, use: Callable[[TextureUse], Node | None]
    ) -> Node | None:
        """`use` gives a value of `ty`."""
        return self._each(
            call.texture,
            ty and self.cx.module.zero(ty),
            lambda root: root in self.textures and self.textures[root].type.fits(call),
            lambda root, index: use(TextureUse(self.textures[root], index)),
        )

    def with_sampler(self, call: Call, ty: Ty, use: Callable[[SamplerUse], Node]) -> Node | None:
        def is_constexpr(root: Root) -> bool:
            return root.kind is RootKind.Handle and isinstance(root.source, Global)

        def with_root(root: Root, index: Node) -> Node:
            if isinstance(root.source, Global):
                return use(self._constexpr(root.source, call))
            pixel_filter = _option(self.cx.options.pixel_samplers, root)
            return use(SamplerUse(self._samplers[root], index, pixel_filter))

        assert call.sampler is not None
        return self._each(
            call.sampler,
            self.cx.module.zero(ty),
            lambda root: root in self._samplers or is_constexpr(root),
            with_root,
        )

    def finish(self) -> list[Binding]:
        return self._bindings


def _misfit(roots: tuple[Root, ...]) -> Node:
    names = ", ".join(f"{r.argument.type_name} {r.argument.name}" for r in roots if r.argument)
    raise InputError("a texture operation's operand has the wrong type", names)


def _length(root: Root) -> int:
    return max(root.size // HANDLE_BYTES, root.argument.slots if root.argument else 1, 1)


def _option(by_slot: Any, root: Root) -> str | None:
    """What an option says for the slot of `root`. Members of argument buffers have none."""
    choice: str | None = None if root.owner else dict(by_slot).get(root.slot)
    return choice
