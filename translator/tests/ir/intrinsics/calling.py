"""Writes a module that calls a declaration. It knows AIR's conventions, and not the table."""

import re

_TEXTURE = re.compile(r"_(texture|depth)_((?:[123]d|cube|buffer)(?:_ms)?(?:_array)?)")
_FRAGMENT = re.compile(
    r"air\.(dfd|fwidth|discard|calculate_|interpolate_|get_num_samples\b|get_sample_position)"
)
_MATRIX = re.compile(r"<64 x (half|bfloat|float)>")
_BUFFER = '!"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"'


def split(declaration):
    """The result, the name and the operands of `RESULT @NAME(OPERANDS)`."""
    result, name, operands = re.fullmatch(r"(.*) @([^(]*)\((.*)\)", declaration).groups()
    return result, name, operands.split(", ") if operands else []


def _handles(result, name, operands):
    """The type and the metadata of each parameter that the call's first pointers must be."""
    slot = '!"air.location_index", i32 1, i32 1'
    if shape := _TEXTURE.search(name):
        texel = next((t for t in (result, *operands) if "<4 x " in t), "float")
        texel = f"x {result.rpartition(' ')[2]}" if "atomic_load" in name else texel
        element = "float" if "x i" not in texel else "int" if ".s." in name else "uint"
        kind = shape[1] + shape[2].replace("buffer", "_buffer")
        access = "read_write" if re.match(r"air\.(write|atomic)", name) else "sample"
        texture = f'!"air.{access}", !"air.arg_type_name", !"{kind}<{element}, {access}>"'
        return [
            ("ptr addrspace(1)", f'!"air.texture", {slot}, {texture}'),
            ("ptr addrspace(2)", f'!"air.sampler", {slot}'),
        ]
    if "acceleration_structure" in name:
        return [("ptr addrspace(1)", f'!"air.instance_acceleration_structure", {slot}')]
    if mode := re.match(r"air\.interpolate_[a-z]+_(\w+)", name):
        lanes = "".join(re.findall(r"<(\d) x", result))
        type_name = f'!"air.arg_type_name", !"interpolant<float{lanes}, {mode[1]}>"'
        return [("ptr addrspace(1)", f'!"air.fragment_input", !"user(v)", {type_name}')]
    return []


def module_calling(declaration):
    """Each operand is loaded and the result is stored, so that nothing is folded or dropped."""
    result, name, operands = split(declaration)
    handles = _handles(result, name, operands)
    pointers = {"ptr": "%private", "ptr addrspace(1)": "%data", "ptr addrspace(3)": "@shared"}
    pointers |= {type: f"%handle{n}" for n, (type, _) in enumerate(handles)}
    if "function_constant_defined" in name:
        pointers["ptr addrspace(2)"] = "@c.MTL_FC_INIT_0_i"
    lines, values = ["%private = alloca [64 x i64]"], []
    for n, type in enumerate(operands):
        is_immediate = name.startswith("llvm.") and n > 0 and n == len(operands) - 1
        is_immediate &= type in ("i1", "double") or "fpclass" in name
        if type.startswith("ptr"):
            values.append(pointers.get(type, "null"))
        elif is_immediate or (handles and n > 2 and re.fullmatch(r"i1|<[23] x i\d+>", type)):
            values.append("zeroinitializer")  # A texel offset that varies takes 4,096 samples.
        else:
            values.append(f"%v{n}")
            source = "ptr addrspace(3) @shared" if _MATRIX.match(type) else "ptr addrspace(1) %data"
            lines.append(f"%v{n} = load {type}, {source}")
    call = f"call {result} @{name}({', '.join(map('{} {}'.format, operands, values))})"
    lines.append(call if result == "void" else f"%result = {call}")
    if result.startswith("{") and handles:  # A texel. Reading its residency is refused.
        lines.append(f"%texel = extractvalue {result} %result, 0")
        lines.append(f"store {result[2:].rpartition(',')[0]} %texel, ptr addrspace(1) %data")
    elif _MATRIX.match(result):
        lines.append(f"store {result} %result, ptr addrspace(3) @shared")
    elif result != "void" and not result.startswith("ptr"):
        lines.append(f"store {result} %result, ptr addrspace(1) %data")
    parameters = [
        "ptr addrspace(1) %data",
        *(f"{t} %handle{n}" for n, (t, _) in enumerate(handles)),
    ]
    nodes = (f"!{{i32 {n}, {node}}}" for n, node in enumerate([_BUFFER, *dict(handles).values()]))
    return "\n".join(
        [
            "@shared = addrspace(3) global [256 x i64] undef",
            "@c.MTL_FC_INIT_0_i = addrspace(2) externally_initialized constant i32 undef",
            f"declare {declaration}",
            f"define void @f({', '.join(parameters)}) {{",
            *lines,
            "ret void\n}",
            f"!air.{'fragment' if _FRAGMENT.match(name) else 'kernel'} = !{{!0}}",
            f"!0 = !{{ptr @f, !{{}}, !{{{', '.join(nodes)}}}}}",
        ]
    )
