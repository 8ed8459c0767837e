"""Composites, layouts, control flow and subgroups, against lavapipe and NumPy."""

import re

import numpy as np
import pytest

from m2v_gates.runner import Launch, run_kernel
from m2v_gates.strict import RuleBroken, run_strictly
from m2v_gates.verdicts import VerdictReason

RANDOM = np.random.default_rng(2)


def assert_as_lavapipe(kernels, device, module, launch, labels=None, tolerance=0, **more):
    """Buffer 1 has a row for each invocation, with a column for each of the `labels`."""
    reflection = kernels.reflection(launch, **more)
    expected = run_kernel(module, reflection, launch, device=device).buffers[1]
    assert len(np.unique(expected)) > 8
    for result in kernels.results(module, launch, reflection):
        for n, label in enumerate(labels or [""]):
            actual, wanted = (x[:, n] if labels else x for x in (result.buffers[1], expected))
            np.testing.assert_allclose(actual, wanted, tolerance, tolerance, err_msg=label)


def stores(expressions):
    return "\n".join(f"y[i * {len(expressions)} + {n}] = {e};" for n, e in enumerate(expressions))


OF_VECTORS = [
    *("a * b + c", "a * b.x", "vec4(dot(a, b), length(a), distance(a, b), 0)", "normalize(a)"),
    *("cross(a.xyz, b.xyz).xyzz", "faceforward(a, b, c)", "reflect(a, b)", "mix(a, b, c)"),
    *("refract(normalize(a), normalize(b), 1.3)", "smoothstep(-a * a - 1, b * b, c)"),
    *("m * a", "a * m", "(m * transpose(m))[2]", "(m * 2.5)[1]", "outerProduct(a, b.xy)[1]"),
    *("(mat2x4(m) * mat3x2(m))[2]", "(a * mat3x4(m)).xyzx", "inverse(m)[3]"),
    *("vec4(inverse(mat2(m))[1], inverse(mat3(m))[0].yz)", "mix(a, b, lessThan(a, c))"),
    "vec4(determinant(m), determinant(mat3(m)), determinant(mat2(m)), (a + b)[i % 4])",
    "vec4(any(lessThan(a, b)), all(lessThan(a.xy, b.xy)), c.wx)",
    *("modf(a * 3, c) + 2 * c", "frexp(a * 9, e) + e", "ldexp(b, e)"),
    *(f"unpack{k}4x8(pack{k}4x8(round(a * 3) / 2.9) >> 3)" for k in ("Unorm", "Snorm")),
    *(f"unpack{k}2x16(pack{k}2x16(a.xy) ^ 0x300u).xyxy" for k in ("Unorm", "Snorm", "Half")),
    "vec4(unpackDouble2x32(packDouble2x32(uvec2(i, 0x40000000u)) * 3.0lf) % 1000u, 0, 0)",
    "vec4(unpack8(pack32(u16vec2(i, 777 * i))) + uint8_t(1))",
]


def test_vectors_and_matrices(kernels, device):
    source = f"""layout(local_size_x = 16) in;
    layout(binding = 0) buffer In {{ vec4 x[]; }};
    layout(binding = 1) buffer Out {{ vec4 y[]; }};
    void main() {{
        vec4 a = x[i], b = x[i + 1], c = x[i + 2];
        mat4 m = mat4(a, b, c, x[i + 3]) + mat4(5);
        ivec4 e;
        {stores(OF_VECTORS)}
    }}"""
    x = np.float32(RANDOM.uniform(-1.2, 1.2, (20, 4)))
    launch = Launch({0: x, 1: np.zeros((16, len(OF_VECTORS), 4), np.float32)}, groups=1)
    assert_as_lavapipe(kernels, device, kernels.glsl(source), launch, OF_VECTORS, 2e-3)


