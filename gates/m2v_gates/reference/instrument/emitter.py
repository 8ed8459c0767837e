"""What the rewriting of one module shares: fresh names, numbered things and needed declarations."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Final

from m2v_gates.reference.air import PrintedModule
from m2v_gates.reference.runtime import calls, memory, state, threads
from m2v_gates.reference.runtime.memory import Space
from m2v_gates.reference.runtime.native import NativeFunction, NativeSource, compiled
from m2v_gates.reference.runtime.state import STATE
from m2v_gates.reference.signature import THREADGROUP
from m2v_gates.reference.syntax import NAME

GLOBAL: Final = re.compile(f"@({NAME})")


@dataclass(frozen=True)
class StaticObject:
    """A piece of memory that the module itself declares: a global, an `alloca` or a `byval` copy.

    Buffers are objects too, but a launch adds those.
    """

    name: str
    space: Space
    type: str
    length: str = ""
    """The function that computes how many elements of `type` it has, if there is one."""


class CheckEmitter:
    """Writes calls to the runtime, and numbers the objects, blocks and sites that they name."""

    def __init__(self, module: PrintedModule) -> None:
        self.module = module
        self.objects = [StaticObject("a null or wild pointer", Space.Constant, "{}")]
        """By number. Object 0 is empty, so that every access through a null pointer is a fault."""
        self.blocks = 1
        """How many blocks have a number. All those that do not count for coverage share 0."""
        self.comparisons = 0
        """How many integer comparisons have a number."""
        self.last_site = 0
        """A site is a place where a lane waits for others. Sites are numbered as they are written,
        and the scheduler resumes the lanes at the lowest one first."""
        self.waiting_functions: set[str] = set()
        """The functions, of those rewritten so far, that contain a site."""
        self.sharing_functions: set[str] = set()
        """Those that access threadgroup memory, or anything as `volatile`."""
        self.is_recursive = False
        """Whether the function that is being rewritten calls itself, directly or not."""
        self.frame_objects: list[int] = []
        """The numbers of the variables of recursive functions. Each call has copies of them."""
        self.callees: dict[NativeFunction, None] = {}
        """The runtime functions that were called, as an ordered set."""
        self.llvm_declarations: set[str] = set()
        """Of the LLVM intrinsics that the CPU runs as they are."""
        self._values = 0
        self._global_pointers: dict[str, str] = {}
        for name, variable in module.variables.items():
            if not name.startswith("llvm."):
                space = Space.Threadgroup if variable.space == THREADGROUP else Space.Constant
                pointer = self.add_object(name, space, variable.type)
                self._global_pointers[name] = (
                    f"inttoptr (i64 {pointer} to ptr addrspace({variable.space}))"
                )

    def add_object(self, name: str, space: Space, type: str, length: str = "") -> int:
        """Numbers a new object, and returns the checked pointer to its first byte."""
        self.objects.append(StaticObject(name, space, type, length))
        return memory.pointer_to(len(self.objects) - 1)

    def own_variable(self, pointer: int) -> str:
        """An instruction that gives the running call's pointer to a new object of thread memory."""
        if not self.is_recursive:
            return f"inttoptr i64 {pointer} to ptr"
        self.frame_objects.append(pointer >> memory.OBJECT_SHIFT)
        return self.call(calls.frame_variable, f"i64 {len(self.frame_objects) - 1}", result="ptr")

    def relocate(self, text: str) -> str:
        """Replaces the name of each global variable with the checked pointer to it."""
        return GLOBAL.sub(lambda match: self._global_pointers.get(match[1], match[0]), text)

    def fresh(self) -> str:
        """An unused name for a value."""
        self._values += 1
        return f"%m2v.{self._values}"

    def next_site(self) -> int:
        self.last_site += threads.SITE_STEP
        return self.last_site

    def set_site(self) -> str:
        """The line that gives the next exchange or barrier a new site."""
        place = f"ptr inttoptr (i64 {STATE.address_of('site')} to ptr)"
        return f"store i64 {self.next_site()}, {place}"

    def call(self, source: NativeSource | NativeFunction, *arguments: str, result: str = "") -> str:
        """The text of a call to a runtime function. `result` overrides its result type.

        The runtime takes and returns addresses as `i64`. A call may still spell them as `ptr`,
        since the CPU passes both in the same registers.
        """
        function = compiled(source)
        self.callees[function] = None
        return f'call {result or function.result} @"{function.symbol}"({", ".join(arguments)})'

    def halt(self, fault: state.RunFault) -> str:
        """The text of a call that ends the run."""
        return self.call(state.halt, f"i64 {fault:d}", "i64 0", "i64 0")


def size_of(type: str) -> str:
    """A constant expression for the size of a type, with its padding."""
    return f"ptrtoint (ptr getelementptr ({type}, ptr null, i32 1) to i64)"
