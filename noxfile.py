"""The project's tasks. `ci/nox -s NAME -- ARGUMENTS` runs one, after installing what it needs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import nox

sys.path.insert(0, str(Path(__file__).parent / "ci"))

import provision

# All sessions share the environment that `provision` keeps.
nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests", "gates"]


def run(session: nox.Session, tools: Sequence[provision.Tool], program: str, *args: str) -> None:
    try:
        environment = provision.tool_environment(tools)
    except provision.SetupError as error:
        session.error(str(error))
    session.run(provision.python_environment() / program, *args, env=environment)


@nox.session
def gates(session: nox.Session) -> None:
    """Run the gates: `m2v-gates check`. In CI, a driver that is missing fails it."""
    required = ["--require-devices"] * provision.is_complete()
    run(session, provision.FOR_CHECK, "m2v-gates", "check", *required, *session.posargs)


@nox.session
def refresh(session: nox.Session) -> None:
    """Rewrite the baselines: `m2v-gates refresh`."""
    run(session, provision.FOR_CHECK, "m2v-gates", "refresh", *session.posargs)


@nox.session
def rate(session: nox.Session) -> None:
    """Show how much of a corpus translates: `m2v-gates rate`."""
    run(session, [provision.SPIRV_TOOLS], "m2v-gates", "rate", *session.posargs)


@nox.session(name="exec")
def execute(session: nox.Session) -> None:
    """Compare each module's results with the AIR's: `m2v-gates exec`."""
    run(session, provision.FOR_GATES, "m2v-gates", "exec", *session.posargs)


@nox.session(name="m2v-gates")
def any_command(session: nox.Session) -> None:
    """Run any command of `m2v-gates`, such as `explain`, with the validator and the driver."""
    run(session, provision.FOR_GATES, "m2v-gates", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests of the translator, the harness and the tools. Arguments go to pytest."""
    named = any(Path(argument.partition("::")[0]).exists() for argument in session.posargs)
    folders = () if named else ("translator/tests", "gates/tests", "devtools/tests")
    run(session, provision.FOR_TESTS, "pytest", "-n", "auto", "-ra", *folders, *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style with ruff, and the layers with import-linter."""
    run(session, [], "ruff", "check")
    run(session, [], "ruff", "format", "--check")
    run(session, [], "lint-imports", "--no-cache")


@nox.session
def types(session: nox.Session) -> None:
    """Check types with `mypy --strict`."""
    run(session, [], "mypy", "--strict")


@nox.session
def bench(session: nox.Session) -> None:
    """Measure speed and memory against the project's targets."""
    tools = [*provision.FOR_GATES, provision.LLVM]
    run(session, tools, "python", "-m", "devtools.benchmarks", *session.posargs)


@nox.session
def reach(session: nox.Session) -> None:
    """List the lines of the translator that `check` does not reach, or never executes."""
    run(session, provision.FOR_GATES, "python", "-m", "devtools.reach", *session.posargs)


@nox.session
def plant(session: nox.Session) -> None:
    """Plant one-line bugs in a copy of the translator, and count those that `check` catches."""
    run(session, provision.FOR_GATES, "python", "-m", "devtools.plant", *session.posargs)


@nox.session
def mutate(session: nox.Session) -> None:
    """Check that damaged copies of real libraries end in a valid module or a clear error."""
    run(session, [provision.SPIRV_TOOLS], "python", "-m", "devtools.fuzz.mutate", *session.posargs)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Fuzz the parsers with atheris."""
    run(session, [], "python", "-m", "pip", "install", "--quiet", "atheris")
    run(session, [], "python", "-m", "devtools.fuzz", *session.posargs)
