"""Checks dense specialization ids, and undoes them: the other checks know the contract's alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from m2v_gates.measure.static_checks import contract
from m2v_gates.measure.static_checks.subject import Inspected, StaticFault, wrong_members
from metal2vulkan.reflect import ConditionOp, ConditionStep, FunctionConstant, ShaderReflection
from metal2vulkan.spirv import Instruction, assemble, decode_string, parse
from metal2vulkan.spirv.names import Decoration, Op

_NO_ID = -1


def faults(subject: Inspected, reflection: ShaderReflection) -> Iterator[StaticFault]:
    """The declared ids count from 0, and those of constants that the module lacks follow."""
    constants = reflection.specialization_constants
    ids = [constant.id for constant in constants]
    for each in reflection.function_constants:
        named = (*each.specialization_ids, each.defined_specialization_id)
        ids += [id for id in named if id is not None and id >= len(constants)]
    if ids != list(range(len(ids))):
        yield StaticFault("the specialization ids are not dense", " ".join(map(str, ids)))
    texts = map(decode_string, subject.module.code[Op.ModuleProcessed])
    notes = (text for text in texts if text.startswith("SpecId"))
    due = (contract.DENSE_ID_NOTE.format(each.id, each.contract_id) for each in constants)
    yield from wrong_members("a note of a contract id", "module", notes, due, ())


def with_contract_ids(spirv: bytes, reflection: ShaderReflection) -> tuple[bytes, ShaderReflection]:
    """Both as they would be without the option, if the reflection's `contract_id`s are right."""
    meant = {c.id: c.contract_id or 0 for c in reflection.specialization_constants}

    def undone(id: int, due: int = _NO_ID) -> int:
        """An id that the module lacks may stand for any that it lacks."""
        return meant.get(id, _NO_ID if due in meant.values() else due)

    def of_constant(constant: FunctionConstant) -> FunctionConstant:
        first, defined = contract.defined_id(constant.index), constant.defined_specialization_id
        lanes = enumerate(constant.specialization_ids)
        ids = tuple(undone(id, first + lane if lane else constant.index) for lane, id in lanes)
        defined = None if defined is None else undone(defined, first)
        return replace(constant, specialization_ids=ids, defined_specialization_id=defined)

    def of_step(step: ConditionStep) -> ConditionStep:
        reads_id = step.op is ConditionOp.Specialization
        return replace(step, operands=(undone(step.operands[0]),)) if reads_id else step

    module = parse(spirv)
    for n, (opcode, words) in enumerate(module.instructions):
        if opcode == Op.Decorate and words[1] == Decoration.SpecId:
            module.instructions[n] = Instruction(opcode, (*words[:2], undone(words[2]) % 2**32))
    return assemble(module), replace(
        reflection,
        specialization_constants=tuple(
            replace(c, id=meant[c.id], contract_id=None)
            for c in reflection.specialization_constants
        ),
        function_constants=tuple(map(of_constant, reflection.function_constants)),
        bindings=tuple(
            b if (id := b.specialization_id) is None else replace(b, specialization_id=undone(id))
            for b in reflection.bindings
        ),
        alternatives=tuple(
            replace(a, condition=tuple(map(of_step, a.condition))) for a in reflection.alternatives
        ),
    )
