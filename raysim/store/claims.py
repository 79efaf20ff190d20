"""One run at a time in a folder, with nothing to clear by hand after a run is killed.

On a disk the system's lock decides. A bucket has no locks, so there a run holds a lease: a small file that it
rewrites every few seconds. In both places that file also tells `raysim status` how far the run is.
"""

import json
import logging
import math
import random
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import filelock

from estimators.errors import InputError

logger = logging.getLogger(__name__)

RENEWAL, EXPIRY = 2.0, 30.0
"""Seconds between two writes of a lease, and for which one must stay unchanged to count as abandoned."""
_LEASE, _LOCK = ".run-", ".lock"


class Files(Protocol):
    """What a claim needs of a `Folder`."""

    is_local: bool

    def path(self, name: str = "") -> str: ...
    def names(self) -> list[str]: ...
    def read(self, name: str) -> bytes: ...
    def put(self, name: str, content: bytes) -> None: ...
    def delete(self, name: str) -> None: ...


class Claim:
    """This run's right to write to a folder. `note` gives what others are told of the run."""

    def __init__(self, folder: Files) -> None:
        self.note: Callable[[], dict[str, Any]] = dict
        self.name = f"{_LEASE}{uuid.uuid4().hex}"
        self._folder = folder
        self._renewed = math.inf  # by the wall clock, which runs on while a laptop sleeps

    def check(self) -> None:
        """Raise if the folder is no longer this run's: it was deleted, or another run has taken it over."""
        if self._folder.is_local and not Path(self._folder.path(self.name)).exists():
            raise InputError(
                f"{self._folder} was deleted or moved while this run was writing to it; run again"
            )
        overdue = not self._folder.is_local and time.time() - self._renewed > EXPIRY / 2
        if overdue and _leases(self._folder) != [self.name]:
            raise InputError(
                f"another run took over {self._folder} while this one was cut off; leave it to that"
            )

    def renew(self) -> None:
        self.check()
        now = time.time()
        self._folder.put(self.name, json.dumps({"time": now, "note": self.note()}).encode())
        self._renewed = now

    def withdraw(self) -> None:
        if self._renewed < math.inf or self._folder.is_local:
            self._renewed = math.inf
            _remove(self._folder, self.name)

    def renew_until(self, ended: threading.Event) -> None:
        while not ended.wait(RENEWAL):
            with suppress(OSError, InputError):  # the run's own next write will meet it, and say so
                self.renew()


@contextmanager
def claimed(folder: Files) -> Iterator[Claim]:
    """Be the only run that writes to the folder."""
    claim, ended = Claim(folder), threading.Event()
    with ExitStack() as stack:
        if folder.is_local:
            stack.enter_context(_lock(folder))
            stack.callback(claim.withdraw)
            for name in _leases(folder):
                _remove(folder, name)
            Path(folder.path(claim.name)).touch()
        else:
            stack.callback(_witness(claim.name).unlink, missing_ok=True)
            stack.enter_context(filelock.FileLock(_witness(claim.name)))
            stack.callback(claim.withdraw)
            _take_lease(folder, claim)
        renewer = threading.Thread(target=claim.renew_until, args=(ended,), daemon=True)
        renewer.start()
        stack.callback(renewer.join)
        stack.callback(ended.set)
        yield claim


def running_note(folder: Files) -> dict[str, Any] | None:
    """The note of the run that is writing to the folder, which may be empty. None if there is no such run."""
    held = _is_held(Path(folder.path(_LOCK))) if folder.is_local else None
    for name in _leases(folder) if held is not False else ():
        with suppress(OSError, ValueError, KeyError):
            lease = json.loads(folder.read(name))
            if held or (time.time() - lease["time"] < EXPIRY and _is_held(_witness(name)) is not False):
                return dict(lease["note"])
    return {} if held else None


def _lock(folder: Files) -> filelock.AcquireReturnProxy:
    try:
        Path(folder.path()).mkdir(parents=True, exist_ok=True)
        return filelock.FileLock(folder.path(_LOCK)).acquire(timeout=0.5)  # `raysim status` holds it briefly
    except filelock.Timeout:
        raise _taken(folder) from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; choose another folder") from None


def _take_lease(folder: Files, claim: Claim) -> None:
    """Of two runs that each write and then list, at least one sees the other, and steps back."""
    while True:
        for name in _leases(folder):
            _wait_for_expiry(folder, name)
        claim.renew()
        if _leases(folder) == [claim.name]:
            return
        claim.withdraw()
        time.sleep(random.SystemRandom().uniform(0, RENEWAL))


def _wait_for_expiry(folder: Files, name: str) -> None:
    """Remove an abandoned lease, and raise on a live one. No two machines' clocks are compared."""
    if _is_held(_witness(name)) is not False:
        first, began, told = _content(folder, name), time.monotonic(), False
        while first is not None and time.monotonic() - began < EXPIRY:
            time.sleep(RENEWAL / 4)
            latest = _content(folder, name)
            if latest is None:
                return
            if latest != first:
                raise _taken(folder)
            if not told and time.monotonic() - began > 2 * RENEWAL:
                logger.warning(
                    "An earlier run in %s has gone silent. It has %.0f s to answer.", folder, EXPIRY
                )
                told = True
        if first is None:
            return
    with suppress(FileNotFoundError):
        folder.delete(name)
    with suppress(OSError):
        _witness(name).unlink()


def _witness(name: str) -> Path:
    """A lock on the holder's own machine. If it is there and free, the holder is dead."""
    return Path(tempfile.gettempdir(), f"raysim{name}")


def _is_held(lock: Path) -> bool | None:
    """None if that cannot be told from here."""
    try:
        if not lock.exists():
            return None
        with filelock.FileLock(lock).acquire(blocking=False):
            return False
    except filelock.Timeout:
        return True
    except OSError:
        return None


def _leases(folder: Files) -> list[str]:
    return [name for name in folder.names() if name.startswith(_LEASE)]


def _content(folder: Files, name: str, attempts: int = 5) -> bytes | None:
    """A read asks for the size first, and fails if the holder rewrites or removes the lease just then."""
    try:
        return folder.read(name)
    except FileNotFoundError:
        return None
    except OSError:
        if attempts == 1:
            raise
        return _content(folder, name, attempts - 1)


def _remove(folder: Files, name: str) -> None:
    with suppress(OSError):  # it expires anyway
        folder.delete(name)


def _taken(folder: Files) -> InputError:
    return InputError(f"another run is writing to {folder}; wait for it, or choose another folder")
