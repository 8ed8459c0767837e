"""What the command says about one entry point."""

from __future__ import annotations

import argparse
import sys
from typing import Final

from metal2vulkan.cli.jobs import Product
from metal2vulkan.cli.streams import output_name
from metal2vulkan.container.entry import StoredModule
from metal2vulkan.errors import TranslationError
from metal2vulkan.files import printable

FAILURE: Final = 2


def say(message: str) -> None:
    print(f"metal2vulkan: {printable(message)}")


def complain(message: str) -> None:
    print(f"metal2vulkan: {printable(message)}", file=sys.stderr)


def verdict(args: argparse.Namespace, validated_for: str | None) -> str:
    if validated_for:
        return f"spirv-val {validated_for}: PASS"
    return f"not validated ({'--no-validate' if args.no_validate else 'spirv-val not found'})"


def report_success(args: argparse.Namespace, product: Product, path: str) -> None:
    path = output_name(path)
    if not product.matches_hash:
        complain(f"warning: the input of {path} differs from its hash in the metallib")
    say(f"wrote {path}; {verdict(args, product.validated_for)}")


def explanation(subject: str, error: TranslationError) -> str:
    """The error on one line that names `subject`."""
    message = " ".join(str(error).split())
    return message if subject in message else f"{subject}: {message}"


def report_failure(
    args: argparse.Namespace,
    subject: str,
    error: TranslationError,
    *sources: StoredModule | str | bytes,
) -> None:
    """Says why `subject` failed, and leaves a bundle that fails in the same way."""
    from metal2vulkan.cli.repro import write_bundle

    complain(f"FALLBACK ({explanation(subject, error)})")
    try:
        if bundle := write_bundle(args, sources, f"{subject}: {error}"):
            complain(f"repro bundle: {bundle}")
    except OSError as problem:
        complain(f"no repro bundle: {problem}")
