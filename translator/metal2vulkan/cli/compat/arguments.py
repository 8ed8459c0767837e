"""The crate's command line, and the options that suit its hosts."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from typing import Final, NoReturn

from metal2vulkan import env_vars
from metal2vulkan.cli.arguments import OPTION_FLAGS, build_parser, parse_arguments
from metal2vulkan.cli.compat import CRATE
from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.errors import OptionError
from metal2vulkan.options import SimdMode, Stage, TransformOptions

THREADGROUP_ELEMENTS: Final = 512

_SHARED: Final = {
    *("input", "out", "output", "stage", "emit_meta", "entry", "local", "compat", "list"),
    "cache",
    *(row.flag.removeprefix("--").replace("-", "_") for row in OPTION_FLAGS),
}
"""The arguments that both commands take, as `argparse` names them."""
_NOT_IN_THE_REFLECTION: Final = {
    "buffer_offsets": "the offset table",
    "large_buffers": "the address table",
    "dispatch_threads": "push constants",
}


class _RaisingParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise OptionError("bad option", message)


def parse_crate_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Raises `OptionError` where the ordinary command would print its usage."""
    parser = build_parser(_RaisingParser)
    parser.add_argument("--local", help=argparse.SUPPRESS)
    given = parser.parse_intermixed_args(argv)
    source, mode = "--compat", given.compat
    if mode is None:
        source, mode = env_vars.COMPAT.name, env_vars.COMPAT.get()
    if mode != CRATE:
        raise OptionError("bad option", f"{source} takes {CRATE}, not {mode!r}")
    for name, value in vars(given).items():
        if value == parser.get_default(name):
            continue
        clash = f"--{name.replace('_', '-')} does not go with {source}={CRATE}"
        if name in _NOT_IN_THE_REFLECTION:
            why = f"its reflection cannot describe {_NOT_IN_THE_REFLECTION[name]}"
            raise OptionError("bad option", f"{clash}: {why}")
        if name not in _SHARED:
            raise OptionError("bad option", f"{clash}, which translates one function to a file")
    args = parse_arguments(argv, parser)
    args.compat = CRATE
    return args


def for_crate_host(
    options: TransformOptions, stage: Stage | None, any_simd: bool
) -> TransformOptions:
    """`options` for a host that specializes nothing and is told of no requirement.

    With `any_simd` the user has named no simd mode, and one is chosen that asks nothing of the
    pipeline.
    """
    elements = options.threadgroup_elements or THREADGROUP_ELEMENTS
    return replace(
        options,
        zero_constants=True,
        threadgroup_elements=elements,
        # No capability in a module shows that it relies on this feature.
        excluded_features=(*options.excluded_features, "robustImageAccess"),
        simd=_simd_mode(options, stage) if any_simd else options.simd,
    )


def has_wide_subgroups(options: TransformOptions) -> bool:
    """Whether the profile says that every subgroup holds a whole simdgroup."""
    sizes = options.target.subgroup_sizes
    return sizes is not None and sizes[0] >= SIMD_WIDTH


def _simd_mode(options: TransformOptions, stage: Stage | None) -> SimdMode:
    """The fastest mode that is right at whichever subgroup size the driver picks."""
    if has_wide_subgroups(options):
        is_exact = options.target.subgroup_sizes == (SIMD_WIDTH, SIMD_WIDTH)
        return SimdMode.Native if is_exact else SimdMode.Cluster32
    return SimdMode.Emulate if stage is Stage.Kernel else options.simd
