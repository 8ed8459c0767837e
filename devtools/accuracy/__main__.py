"""Prints each maths function's greatest error beside Metal's bound. Exits 1 if one is over."""

from __future__ import annotations

import argparse

from devtools.accuracy.functions import FORMATS, FUNCTIONS, measure
from m2v_gates.runner import RunnerError, open_device


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m devtools.accuracy", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FUNCTION", help="default: all")
    parser.add_argument("--device", help="an index, cpu, gpu or a part of the name")
    parser.add_argument("--count", type=int, default=100_000, help="arguments of each random kind")
    args = parser.parse_args()
    if unknown := sorted(set(args.names) - set(FUNCTIONS)):
        parser.error(f"no function {', '.join(unknown)}; there are {', '.join(FUNCTIONS)}")
    if args.count < 1:
        parser.error("--count must be at least 1")
    try:
        device = open_device(args.device)
    except RunnerError as error:
        parser.error(str(error))
    print(f"{device.facts}\n\n| function | Metal's bound | {' | '.join(FORMATS)} | fast |")
    print("|---" * (len(FORMATS) + 3) + "|")
    failures = []
    for name in args.names or FUNCTIONS:
        function = FUNCTIONS[name]
        worst = {type: measure(name, type, args.count, device) for type in FORMATS}
        fast = measure(name, "float", args.count, device, fast=True)
        cells = " | ".join(f"{each.error:.2f}" for each in worst.values())
        print(f"| {name} | {function.bound:g} | {cells} | {fast.error:,.1f} |", flush=True)
        failures += [
            f"over the bound: {name}{each.arguments} in {type} gave {each.result}"
            for type, each in worst.items()
            if each.error > function.bound_for(type)
        ]
    print(*failures, sep="\n", end="\n" * bool(failures))
    return int(bool(failures))


if __name__ == "__main__":
    raise SystemExit(main())
