"""Faults that validate, and that a CPU driver would run correctly."""

from dataclasses import replace

import pytest

from m2v_gates.measure.static_checks import static_faults
from metal2vulkan import spirv, tools, translate_sanitized_native_reflected
from metal2vulkan.options import Stage
from metal2vulkan.reflect import Descriptor, PushConstant
from metal2vulkan.spirv.names import Decoration, Op

BYTE_AND_WORD = """add i32 %x, 1
  %byte = getelementptr inbounds i8, ptr addrspace(1) %out, i64 1001
  store i8 1, ptr addrspace(1) %byte, align 1"""


@pytest.fixture
def translated(project):
    """A kernel that writes buffer 1 through two views."""
    return translate_sanitized_native_reflected(project.kernel("k", BYTE_AND_WORD))


def test_a_sound_module_has_no_fault(translated):
    assert list(static_faults(*translated)) == []


def test_one_view_that_is_not_aliased(translated):
    module = spirv.parse(translated[0])
    module.instructions.remove(
        next(
            each
            for each in reversed(module.instructions)
            if each.opcode == Op.Decorate and each.operands[1] == Decoration.Aliased
        )
    )
    tools.spirv_val(broken := spirv.assemble(module))
    assert list(static_faults(broken, translated[1])) == [
        ("a view of a written binding is not Aliased", "set 0 binding 1")
    ]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"descriptor": Descriptor(0, 0)}, "two resources share a binding"),
        ({"descriptor": Descriptor(1, 1)}, "set 0 binding 1 is in the module only"),
        ({"descriptor": Descriptor(0, 9)}, "set 0 binding 9 is in the reflection only"),
        ({"descriptor_type": "sampler"}, "reflected as ('sampler', 1)"),
        ({"descriptor_count": 2}, "reflected as ('storage_buffer', 2)"),
        ({"access": "read"}, "reflected as read-only"),
    ],
)
def test_a_wrongly_reflected_binding(translated, change, complaint):
    module, reflection = translated
    first, second = reflection.bindings
    wrong = replace(reflection, bindings=(first, replace(second, **change)))
    assert any(complaint in ": ".join(fault) for fault in static_faults(module, wrong))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"stage": Stage.Vertex}, "not one vertex main"),
        ({"local_size": (32, 1, 1)}, "64 on axis 0"),
        ({"specialization_constants": ()}, "id 65536 is in the module only"),
        ({"required_features": ()}, "storageBuffer8BitAccess"),
        ({"push_constants": (PushConstant("p", 0, 4),)}, "push constants are in the reflection"),
    ],
)
def test_a_wrongly_reflected_interface(translated, change, complaint):
    module, reflection = translated
    faults = static_faults(module, replace(reflection, **change))
    assert any(complaint in detail for _, detail in faults)


def test_a_static_fault_makes_the_case_invalid(project):
    project.plant("emitted = emitted._replace(reflection=replace(emitted.reflection, bindings=()))")
    (group,) = project.gates("rate").report["failure_groups"]
    assert (group["outcome"], group["count"]) == ("invalid", 3)
