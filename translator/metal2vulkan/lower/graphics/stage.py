"""What vertex and fragment functions have in common: variables at locations, and built-ins."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final, NamedTuple

from metal2vulkan.errors import InputError, OptionError, UnsupportedError
from metal2vulkan.ir.shader import Enabled
from metal2vulkan.ir.types import VOID, Kind, Type
from metal2vulkan.lower.context import Context
from metal2vulkan.lower.values import Data, Lowered, held_as, native
from metal2vulkan.lower.widths import COMPONENTS, narrow, widen
from metal2vulkan.meta import Argument
from metal2vulkan.reflect import Varying
from metal2vulkan.spirv.names import BuiltIn, Capability, Decoration, StorageClass
from metal2vulkan.spv.nodes import BOOL, F32, S32, U32, Node, Ty, vec

VEC4: Final = vec(F32, 4)

_ADVICE: Final = "give the function constants that decide it"
_SIGNED: Final = re.compile(r"(packed_)?(char|short|int)[234]?")


class Builtin(NamedTuple):
    number: int
    type: Ty
    capability: int | None = None


LAYERING: Final = {
    "air.render_target_array_index": Builtin(BuiltIn.Layer, U32, Capability.ShaderLayer),
    "air.viewport_array_index": Builtin(BuiltIn.ViewportIndex, U32, Capability.ShaderViewportIndex),
}
VIEW_INDEX: Final = Builtin(BuiltIn.ViewIndex, U32, Capability.MultiView)


def label(argument: Argument) -> str:
    return f"{argument.role} {argument.name}".rstrip()


def wide_type(argument: Argument, type: Type) -> Ty:
    """The type of the stage variable. LLVM's integers have no sign, so the type's name gives it."""
    ty = native(type)
    if ty is None or type.scalar.kind not in (Kind.Int, Kind.Float) or ty.bits > 32:
        raise UnsupportedError(f"unsupported type of {argument.role}", f"{argument.name}: {type}")
    return ty.like(F32 if ty.is_float else S32 if _SIGNED.fullmatch(argument.type_name) else U32)


def check_type(argument: Argument, type: Type, wide: Ty) -> None:
    """Refuses a type that does not convert to that of a built-in."""
    ty = wide_type(argument, type)
    if (ty.lanes, ty.is_float) != (wide.lanes, wide.is_float):
        raise InputError(f"wrong type for {argument.role}", f"{argument.name}: {type}")


def described(enabled: Enabled, location: int, ty: Ty) -> tuple[int, str, str, str, int, bool]:
    """The fields of a `StageVariable`, in order."""
    argument, component = enabled.argument, COMPONENTS[ty.scalar]
    return location, argument.name, argument.type_name, component, ty.lanes, enabled.optional


def slot_of(enabled: Enabled, slots: int) -> int:
    if enabled.slot is None or not 0 <= enabled.slot < slots:
        detail = f"{label(enabled.argument)} has {enabled.slot}, and there are {slots}"
        raise UnsupportedError("slot out of range", detail)
    return enabled.slot


class GraphicsInterface:
    """A stage's `Interface`. A subclass declares each output, and reads each input."""

    def __init__(self, cx: Context, model: int) -> None:
        self.cx = cx
        self.b = cx.b
        self.module = cx.module
        self.module.model = model
        self.omitted = set(cx.options.omitted_outputs)
        self.varyings: list[Varying] = []
        self._inputs = {enabled.argument.position: enabled for enabled in cx.program.inputs}
        self._writers: dict[int, Callable[[Data], None]] = {}
        self._places: dict[tuple[int, int, int], Enabled] = {}

    def read(self, enabled: Enabled, type: Type) -> Lowered | None:
        """The value of an input, or None if the stage has no such role."""
        raise NotImplementedError

    def declare(self, enabled: Enabled, type: Type) -> bool:
        """Prepares an output. False if the stage has no such role."""
        raise NotImplementedError

    def input(self, argument: Argument, type: Type) -> Lowered:
        if argument.role == "air.amplification_id":
            return self.builtin_input(VIEW_INDEX, argument, type)
        if argument.role == "air.amplification_count":
            check_type(argument, type, U32)
            return self.b.const(held_as(type), self.cx.options.amplification_count)
        value = self.read(self._inputs[argument.position], type)
        return self.cx.threads.builtin(argument, type) if value is None else value

    def declare_outputs(self) -> None:
        program = self.cx.program
        result = program.function.result
        members = result.members if result.kind is Kind.Struct else (result,) * (result is not VOID)
        if len(members) != len(program.entry.outputs):
            detail = f"{len(program.entry.outputs)} are described, and it returns {result}"
            raise InputError("the outputs do not fit the function", detail)
        for enabled in program.outputs:
            if not self.declare(enabled, members[enabled.argument.position]):
                raise UnsupportedError(f"unsupported output {enabled.argument.role}")

    def output(self, value: Data) -> None:
        several = self.cx.program.function.result.kind is Kind.Struct
        for position, write in self._writers.items():
            write(value[position] if several and isinstance(value, list) else value)

    def on_return(self, argument: Argument, write: Callable[[Data], None]) -> None:
        self._writers[argument.position] = write

    def store_on_return(self, argument: Argument, variable: Node, ty: Ty, *path: int) -> None:
        """The output goes to `variable`, or to its element at `path`, which has the type `ty`."""

        def write(value: Data) -> None:
            assert isinstance(value, Node)
            target = self.b.element(variable, ty, *map(self.b.u32, path)) if path else variable
            self.b.store(target, widen(self.b, value, ty.scalar))

        self.on_return(argument, write)

    def load(self, variable: Node, type: Type) -> Node:
        return narrow(self.b, self.b.load(variable), held_as(type).scalar)

    def claim(self, enabled: Enabled, place: tuple[int, int, int]) -> None:
        other = self._places.setdefault(place, enabled)
        if other is not enabled:
            both = f"{label(other.argument)} and {label(enabled.argument)}"
            raise UnsupportedError("shared slot", f"{both}; {_ADVICE}")

    def located(self, storage: int, enabled: Enabled, ty: Ty, place: int, index: int = 0) -> Node:
        """A variable at location `place`. It is declared even if nothing uses it."""
        self.claim(enabled, (storage, place, index))
        variable = self.module.variable(storage, ty)
        self.module.decorate(variable, Decoration.Location, place)
        self.module.kept.append(variable)
        return variable

    def varying(self, storage: int, enabled: Enabled, ty: Ty, mode: str | None) -> Node | None:
        """The variable of a varying, or None for an output that the options leave out."""
        argument, entry = enabled.argument, self.cx.program.entry
        tag = str(argument.first(argument.role) or argument.name)
        given = self.cx.options.varying_locations
        if given is None:
            members = entry.inputs if storage == StorageClass.Input else entry.outputs
            location = [m.position for m in members if m.role == argument.role].index(
                argument.position
            )
        elif tag in dict(given):
            location = dict(given)[tag]
        elif storage == StorageClass.Output:
            return None
        else:
            raise OptionError("bad option", f"varying_locations has no location for {tag}")
        self.varyings.append(
            Varying(*described(enabled, location, ty), tag=tag, interpolation=mode)
        )
        return self.located(storage, enabled, ty, location)

    def builtin(self, builtin: Builtin, storage: int = StorageClass.Input) -> Node:
        variable = self.module.builtin(builtin.number, builtin.type, storage)
        if builtin.capability is not None:
            self.module.require(builtin.capability, variable)
        return variable

    def builtin_input(self, builtin: Builtin, argument: Argument, type: Type) -> Node:
        check_type(argument, type, builtin.type)
        variable = self.builtin(builtin)
        if builtin.type is not BOOL:
            return self.load(variable, type)
        flag, ty = self.b.load(variable), held_as(type)
        return flag if ty is BOOL else self.b.select(flag, self.b.const(ty, 1), 0)

    def builtin_output(self, builtin: Builtin, enabled: Enabled, type: Type) -> Node:
        check_type(enabled.argument, type, builtin.type)
        self.claim(enabled, (StorageClass.Output, -1, builtin.number))
        variable = self.builtin(builtin, StorageClass.Output)
        self.module.kept.append(variable)
        self.store_on_return(enabled.argument, variable, builtin.type)
        return variable


def require_decided(enabled: Enabled) -> None:
    """A built-in output takes effect by being declared, which no specialization can undo."""
    if enabled.optional:
        detail = f"{label(enabled.argument)}; {_ADVICE}"
        raise UnsupportedError("built-in output enabled by function constants", detail)
