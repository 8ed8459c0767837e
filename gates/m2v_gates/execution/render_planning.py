"""Puts what the reference ran into the runner's terms, as a host would from the reflection."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from m2v_gates import runner
from m2v_gates.execution.renders import FragmentTrial, TexturedTrial, VertexTrial
from m2v_gates.execution.trials import Trial
from m2v_gates.reference import images
from m2v_gates.reference.graphics.expected import Expected, Rendering
from m2v_gates.reference.graphics.scene import POINT_SIZE, SECOND_SOURCE, FragmentDraw, VertexDraw
from m2v_gates.reference.images import PixelFormat
from m2v_gates.runner.helper_shaders import Passthrough, passthrough_shader
from m2v_gates.runner.interface import Reflection
from m2v_gates.runner.textures import DTYPES
from metal2vulkan.options import TransformOptions

_COMPONENTS: Final = {np.dtype(dtype): component for component, dtype in DTYPES.items()}
_COMPARE_OPS: Final = {
    "none": None,
    "less_equal": "less_or_equal",
    "greater_equal": "greater_or_equal",
}
_LEVEL_ZERO: Final = 0.25
"""The maxLod that Vulkan's specification gives for a sampler with no mip filter."""


def _texture(texture: images.HostTexture) -> runner.Texture:
    def shaped(level: NDArray[Any]) -> NDArray[Any]:
        _, depth, height, width, samples, channels = level.shape
        shape = [-1] * ("array" in texture.shape) + [6] * ("cube" in texture.shape)
        shape += {"1": [], "b": [], "3": [depth, height]}.get(texture.shape[0], [height])
        shape += [width, *[samples] * (samples > 1), channels]
        return texture.format.pack(level).reshape(shape)

    first, *mipmaps = map(shaped, texture.levels)
    return runner.Texture(first, mipmaps, str(texture.format))


def _sampler(sampler: images.HostSampler, compares: bool) -> runner.Sampler:
    return runner.Sampler(
        sampler.mag_filter,
        sampler.min_filter,
        sampler.mip_filter.replace("none", "nearest"),
        sampler.s_address,
        sampler.t_address,
        sampler.r_address,
        compare_op=_COMPARE_OPS.get(sampler.compare_func, sampler.compare_func)
        if compares
        else None,
        max_lod=_LEVEL_ZERO if sampler.mip_filter == "none" else runner.Sampler.max_lod,
        border_color=f"float_{sampler.border_color}",
    )


