"""The `m2v-gates` command."""

from __future__ import annotations

import argparse
import io
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from m2v_gates.commands import COMMANDS
from m2v_gates.errors import GateError
from metal2vulkan import __version__, env_vars
from metal2vulkan.errors import TranslationError
from metal2vulkan.files import printable


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="m2v-gates",
        description="Checks that AIR still translates to stable, valid and correct SPIR-V.",
        epilog=f"exit status: 0 pass, 1 regression, 2 could not judge\n\n{env_vars.describe()}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"m2v-gates {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            import_module(module).configure(command)
    args = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(import_module(COMMANDS[args.command][0]).run(args))
    except (GateError, TranslationError, OSError) as error:
        message = "\n".join(map(printable, str(error).splitlines()))
        print(f"m2v-gates: {message}", file=sys.stderr)
        return 2
    except Exception:  # a bug of the harness must not read as a regression
        traceback.print_exc()
        return 2
    except KeyboardInterrupt:
        print("m2v-gates: interrupted", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
