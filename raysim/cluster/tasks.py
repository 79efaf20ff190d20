"""A pool of Ray tasks that outlives its workers."""

import logging
import math
import time
from collections import deque
from typing import Any, Generic, NamedTuple

import ray

from raysim.cluster.demand import Demand
from raysim.cluster.losses import Loss
from raysim.cluster.pool import Piece, Recovery, Result
from raysim.cluster.worker import Work, run_piece, send

logger = logging.getLogger(__name__)

_NOTICE_SECONDS = 10


class _Attempt(NamedTuple, Generic[Piece]):
    piece: Piece
    losses: tuple[Loss, ...] = ()


def _run_again(handle: list[ray.ObjectRef], piece: Any) -> Any:
    """Ray keeps a queue for each function, so lost work does not wait behind all the new work."""
    return run_piece(handle, piece)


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
        self._retried: set[ray.ObjectRef] = set()
        self._nodes: list[int] = []
        self._demand = Demand()
        self._counted = self._told = -math.inf
        self._cores_seen = time.monotonic()
        self._reserve(1)
        self._count_cores()

    @property
    def slots(self) -> int:
        return int(max(1, min(sum(cores // self._cores_each for cores in self._nodes), self._limit)))

    @property
    def running(self) -> int:
        return len(self._running) + len(self._again)

    def has_room(self) -> bool:
        return self.running < self._window()

    def expect(self, seconds: float) -> None:
        if self._can_grow:
            self._demand.estimate(seconds, time.monotonic())

    def submit(self, piece: Piece) -> None:
        self._running[self._task.remote(self._handle, piece)] = _Attempt(piece)

    def collect(self) -> list[tuple[Piece, Result]]:
        if self._can_grow and time.monotonic() - self._counted > 1:
            self._count_cores()
        self._start_again()
        ready, rest = ray.wait(list(self._running), timeout=0.5)
        if ready and rest:
            ready += ray.wait(rest, num_returns=len(rest), timeout=0)[0]
        finished, crowded = [], False
        for reference in ready:
            attempt = self._running.pop(reference)
            try:
                finished.append((attempt.piece, ray.get(reference)))
            except ray.exceptions.RayError as error:
                loss = Loss.of(error)
                if loss is Loss.MEMORY and self._cores_each < max(self._nodes, default=1):
                    crowded = True
                    self._again.appendleft(attempt)
                else:
                    self._recover(attempt, loss)
        if crowded:
            self._reserve(min(2 * self._cores_each, max(self._nodes)))
            logger.warning("Memory ran out. Each task now takes the share of %d cores.", self._cores_each)
        return finished

    def close(self) -> None:
        """Stop what still runs or waits, so that a Ray which outlives the run gets its cores back."""
        for reference in reversed(self._running):  # first those that only wait
            ray.cancel(reference, force=True)
        self._running.clear()

    def _start_again(self) -> None:
        """A few at a time, so that the pieces of the latest split go first."""
        self._retried &= self._running.keys()
        while self._again and len(self._retried) < 2 * self.slots and len(self._running) < self._limit:
            attempt = self._again.popleft()
            reference = self._retry.remote(self._handle, attempt.piece)
            self._running[reference] = attempt
            self._retried.add(reference)

    def _count_cores(self) -> None:
        self._nodes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        self._counted = time.monotonic()
        if 0 < max(self._nodes, default=0) < self._cores_each:  # the largest node has gone
            self._reserve(max(self._nodes))
        if any(self._nodes):
            self._cores_seen = self._counted
        elif self._counted - self._cores_seen > _NOTICE_SECONDS:
            logger.warning("The cluster has no cores at present. Waiting for a node to join.")
            self._cores_seen = math.inf

    def _window(self) -> float:
        """A waiting piece for each core hides the round trip."""
        return min(max(2 * self.slots, self._demand.cores), self._limit)

    def _reserve(self, cores: int) -> None:
        """Give each piece this many cores and their share of memory, also those that are already out."""
        self._again.extend(self._running.values())
        self.close()
        # Ray would retry a task that runs out of memory for ever, unless it may not retry at all.
        declare = ray.remote(num_cpus=cores, max_retries=0)
        self._cores_each, self._task, self._retry = cores, declare(run_piece), declare(_run_again)

    def _recover(self, attempt: _Attempt[Piece], loss: Loss) -> None:
        """Run it again, in smaller pieces, which close in on whatever kills the worker."""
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
