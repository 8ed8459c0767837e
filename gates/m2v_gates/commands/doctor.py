"""`m2v-gates doctor`: whether this machine can run the gates, and what to install if not."""

from __future__ import annotations

import argparse
import json
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Final

import metal2vulkan
from m2v_gates import git
from m2v_gates.baselines.store import load_baselines
from m2v_gates.commands import arguments
from m2v_gates.corpus.manifest import DEFAULT_MANIFEST, load_manifest
from m2v_gates.errors import GateError
from m2v_gates.executions import STRICT
from m2v_gates.measure.executing import describe_driver
from m2v_gates.measure.toolchain import identify_tools, llvm_version
from m2v_gates.reports.terminal import say
from m2v_gates.storage import cache_folder
from m2v_gates.verdicts import JudgeSettings
from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import Pool
from metal2vulkan import env_vars, tools
from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.files import write_atomic
from metal2vulkan.options import SimdMode

_PACKAGES: Final = ("llvmlite", "numpy", "vulkan", "pytest", "pytest-xdist")


class Health(StrEnum):
    Ok = "ok"
    Note = "note"
    Fail = "FAIL"


_STYLES: Final = {Health.Ok: "", Health.Note: "yellow", Health.Fail: "red"}


@dataclass(frozen=True)
class Diagnosis:
    """One line of the report."""

    name: str
    status: Health
    text: str


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_corpus(parser)
    arguments.add_device(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--write-profile",
        type=Path,
        metavar="FILE",
        help="only write the device's profile, for --profile",
    )


def run(args: argparse.Namespace) -> int:
    if args.write_profile:
        return _write_profile(args.write_profile, args.device)
    here = Path(metal2vulkan.__file__).parent
    items = [
        Diagnosis("metal2vulkan", Health.Ok, f"{metal2vulkan.__version__} in {here}"),
        Diagnosis("Python", Health.Ok, f"{platform.python_version()} on {platform.platform()}"),
    ]
    variables = ((variable.name, variable.get()) for variable in env_vars.REGISTRY)
    items += (
        Diagnosis("variable", Health.Ok, f"{name}={value}") for name, value in variables if value
    )
    probes: list[tuple[str, Callable[[], list[Diagnosis]], str]] = [
        ("packages", _packages, "install metal2vulkan again, with its dependencies"),
        ("validator", _validator, "install spirv-tools, from conda-forge or Debian"),
        (
            "device",
            partial(_devices, args.device),
            "install mesa-lavapipe (conda-forge) or mesa-vulkan-drivers (Debian), "
            "or pass --skip execution to the gates",
        ),
        ("cache", partial(_cache, cache_folder()), f"set {env_vars.CACHE_DIR.name}"),
    ]
    if args.corpus.exists() or args.corpus != Path(DEFAULT_MANIFEST):
        probes.append(("corpus", partial(_corpus, args.corpus.absolute(), Path.cwd()), ""))
    with Pool(1) as pool:
        for name, probe, remedy in probes:
            try:
                (reply,) = pool.ask_machines(partial(_guarded, probe))
                if isinstance(reply, Lost):
                    raise GateError(f"{reply.cause}\n{reply.detail}")
                items += reply
            except GateError as error:
                items.append(Diagnosis(name, Health.Fail, f"{error}\n{remedy}".strip()))
    items += _git()
    failures = sum(item.status is Health.Fail for item in items)
    if args.json:
        plain = {"format": "m2v-gates doctor", "version": 1, "items": items}
        print(json.dumps(plain, indent=1, default=asdict))
    else:
        for item in items:
            text = item.text.replace("\n", "\n" + " " * 20)
            say(f"{item.status:6}{item.name:14}{text}", _STYLES[item.status])
        say(f"m2v-gates doctor: {f'{failures} problems' if failures else 'the gates can run'}")
    return 2 if failures else 0


def _write_profile(path: Path, selector: str | None) -> int:
    """The driver is asked in a worker, which it may crash."""
    if path.is_file() and path.stat().st_size and b'"capabilities"' not in path.read_bytes():
        raise GateError(f"{path} is not a profile, so it is not replaced")
    with Pool(1) as pool:
        (reply,) = pool.ask_machines(partial(_profile, selector))
    if isinstance(reply, Lost):
        raise GateError(f"{reply.cause}\n{reply.detail}")
    try:
        write_atomic(path, json.dumps(reply, indent=2).encode() + b"\n")
    except OSError as error:
        raise GateError(f"cannot write {path}: {error.strerror}") from None
    (profile,) = reply["profiles"].values()
    say(f"m2v-gates doctor: wrote {path}, the profile of {profile['label']}")
    return 0