LAYOUTS = """layout(local_size_x = 4, local_size_y = 2, local_size_z = 3) in;
struct Item { float weight; vec3 place; mat2x3 turn[2]; };
layout(binding = 0, std140, row_major) buffer In { mat3x2 m; float gaps[3]; Item items[]; };
layout(binding = 1) buffer Out { float y[]; };
layout(binding = 2, column_major) buffer Copy { Item copies[]; };
const float TABLE[] = {2, 3, 5, 7};
float own[2] = {11, 13};
void main() {
    uvec3 group = gl_WorkGroupID, groups = gl_NumWorkGroups;
    uint n = 24 * (group.x + groups.x * (group.y + groups.y * group.z)) + l;
    Item item = items[l % 3];
    copies[n] = item;
    own[l % 2] += TABLE[l % 4];
    vec4 v = vec4(item.place, items.length());
    v[l % 3] = gaps[l % 3];
    y[6 * n] = m[l % 3][l % 2] + 2 * m[2].x + dot(m[l % 2], vec2(3, 4));
    y[6 * n + 1] = item.turn[l % 2][1].z + items[1].turn[1][l % 2][l % 3];
    y[6 * n + 2] = copies[n].turn[1][0].y + own[0] * own[1];
    y[6 * n + 3] = dot(v, vec4(1, 2, 3, 4));
    y[6 * n + 4] = dot(gl_GlobalInvocationID, vec3(1, 10, 100));
    y[6 * n + 5] = dot(gl_LocalInvocationID, vec3(1, 10, 100)) + groups.z;
}"""


def test_layouts_and_built_ins(kernels, device):
    x = np.float32(RANDOM.integers(0, 50, 20 + 3 * 32))
    buffers = {0: x, 1: np.zeros((288, 6), np.float32), 2: np.zeros(288 * 24, np.float32)}
    assert_as_lavapipe(kernels, device, kernels.glsl(LAYOUTS), Launch(buffers, groups=(2, 3, 2)))


FLOW = """layout(local_size_x = 48) in;
layout(binding = 1) buffer Out { uint y[]; };
uint collatz(uint n, inout uint most) {
    for (uint steps = 0;; steps++) {
        if (n <= 1) return steps;
        most = max(most, n);
        if (n % 2 == 0) { n /= 2; continue; }
        n = 3 * n + 1;
    }
}
void main() {
    uint most = 0, sum = collatz(i, most) + collatz(i % 7, most);
    do {
        switch (int(sum % 6) - 2) {
            case -2: sum += 7;
            case 0: case 3: sum *= 3; break;
            default: if (sum > 300 && collatz(sum, most) > 20) { y[i] = sum; return; }
            case 2: sum += most;
        }
    } while (++sum < 500);
    y[i] = sum + 1000 * most;
}"""


def test_loops_switches_and_calls(kernels, device):
    launch = Launch({1: np.zeros(96, np.uint32)}, groups=2)
    assert_as_lavapipe(kernels, device, kernels.glsl(FLOW), launch)


def test_push_constants_and_a_specialized_workgroup(kernels, device):
    source = """layout(local_size_x_id = 65536, local_size_y_id = 65537) in;
    layout(binding = 1) buffer Out { uint y[]; };
    layout(push_constant) uniform Pushed { uint words[8]; };
    layout(constant_id = 3) const int GIVEN = 1;
    layout(constant_id = 4) const bool LEFT = true;
    const ivec2 BOTH = ivec2(GIVEN * 2, 5).yx;
    shared uint s[gl_WorkGroupSize.x];
    void main() {
        s[l] = words[l] + i;
        barrier();
        atomicAdd(y[l], s[gl_WorkGroupSize.x - 1 - l] * (LEFT ? BOTH.y : 0));
        atomicAdd(y[8 + l], words[l]);
    }"""
    constant = {"index": 3, "type_name": "int", "specialization_ids": [3]}
    launch = Launch({1: np.zeros(16, np.uint32)}, threads=21, local_size=8, constants={3: 7})
    assert_as_lavapipe(
        *(kernels, device, kernels.glsl(source), launch),
        push_constants=[{"offset": 0, "size": 64}],
        function_constants=[constant],
        specialization_constants=[{"id": number} for number in (3, 65536, 65537)],
    )


