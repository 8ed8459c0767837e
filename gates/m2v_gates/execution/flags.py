"""The judge's own command-line flags, which reach it as `Subject.settings`."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

CONSTANT_ROUTES: Final = ("mixed", "baked", "specialized", "both")


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("judge")
    group.add_argument(
        "--constants",
        choices=CONSTANT_ROUTES,
        default="mixed",
        help="how function constants reach the module (default: mixed, which takes both routes "
        "for a sidecar's runs and alternates for the others)",
    )
    group.add_argument(
        "--every-tier", action="store_true", help="also run each tier that accepts a kernel, forced"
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


def settings(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that differ from their defaults."""
    given = {
        "constants": args.constants != "mixed" and args.constants,
        "every_tier": args.every_tier,
        "validation_layer": args.validation_layer,
        "export": args.export and str(args.export.resolve()),
    }
    return {name: value for name, value in given.items() if value}


def has_side_effects(settings: Mapping[str, Any]) -> bool:
    """Whether every case must really be judged, since a cached verdict would write nothing."""
    return "export" in settings
