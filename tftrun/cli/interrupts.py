"""Makes one Ctrl-C enough, wherever it lands."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def interruptible() -> Iterator[None]:
    """Libraries turn an interrupt into errors of their own, and Python drops one that lands in a
    destructor or in a callback from the compiler. Once it has come out, more are ignored."""
    usual_handler, usual_hook = signal.getsignal(signal.SIGINT), sys.unraisablehook
    pressed = threading.Event()

    def interrupt(*_: object) -> None:
        pressed.set()
        raise KeyboardInterrupt

    def resend(dropped: Any) -> None:
        if dropped.exc_type is KeyboardInterrupt:
            threading.Timer(0.01, _thread.interrupt_main).start()
        else:
            usual_hook(dropped)

    sys.unraisablehook = resend
    if usual_handler is not signal.SIG_IGN:  # as it is in a shell script's background job
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        sys.unraisablehook = usual_hook
        signal.signal(signal.SIGINT, signal.SIG_IGN if pressed.is_set() else usual_handler)
        if pressed.is_set():
            raise KeyboardInterrupt from None
