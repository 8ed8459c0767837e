"""The instructions on images. Each puts its operands in the mailbox, and takes its results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Final

from m2v_gates.strict.decode.frames import CallFrame, Decode, PointerValue
from m2v_gates.strict.decode.index import Words
from m2v_gates.strict.decode.layouts import TypeLayout
from m2v_gates.strict.decode.variables import allocate_own
from m2v_gates.strict.images.requests import TEXEL_BYTES, ImageAction, ImageRequest, ImageTypeFacts
from m2v_gates.strict.machine import floats, integers, mailbox, memory
from m2v_gates.strict.rules import NotModelled
from metal2vulkan.spirv.names import Decoration, Dim, ImageOperands, Op

_VIEW_TYPES: Final[Mapping[int, str | None]] = {
    Dim.D1: "1d",
    Dim.D2: "2d",
    Dim.D3: "3d",
    Dim.Cube: "cube",
    Dim.Buffer: None,
}
_STORAGE: Final = 2
"""The operand Sampled of a storage image's type."""
_WITH_IDS: Final[Mapping[int, tuple[str, int]]] = {
    ImageOperands.Lod: ("lod", 1),
    ImageOperands.Grad: ("gradients", 2),
    ImageOperands.ConstOffset: ("offset", 1),
    ImageOperands.Offset: ("offset", 1),
    ImageOperands.ConstOffsets: ("offset", 1),
    ImageOperands.Sample: ("sample", 1),
    ImageOperands.MinLod: ("min_lod", 1),
}
"""The field of `LaneOperands` for each image operand, and how many ids it has, in their order."""
_KNOWN_OPERANDS: Final = (
    sum(_WITH_IDS) | ImageOperands.SignExtend | ImageOperands.ZeroExtend | ImageOperands.Nontemporal
)
_CHANNELS: Final = range(4)


def _declared(frame: CallFrame, layout: TypeLayout) -> ImageTypeFacts:
    scalar, dim, _, arrayed, multisampled, sampled, format = layout.image[:7]
    if dim not in _VIEW_TYPES:
        raise NotModelled(f"an image whose Dim is {dim}")
    if (width := frame.types.layouts[scalar].width) != 32:
        raise NotModelled(f"an image with channels of {width} bits")
    view_type = f"{_VIEW_TYPES[dim]}_array" if arrayed else _VIEW_TYPES[dim]
    is_float = frame.types.layouts[scalar].is_float
    return ImageTypeFacts(view_type, bool(multisampled), sampled == _STORAGE, is_float, format)


def _optional(action: ImageAction, tail: Words) -> dict[str, Words]:
    """The ids of an instruction's image operands, given its words from their mask on."""
    mask, ids, found = tail[0] if tail else 0, tail[1:], {}
    if mask & ~_KNOWN_OPERANDS:
        raise NotModelled(f"the image operands {mask & ~_KNOWN_OPERANDS:#x}")
    for bit, (name, count) in _WITH_IDS.items():
        if mask & bit:
            found[name], ids = ids[:count], ids[count:]
    if "lod" in found and action is not ImageAction.Sample:
        if action is not ImageAction.Fetch:
            raise NotModelled("Lod on a gather or on a storage image")
        found["level"] = found.pop("lod")
    return found


def _request(
    frame: CallFrame,
    action: ImageAction,
    image: int,
    tail: Words = (),
    resource: int | None = None,
    **ids: Words,
) -> None:
    """`ids` has the values of fields of `LaneOperands`, and `tail` the image operands.

    `resource` is what a `NonUniform` must decorate, if that is not the image.
    """
    layout = frame.pointer(image).pointee if frame.is_pointer(image) else frame.layout(image)
    mask = tail[0] if tail else 0
    is_signed = frame.types.layouts[layout.image[0]].is_signed or mask & ImageOperands.SignExtend
    is_signed = bool(is_signed) and not mask & ImageOperands.ZeroExtend
    operands, dtypes = {}, list[str]()
    for name, values in {"handles": (image,), **ids, **_optional(action, tail)}.items():
        first = len(dtypes)
        for value in values:
            scalar = frame.layout(value)
            kind = "f" if scalar.is_float else "u" if name == "texel" and not is_signed else "i"
            for register in frame.value(value):
                frame.rows.add(mailbox.put, register, len(dtypes))
                dtypes.append(f"{kind}{scalar.width // 8}")
        operands[name] = slice(first, len(dtypes))
    may_diverge = Decoration.NonUniform in frame.decorations[resource or image]
    requests, declared = frame.decoding.images.requests, _declared(frame, layout)
    frame.rows.add(mailbox.request, len(requests))
    requests.append(ImageRequest(action, declared, operands, dtypes, may_diverge, is_signed))


