"""What a process is working on, and since when, in memory that others can read.

A thread could not report it, since a compiled loop that never ends also keeps Python's other threads waiting.
"""

import mmap
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

_LAYOUT = struct.Struct("qqqqd")  # the time comes last, so that a half-written mark is never an old one


class Mark(NamedTuple):
    """A realization that is under way, for a batch of `width` points that begins with `point`."""

    ticket: int
    """The pool's number for the piece."""
    point: int
    width: int
    realization: int
    seconds: float
    pid: int = 0
    node: str = ""


class Beacon:
    """Without a file, it is shared with the processes that are forked from this one."""

    def __init__(self, file: Path | None = None) -> None:
        self._ticket = 0
        if file is None:
            self._memory = mmap.mmap(-1, _LAYOUT.size)
            return
        file.parent.mkdir(exist_ok=True)
        with file.open("w+b") as opened:
            opened.truncate(_LAYOUT.size)
            self._memory = mmap.mmap(opened.fileno(), _LAYOUT.size)

    def show(self, point: int, width: int, realization: int) -> float:
        """Returns the time from which it counts, by `time.monotonic`."""
        _LAYOUT.pack_into(self._memory, 0, self._ticket, point, width, realization, now := time.monotonic())
        return now

    def clear(self) -> None:
        self._memory[:] = bytes(_LAYOUT.size)

    def marks(self) -> list[Mark]:
        return _marks(self._memory[:])

    @contextmanager
    def lit(self, ticket: int = 0) -> Iterator[None]:
        """Inside this, `current_beacon` gives this one."""
        self._ticket, token = ticket, _current.set(self)
        try:
            yield
        finally:
            self.clear()
            _current.reset(token)


_current: ContextVar[Beacon] = ContextVar("beacon")


def current_beacon() -> Beacon:
    """That of the pool which runs this code, or else one that nobody reads."""
    return _current.get(None) or Beacon()


def marks_in(folder: str, node: str) -> list[Mark]:
    """Of the beacons in a folder on this machine, each of which is named by its process's id."""
    found = []
    for file in Path(folder).glob("*"):
        with suppress(OSError, struct.error):
            found += [mark._replace(pid=int(file.name), node=node) for mark in _marks(file.read_bytes())]
    return found


def end_process(pid: int) -> None:
    """With all that it has started."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                member.kill()


def _marks(content: bytes) -> list[Mark]:
    ticket, point, width, realization, began = _LAYOUT.unpack(content)
    return [Mark(ticket, point, width, realization, time.monotonic() - began)] if began else []
