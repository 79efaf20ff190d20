"""A pool of Ray tasks that outlives its workers."""

import logging
import math
import time
from collections import deque
from typing import Generic, NamedTuple

import ray

from raysim.cluster.losses import Loss
from raysim.cluster.pool import Piece, Recovery, Result
from raysim.cluster.worker import Work, run_piece, send

logger = logging.getLogger(__name__)

SECONDS_WORTH_A_CORE = 120
"""A new machine needs some minutes to start, so less work than this for each of its cores would waste it."""
MAX_DEMAND = 4096
_NOTICE_SECONDS = 10


class _Attempt(NamedTuple, Generic[Piece]):
    piece: Piece
    losses: tuple[Loss, ...] = ()
    cores: int = 1


class Tasks(Generic[Piece, Result]):
    """One task a piece. `limit` caps how many run at once; without it they fill the cluster.

    The autoscaler is shown demand as waiting tasks. Unlike `request_resources`, these add up over several
    runs, and vanish even if this process is killed, so no machine is paid for after it.
    """

    def __init__(self, work: Work, recovery: Recovery[Piece], limit: int | None, *, can_grow: bool) -> None:
        self._recovery, self._limit, self._can_grow = recovery, limit or math.inf, can_grow
        self._handle = [send(work)]
        self._running: dict[ray.ObjectRef, _Attempt[Piece]] = {}
        self._again: deque[_Attempt[Piece]] = deque()
        self._nodes: list[int] = []
        self._demand = 0
        self._counted = self._told = -math.inf
        self._cores_seen = time.monotonic()
        self._reserve(1)

    @property
    def slots(self) -> int:
        if time.monotonic() - self._counted > 1:  # nodes come and go
            self._nodes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
            self._counted = time.monotonic()
        return int(max(1, min(sum(cores // self._cores_each for cores in self._nodes), self._limit)))

    @property
    def running(self) -> int:
        return len(self._running) + len(self._again)

    def has_room(self) -> bool:
        return self.running < self._window()

    def expect(self, seconds: float) -> None:
        if self._can_grow and math.isfinite(seconds):
            self._demand = min(int(seconds / SECONDS_WORTH_A_CORE), MAX_DEMAND)

    def submit(self, piece: Piece) -> None:
        self._start(_Attempt(piece))

    def collect(self) -> list[tuple[Piece, Result]]:
        while self._again and len(self._running) < self._window():
            self._start(self._again.popleft())
        ready, rest = ray.wait(list(self._running), timeout=0.5)
        if ready and rest:
            ready += ray.wait(rest, num_returns=len(rest), timeout=0)[0]
        if ready or any(self._nodes):
            self._cores_seen = time.monotonic()
        elif time.monotonic() - self._cores_seen > _NOTICE_SECONDS:
            logger.warning("The cluster has no cores at present. Waiting for a node to join.")
            self._cores_seen = math.inf
        finished = []
        for reference in ready:
            attempt = self._running.pop(reference)
            try:
                finished.append((attempt.piece, ray.get(reference)))
            except ray.exceptions.RayError as error:
                self._recover(attempt, Loss.of(error))
        return finished

    def close(self) -> None:
        """Stop what still runs or waits, so that a Ray which outlives the run gets its cores back."""
        for reference in reversed(self._running) if self._can_grow else ():  # first those that only wait
            ray.cancel(reference, force=True)
        self._running.clear()

    def _window(self) -> float:
        """A waiting piece for each core hides the round trip."""
        return min(max(2 * self.slots, self._demand), self._limit)

    def _reserve(self, cores: int) -> None:
        # Ray would retry a task that runs out of memory for ever, unless it may not retry at all.
        self._cores_each, self._task = cores, ray.remote(num_cpus=cores, max_retries=0)(run_piece)

    def _start(self, attempt: _Attempt[Piece]) -> None:
        reference = self._task.remote(self._handle, attempt.piece)
        self._running[reference] = attempt._replace(cores=self._cores_each)

    def _recover(self, attempt: _Attempt[Piece], loss: Loss) -> None:
        """Give the piece more memory by running fewer at once. Failing that, close in on what kills it."""
        largest = max(self._nodes, default=1)
        if loss is Loss.MEMORY and attempt.cores < largest:
            if attempt.cores == self._cores_each:
                self._reserve(min(2 * attempt.cores, largest))
                logger.warning("Memory ran out. Each task now takes the share of %d cores.", self._cores_each)
            self._again.appendleft(attempt)
            return
        if time.monotonic() - self._told > _NOTICE_SECONDS:
            what = "Memory ran out" if loss is Loss.MEMORY else f"A {loss.name.lower()} was lost"
            logger.warning("%s. Unfinished work is run again.", what)
            self._told = time.monotonic()
        pieces = [attempt.piece]
        if loss is not Loss.NODE:
            pieces = self._recovery.split(attempt.piece, out_of_memory=loss is Loss.MEMORY)
        losses = (*attempt.losses, loss) if len(pieces) == 1 else ()
        if losses.count(loss) >= loss.value:
            raise loss.final(self._recovery.describe(attempt.piece))
        self._again.extendleft(_Attempt(piece, losses) for piece in reversed(pieces))
