"""Starts the server from the command's arguments."""

from __future__ import annotations

import argparse
from functools import partial

from metal2vulkan import profiles
from metal2vulkan.cli.arguments import option_fields
from metal2vulkan.cli.jobs import cores
from metal2vulkan.cli.server.loop import serve
from metal2vulkan.cli.server.replies import reply_to
from metal2vulkan.host import isolation
from metal2vulkan.options import TransformOptions


def start_server(args: argparse.Namespace) -> None:
    """Serves to the end. Raises `TranslationError` first if a flag or a variable is wrong."""
    defaults = option_fields(args)
    options = TransformOptions(**defaults)
    if "profile" in defaults and not profiles.locate(defaults["profile"])[0].is_file():
        defaults["profile"] = options.profile  # It is built in, or came through a pipe.
    isolation.time_limit()
    # With one worker, a slow request would hold up all the others.
    serve(partial(reply_to, defaults=defaults, cache=args.cache), args.jobs or max(cores(), 2))
