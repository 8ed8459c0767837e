"""The option `dense_specialization_ids`."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from m2v_gates.inputs.sidecar import read_launches
from metal2vulkan import specialize_function_constants


@pytest.mark.parametrize(
    ("profile", "patched"),
    [
        ("vulkan1.3", slice(0)),
        ("vulkan1.3", slice(None, None, 2)),
        ("vulkan1.1-plain", slice(0)),
        ("vulkan1.1-plain", slice(None)),
    ],
)
@pytest.mark.parametrize(
    ("name", "entry"),
    [("scalars", "scalars"), ("vectors", "vectors"), ("defaults", "defaults")],
)
def test_constants_are_set_or_patched_by_their_meaning(
    own, translate, vulkan, name, entry, patched, profile
):
    options = {"dense_specialization_ids": True, "profile": profile}
    module = translate(own(f"constants/{name}"), entry, **options)
    for launch in read_launches(own(f"constants/{name}", ".toml").decode(), entry):
        given = list(launch.constants.items())
        spirv = module.spirv
        for item in given[patched]:  # One at a time, since a patched module can be patched again.
            spirv = specialize_function_constants(spirv, [item])
        left = dict(item for item in given if item not in given[patched])
        buffers = {slot: buffer.data for slot, buffer in launch.buffers.items()}
        size = launch.threadgroup
        after = vulkan(
            replace(module, spirv=spirv), buffers, groups=1, local_size=size, constants=left
        )
        np.testing.assert_array_equal(after[0], launch.expected[0].data)


@pytest.mark.parametrize(
    ("mode", "expected"), [(0, [65547, 65546, 65549, 65548]), (1, [11, 10, 13, 12])]
)
def test_sizes_and_conditions_have_their_ids(own, translate, vulkan, mode, expected):
    module = translate(own("constants/shared_slots"), "staged", dense_specialization_ids=True)
    reflection = module.reflection
    meanings = [(each.id, each.contract_id) for each in reflection.specialization_constants]
    assert meanings == list(enumerate([2, 65536, 65537, 65538, 65600]))
    assert {binding.specialization_id for binding in reflection.bindings} == {None, 4}
    steps = [step for each in reflection.alternatives for step in each.condition]
    assert {step.operands for step in steps if step.op == "specialization"} == {(0,)}
    launch = {"constants": {2: mode}, "threadgroup_bytes": {0: 16}, "local_size": 4}
    assert vulkan(module, {0: np.zeros(4, np.uint32)}, groups=1, **launch)[0].tolist() == expected


@pytest.mark.skipif(not shutil.which("spirv-cross"), reason="needs spirv-cross")
def test_the_ids_suit_any_glslang(own, translate, tmp_path):
    """Version 12 has 11 bits for an id. Later ones take more, so the ids are checked too."""
    module = translate(own("constants/defaults"), "defaults", dense_specialization_ids=True)
    (tmp_path / "in.spv").write_bytes(module.spirv)
    decompile = ["spirv-cross", "in.spv", "--vulkan-semantics", "--output", "k.comp"]
    subprocess.run(decompile, cwd=tmp_path, check=True)
    ids = re.findall(r"_id = (\d+)", (tmp_path / "k.comp").read_text())
    assert sorted(map(int, ids)) == list(range(7))
    subprocess.run(["glslangValidator", "-V", "k.comp"], cwd=tmp_path, check=True)