def _with_handles(
    launch: runner.Launch, reflection: Reflection, result: Rendering
) -> runner.Launch:
    given = result.launch
    textures = {key: list(map(_texture, elements)) for key, elements in given.textures.items()}
    samplers = {
        key: [_sampler(sampler, (key, n) in result.comparing) for n, sampler in enumerate(elements)]
        for key, elements in given.samplers.items()
    }
    # Of an array of argument structs, a module that looks only at the first binds only that.
    for binding in reflection["bindings"]:
        if (member := binding["argument_buffer"]) and not member["stride"]:
            table: dict[Any, Any] = textures if binding["image"] else samplers
            views = binding["image"]["level_views"] if binding["image"] else 1
            key = member["buffer_index"], member["offset"]
            table[key] = table.get(key, [])[: binding["descriptor_count"] // views]
    return replace(launch, textures=textures, samplers=samplers)


def _vertex_trial(
    fields: dict[str, Any], draw: VertexDraw, result: Rendering, options: TransformOptions
) -> Trial:
    def is_kept(name: int | str) -> bool:
        if options.varying_locations is not None and "(" in str(name):
            return name in dict(options.varying_locations)
        return str(name) not in options.omitted_outputs

    geometry = runner.Geometry(
        draw.attributes, None, draw.indices, draw.base_vertex, draw.instances, draw.base_instance
    )
    returned = {name: output for name, output in result.returned.items() if is_kept(name)}
    return VertexTrial(**fields, geometry=geometry, returned=returned)


def _feeder(draw: FragmentDraw, reflection: Reflection) -> tuple[runner.Stage, runner.Geometry]:
    """A vertex stage that gives the fragment module its primitives, at its own locations."""
    corners = draw.positions.shape[:2]
    columns: dict[int | str, NDArray[Any]] = {"position": draw.positions}
    for varying in reflection["varyings"]:
        disabled = np.zeros((*corners, varying["lanes"]), DTYPES[varying["component"]])
        columns[varying["location"]] = draw.varyings.get(varying["tag"], disabled)
    if corners[1] == 1:
        columns["point_size"] = np.full((*corners, 1), POINT_SIZE, np.float32)
    for name, values in ("layer", draw.layers), ("viewport", draw.viewports):
        if values.any():
            columns[name] = values.repeat(corners[1]).reshape(*corners, 1)
    wires = [Passthrough(target, _COMPONENTS[c.dtype], c.shape[2]) for target, c in columns.items()]
    rows = {n: column.reshape(-1, column.shape[2]) for n, column in enumerate(columns.values())}
    return runner.Stage(*passthrough_shader("vertex", wires)), runner.Geometry(rows)


def _frame(
    draw: FragmentDraw, contents: Mapping[int | str, NDArray[Any]], reflection: Reflection
) -> runner.Frame:
    layers, (width, height) = 1 + int(draw.layers.max()), draw.size
    shape = layers, height, width, draw.samples
    # What a constant may enable needs an attachment even while it is off.
    optional = {t["location"]: t for t in reflection["render_targets"] if t["optional"]} | {
        binding["metal_index"]: binding["image"]
        for binding in reflection["bindings"]
        if binding["kind"] == "ColorInput" and binding["optional"]
    }
    dummies = {n: np.zeros((*shape, 1), DTYPES[kind["component"]]) for n, kind in optional.items()}
    contents = {**dummies, **contents}
    if not contents:
        # Only an attachment says how many samples and layers there are.
        contents["depth"] = np.ones((*shape, 1), np.float32)
    arrays = {name: a if draw.samples > 1 else a[:, :, :, 0] for name, a in contents.items()}
    colors = {
        slot: runner.Texture(array, format=str(PixelFormat.of(array)))
        for slot, array in arrays.items()
        if isinstance(slot, int)
    }
    return runner.Frame(colors, arrays.get("depth"), arrays.get("stencil"), draw.samples > 1, True)


def _blended(image: Expected, other: Expected) -> Expected:
    """Blending multiplies the other source by zero, and may flush or lose the sign of a zero."""
    tolerance = np.maximum(image.tolerance, np.finfo(np.float32).tiny)
    unstable = image.unstable | other.unstable | ~np.isfinite(other.values)
    return replace(image, tolerance=tolerance, unstable=unstable)


def _fragment_trials(
    fields: dict[str, Any], draw: FragmentDraw, result: Rendering, options: TransformOptions
) -> Iterator[Trial]:
    def is_kept(name: int | str) -> bool:
        spelled = (
            {SECOND_SOURCE: "color0"}.get(name, name) if isinstance(name, str) else f"color{name}"
        )
        return spelled not in options.omitted_outputs or (name == "depth" and draw.depth_test)

    reflection = fields["reflection"]
    feeder, geometry = _feeder(draw, reflection)
    state = runner.State(
        "point_list" if draw.positions.shape[1] == 1 else "triangle_list",
        depth_compare="less" if draw.depth_test else "always",
        depth_clamp="depth" in draw.attachments,
    )
    # An omitted output must leave its attachment alone, but depth and stencil have other writers.
    contents = {n: a for n, a in draw.attachments.items() if is_kept(n) or isinstance(n, int)}
    returned = {
        name: result.returned[name] if is_kept(name) else Expected.untouched(array)
        for name, array in contents.items()
    }
    ones, second = contents.pop(SECOND_SOURCE, None), returned.pop(SECOND_SOURCE, None)
    fields = {**fields, "feeder": feeder, "geometry": geometry}
    frame = _frame(draw, contents, reflection)
    yield FragmentTrial(**fields, frame=frame, state=state, returned=returned)
    if (
        second
        and ones is not None
        and not any(b["kind"] == "ColorInput" for b in reflection["bindings"])
    ):
        # Over ones, a blend of destination times second source shows that source.
        yield FragmentTrial(
            **{**fields, "name": f"{fields['name']}, {SECOND_SOURCE}"},
            frame=_frame(draw, {**contents, 0: ones}, reflection),
            state=replace(
                state, blend={0: runner.Blend("zero", "src1_color", "add", None, "src1_alpha")}
            ),
            returned={**returned, 0: _blended(second, returned[0])},
        )


def image_trials(plain: Trial, result: Rendering, options: TransformOptions) -> list[Trial]:
    """`plain` is the trial that has the result's buffers and constants alone."""
    launch = _with_handles(plain.launch, plain.reflection, result)
    fields = {**vars(plain), "launch": launch, "textures": result.textures}
    if isinstance(result.launch, VertexDraw):
        return [_vertex_trial(fields, result.launch, result, options)]
    if isinstance(result.launch, FragmentDraw):
        return list(_fragment_trials(fields, result.launch, result, options))
    return [TexturedTrial(**fields)]
