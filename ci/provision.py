"""Installs what the nox sessions need under `.nox/`, with the standard library alone.

A program that is already on PATH is used as it is. The others come from conda-forge if there is
a conda client, else from Debian's packages, which are unpacked in place, without root.

`.ci/run` sets `M2V_PROVISION=complete`, since no test may be skipped there. Then no tool is
optional, and conda-forge's build of a program goes before the one on PATH: some tests need the
library and the headers that conda-forge puts beside spirv-val.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final, NamedTuple

ROOT: Final = Path(__file__).resolve().parents[1]
HOME: Final = ROOT / ".nox"
_CONDA: Final = HOME / "conda"
_DEBIAN: Final = HOME / "debian"
_DRIVERS: Final = "share/vulkan/icd.d/lvp_icd*.json"
_LAVAPIPE_IDS: Final = "0x10005:0x0"
"""Its vendor and its device."""
_SWIFTSHADER: Final = "lib/chromium/vk_swiftshader_icd.json"
_LAYERS: Final = "share/vulkan/explicit_layer.d/*khronos_validation.json"
_LINKED_LIBRARIES: Final = ("libstdc++.so.6", "libvulkan.so.1", "libVkLayer_khronos_validation.so")
"""The layer needs conda's C++ library, even where NumPy would load the system's first."""


class SetupError(Exception):
    pass


class Tool(NamedTuple):
    """Something that a session needs, and its packages on conda-forge and in Debian."""

    file: str
    """Shows that it is installed: a program's name, or a glob pattern below a prefix."""
    conda: str
    debian: str
    optional: bool = False
    """Only a few tests need it. Outside CI they are skipped if it cannot be installed."""


SPIRV_TOOLS: Final = Tool("spirv-val", "spirv-tools", "spirv-tools")
LAVAPIPE: Final = Tool(
    _DRIVERS,
    "mesa-lavapipe=26.2.3 libvulkan-loader",  # The version that recorded the baselines.
    "mesa-vulkan-drivers libvulkan1",
)
SWIFTSHADER: Final = Tool(_SWIFTSHADER, "", "chromium-common", optional=True)
"""The driver on which corpus/corpus.toml has `check` run the profile vulkan1.1-plain."""
LLVM: Final = Tool("llvm-dis", "llvm-tools", "llvm")
FOR_GATES: Final = (SPIRV_TOOLS, LAVAPIPE)
FOR_CHECK: Final = (*FOR_GATES, SWIFTSHADER)
FOR_TESTS: Final = (
    *FOR_CHECK,
    Tool(_LAYERS, "vulkan-validation-layers", "vulkan-validationlayers"),
    Tool("glslangValidator", "glslang", "glslang-tools"),
    Tool("include/spirv/unified1/spirv.json", "spirv-headers", "spirv-headers", optional=True),
    Tool("include/vulkan/vulkan.h", "libvulkan-headers", "libvulkan-dev", optional=True),
    Tool("include/jansson.h", "jansson", "libjansson-dev", optional=True),
    Tool("gcc", "", "gcc libc6-dev", optional=True),
    Tool("spirv-cross", "", "spirv-cross", optional=True),
    Tool("vulkaninfo", "", "vulkan-tools", optional=True),
    Tool("actionlint", "actionlint", "", optional=True),
    Tool("chromium", "", "chromium", optional=True),
)


def is_complete() -> bool:
    """Whether every tool is required, as in CI."""
    return os.environ.get("M2V_PROVISION") == "complete"


def _say(message: str) -> None:
    print(f"setup: {message}", file=sys.stderr, flush=True)


