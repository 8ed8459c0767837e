"""What happens between two passes: tracing and verifying, if the caller asked for them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from metal2vulkan import env_vars
from metal2vulkan.errors import CrashError

if TYPE_CHECKING:
    from metal2vulkan.ir.function import Function
    from metal2vulkan.ir.tree import Tree
    from metal2vulkan.spv.graph import FlowGraph
    from metal2vulkan.spv.module import ModuleTree

Trace: TypeAlias = Callable[[str, Callable[[], str]], None]
"""Called after each pass with its name, and a function that prints its result. Later passes change
what that function prints, so call it at once."""


class Observer(NamedTuple):
    """Is told of each pass's result. It imports a printer or a verifier only when it needs one."""

    trace: Trace | None = None
    verify: bool = False

    def show(self, name: str, printer: Callable[[], str]) -> None:
        """Traces a result that is neither of the two IRs."""
        if self.trace:
            self.trace(name, printer)

    def check(self, name: str, function: Function) -> None:
        """Verifies the IR, after a pass that is not traced by itself."""
        if self.verify:
            from metal2vulkan.analysis.verify import verify

            _require_sound(name, verify(function))

    def after_pass(self, name: str, function: Function) -> None:
        if self.trace:
            from metal2vulkan.ir.printer import Printer

            self.trace(name, lambda: str(Printer(function)))
        self.check(name, function)

    def after_structure(self, name: str, function: Function, tree: Tree) -> None:
        if self.trace:
            from metal2vulkan.ir.printer import Printer

            self.trace(name, lambda: tree.describe(Printer(function)))
        if self.verify:
            from metal2vulkan.analysis.verify import verify_tree

            _require_sound(name, verify_tree(function, tree))

    def after_spirv_pass(
        self, name: str, module: ModuleTree, graph: FlowGraph | None = None
    ) -> None:
        """Traces and verifies the tree. With no `graph`, the module's body is still structured."""
        if self.trace:
            from metal2vulkan.spv.printer import TreePrinter

            printer = TreePrinter(module)
            self.trace(name, lambda: printer.graph(graph) if graph else printer.body())
        if self.verify:
            from metal2vulkan.spv.verify import verify_body, verify_graph

            _require_sound(name, verify_graph(module, graph) if graph else verify_body(module))


def observer_for(trace: Trace | None = None, verify: bool = False) -> Observer:
    """An observer that also verifies if the environment says so. Call this in the host, since a
    worker's environment is as old as the worker."""
    return Observer(trace, verify or env_vars.VERIFY.get() is not None)


def _require_sound(name: str, faults: list[str]) -> None:
    if faults:
        more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
        raise CrashError(f"internal error (verifier, after {name})", faults[0] + more)
