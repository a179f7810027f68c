"""Ctrl-C across hyperon's native code.

Hyperon turns an exception in an operation into an `Error` result, so the program would end with
status 0, and it aborts on one in a space. So inside hyperon Ctrl-C only cancels our operation,
and `KeyboardInterrupt` is raised when hyperon returns to its caller.
"""

import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

import hyperon.runner

_Result = TypeVar("_Result")
_pending = False


def install() -> None:
    """Take over Ctrl-C, unless the program has its own handler."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # metta-py may loop in native code, where no Python handler would ever run.
        signal.signal(signal.SIGINT, signal.SIG_DFL if _under_metta_py() else _handle)


def cancellable(work: Callable[[], _Result]) -> _Result:
    """Run `work` so that Ctrl-C raises `KeyboardInterrupt` in it."""
    if _pending:
        raise KeyboardInterrupt
    return work()


def uninterrupted(work: Callable[[], None]) -> None:
    """Within a cancellable operation, run `work` to its end."""
    work()


def _under_metta_py() -> bool:
    spec = getattr(sys.modules["__main__"], "__spec__", None)
    return "hyperon.metta" in sys.modules or (spec is not None and spec.name == "hyperon.metta")


def _handle(number: int, frame: FrameType | None) -> None:
    global _pending
    stack = []
    while frame is not None:
        stack.append(frame)
        frame = frame.f_back
    entries = [frame for frame in stack if frame.f_code.co_filename == hyperon.runner.__file__]
    if not entries:
        raise KeyboardInterrupt

    def raise_on_return(frame: FrameType, event: str, argument: Any) -> None:
        global _pending
        if event == "return" and frame is entries[-1]:
            _pending = False
            raise KeyboardInterrupt  # which also removes this hook

    _pending = True
    sys.setprofile(raise_on_return)
    for frame in stack:
        if frame.f_code is cancellable.__code__:
            raise KeyboardInterrupt
        is_native = frame.f_globals.get("__package__") == "hyperon"
        if is_native or frame.f_code is uninterrupted.__code__:
            return