def _run(*command: str | Path) -> None:
    """Runs quietly, and shows the end of the output only on failure."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    if done.returncode:
        raise SetupError(f"`{' '.join(map(str, command))}` failed:\n{done.stdout[-2000:]}")


def python_environment() -> Path:
    """The `bin` folder of an environment with the checkout and its `dev` extra installed."""
    venv = HOME / "venv"
    stamp = venv / "installed"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    python = venv / "bin" / "python"
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        _say(f"installing the Python packages in {venv}")
        _run(sys.executable, "-m", "venv", "--clear", venv)
        _run(python, "-m", "pip", "install", "--editable", f"{ROOT}[dev]")
        stamp.write_text(wanted)
    return venv / "bin"


def _conda_client() -> str | None:
    clients = map(shutil.which, ("micromamba", "mamba", "conda"))
    return next(filter(None, clients), os.environ.get("MAMBA_EXE") or os.environ.get("CONDA_EXE"))


def _own_path() -> str:
    """The folders of the programs that are installed under `.nox/`, in the form of PATH."""
    folders = (_CONDA / "bin", _DEBIAN / "usr/lib/chromium", _DEBIAN / "usr/bin")
    return os.pathsep.join(map(str, folders))


def _search_path() -> str:
    inherited, own = os.environ.get("PATH", os.defpath), _own_path()
    return os.pathsep.join((own, inherited) if is_complete() else (inherited, own))


def _files(pattern: str, *prefixes: Path) -> list[Path]:
    return [file for prefix in prefixes for file in sorted(prefix.glob(pattern))]


def _is_present(tool: Tool, *, system_counts: bool = True) -> bool:
    """Whether `tool` is installed. Unless `system_counts`, a file below /usr is ignored, and so in
    CI is a program on the inherited PATH."""
    if "/" not in tool.file:
        path = _search_path() if system_counts or not is_complete() else _own_path()
        return shutil.which(tool.file, path=path) is not None
    variable = {_DRIVERS: "VK_DRIVER_FILES", _LAYERS: "VK_ADD_LAYER_PATH"}.get(tool.file, "")
    system = (Path("/usr"),) if system_counts else ()
    return variable in os.environ or bool(_files(tool.file, _CONDA, _DEBIAN / "usr", *system))


def _misses_pin(tool: Tool) -> bool:
    """Whether a package of `tool` is installed under `.nox/` in another version than is pinned."""
    pins = (package.split("=") for package in tool.conda.split() if "=" in package)
    return any(
        not record.name.startswith(f"{name}-{version}-")
        for name, version in pins
        for record in _files(f"conda-meta/{name}-[0-9]*.json", _CONDA)
    )


def _from_conda(client: str, packages: Sequence[str]) -> None:
    _say(f"installing {' '.join(packages)} from conda-forge in {_CONDA}")
    verb = "install" if (_CONDA / "conda-meta").is_dir() else "create"
    _run(client, verb, "-y", "-p", _CONDA, "--override-channels", "-c", "conda-forge", *packages)
    links = _CONDA / "linked"
    links.mkdir(exist_ok=True)
    for name in _LINKED_LIBRARIES:
        if (_CONDA / "lib" / name).exists() and not (links / name).is_symlink():
            (links / name).symlink_to(Path("../lib", name))


def _from_debian(packages: Sequence[str]) -> None:
    """Unpacks the packages, and those of their dependencies that the system lacks."""
    _say(f"unpacking the system packages {' '.join(packages)} in {_DEBIAN}")
    state = HOME / "apt"
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    settings = (f"Dir::State::Lists={state}/lists", f"Dir::Cache={state}", "Debug::NoLocking=1")
    apt = ("apt-get", *(f"-o{setting}" for setting in settings))
    _run(*apt, "update")
    _run(*apt, "install", "-y", "--download-only", "--no-install-recommends", *packages)
    for archive in _files("archives/*.deb", state):
        _run("dpkg-deb", "--extract", archive, _DEBIAN)
    shutil.rmtree(state)
    for manifest in _files(_DRIVERS, _DEBIAN / "usr"):
        driver = json.loads(manifest.read_text())
        driver["ICD"]["library_path"] = Path(driver["ICD"]["library_path"]).name
        manifest.write_text(json.dumps(driver))


def _words(groups: Iterable[str]) -> list[str]:
    return " ".join(groups).split()


def _install(tools: Sequence[Tool]) -> None:
    # conda-forge's lavapipe is preferred even to an installed one: Debian 12's cuts loops short.
    lacking = (t for t in tools if not _is_present(t, system_counts=False) or _misses_pin(t))
    wanted = _words(tool.conda for tool in lacking)
    if wanted and (client := _conda_client()):
        try:
            _from_conda(client, wanted)
        except SetupError as error:
            _say(f"{error}\ntrying the system's packages instead")
    missing = [tool for tool in tools if not _is_present(tool)]
    # Apt installs all or nothing, and a system may lack an optional package, as Ubuntu does.
    for optional in (False, True) if shutil.which("apt-get") else ():
        if wanted := _words(tool.debian for tool in missing if tool.optional is optional):
            _from_debian(wanted)


def _driver_variables() -> dict[str, str]:
    """Those that lead Vulkan's loader to the installed drivers. A lavapipe under `.nox/` takes the
    place of the system's drivers, unless the caller has chosen some. SwiftShader joins either."""
    chosen = os.environ.get("VK_DRIVER_FILES") or os.environ.get("VK_ICD_FILENAMES")
    lavapipe = _files(_DRIVERS, _CONDA, _DEBIAN / "usr")[:1]
    drivers = chosen.split(os.pathsep) if chosen else list(map(str, lavapipe))
    swiftshader = list(map(str, _files(_SWIFTSHADER, _DEBIAN / "usr", Path("/usr"))[:1]))
    if not drivers:
        return {"VK_ADD_DRIVER_FILES": swiftshader[0]} if swiftshader else {}
    listed = os.pathsep.join(dict.fromkeys([*drivers, *swiftshader]))
    variables = {"VK_DRIVER_FILES": listed, "VK_ICD_FILENAMES": listed}
    # The loader would list SwiftShader before lavapipe, and many programs take the first device.
    if all(Path(driver).name.startswith("lvp_icd") for driver in drivers):
        variables["VK_LOADER_DEVICE_SELECT"] = _LAVAPIPE_IDS
    return variables


def tool_environment(tools: Sequence[Tool]) -> dict[str, str]:
    """Installs whichever of `tools` are missing. Returns the variables that lead to them."""
    try:
        _install(tools)
    except SetupError as error:
        _say(str(error))
    for tool in (tool for tool in tools if not _is_present(tool)):
        if is_complete() or not tool.optional:
            advice = "install it, or micromamba" if tool.conda else "install it"
            raise SetupError(f"cannot find or install {tool.conda or tool.debian}; {advice}")
        _say(f"no {tool.file}: the tests that need it will be skipped")
    variables = {"PATH": os.pathsep.join((str(python_environment()), _search_path()))}
    variables["PYTHONDONTWRITEBYTECODE"] = ""  # Else every worker compiles the checkout anew.
    libraries = _files("linked", _CONDA)
    for folder in ("usr/lib/*-linux-gnu", "lib/*-linux-gnu", "usr/lib/*-linux-gnu/pulseaudio"):
        libraries += _files(folder, _DEBIAN)
    if libraries:
        inherited = filter(None, [os.environ.get("LD_LIBRARY_PATH")])
        variables["LD_LIBRARY_PATH"] = os.pathsep.join((*map(str, libraries), *inherited))
    variables |= _driver_variables()
    if layers := _files(_LAYERS, _CONDA, _DEBIAN / "usr"):
        variables["VK_ADD_LAYER_PATH"] = os.environ.get("VK_ADD_LAYER_PATH", str(layers[0].parent))
    return variables