def _result(frame: CallFrame, number: int, width: int = 32) -> int:
    return frame.rows.add(mailbox.take, number, result=frame.rows.fresh(), width=width)


def _define(frame: CallFrame, words: Words, channels: Sequence[int] | None = None) -> None:
    """Defines a result from scalars of 32 bits, which by default are the mailbox's."""
    layout = frame.types.layouts[words[0]]
    channels = channels or [_result(frame, number) for number in range(layout.count)]
    if layout.width != 32:
        widen = integers.sign_extend if layout.is_signed else integers.copy
        resize = floats.resize if layout.is_float else widen
        channels = [frame.rows.apply(resize, 32, each, to=layout.width) for each in channels]
    frame.define(words, channels[: layout.count])


def _through_sampler(action: ImageAction, extra: str, frame: CallFrame, words: Words) -> None:
    """`extra` names the operand that follows the coordinate, if there is one."""
    given = {extra: words[4:5]} if extra else {}
    _request(frame, action, words[2], words[4 + len(given) :], None, point=words[3:4], **given)
    _define(frame, words)


def _fetch(frame: CallFrame, words: Words) -> None:
    _request(frame, ImageAction.Fetch, words[2], words[4:], position=words[3:4])
    _define(frame, words)


def _texel_or_spare(frame: CallFrame) -> tuple[int, int]:
    """The pointer from the mailbox, and that pointer or, if it is null, one to spare memory."""
    rows, pointer = frame.rows, _result(frame, 0, 64)
    spare = rows.constant(allocate_own(frame.decoding, TEXEL_BYTES))
    return pointer, rows.apply(integers.select, 64, pointer, pointer, spare)


def _read(frame: CallFrame, words: Words) -> None:
    _request(frame, ImageAction.Read, words[2], words[4:], position=words[3:4])
    rows, (pointer, source) = frame.rows, _texel_or_spare(frame)
    outside = [_result(frame, 1 + channel) for channel in _CHANNELS]
    loads = [rows.add(memory.load, source, 4 * n, result=rows.fresh(), width=32) for n in _CHANNELS]
    pairs = zip(loads, outside, strict=True)
    _define(frame, words, [rows.apply(integers.select, 64, pointer, *pair) for pair in pairs])


def _write(frame: CallFrame, words: Words) -> None:
    """A write outside the image has no effect."""
    _request(frame, ImageAction.Write, words[0], words[3:], position=words[1:2], texel=words[2:3])
    _, target = _texel_or_spare(frame)
    for channel in _CHANNELS:
        frame.rows.add(memory.store, target, 4 * channel, _result(frame, 1 + channel), width=32)


def _texel_pointer(frame: CallFrame, words: Words) -> None:
    given = {"position": words[3:4], "sample": words[4:5]}
    _request(frame, ImageAction.Point, words[2], (), words[1], **given)
    pointee, root = frame.types.pointee(words[0]), words[1]
    frame.define_pointer(words, PointerValue(_result(frame, 0, 64), pointee, root))


def _query(action: ImageAction, frame: CallFrame, words: Words) -> None:
    _request(frame, action, words[2], level=words[3:])
    _define(frame, words)


def _with_sampler(frame: CallFrame, words: Words) -> None:
    frame.define(words, frame.value(words[2]) + frame.value(words[3]))


def _without_sampler(frame: CallFrame, words: Words) -> None:
    frame.define(words, frame.value(words[2])[:1])


IMAGES: Final[Mapping[int, Decode]] = {
    Op.SampledImage: _with_sampler,
    Op.Image: _without_sampler,
    Op.ImageSampleExplicitLod: partial(_through_sampler, ImageAction.Sample, ""),
    Op.ImageSampleDrefExplicitLod: partial(_through_sampler, ImageAction.Sample, "reference"),
    Op.ImageGather: partial(_through_sampler, ImageAction.Gather, "component"),
    Op.ImageDrefGather: partial(_through_sampler, ImageAction.Gather, "reference"),
    Op.ImageFetch: _fetch,
    Op.ImageRead: _read,
    Op.ImageWrite: _write,
    Op.ImageTexelPointer: _texel_pointer,
    Op.ImageQuerySize: partial(_query, ImageAction.Size),
    Op.ImageQuerySizeLod: partial(_query, ImageAction.Size),
    Op.ImageQueryLevels: partial(_query, ImageAction.Levels),
    Op.ImageQuerySamples: partial(_query, ImageAction.Samples),
}
