"""Small kernels, written for the tests of the reference and of its inputs."""

import re

COPY = "%v = load i32, @in[%id]\nstore i32 %v, @out[%id]"
BUILT_INS = {
    "id": "thread_position_in_grid",
    "lid": "thread_position_in_threadgroup",
    "lane": "thread_index_in_simdgroup",
    "size": "threads_per_threadgroup",
}


def kernel_text(body, top="", types=("int", "int")):
    """A kernel with buffers %in and %out, and the built-ins above.

    `@in[%x]` and `@out[%x]` stand for pointers to word x, and intrinsics declare themselves.
    """
    lines = []
    for line in body.strip().split("\n"):
        for name, index in re.findall(r"@(in|out)\[([^]]+)]", line):
            pointer = f"%p{len(lines)}"
            lines.append(f"{pointer} = getelementptr i32, ptr addrspace(1) %{name}, i32 {index}")
            line = line.replace(f"@{name}[{index}]", f"ptr addrspace(1) {pointer}")
        lines.append(line)
    declarations = set()
    for result, name, operands in re.findall(r"call (.*?) (@(?:air|llvm)[\w.]+)\((.*)\)", body):
        kinds = re.findall(
            r"(?:^|, )(<\d+ x \w+>|ptr addrspace\(\d\)|\w+)", re.sub("> <.*?>", ">", operands)
        )
        declarations.add(f"declare {result.removeprefix('fast ')} {name}({', '.join(kinds)})")
    nodes = [
        f'!{{i32 {n}, !"air.buffer", !"air.location_index", i32 {n}, i32 1, !"air.{access}", '
        f'!"air.arg_type_size", i32 {16 if type[-1] == "3" else 4}, '
        f'!"air.arg_type_name", !"{type}", !"air.arg_name", !"{name}"}}'
        for n, (name, access, type) in enumerate(
            zip(("in", "out"), ("read", "read_write"), types, strict=True)
        )
    ]
    nodes += [f'!{{i32 {n}, !"air.{role}"}}' for n, role in enumerate(BUILT_INS.values(), 2)]
    parameters = ", ".join(f"i32 %{name}" for name in BUILT_INS)
    return "\n".join(
        [
            top,
            *declarations,
            f"define void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, {parameters}) {{",
            "entry:",
            *lines,
            "ret void\n}\n!air.kernel = !{!0}",
            f"!0 = !{{ptr @k, !{{}}, !{{{', '.join(nodes)}}}}}",
        ]
    )
