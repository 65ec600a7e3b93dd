"""Ending on Ctrl-C or SIGTERM by an exception, so that half-written files go."""

import contextlib
import signal
import sys
from collections.abc import Iterator

_REPEAT = 0.2  # seconds


@contextlib.contextmanager
def stopping_on_signals() -> Iterator[None]:
    """It is raised again until it gets out, since an import or a library may swallow it."""
    received = 0

    def stop(number: int, _: object = None) -> None:
        nonlocal received
        received = number
        if hasattr(signal, "SIGALRM"):
            signal.signal(signal.SIGALRM, insist)
            signal.setitimer(signal.ITIMER_REAL, _REPEAT)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    def insist(*_: object) -> None:
        if sys.exception() is None:
            stop(received)
        signal.setitimer(signal.ITIMER_REAL, _REPEAT)  # perhaps it is tidying up: let it

    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as it is in a background job
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    except Exception:
        if not received:
            raise
        sys.exit(128 + received)
    finally:
        if received and hasattr(signal, "SIGALRM"):
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