A = np.arange(1, 13, dtype=np.uint32)
SWAPS = """OpBranch %head; %head = OpLabel
%n = OpPhi %u32 %zero %entry %next %head
%p = OpPhi %u32 %one %entry %q %head; %q = OpPhi %u32 %two %entry %p %head
%next = OpIAdd %u32 %n %one; %more = OpULessThan %bool %next %a
OpLoopMerge %end %head None; OpBranchConditional %more %head %end
%end = OpLabel; %r = OpIMul %u32 %p %next"""
LONG_SWITCH = """OpSelectionMerge %end None; OpSwitch %a %end 4294967297 %high -1 %low
%high = OpLabel; OpBranch %end; %low = OpLabel; OpBranch %end
%end = OpLabel; %r = OpPhi %u32 %zero %entry %two %high %one %low"""
COMPOSITES = """%v = OpCompositeConstruct %u32x3 %a %one %two
%w = OpVectorInsertDynamic %u32x3 %v %i %one; %x = OpCompositeInsert %u32x3 %zero %w 2
%y = OpVectorShuffle %u32x3 %v %x 0xFFFFFFFF 4 0; %z = OpCopyObject %u32x3 %y
%p = OpVectorExtractDynamic %u32 %z %one; %q = OpCompositeExtract %u32 %z 2
%r = OpIMul %u32 %p %q"""
POINTERS = """%first = OpInBoundsAccessChain %u32_at %as %zero %zero
%minus = OpSNegate %u32 %i; %back = OpPtrAccessChain %u32_at %a_at %minus
%same = OpPtrEqual %bool %first %back; %other = OpPtrNotEqual %bool %first %a_at
%both = OpLogicalAnd %bool %same %other; %from = OpSelect %u32_at %both %back %a_at
OpCopyMemory %r_at %from Aligned 4 Aligned 4; %x = OpLoad %u32 %r_at
%steps = OpPtrDiff %u32 %a_at %first; %r = OpISub %u32 %x %steps"""


@pytest.mark.parametrize(
    ("body", "operand", "expected"),
    [
        (SWAPS, A, A * (2 - A % 2)),
        (LONG_SWITCH, np.int64([1, (1 << 32) + 1, -1, (1 << 32) - 1]), [0, 2, 1, 0]),
        (COMPOSITES, A, A * (A - 1)),
        (POINTERS, A, 2 - A),
    ],
    ids=["phis that swap", "switch of 64 bits", "composites", "pointers"],
)
def test_what_glsl_cannot_say(kernels, body, operand, expected):
    for actual in kernels.computed(body, np.uint32, operand):
        np.testing.assert_array_equal(actual, expected)


def test_a_second_result_through_a_pointer(kernels):
    body = """%fraction = OpExtInst %f32 %glsl Modf %a %a_at
    %r = OpExtInst %f32 %glsl Frexp %fraction %b_at"""
    launch = kernels.elementwise(body, np.float32, np.float32([-5.1875]), np.int32([0]))
    for result in kernels.results(*launch):
        assert [array.item() for array in result.buffers.values()] == [-5, -2, -0.75]


def test_a_copy_has_the_alignment_that_it_states(kernels):
    body = "OpCopyMemory %r_at %a_at Aligned 4 Aligned 8; %r = OpLoad %u32 %r_at"
    with pytest.raises(RuleBroken, match=r"OpCopyMemory.*alignment"):
        kernels.computed(body, np.uint32, A)


def test_an_index_is_signed_at_its_own_width(kernels):
    body = "%p = OpAccessChain %u8_at %as %zero %a; %r = OpLoad %u8 %p"
    assert (kernels.computed(body, np.uint8, np.arange(256, dtype=np.uint8) % 128)[0] == 127).any()
    module, launch = kernels.elementwise(body, np.uint8, np.arange(256, dtype=np.uint8))
    with pytest.raises(RuleBroken) as raised:
        run_strictly(module, kernels.reflection(launch), launch)
    assert raised.value.reason == VerdictReason.AccessOutOfBounds


def bits(lanes):
    return sum(1 << lane for lane in lanes)


def folded(ballot):
    return (ballot ^ 3 * (ballot >> 32)) % (1 << 32)


