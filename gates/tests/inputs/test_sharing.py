"""Made-up launches in which arguments share a buffer, and the faults that only they show."""

from dataclasses import replace
from pathlib import Path

import pytest

import metal2vulkan
from gates.tests.execution.test_planning import subject_of
from gates.tests.reference.kernels import COPY, kernel_text
from m2v_gates.execution import replay
from m2v_gates.execution.judging import judge
from m2v_gates.inputs.aliases import AllowedSharing
from m2v_gates.inputs.evidence import gather_here
from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.launch import Alias, Buffer, Launch
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.verdicts import Status, ValidModule, VerdictReason
from metal2vulkan import TransformOptions, spirv
from metal2vulkan.spirv.names import Decoration, Op

CASES = Path(__file__).parents[3] / "corpus" / "sharing"
STORES_IF_SAME = """%e = icmp eq ptr addrspace(1) %in, %out
br i1 %e, label %same, label %end
same:
store i32 1, @out[0]
br label %end
end:"""


def case(file, entry, **options):
    found = metal2vulkan.open_library(CASES / file).find(entry)

    def translate(options):
        return ValidModule(*metal2vulkan.translate_reflected_with_options(found, options=options))

    subject = subject_of(found.data, entry, device="strict")
    return replace(subject, options=TransformOptions(**options), translate=translate)


def aliases_tried(data, entry="k", sharing=AllowedSharing.Declared):
    evidence = gather_here(data, entry, [], {}, None, sharing=sharing)
    return [result.launch.aliases for result in evidence.results]


def without_aliased(subject):
    def translate(options):
        module = subject.translate(options)
        parsed = spirv.parse(module.spirv)
        code = [
            i
            for i in parsed.instructions
            if not (i.opcode == Op.Decorate and i.operands[1] == Decoration.Aliased)
        ]
        return replace(module, spirv=spirv.assemble(parsed._replace(instructions=code)))

    return replace(subject, translate=translate)


@pytest.mark.parametrize(
    "entry", ["same_buffer", "absent", "after_select", "after_phi", "through_memory"]
)
def test_a_translator_that_takes_buffers_to_be_distinct_is_caught(entry):
    sound = case("compared.ll", entry)
    assert judge(sound).status is Status.Match
    faulty = replace(sound, translate=lambda o: sound.translate(replace(o, distinct_buffers=True)))
    verdict = judge(faulty)
    assert verdict.status is Status.Mismatch and "(buffer 1 is buffer 0" in verdict.detail


def test_a_kernel_that_stores_only_if_two_buffers_are_one_gets_both_launches():
    tried = aliases_tried(kernel_text(STORES_IF_SAME))
    assert {} in tried and {1: Alias(0)} in tried


@pytest.mark.parametrize("entry", ["ordered", "distance"])
def test_only_pointers_into_one_buffer_have_an_order_and_a_distance(entry):
    data = case("compared.ll", entry).data
    tried = aliases_tried(data, entry)
    assert {} not in tried and {1: Alias(0, 256)} in tried and {0: Alias(1, 256)} in tried
    buffers = dict.fromkeys(range(3), Buffer.of("u32", [9]))
    with pytest.raises(Inconclusive, match="an address") as raised:
        Kernel(data, entry).run(Launch(buffers, (1, 1, 1), (1, 1, 1)))
    assert raised.value.reason is Reason.Undefined


def test_pointers_into_one_argument_relate_nothing():
    body = "%q = getelementptr i32, ptr addrspace(1) %in, i32 %id\n"
    assert Kernel(kernel_text(body + "%e = icmp eq ptr addrspace(1) %q, %in")).related == []


def test_a_pointer_from_an_argument_buffer_is_related_too():
    text = kernel_text(STORES_IF_SAME.replace("%in,", "%held,"))
    text = text.replace("entry:", "entry:\n%held = load ptr addrspace(1), ptr addrspace(1) %in")
    member = (
        '!{i32 0, i32 8, i32 0, !"int", !"held", !"air.indirect_argument", '
        '!{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read"}}'
    )
    text = text.replace(
        '!"air.read", !"air.arg_type_size", i32 4',
        f'!"air.read", !"air.struct_type_info", {member}, !"air.arg_type_size", i32 8',
    )
    assert {1000: Alias(1)} in aliases_tried(text)


@pytest.mark.parametrize(
    "subject",
    [
        case("may_alias.ll", "store_then_load"),
        case("may_alias.ll", "load_again"),
        case("in_place.ll", "swap_pairs", in_place=True),
    ],
    ids=lambda subject: subject.id,
)
def test_variables_that_may_overlap_must_be_aliased(subject):
    assert judge(subject).status is Status.Match
    verdict = judge(without_aliased(subject))
    assert verdict.reason is VerdictReason.DataRace and "both are Aliased" in verdict.detail


def test_a_host_keeps_its_promises():
    assert not any(aliases_tried(case("in_place.ll", "swap_pairs").data, "swap_pairs"))
    assert not any(aliases_tried(kernel_text(COPY), sharing=AllowedSharing.Never))
    assert judge(case("compared.ll", "absent", distinct_buffers=True)).status is Status.Match


def test_a_launch_that_races_in_place_is_dropped():
    body = "%n = add i32 %id, 1\n%v = load i32, @in[%n]\nstore i32 %v, @out[%id]"
    assert not any(aliases_tried(kernel_text(body)))


def test_so_is_one_whose_race_is_hidden_by_chance():
    body = """%n = add i32 %id, 1\n%v = load i32, @in[%n]\n%rare = icmp eq i32 %v, 12345
%r = select i1 %rare, i32 0, i32 %id\nstore i32 %r, @out[%id]"""
    assert not any(aliases_tried(kernel_text(body)))


def test_two_inputs_of_a_real_kernel_are_one_buffer_in_one_launch(real):
    entry = metal2vulkan.open_library(real("mlx")).find("vv_Addfloat32")
    assert list(filter(None, aliases_tried(entry.data, entry.name))) == [{1: Alias(0)}]
    assert {2: Alias(0)} in aliases_tried(entry.data, entry.name, AllowedSharing.InPlace)


def test_a_fragment_function_gets_shared_buffers_too_and_a_bundle_keeps_them(tmp_path):
    settings = {"device": "cpu", "export": tmp_path}
    sound = replace(case("fragment.ll", "tinted"), stage="fragment", settings=settings)
    assert judge(sound).status is Status.Match
    assert replay.main(["--device", "cpu"], tmp_path) == 0
    faulty = replace(sound, translate=lambda o: sound.translate(replace(o, distinct_buffers=True)))
    verdict = judge(faulty)
    assert verdict.status is Status.Mismatch and "(buffer 1 is buffer 0" in verdict.detail
