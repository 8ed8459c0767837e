"""Ends a worker, and what it has started, as soon as its host has gone.

The host holds the only writing end of a pipe, and never writes. However the host ends, the system
closes that end. `PR_SET_PDEATHSIG` would not do: it fires when the thread that started the worker
ends, it leaves a running spirv-val alone, and only Linux has it.
"""

from __future__ import annotations

import fcntl
import os
import select
import signal
import sys


def end_with_host(lifeline: int) -> None:
    """Has the process group that this process leads killed once the pipe `lifeline` is closed."""
    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":
        _ask_the_kernel(lifeline)
    else:
        _watch_in_a_thread(lifeline)


def _ask_the_kernel(lifeline: int) -> None:
    """Makes SIGKILL the signal that announces input, so that no code of ours has to run."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    poll = select.poll()
    poll.register(lifeline)
    if poll.poll(0):  # The host went while this process was starting.
        os.killpg(os.getpid(), signal.SIGKILL)


def _watch_in_a_thread(lifeline: int) -> None:
    """The thread can run during calls into LLVM and the validator, since ctypes frees the GIL."""
    import threading

    def watch() -> None:
        os.read(lifeline, 1)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
