import dataclasses

import numpy as np
import pytest

from m2v_gates.runner import (
    ArgumentError,
    DeviceLimitError,
    Launch,
    NoDeviceError,
    Pointer,
    check_kernel,
    list_devices,
    open_device,
    run_kernel,
)
from metal2vulkan.tensors import NULL_SHAPE, pack_shape


def buffer(index, name=None, in_set=0, **more):
    place = {"set": in_set, "binding": index}
    return {"kind": "Buffer", "metal_index": index, "name": name, "descriptor": place} | more


def table(kind, binding):
    return {"kind": kind, "metal_index": None, "descriptor": {"set": 0, "binding": binding}}


def spec(number, size=4, default=0):
    return {"id": number, "size": size, "default": default}


def constant(index, name, type_name, lanes=1, baked=False):
    defined = 131072 + 4 * index
    return {
        "index": index,
        "name": name,
        "type_name": type_name,
        "baked": baked,
        "specialization_ids": [index, *range(defined + 1, defined + lanes)],
        "defined_specialization_id": defined,
    }


def kernel(*bindings, specs=(), **more):
    declared = [*map(spec, (65536, 65537, 65538)), *specs]
    base = {"stage": "kernel", "bindings": bindings, "local_size": [4, 1, 1]}
    return base | {"specialization_constants": declared} | more


def run(device, spirv, reflection, timed_repeats=0, **launch):
    result = run_kernel(
        spirv, reflection, Launch(**launch), device=device, timed_repeats=timed_repeats
    )
    assert result.messages == ()
    return result


DOUBLE = """
layout(set = SET, binding = 0) buffer A { float a[]; };
layout(set = SET, binding = 3) buffer B { float b[]; };
void main() { b[gl_GlobalInvocationID.x] = 2 * a[gl_GlobalInvocationID.x]; }
"""
PLAIN = kernel(buffer(0, "a"), buffer(3, "b"))


@pytest.fixture
def double(glsl):
    return glsl(DOUBLE.replace("SET", "0"))


@pytest.mark.parametrize("in_set", [0, 2])
def test_arrays_go_in_and_new_ones_come_out(device, glsl, in_set):
    a, b = np.arange(16, dtype="f4")[::2], np.zeros((2, 4), "f4")
    reflection = kernel(buffer(0, "a", in_set), buffer(3, "b", in_set))
    spirv = glsl(DOUBLE.replace("SET", str(in_set)))
    result = run(device, spirv, reflection, buffers={0: a, "b": b}, groups=2)
    assert result.buffers["b"].tolist() == (2 * a).reshape(2, 4).tolist()
    assert not b.any()
    assert result.overruns == ()


def test_an_array_given_twice_is_one_buffer(device, double):
    a = np.arange(6, dtype="f4")
    result = run(device, double, PLAIN, buffers={0: a, 3: a}, threads=6, local_size=3)
    assert result.buffers[0].tolist() == (2 * a).tolist()


def test_a_write_into_the_padding_is_reported(device, double):
    buffers = {0: np.ones(4, "f4"), 3: np.zeros(3, "f4")}
    assert run(device, double, PLAIN, buffers=buffers, groups=1).overruns == (3,)


def test_an_empty_grid_runs_nothing(device, double):
    buffers = {0: np.ones(4, "f4"), 3: np.zeros(4, "f4")}
    assert not run(device, double, PLAIN, buffers=buffers, threads=0).buffers[3].any()


def test_an_optional_buffer_gets_a_dummy(device, double):
    reflection = kernel(buffer(0, optional=True), buffer(3))
    result = run(device, double, reflection, buffers={3: np.ones(4, "f4")}, groups=1)
    assert result.buffers[3].tolist() == [0] * 4


def test_timed_repeats_leave_the_result_of_one_run(device, double):
    a = np.ones(4, "f4")
    result = run(device, double, PLAIN, timed_repeats=3, buffers={0: a, 3: a}, groups=1)
    assert result.buffers[3].tolist() == [2] * 4
    assert len(result.seconds) == 3
    assert min(result.seconds) > 0


def test_an_aligned_offset_moves_the_range(device, double):
    buffers = {0: np.arange(8, dtype="f4"), 3: np.zeros(4, "f4")}
    result = run(device, double, PLAIN, buffers=buffers, offsets={0: 16}, groups=1)
    assert result.buffers[3].tolist() == [8, 10, 12, 14]
    with pytest.raises(ArgumentError, match="translate with buffer_offsets"):
        run(device, double, PLAIN, buffers=buffers, offsets={0: 4}, groups=1)


def test_the_offset_table(device, glsl):
    spirv = glsl("""
        layout(binding = 5) buffer A { uint a[]; };
        layout(binding = 257) buffer T { uint offsets[]; };
        void main() { a[offsets[5] / 4] = 7; }""")
    reflection = kernel(buffer(5), table("OffsetTable", 257))
    result = run(
        device, spirv, reflection, buffers={5: np.zeros(3, "u4")}, offsets={5: 4}, groups=1
    )
    assert result.buffers[5].tolist() == [0, 7, 0]