FOLDS = {
    "Add(v)": (np.add, 0),
    "Mul(v)": (np.multiply, 1),
    "Min(v)": (np.minimum, -1),
    "Max(v)": (np.maximum, 0),
    "And(v)": (np.bitwise_and, -1),
    "Or(v)": (np.bitwise_or, 0),
    "Xor(v)": (np.bitwise_xor, 0),
    "Min(int(v))": (np.minimum, (1 << 31) - 1),
    "Max(int(v))": (np.maximum, -1 << 31),
    "Add(float(v % 8))": (np.add, 0),
    "Mul(float(v % 8 / 7 + 1))": (np.multiply, 1),
    "Min(float(v % 999))": (np.minimum, None),
    "Max(float(v % 999))": (np.maximum, None),
    "And(v % 8 < 7)": (np.logical_and, 1),
    "Or(v % 8 > 6)": (np.logical_or, 0),
    "Xor(v % 8 > 3)": (np.logical_xor, 0),
}
"""Each with its identity, unless that is no integer."""
TERMS = {
    "v": lambda v: v,
    "int(v)": np.int32,
    "float(v % 8)": lambda v: v % 8,
    "float(v % 8 / 7 + 1)": lambda v: v % 8 // 7 + 1,
    "float(v % 999)": lambda v: v % 999,
    "v % 8 < 7": lambda v: v % 8 < 7,
    "v % 8 > 6": lambda v: v % 8 > 6,
    "v % 8 > 3": lambda v: v % 8 > 3,
}
SPANS = {
    "": lambda n, lane: True,
    "Inclusive": lambda n, lane: lane <= n,
    "Exclusive": lambda n, lane: lane < n,
    "Clustered": lambda n, lane: lane // 8 == n // 8,
}


def reduction(call, span):
    (function, identity), term = FOLDS[call], TERMS[call.partition("(")[2][:-1]]

    def expected(v, n, on):
        terms = term(v[[lane for lane in on if SPANS[span](n, lane)]])
        return function.reduce(terms) if len(terms) else identity

    return f"subgroup{span}{call[:-1]}{', 8' * (span == 'Clustered')})", expected


def odd(v, on):
    return [lane for lane in on if v[lane] % 2]


ACROSS = {
    **dict(
        reduction(call, span)
        for call in FOLDS
        for span in SPANS
        if span != "Exclusive" or FOLDS[call][1] is not None
    ),
    "isinf(subgroupExclusiveMin(1.0))": lambda v, n, on: n == on[0],
    "subgroupExclusiveMax(1.0) < -1e38": lambda v, n, on: n == on[0],
    "subgroupElect()": lambda v, n, on: n == on[0],
    "subgroupAll(n > 3) ? 1 + uint(subgroupAll(n > 4)) : 0": lambda v, n, on: 1,
    "subgroupAny(n < 4) ? 0 : 1 + uint(subgroupAny(n < 5))": lambda v, n, on: 2,
    "subgroupAllEqual(uvec2(7, n / 32))": lambda v, n, on: on[-1] < 32,
    "subgroupAllEqual(n > 8 ? 0.0 : -0.0)": lambda v, n, on: 1,
    "subgroupBroadcast(v, 9)": lambda v, n, on: v[9],
    "subgroupBroadcastFirst(v)": lambda v, n, on: v[on[0]],
    "subgroupShuffle(uvec2(n, v), n % 4 + 8).y": lambda v, n, on: v[n % 4 + 8],
    "subgroupShuffleXor(v, 3)": lambda v, n, on: v[n ^ 3],
    "mix(subgroupShuffleUp(v, 1), 0, n % 4 == 0)": lambda v, n, on: n % 4 and v[n - 1],
    "mix(subgroupShuffleDown(v, 2), 0, n % 4 > 1)": lambda v, n, on: n % 4 < 2 and v[n + 2],
    "subgroupQuadBroadcast(v, 2)": lambda v, n, on: v[n & ~3 | 2],
    "subgroupQuadSwapHorizontal(v)": lambda v, n, on: v[n ^ 1],
    "subgroupQuadSwapVertical(v)": lambda v, n, on: v[n ^ 2],
    "subgroupQuadSwapDiagonal(v)": lambda v, n, on: v[n ^ 3],
    "folded(odd)": lambda v, n, on: folded(bits(odd(v, on))),
    "subgroupInverseBallot(odd)": lambda v, n, on: v[n] % 2,
    "subgroupBallotBitExtract(odd, n ^ 1)": lambda v, n, on: v[n ^ 1] % 2,
    "subgroupBallotBitCount(odd | uvec4(0, 0, 1, 1))": lambda v, n, on: len(odd(v, on)),
    "subgroupBallotInclusiveBitCount(odd)": lambda v, n, on: sum(k <= n for k in odd(v, on)),
    "subgroupBallotExclusiveBitCount(odd)": lambda v, n, on: sum(k < n for k in odd(v, on)),
    "subgroupBallotFindLSB(odd)": lambda v, n, on: odd(v, on)[0],
    "subgroupBallotFindMSB(odd)": lambda v, n, on: odd(v, on)[-1],
    "folded(gl_SubgroupEqMask)": lambda v, n, on: folded(1 << n),
    "folded(gl_SubgroupLtMask)": lambda v, n, on: folded(bits(range(n))),
    "folded(gl_SubgroupLeMask)": lambda v, n, on: folded(bits(range(n + 1))),
    "folded(gl_SubgroupGeMask)": lambda v, n, on: folded(bits(range(n, len(v)))),
    "folded(gl_SubgroupGtMask)": lambda v, n, on: folded(bits(range(n + 1, len(v)))),
    "gl_NumSubgroups": lambda v, n, on: 64 // len(v),
}
"""What lane `n` gets, if the lanes hold `v` and those in `on` are active."""


