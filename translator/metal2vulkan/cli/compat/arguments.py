"""The crate's command line, and the options that suit its hosts."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from typing import Final, NoReturn

from metal2vulkan import env_vars
from metal2vulkan.cli.arguments import OPTION_FLAGS, build_parser, parse_arguments
from metal2vulkan.cli.compat import CRATE
from metal2vulkan.contract import MAX_SUBGROUP_SIZE
from metal2vulkan.errors import OptionError
from metal2vulkan.options import Stage, TransformOptions
from metal2vulkan.target import Target, load_profile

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
    options: TransformOptions, stage: Stage | None, names_simd: bool = False
) -> TransformOptions:
    """`options` for a host that specializes nothing and is told of no requirement.

    With `names_simd` the user has chosen a simd mode, and so promises the subgroups that it needs.
    """
    target = load_profile(options.profile)
    return replace(
        options,
        zero_constants=True,
        threadgroup_elements=options.threadgroup_elements or THREADGROUP_ELEMENTS,
        # No capability in a module shows that it relies on this feature.
        excluded_features=(*options.excluded_features, "robustImageAccess"),
        profile=target if names_simd else _without_requests(target, stage),
    )


def _without_requests(target: Target, stage: Stage | None) -> Target:
    """The device as a pipeline finds it that asks for no subgroup size and sets no flag."""
    sizes = target.subgroup_sizes
    if sizes is None and stage is Stage.Kernel:  # Another stage cannot emulate, and is refused.
        sizes = (1, MAX_SUBGROUP_SIZE)
    if target.vulkan < (1, 3):  # Only SPIR-V 1.6 has full subgroups without the flag.
        target = target.without(["computeFullSubgroups"])
    return replace(target, subgroup_sizes=sizes, sized_stages=()) if sizes else target
