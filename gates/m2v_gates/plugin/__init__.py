"""The pytest plugin. It does nothing, and imports nothing more, unless a run asks for the gates."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Final

import pytest

WORKER_KEY: Final = "m2v_gates"
"""Where a pytest-xdist worker finds what the controller has planned."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("m2v-gates", "metal2vulkan's gates")
    group.addoption("--m2v-corpus", metavar="CORPUS", help="run the gates on this corpus")
    group.addoption("--m2v-baselines", metavar="DIR", help="the folder of baselines")
    group.addoption("--m2v-profile", metavar="NAME|FILE", help="only the cases under this profile")
    group.addoption(
        "--m2v-args",
        default="",
        metavar="ARGS",
        help="further arguments of `m2v-gates check`, as in --m2v-args='--full --skip execution'",
    )
    parser.addini("m2v_corpus", "a corpus whose gates run whenever its folder is collected")


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        if WORKER_KEY in config.workerinput:
            from m2v_gates.plugin.items import join_as_worker

            join_as_worker(config, config.workerinput[WORKER_KEY])
        return
    if config.getoption("help") or (corpus := _corpus(config)) is None:
        return
    from m2v_gates.plugin.controller import Controller

    words = [str(corpus), *shlex.split(config.getoption("m2v_args"))]
    if baselines := config.getoption("m2v_baselines"):
        words += ["--baselines", baselines]
    if profile := config.getoption("m2v_profile"):
        words += ["--profile", profile]
    if config.getoption("m2v_corpus") and config.args_source is not config.ArgsSource.ARGS:
        config.args = []
    config.args = [arg for arg in config.args if Path(arg).resolve() != corpus.resolve()]
    config.pluginmanager.register(Controller(config, words))


def _corpus(config: pytest.Config) -> Path | None:
    if given := config.getoption("m2v_corpus"):
        return Path(given)
    if not config.getini("m2v_corpus"):
        return None
    corpus: Path = (config.rootpath / config.getini("m2v_corpus")).resolve()
    here = config.invocation_params.dir.resolve()
    folders = [here] if config.args_source is not config.ArgsSource.ARGS else config.args
    if not any(corpus.is_relative_to((here / folder).resolve()) for folder in folders):
        return None
    return corpus.relative_to(here) if corpus.is_relative_to(here) else corpus