def test_subgroup_operations_in_divergent_flow(kernels):
    source = f"""layout(local_size_x = 64) in;
    layout(binding = 0) buffer In {{ uint x[]; }};
    layout(binding = 1) buffer Out {{ uint y[]; }};
    uint folded(uvec4 ballot) {{ return ballot.x ^ 3 * ballot.y ^ ballot.z ^ ballot.w; }}
    void main() {{
        uint n = gl_SubgroupInvocationID, slot = gl_SubgroupID * gl_SubgroupSize + n, v = x[slot];
        if (n / 4 % 3 == 0) return;
        uvec4 odd = subgroupBallot(v % 2 == 1);
        {re.sub(r"y.i", "y[slot", stores([f"uint({each})" for each in ACROSS]))}
    }}""".replace("mix(", "pick(").replace(
        "void main", "uint pick(uint a, uint b, bool second) { return second ? b : a; } void main"
    )
    x = RANDOM.integers(0, 1 << 32, 64, np.uint32)
    launch = Launch({0: x, 1: np.zeros((64, len(ACROSS)), np.uint32)}, groups=1)
    for lanes, result in zip((64, 32), kernels.results(kernels.glsl(source), launch), strict=True):
        on = [lane for lane in range(lanes) if lane // 4 % 3]
        for v, rows in zip(
            x.reshape(-1, lanes), np.split(result.buffers[1], 64 // lanes), strict=True
        ):
            for column, (call, expected) in enumerate(ACROSS.items()):
                wanted = [int(expected(v, n, on)) % (1 << 32) for n in on]
                assert rows[on, column].tolist() == wanted, call


def test_with_maximal_reconvergence_lanes_meet_again_after_each_construct(kernels):
    source = """layout(local_size_x = 64) in;
    layout(binding = 1) buffer Out { uint y[]; };
    void main() {
        uint n = gl_SubgroupInvocationID, sum = 0;
        for (uint turn = 0; turn <= n % 4; turn++, sum += 10000 * subgroupAdd(1)) {
            if (n % 2 == 0) continue;
            sum += subgroupAdd(1);
        }
        y[gl_SubgroupID * gl_SubgroupSize + n] = sum + 1000000000 * uint(subgroupAll(n > 0));
    }"""
    launch = Launch({1: np.zeros(64, np.uint32)}, groups=1)
    module = kernels.with_mode(kernels.glsl(source), "MaximallyReconvergesKHR")
    for lanes, result in zip((64, 32), kernels.results(module, launch), strict=True):
        quad = np.array([40000, 70004, 90000, 100006])
        np.testing.assert_array_equal(result.buffers[1], np.tile(quad * lanes // 4, 16))