def test_the_address_table_and_pointers_in_an_argument_buffer(device, glsl):
    spirv = glsl("""
        layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint w[]; };
        layout(buffer_reference) buffer Arguments { uint64_t scale; Words target; };
        layout(binding = 256) buffer T { Arguments addresses[3]; };
        void main() { addresses[2].target.w[0] = uint(addresses[2].scale); }""")
    result = run(
        device,
        spirv,
        kernel(buffer(2, descriptor=None), table("AddressTable", 256)),
        buffers={2: np.array([9, 0], "u8"), "heap": np.zeros(3, "u4")},
        pointers=[Pointer(2, 8, "heap", 4)],
        groups=1,
    )
    assert result.buffers["heap"].tolist() == [0, 9, 0]
    assert result.buffers[2].tolist() == [9, 0]


CONSTANTS = kernel(
    buffer(0),
    {"kind": "ThreadgroupBuffer", "metal_index": 1, "specialization_id": 65601},
    specs=[*map(spec, (0, 1, 131072, 131076, 131077, 131084)), spec(2, 2), spec(65601, 4, 1024)],
    function_constants=[
        constant(0, "flag", "bool"),
        constant(1, "pair", "int2", lanes=2),
        constant(2, "gain", "half"),
        constant(3, "unset", "int"),
        constant(4, "gone", "int", baked=True),
    ],
)


@pytest.mark.parametrize(
    "constants",
    [
        {0: True, "pair": (-3, 4), 2: 1.5},
        {0: b"\1", 1: np.array([-3, 4], "i4").tobytes(), 2: np.float16(1.5).tobytes()},
    ],
)
def test_specialization_constants(device, glsl, constants):
    spirv = glsl("""
        layout(constant_id = 0) const bool flag = false;
        layout(constant_id = 131072) const bool has_flag = false;
        layout(constant_id = 131084) const bool has_unset = false;
        layout(constant_id = 1) const int x = 0;
        layout(constant_id = 131077) const int y = 0;
        layout(constant_id = 2) const float16_t gain = 0.0hf;
        layout(constant_id = 65601) const uint bytes = 1024;
        layout(binding = 0) buffer A { float a[8]; };
        void main() {
            a = float[](float(flag), float(has_flag), float(has_unset), x, y, gain, bytes,
                        gl_NumWorkGroups.y);
        }""")
    result = run(
        device,
        spirv,
        CONSTANTS,
        buffers={0: np.zeros(8, "f4")},
        constants=constants,
        threadgroup_bytes={1: 20},
        groups=(1, 5),
    )
    assert result.buffers[0].tolist() == [1, 1, 0, -3, 4, 1.5, 32, 5]


def test_the_required_subgroup_size(device, glsl):
    spirv = glsl("layout(binding = 0) buffer A { uint a; }; void main() { a = gl_SubgroupSize; }")
    lanes = device.facts.limit("maxSubgroupSize")
    reflection = kernel(buffer(0), subgroup_size=lanes, simd_mode="native")
    result = run(device, spirv, reflection, buffers={0: np.zeros(1, "u4")}, groups=1, local_size=32)
    assert result.buffers[0].tolist() == [lanes]


def test_the_validation_layer_reports_a_planted_error(device, glsl):
    spirv = glsl("""
        layout(binding = 0) buffer A { uint a; };
        layout(push_constant) uniform P { uint p; };
        void main() { a = p; }""")
    launch = Launch({0: np.zeros(1, "u4")}, groups=1)
    messages = run_kernel(spirv, kernel(buffer(0)), launch, device=device).messages
    assert any("push constant" in message.lower() for message in messages)


ONE = np.zeros(4, "f4")
GOOD = Launch({0: ONE, 3: ONE}, groups=1)


@pytest.mark.parametrize(
    ("reflection", "change", "message"),
    [
        ({"required_features": ["shaderInt64", "timeTravel"]}, {}, "lacks timeTravel$"),
        ({"required_extensions": ["VK_XYZ_none"]}, {}, "lacks VK_XYZ_none"),
        ({"subgroup_size": 256, "simd_mode": "native"}, {}, "256 lanes.*simd=emulate"),
        ({"subgroup_size": 256, "simd_mode": "cluster32"}, {}, "at least 256 lanes"),
        ({"threadgroup_memory": {"fixed": 8, "per_thread": 1 << 20}}, {}, "is 4194312, but"),
        ({}, {"local_size": (64, 64)}, "maxComputeWorkGroupInvocations"),
        ({}, {"groups": (1, 1 << 20)}, "group count in y"),
    ],
)
def test_what_the_device_lacks_is_named(device, reflection, change, message):
    with pytest.raises(DeviceLimitError, match=message):
        check_kernel(device.facts, PLAIN | reflection, dataclasses.replace(GOOD, **change))


