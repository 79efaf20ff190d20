"""Where pieces of work run, as the engine sees it, and the plainest such place: this process."""

import traceback
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from raysim.cluster.beacon import Beacon, Mark

Piece = TypeVar("Piece")
Result = TypeVar("Result")


class WorkerError(OSError):
    """The workers cannot do a piece of work, however often they try. The message is one line."""


class Needs(NamedTuple):
    """What one piece takes of a machine: cores, and bytes of memory if that is stated."""

    cpus: int = 1
    memory: float | None = None

    def __str__(self) -> str:
        return f"cpus={self.cpus}" + (f" and memory={self.memory:g}" if self.memory else "")


class Recovery(Generic[Piece]):
    """What a pool needs to know of a piece whose worker has died."""

    def split(self, piece: Piece, *, out_of_memory: bool) -> list[Piece]:
        """Smaller pieces that do the same work, or else the piece alone."""
        return [piece]

    def describe(self, piece: Piece) -> str:
        return "a piece of the work"

    def give_up(self, piece: Piece, error: WorkerError) -> Any:
        """The result that stands for a piece which cannot be done. By default the run stops."""
        raise error


class Pool(Protocol, Generic[Piece, Result]):
    """Runs `function(common, piece)` for each piece that is submitted."""

    @property
    def slots(self) -> int:
        """How many pieces run at once; at least 1."""

    @property
    def running(self) -> int:
        """How many pieces were submitted and not yet collected."""

    @property
    def marks(self) -> list[Mark]:
        """What its processes are working on. Any thread may ask."""

    def has_room(self) -> bool: ...

    def expect(self, seconds: float) -> None:
        """Say how much work is left, in seconds of one core. A cluster is asked to grow to fit it."""

    def submit(self, piece: Piece) -> None: ...

    def collect(self) -> list[tuple[Piece, Result]]:
        """Wait a moment, and return the pieces that have finished, with their results.

        A piece whose worker died is run again, and may come back as the smaller ones that it was split into.
        """

    def end(self, mark: Mark) -> Piece:
        """Kill the process that shows this mark, and return its piece, none of which is done."""


class OneAtATime(Generic[Piece, Result]):
    """What the pools without Ray have in common."""

    slots = 1

    def __init__(self, function: Callable[[Any, Piece], Result], common: Any) -> None:
        self._function, self._common = function, common
        self._pieces: list[Piece] = []
        self._beacon = Beacon()

    @property
    def running(self) -> int:
        return len(self._pieces)

    @property
    def marks(self) -> list[Mark]:
        return self._beacon.marks()

    def has_room(self) -> bool:
        return not self._pieces

    def expect(self, seconds: float) -> None:
        pass


class InProcess(OneAtATime[Piece, Result]):
    """A pool of one: this process."""

    def submit(self, piece: Piece) -> None:
        self._pieces.append(piece)

    def collect(self) -> list[tuple[Piece, Result]]:
        piece = self._pieces.pop()
        with self._beacon.lit():
            return [(piece, self._function(self._common, piece))]

    def end(self, mark: Mark) -> Piece:
        raise WorkerError("this process cannot end its own work; for a timeout, use workers")


def is_shutdown(raised: BaseException) -> bool:
    """Ray ends a worker by raising SystemExit inside whatever runs there, through no fault of that code."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(raised.__traceback__))
    return isinstance(raised, SystemExit) and any(name.startswith("ray.") for name in modules)
