"""Signals during a run: let it tidy up, and leave the process's handlers as they were."""

import functools
import logging
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

logger = logging.getLogger(__name__)

_ENDING = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def tidy_before_ending() -> Iterator[None]:
    """A signal that would end the process at once first unwinds this block, as Ctrl-C does."""
    received: list[int] = []
    let_forks_be_ended()

    def unwind(number: int, _frame: Any) -> None:
        received.append(number)
        raise KeyboardInterrupt  # the one exception that neither Ray's waits nor a shard swallow

    try:
        with _handled([number for number in _ENDING if signal.getsignal(number) == signal.SIG_DFL], unwind):
            yield
    finally:
        if received:
            name = signal.Signals(received[0]).name
            logger.warning("Stopped by %s. What was stored is kept; run again to go on.", name)
            signal.raise_signal(received[0])


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Signals wait until the end of this block, and handlers that it installs are removed again.

    A Ray that is half started or half stopped leaves processes behind, and Ray takes SIGTERM for itself.
    """
    received: list[int] = []
    try:
        with _handled([signal.SIGINT, *_ENDING], lambda number, _frame: received.append(number)):
            yield
    finally:
        for number in dict.fromkeys(received):
            signal.raise_signal(number)


@functools.cache
def let_forks_be_ended() -> None:
    """Give a forked process the default SIGTERM back, in place of our handler or Ray's.

    A `multiprocessing.Pool` ends its processes by that signal. One that comes just after the fork is lost
    on a Python handler, and the pool then waits for ever, so it is held back until the handler has gone.
    """
    held = threading.local()

    def hold() -> None:
        held.before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])

    def release() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, held.before)

    def reset() -> None:
        if getattr(signal.getsignal(signal.SIGTERM), "__module__", "").startswith(("ray.", "raysim.")):
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        release()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=hold, after_in_parent=release, after_in_child=reset)


@contextmanager
def _handled(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    before = {
        number: signal.signal(number, handler) for number in numbers if signal.getsignal(number) is not None
    }
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
