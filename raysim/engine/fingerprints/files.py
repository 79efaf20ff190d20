"""The files that an experiment reads as it runs."""

import functools
import hashlib
import importlib.util
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from raysim.cluster.ownership import is_users_file

MOST_FILES = 1000
_HASHED_BYTES = 2**26
"""A larger file counts by its size and by this much of each end."""
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib/", "/usr/lib64/", "/usr/share/", "/run/")
_SOURCE_READERS = ("tokenize", "linecache", "numba")
"""They open a script to quote a line of it, or to see whether its compiled code is stale."""

_opened: ContextVar[set[str] | None] = ContextVar("opened", default=None)


@contextmanager
def noting_files(paths: set[str]) -> Iterator[None]:
    """Add those that Python opens for reading inside this, other than the system's and the libraries'."""
    _listen()
    found: set[str] = set()
    token = _opened.set(found)
    try:
        yield
    finally:
        _opened.reset(token)
        for path in map(os.path.abspath, found):
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
            if is_users_file(path) and not path.startswith(_SYSTEM):
                is_inside = path.startswith(os.path.join(os.getcwd(), ""))
                paths.add(os.path.relpath(path) if is_inside else path)


def file_hash(path: str) -> str | None:
    """None unless it is a plain file that can be read."""
    try:
        if not stat.S_ISREG((status := os.stat(path)).st_mode):
            return None
        digest = hashlib.sha256(str(status.st_size).encode())
        with open(path, "rb") as file:
            digest.update(file.read(_HASHED_BYTES))
            file.seek(max(file.tell(), status.st_size - _HASHED_BYTES))
            digest.update(file.read())
        return f"#{digest.hexdigest()[:16]}"
    except (OSError, ValueError):
        return None


def hashes_of_inputs(paths: Iterable[str], run_began: float) -> dict[str, str]:
    """A file that was written since the run began is one of the experiment's own, and no input."""
    hashes = {}
    for path in sorted(paths):
        with suppress(OSError):
            if os.path.getmtime(path) <= run_began and (text := file_hash(path)):
                hashes[path] = text
    return hashes


@functools.cache
def _listen() -> None:
    """Python cannot remove an audit hook, so there is one for the life of the process."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if (
        event in ("open", "ctypes.dlopen")
        and (found := _opened.get()) is not None
        and len(found) < 10 * MOST_FILES
    ):
        is_read = event != "open" or not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        reader = str(sys._getframe(1).f_globals.get("__name__")).partition(".")[0]
        if is_read and reader not in _SOURCE_READERS and isinstance(arguments[0], str | bytes | os.PathLike):
            found.add(os.fsdecode(arguments[0]))
