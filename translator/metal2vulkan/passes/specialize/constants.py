"""Gives function constants their values."""

from __future__ import annotations

from typing import Final

from metal2vulkan.errors import OptionError, UnsupportedError
from metal2vulkan.ir.intrinsics.table import IS_DEFINED
from metal2vulkan.ir.ops import Call, Instr, IsDefined, SpecConstant, Store
from metal2vulkan.ir.shader import Shader
from metal2vulkan.ir.types import I1, Kind, Type
from metal2vulkan.ir.values import Const, Global, Value
from metal2vulkan.meta import ConstantDeclaration
from metal2vulkan.options import ConstantValue, TransformOptions
from metal2vulkan.spirv.scalars import scalar_bits

_SCALARS: Final = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}


def bind_constants(shader: Shader, options: TransformOptions) -> None:
    """Stores each function constant into its global, before anything else runs.

        %v = load @n.INIT      ->     store 5, @n.INIT          (if it is baked)
                                      %m = specconstant 1       (if it is not)
                                      store %m, @m.INIT
                                      %v = load @n.INIT

    A call that asks whether a constant is defined becomes true if the constant is given, false if
    `zero_constants` bakes it, and else a question for the host.
    """
    function, declared = shader.function, shader.constants
    for type in (variable.content for variable in declared):
        in_bytes = type is I1 or type.scalar.bits in (8, 16, 32, 64)
        if not in_bytes or type.wide or type.holds_pointer:
            raise UnsupportedError("function constant of an unsupported type", type.name)
    baked, given = baked_constants(shader, options), dict(options.constants)
    first: list[Instr] = []
    for variable, constant in declared.items():
        type = variable.content
        if (value := baked.get(variable)) is None:
            value = SpecConstant(type, constant.number)
            value.name = constant.name
            first.append(value)
        first.append(Store(value, variable, type.align))
    function.blocks[0].body[:0] = first
    answers: dict[Value, Value] = {}
    for block in function.blocks:
        for position, instr in enumerate(block.body):
            if isinstance(instr, Call) and instr.callee.intrinsic.name == IS_DEFINED:
                subject = instr.args[0]
                if not isinstance(subject, Global) or subject not in declared:
                    continue  # Lowering refuses it.
                if subject in baked:
                    answers[instr] = Const(I1, int(declared[subject].number in given))
                else:
                    answers[instr] = block.body[position] = IsDefined(declared[subject].number)
                    block.body[position].name = instr.name
    function.replace(answers)


def baked_constants(shader: Shader, options: TransformOptions) -> dict[Global, Value]:
    """The value of each function constant that is baked, by the global through which it arrives."""
    given = dict(options.constants)
    baked: dict[Global, Value] = {}
    for variable, constant in shader.constants.items():
        if constant.number in given or options.zero_constants:
            type = variable.content
            baked[variable] = _encode(constant, type, given.get(constant.number, bytes(type.size)))
    return baked


def _encode(constant: ConstantDeclaration, type: Type, value: ConstantValue) -> Const:
    """The value that a host gave, as a constant of `type`."""
    scalar = type.scalar
    name = "bool" if constant.type_name.startswith("bool") else scalar.name
    try:
        if isinstance(value, bytes):
            if len(value) not in (type.size, scalar.size * type.count):
                raise ValueError(f"it has {type.size} bytes")
            starts = range(0, scalar.size * type.count, scalar.size)
            lanes = [int.from_bytes(value[at : at + scalar.size], "little") for at in starts]
        else:
            numbers = value if isinstance(value, tuple) else (value,)
            if len(numbers) != type.count:
                raise ValueError(f"it has {type.count} lanes")
            lanes = [scalar_bits(number, _SCALARS.get(name, name)) for number in numbers]
    except (ValueError, OverflowError) as error:
        what = f"{constant.number} ({constant.type_name} {constant.name})"
        raise OptionError("bad function constant", f"{value!r} for {what}: {error}") from None
    if name == "bool":
        lanes = [int(lane != 0) for lane in lanes]
    if type.kind is Kind.Vector:
        return Const(type, tuple(Const(scalar, lane) for lane in lanes))
    return Const(type, lanes[0])
