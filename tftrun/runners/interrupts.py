"""Makes one Ctrl-C enough, wherever it lands, and a second one harmless."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def interruptible(exits: bool = True) -> Iterator[None]:
    """After Ctrl-C, the block always ends in `KeyboardInterrupt`.

    Otherwise it might not: libraries turn an interrupt into errors of their own, and Python drops
    one that lands in a destructor or in a callback from the compiler. Further presses are ignored
    while the first is being handled, since they would cut the clean-up short, and also after the
    block if the program then `exits`. A program that goes on keeps any handler of its own.
    """
    usual_handler = signal.getsignal(signal.SIGINT)
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not exits and not (is_main_thread and usual_handler is signal.default_int_handler):
        yield
        return
    usual_hook = sys.unraisablehook
    pressed = False  # not an Event: a handler that takes a lock hangs when it interrupts itself

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        if not _is_handling_an_interrupt():
            raise KeyboardInterrupt

    def resend(dropped: "sys.UnraisableHookArgs") -> None:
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
        signal.signal(signal.SIGINT, signal.SIG_IGN if pressed and exits else usual_handler)
        if pressed:
            raise KeyboardInterrupt from None


@contextmanager
def deferred() -> Iterator[None]:
    """Ctrl-C takes effect after the block, for steps that must not be left half done."""
    usual_handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual_handler):
        yield  # Python raises no interrupt here
        return
    pressed = False

    def remember(*_: object) -> None:
        nonlocal pressed
        pressed = True

    signal.signal(signal.SIGINT, remember)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual_handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def hidden_from_children() -> Iterator[None]:
    """Processes started in the block inherit a mask, so the terminal's Ctrl-C passes them by."""
    with ExitStack() as masked:
        if sys.platform != "win32":
            usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            masked.callback(signal.pthread_sigmask, signal.SIG_SETMASK, usual)
        yield


def _is_handling_an_interrupt() -> bool:
    error = sys.exception()
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
