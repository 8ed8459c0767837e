"""What a program asks of its images.

A *handle* is the value of an image or a sampler. It is the pointer to its descriptor, whose region
is the number of its variable among `ImageUses.descriptors`, and so has that variable's flags.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Final, NamedTuple

from m2v_gates.runner.interface import DescriptorPlace

HANDLE_BYTES: Final = 8
TEXEL_BYTES: Final = 16
"""A texel of a storage image is held as shaders see it: four channels of 32 bits."""


class ImageTypeFacts(NamedTuple):
    """An `OpTypeImage`, in the words of a reflection."""

    view_type: str | None
    """None for a texel buffer."""
    multisampled: bool
    is_storage: bool
    is_float: bool
    format: int
    """An `ImageFormat`."""


class ImageAction(Enum):
    Sample = auto()
    Gather = auto()
    Fetch = auto()
    Read = auto()
    """Gives the pointer to a texel, and then the channels to take if there is no such texel."""
    Write = auto()
    """Gives the pointer to a texel, and then its channels as the format will hold them."""
    Point = auto()
    """Gives the pointer to a texel, for an atomic."""
    Size = auto()
    Levels = auto()
    Samples = auto()


@dataclass(frozen=True)
class ImageRequest:
    """One instruction on an image."""

    action: ImageAction
    image: ImageTypeFacts
    operands: Mapping[str, slice]
    """Where in the mailbox each operand is, by the name of its field of `LaneOperands`."""
    dtypes: Sequence[str]
    """NumPy's name for the type of each scalar in the mailbox."""
    may_diverge: bool
    """The image is decorated `NonUniform`."""
    is_signed: bool
    """Integer texels are read or written as signed."""


class LaneOperands(NamedTuple):
    """The scalars of one lane's operands. One that the instruction lacks is empty."""

    handles: Sequence[int]
    """Of the image, and of the sampler if there is one."""
    position: Sequence[int] = ()
    """Integer coordinates. The layer is the last."""
    point: Sequence[float] = ()
    """Normalized coordinates, or a direction. The layer is the last."""
    level: Sequence[int] = ()
    lod: Sequence[float] = ()
    gradients: Sequence[float] = ()
    """Along x, and then along y."""
    min_lod: Sequence[float] = ()
    offset: Sequence[int] = ()
    """For a gather, it may be four pairs."""
    sample: Sequence[int] = ()
    reference: Sequence[float] = ()
    component: Sequence[int] = ()
    texel: Sequence[float] = ()


@dataclass
class ImageUses:
    """Of one program."""

    requests: list[ImageRequest] = field(default_factory=list)
    descriptors: list[DescriptorPlace] = field(default_factory=list)
    """Of each variable that holds images or samplers."""
