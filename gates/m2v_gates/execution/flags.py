"""The judge's own command-line flags, which reach it as `Subject.settings`."""

from __future__ import annotations

import argparse
from pathlib import Path

from m2v_gates.verdicts import ConstantRoute, JudgeSettings


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("judge")
    group.add_argument(
        "--constants",
        choices=[route.value for route in ConstantRoute],
        default=ConstantRoute.Mixed.value,
        help="how function constants reach the module (default: mixed, which takes both routes "
        "for a sidecar's runs and alternates for the others)",
    )
    group.add_argument(
        "--every-tier", action="store_true", help="also run each tier that accepts a kernel, forced"
    )
    group.add_argument(
        "--constant-output",
        action="store_true",
        help="also judge a kernel that stores only one value, though a match then shows little",
    )
    group.add_argument(
        "--no-recipes",
        action="store_true",
        help="make up every kernel's inputs automatically, as for a kernel that no recipe fits",
    )
    group.add_argument(
        "--validation-layer",
        action="store_true",
        help="run under Vulkan's validation layer; any message from it is a mismatch",
    )
    group.add_argument(
        "--export",
        type=Path,
        metavar="DIR",
        help="write modules, inputs and expected results to DIR; `python DIR` replays them",
    )


def settings(args: argparse.Namespace) -> JudgeSettings:
    """The flags that differ from their defaults."""
    given = JudgeSettings()
    if args.constants != ConstantRoute.Mixed:
        given["constants"] = ConstantRoute(args.constants)
    if args.every_tier:
        given["every_tier"] = True
    if args.constant_output:
        given["constant_output"] = True
    if args.no_recipes:
        given["no_recipes"] = True
    if args.validation_layer:
        given["validation_layer"] = True
    if args.export:
        given["export"] = str(args.export.resolve())
    return given


def has_side_effects(settings: JudgeSettings) -> bool:
    """Whether every case must really be judged, since a cached verdict would write nothing."""
    return "export" in settings
