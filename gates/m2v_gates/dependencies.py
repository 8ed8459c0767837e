"""Finds the files that a module of the gates or of the translator depends on, without running it.

Cache keys digest these files, and a replay bundle carries them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Final

_PACKAGES: Final = ("m2v_gates", "metal2vulkan")

# Every run does this, and parsing each file would take much longer than these patterns do. Each
# starts with fixed text, which is fast to search for. A match in a string only adds a file.
_FROM_IMPORT: Final = re.compile(r"from ([\w.]+) import (\([^)]*\)|.*)")
_IMPORT: Final = re.compile(rf"import ((?:{'|'.join(_PACKAGES)})\b[\w.]*)")
_IMPORT_BY_NAME: Final = re.compile(r'import_module[(]\s*(?:f?"([\w.{}]*)("?))?')
"""Its groups are the text at the start of the name, and the closing quote if that is all of it."""
_TYPE_CHECKING: Final = re.compile(r"if TYPE_CHECKING:(?<! if TYPE_CHECKING:).*\n(?: .*\n|\n)*")
"""A block at the top level of a file."""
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
        if name in seen or name not in graph.sources:
            continue
        seen.add(name)
        waiting += [name.rpartition(".")[0], *graph.imports_of(name)]
        path, folder = graph.sources[name], graph.package_of(name).replace(".", "/")
        files[f"{folder}/{path.name}"] = path
        for data in _package_data(path.parent) if graph.package_of(name) == name else ():
            files[f"{folder}/{data.relative_to(path.parent)}"] = data
    return dict(sorted(files.items()))


class _ImportGraph:
    def __init__(self) -> None:
        self.sources: dict[str, Path] = {}
        """The file of every module of the gates and the translator, by the module's name."""
        self._lazy_names: dict[str, dict[str, str]] = {}
        for top in _PACKAGES:
            spec = find_spec(top)
            assert spec and spec.origin
            root = os.path.dirname(spec.origin)
            for folder, _, names in os.walk(root):
                package = top + folder.removeprefix(root).replace(os.sep, ".")
                for name in names:
                    if name.endswith(".py"):
                        module = f"{package}.{name[:-3]}".removesuffix(".__init__")
                        self.sources[module] = Path(folder, name)

    def package_of(self, module: str) -> str:
        is_package = self.sources[module].name == "__init__.py"
        return module if is_package else module.rpartition(".")[0]

    def imports_of(self, module: str) -> Iterator[str]:
        """Yield what a module imports. A name that turns out to be no module does no harm."""
        source = _TYPE_CHECKING.sub("", self.sources[module].read_text("utf-8"))
        package = self.package_of(module)
        for origin, name in _from_imports(source, package):
            yield origin
            yield self._lazy_homes(origin).get(name, f"{origin}.{name}")
        whole = _IMPORT.findall(source)
        for text, is_complete in _IMPORT_BY_NAME.findall(source):
            text = text.replace("{__name__}", module).replace("{__package__}", package)
            start, computed, _ = text.partition("{")
            if is_complete and not computed:
                whole.append(resolve_name(start, package))
            elif not self._lazy_homes(module):  # Lazy names count where they are imported.
                start = resolve_name(start, package) or module.partition(".")[0]
                yield from (name for name in self.sources if name.startswith(start))
        for imported in whole:
            yield imported
            yield from self._lazy_homes(imported).values()  # any of them may be used

    def _lazy_homes(self, package: str) -> dict[str, str]:
        """The module that defines each name that a package loads on first use.

        Such a package has a `__getattr__`, and imports those names under `if TYPE_CHECKING:`.
        """
        if package not in self._lazy_names:
            is_package = package in self.sources and self.package_of(package) == package
            source = self.sources[package].read_text("utf-8") if is_package else ""
            blocks = _TYPE_CHECKING.findall(source) if "def __getattr__(" in source else []
            self._lazy_names[package] = {
                name: f"{origin}.{name}" if f"{origin}.{name}" in self.sources else origin
                for origin, name in _from_imports("".join(blocks), package)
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
