"""Finds the files that a module of the gates or of the translator depends on, without running it.

Cache keys digest these files, and a replay bundle carries them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Final

_PACKAGES: Final = ("m2v_gates", "metal2vulkan")

# Every run does this, and parsing each file would take much longer than these patterns do.
# They rely on each import starting a line, which ruff enforces.
_FROM_IMPORT: Final = re.compile(r"^ *from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_IMPORT: Final = re.compile(r"^ *import ([\w.]+)", re.MULTILINE)
_IMPORT_BY_NAME: Final = re.compile(r'\bimport_module[(]\s*(?:f?"([\w.]*)("?))?')
"""Its groups are the known start of the name, and the closing quote if that is all of it."""
_TYPE_CHECKING: Final = re.compile(r"^if TYPE_CHECKING:.*\n(?: .*\n|\n)*", re.MULTILINE)
_NOT_DATA: Final = re.compile(r"^[.#]|~$|^__pycache__$")
"""The scratch files of editors, and bytecode."""


def required_files(module: str) -> dict[str, Path]:
    """Find every file that importing `module` and calling its functions can load.

    That is the modules that it imports, also inside functions, and those that they import; the
    `__init__.py` of their packages; and those packages' data. An import by a computed name stands
    for every module that the name's known start allows. Imports under `if TYPE_CHECKING:` do not
    count, nor do other packages than the gates and the translator.

    The keys are sorted, and are paths such as `metal2vulkan/spirv/grammar.json`.
    """
    graph = _ImportGraph()
    files: dict[str, Path] = {}
    waiting, seen = [module], set()
    while waiting:
        name = waiting.pop()
        if name in seen or (path := graph.file_of(name)) is None:
            continue
        seen.add(name)
        waiting += [name.rpartition(".")[0], *graph.imports_of(name, path)]
        root = graph.roots[name.partition(".")[0]].parent
        data = _package_data(path.parent) if path.name == "__init__.py" else ()
        for file in (path, *data):
            files[file.relative_to(root).as_posix()] = file
    return dict(sorted(files.items()))


class _ImportGraph:
    def __init__(self) -> None:
        specs = {name: find_spec(name) for name in _PACKAGES}
        self.roots = {name: Path(s.origin).parent for name, s in specs.items() if s and s.origin}
        self._files: dict[str, Path | None] = {}
        self._lazy_names: dict[str, dict[str, str]] = {}

    def file_of(self, module: str) -> Path | None:
        """The source of a module, or None if the name is not that of one of ours."""
        if module not in self._files:
            top, *rest = module.split(".")
            self._files[module] = None
            if top in self.roots:
                stem = self.roots[top].joinpath(*rest)
                candidates = stem / "__init__.py", stem.with_suffix(".py")
                self._files[module] = next(filter(Path.is_file, candidates), None)
        return self._files[module]

    def imports_of(self, module: str, path: Path) -> Iterator[str]:
        """Yield what a module imports. A name that turns out to be no module does no harm."""
        source = _TYPE_CHECKING.sub("", path.read_text("utf-8"))
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        for origin, name in _from_imports(source, package):
            yield origin
            yield self._lazy_homes(origin).get(name, f"{origin}.{name}")
        whole = _IMPORT.findall(source)
        named = source.replace("{__name__}", module).replace("{__package__}", package)
        for start, is_complete in _IMPORT_BY_NAME.findall(named):
            if is_complete:
                whole.append(start)
            elif not self._lazy_homes(module):  # Lazy names count where they are imported.
                yield from self._modules_under(start.rpartition(".")[0] or module.partition(".")[0])
        for imported in whole:
            yield imported
            yield from self._lazy_homes(imported).values()  # any of them may be used

    def _modules_under(self, package: str) -> Iterator[str]:
        if path := self.file_of(package):
            for file in path.parent.rglob("*.py"):
                parts = file.relative_to(path.parent).with_suffix("").parts
                yield ".".join((package, *parts)).removesuffix(".__init__")

    def _lazy_homes(self, package: str) -> dict[str, str]:
        """The module that defines each name that a package loads on first use.

        Such a package has a `__getattr__`, and imports those names under `if TYPE_CHECKING:`.
        """
        if package not in self._lazy_names:
            path = self.file_of(package)
            source = path.read_text("utf-8") if path and path.name == "__init__.py" else ""
            blocks = _TYPE_CHECKING.findall(source) if "def __getattr__(" in source else []
            listed = _from_imports("".join(blocks), package)
            self._lazy_names[package] = {
                name: f"{origin}.{name}" if self.file_of(f"{origin}.{name}") else origin
                for origin, name in listed
            }
        return self._lazy_names[package]


def _from_imports(source: str, package: str) -> Iterator[tuple[str, str]]:
    """Yield `(A, B)` for each `from A import B` of the gates or the translator."""
    for origin, names in _FROM_IMPORT.findall(source):
        origin = resolve_name(origin, package)
        if origin.startswith(_PACKAGES):
            yield from ((origin, name) for name in re.findall(r"\w+", names))


def _package_data(folder: Path) -> Iterator[Path]:
    """Yield a package's files that are not Python, also from its folders that are no packages."""
    for path in folder.iterdir():
        if path.suffix == ".py" or _NOT_DATA.search(path.name):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "__init__.py").exists():
            yield from _package_data(path)
