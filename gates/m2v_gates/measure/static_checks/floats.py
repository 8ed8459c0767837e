"""The float behaviour that Metal has, and that Vulkan gives only to a module that asks for it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from m2v_gates.measure.static_checks.module import ModuleFacts, name_of, opcodes
from m2v_gates.measure.static_checks.subject import Inspected, StaticFault, wrong_members
from metal2vulkan.spirv.names import ExecutionMode, Op

FLOAT_MODES: Final = ("Denorm", "RoundingMode", "SignedZeroInfNanPreserve")
"""How the names of the execution modes start."""
_HALF_DENORMALS: Final = "shaderDenormPreserveFloat16"
_ARITHMETIC: Final = opcodes(
    *("FAdd", "FSub", "FMul", "FDiv", "FNegate", "FConvert", "FOrd", "FUnord"),
    *("Dot", "VectorTimes", "GroupNonUniformF"),
) | {Op.ExtInst}
_ROUNDING: Final = opcodes(
    *("FAdd", "FSub", "FMul", "FDiv", "Dot", "VectorTimesScalar", "FConvert"),
    *("ConvertSToF", "ConvertUToF", "GroupNonUniformFAdd", "GroupNonUniformFMul", "AtomicFAdd"),
) | {Op.ExtInst}
_COPIES: Final = opcodes(
    "Load", "Phi", "Select", "Bitcast", "Composite", "Constant", "SpecConstant"
)
_UNTYPED: Final = opcodes(
    "Type", "Store", "Decorate", "Name", "EntryPoint", "ExecutionMode", "Branch"
)
"""Their first operand is no result type."""
_MAY_CONTRACT: Final = re.compile(
    r"\b(?:call|fdiv|frem|[su]itofp|fpto[su]i|fptrunc|fpext|fast|contract|bfloat)\b"
)
"""What allows contraction, or may be translated to arithmetic of the translator's own."""
_TIED_WIDTHS: Final = {"all": set[int](), "32_bit_only": {16, 64}, "none": {16, 32, 64}}


def float_controls(module: ModuleFacts) -> set[str]:
    """The Vulkan property that each of the module's float controls needs."""
    named = ((name_of(ExecutionMode, mode[0]), mode) for mode in module.modes)
    return {f"shader{name}Float{mode[1]}" for name, mode in named if name.startswith(FLOAT_MODES)}


def faults(subject: Inspected) -> Iterator[StaticFault]:
    if subject.reflection is None:  # It may have been told to exclude any control.
        return
    controls = float_controls(subject.module)
    wanted = set(filter(subject.options.target.has, _wanted_controls(subject, controls)))
    yield from wrong_members("a float control", "module", controls, wanted, ())
    yield from _contraction_faults(subject)


def _wanted_controls(subject: Inspected, controls: set[str]) -> Iterator[str]:
    widths, is_precise = subject.module.widths(Op.TypeFloat), not subject.air.fast_math
    rounds = is_precise or 16 in widths or _rounds(subject.module)
    keeps_denormals = (
        16 in widths
        and subject.options.target.has(_HALF_DENORMALS)
        and _computes_in_half(subject.module, if_unsure=_HALF_DENORMALS in controls)
    )
    for bits in widths:
        if is_precise:
            yield f"shaderSignedZeroInfNanPreserveFloat{bits}"
    target = subject.options.target
    for control, is_wanted, independence, never in (
        ("shaderRoundingModeRTEFloat", rounds, target.rounding_independence, ()),
        ("shaderDenormPreserveFloat", keeps_denormals, target.denorm_independence, (32,)),
    ):
        offered = {
            w for w in widths if is_wanted and w not in never and target.has(f"{control}{w}")
        }
        # Widths that the device can only set together have a mode if all of them do.
        tied = _TIED_WIDTHS[independence] & {*widths, *never}
        yield from (f"{control}{bits}" for bits in (offered if tied <= offered else offered - tied))


def _rounds(module: ModuleFacts) -> bool:
    types = {words[0] for opcode in module.opcodes & _ROUNDING for words in module.code[opcode]}
    return any(module.scalar_of(type)[0] == "float" for type in types)


def _computes_in_half(module: ModuleFacts, if_unsure: bool) -> bool:
    """True if arithmetic gives or takes a half, and False if halves are only copied."""
    types = {id for id in module.types if module.scalar_of(id)[:2] == ("float", 16)}
    arithmetic = [words for opcode in module.opcodes & _ARITHMETIC for words in module.code[opcode]]
    if any(words[0] in types for words in arithmetic):
        return True
    typed = [words for opcode in module.opcodes - _UNTYPED for words in module.code[opcode]]
    halves = {words[1] for words in typed if len(words) > 1 and words[0] in types}
    if any(words[-1] in halves for words in arithmetic):
        return True
    others = (words for op in module.opcodes - _UNTYPED - _COPIES for words in module.code[op])
    return if_unsure and any(not halves.isdisjoint(words[1:3]) for words in others)


def _contraction_faults(subject: Inspected) -> Iterator[StaticFault]:
    """Where the AIR has only plain arithmetic with no flags, none of the module's may be fused."""
    module = subject.module
    loose = [
        opcode
        for opcode in (Op.FMul, Op.FAdd, Op.FSub)
        if any("NoContraction" not in module.decorations[w[1]] for w in module.code[opcode])
    ]
    # Shading each sample adds a half to the position, which is exact.
    state = subject.reflection and subject.reflection.fragment_state
    if loose and not (state and state.per_sample) and not subject.air.has_code(_MAY_CONTRACT):
        yield StaticFault("exact arithmetic lacks NoContraction", f"Op{name_of(Op, loose[0])}")