@pytest.mark.parametrize(
    ("reflection", "change", "message"),
    [
        (PLAIN, {"buffers": {0: ONE}}, r"nothing was given for Buffer 3 \(b\)"),
        (PLAIN, {"buffers": {0: ONE, 3: ONE, "c": ONE}}, "no buffer is named 'c'"),
        (PLAIN, {"buffers": {0: ONE, 3: ONE, "b": ONE}}, "both by index and by name"),
        (PLAIN, {"buffers": {0: [1.0], 3: ONE}}, "must be a NumPy array"),
        (PLAIN, {"buffers": {0: ONE.astype(">f4"), 3: ONE}}, "byte order"),
        (PLAIN, {"groups": None}, "either groups or threads"),
        (PLAIN, {"threads": 4}, "either groups or threads"),
        (PLAIN, {"groups": (1, -1)}, "groups must be"),
        (PLAIN, {"groups": 1.5}, "groups must be"),
        (PLAIN, {"local_size": 0}, "local_size must be"),
        (PLAIN, {"groups": None, "threads": 5}, "translate with dispatch_threads"),
        (PLAIN, {"offsets": {0: 32}}, "offset 32"),
        (PLAIN, {"pointers": [Pointer(0, 12, 3)]}, "outside its buffer"),
        (PLAIN, {"pointers": [Pointer(0, 0, 9)]}, "was not given"),
        (PLAIN, {"threadgroup_bytes": {"tile": 16}}, "no threadgroup buffer"),
        (PLAIN | {"max_threads_per_threadgroup": 2}, {}, "allows 2 threads"),
        (PLAIN | {"specialization_constants": []}, {"local_size": 2}, "is fixed"),
        (PLAIN | {"stage": "vertex"}, {}, "not a kernel"),
        (PLAIN | {"reflection_version": 99}, {}, "needs a newer"),
        ("{}", {}, "must be a ShaderReflection"),
        (kernel(buffer(0, declared_size=32)), {}, "needs 32 bytes, not 16"),
        (CONSTANTS, {"constants": {9: 1}}, "no function constant 9"),
        (CONSTANTS, {"constants": {"gone": 1}}, "was baked"),
        (CONSTANTS, {"constants": {"pair": 1}}, "is a int2"),
        (CONSTANTS, {"constants": {"pair": (1, 1 << 32)}}, "is a int2"),
        (CONSTANTS, {"constants": {"flag": 2}}, "is a bool"),
    ],
)
def test_arguments_that_do_not_fit_are_named(device, reflection, change, message):
    with pytest.raises(ArgumentError, match=message):
        check_kernel(device.facts, reflection, dataclasses.replace(GOOD, **change))


def test_a_module_that_is_not_spirv(device):
    with pytest.raises(ArgumentError, match="not SPIR-V"):
        run_kernel(b"BC\xc0\xde", PLAIN, GOOD, device=device)


def test_a_binding_that_nothing_fills(device, double):
    texture = {"kind": "Texture", "metal_index": 0, "descriptor": {"set": 0, "binding": 32}}
    image = {"view_type": "2d", "multisampled": False, "format": None, "component": "float"}
    texture |= {"descriptor_count": 1, "image": image | {"level_views": 1}}
    with pytest.raises(ArgumentError, match="nothing was given for Texture 0"):
        run_kernel(double, kernel(buffer(0), buffer(3), texture), GOOD, device=device)


def test_choosing_a_device():
    device = open_device("cpu")
    assert device.facts in list_devices()
    assert open_device("Lavapipe") is open_device(device.facts.index) is device
    with pytest.raises(NoDeviceError, match=r"matches 'abacus'.*llvmpipe"):
        open_device("abacus")


def test_kept_pipelines_are_told_apart_by_their_constants(device, glsl):
    spirv = glsl("""
        layout(constant_id = 1) const int x = 0;
        layout(binding = 0) buffer A { int a; };
        void main() { a = x; }""")
    for x in (*range(18), 17, 0):
        launch = {"buffers": {0: np.zeros(1, "i4")}, "constants": {"pair": (x, 0)}, "groups": 1}
        assert run(device, spirv, CONSTANTS, **launch).buffers[0] == x


def test_a_tensor_gets_the_given_shape_or_that_of_its_array(device, glsl):
    spirv = glsl("""
        layout(binding = 0) buffer Out { uint64_t words[]; };
        layout(binding = 225) buffer Shape { uint64_t shape[]; };
        void main() { words[gl_GlobalInvocationID.x] = shape[gl_GlobalInvocationID.x]; }""")
    shape = table("TensorShape", 225) | {"metal_index": 1}
    reflection = kernel(buffer(0), buffer(1, "t"), shape, required_features=["shaderInt64"])

    def words(tensor, **more):
        launch = Launch({0: np.ones(6, np.uint64), **tensor}, groups=1, local_size=6, **more)
        return run_kernel(spirv, reflection, launch, device=device).buffers[0].tolist()

    tensor = {"t": np.zeros((3, 5), np.float32)}
    assert words(tensor) == [1, 0, 5, 1, 3, 5]
    assert words(tensor, tensor_shapes={"t": pack_shape((2, 2), (1, 7))}) == [1, 0, 2, 1, 2, 7]
    assert words({}, tensor_shapes={1: NULL_SHAPE}) == [0] * 6
    for wrong, message in (({1: (5, 3)}, "result of pack_shape"), ({"u": b""}, "no tensor is")):
        with pytest.raises(ArgumentError, match=message):
            words(tensor, tensor_shapes=wrong)
