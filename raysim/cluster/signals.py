"""Signals during a run: let it tidy up, and leave the process's handlers as they were."""

import logging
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