def _profile(selector: str | None) -> Any:
    from m2v_gates.commands.device_profile import describe_device
    from m2v_gates.runner.errors import RunnerError

    try:
        return describe_device(selector)
    except RunnerError as error:
        raise GateError(str(error)) from None


def _guarded(probe: Callable[[], list[Diagnosis]]) -> list[Diagnosis]:
    """Run a probe, and turn a missing file or package into a `GateError`."""
    try:
        return probe()
    except (OSError, ImportError) as error:
        raise GateError(str(error)) from None


def _packages() -> list[Diagnosis]:
    versions = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return [
        Diagnosis("packages", Health.Ok, versions),
        Diagnosis("LLVM", Health.Ok, llvm_version()),
    ]


def _validator() -> list[Diagnosis]:
    name, validator = identify_tools()["validator"], tools.require_validator()
    items = [
        Diagnosis(
            "validator", Health.Ok, f"{name} at {validator.path}; it rejects known-bad modules"
        )
    ]
    if not validator.library:
        items.append(
            Diagnosis("validator", Health.Note, "no shared library beside it: a process a module")
        )
    return items


def _devices(selector: str | None) -> list[Diagnosis]:
    """Describe the device that the gates would use, and then each device of the machine."""
    # These load NumPy and Vulkan. A broken installation of either must fail only this probe.
    from m2v_gates.execution.drivers import judge_device, loop_cap
    from m2v_gates.runner import list_devices

    settings = JudgeSettings(device=selector)
    chosen = describe_driver(settings)
    if selector == STRICT:
        return [Diagnosis("device", Health.Ok, f"the gates use {chosen}")]

    items = [
        Diagnosis(
            "device",
            Health.Note if loop_cap(judge_device(settings)) else Health.Ok,
            f"the gates use {chosen}",
        )
    ]
    for facts in list_devices():
        text = f"{facts} ({facts.kind}), Vulkan {'.'.join(map(str, facts.api_version))}"
        if facts.limits is None:
            items.append(Diagnosis(f"device {facts.index}", Health.Note, f"{text}: older than 1.1"))
            continue
        is_native = facts.subgroup_size(SIMD_WIDTH, exactly=True)
        is_wide = facts.subgroup_size(SIMD_WIDTH, exactly=False)
        mode = SimdMode.Native if is_native else SimdMode.Cluster32 if is_wide else SimdMode.Emulate
        memory = facts.limit("maxComputeSharedMemorySize") // 1024
        text += f"; simd mode {mode}, {memory} KiB of threadgroup memory"
        items.append(Diagnosis(f"device {facts.index}", Health.Ok, text))
    return items


def _cache(folder: Path) -> list[Diagnosis]:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder):
        return [
            Diagnosis(
                "cache", Health.Ok, f"{folder}, {shutil.disk_usage(folder).free >> 20} MiB free"
            )
        ]


def _corpus(path: Path, working_folder: Path) -> list[Diagnosis]:
    """Check that a corpus's local sources exist, and that its baselines fit this LLVM."""
    manifest = load_manifest(path)
    for source in manifest.sources:
        if isinstance(source.location, Path) and not source.location.exists():
            raise GateError(f"source {source.name}: {source.location} does not exist")
    folder = working_folder / manifest.baselines
    baselines = load_baselines(folder)
    items = [
        Diagnosis("corpus", Health.Ok, f"{path}: {', '.join(s.name for s in manifest.sources)}")
    ]
    if not baselines.digest:
        return [
            *items,
            Diagnosis("baselines", Health.Note, f"none in {folder}: run `m2v-gates refresh`"),
        ]
    made = "; ".join(f"{tool} {name}" for tool, name in baselines.tools.items())
    text = f"{len(baselines.cases)} cases in {folder}\nmade with {made}"
    if baselines.tools.get("llvm") != llvm_version():
        return [
            *items,
            Diagnosis("baselines", Health.Fail, f"{text}\nthat is another LLVM than this one"),
        ]
    return [*items, Diagnosis("baselines", Health.Ok, text)]


def _git() -> Iterator[Diagnosis]:
    try:
        yield Diagnosis("git", Health.Ok, git.git(Path(), "--version").decode().strip())
    except GateError as error:
        yield Diagnosis("git", Health.Note, f"{error}; diff, compare and --against need it")
