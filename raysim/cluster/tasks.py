"""A pool of Ray tasks that outlives its workers."""

import functools
import itertools
import logging
import math
import os
import time
from collections import deque
from typing import Any, Generic, NamedTuple

import ray

from estimators.errors import InputError
from raysim.cluster.beacon import Beacon, Mark
from raysim.cluster.demand import Demand
from raysim.cluster.lookout import Lookout, beacon_folder
from raysim.cluster.losses import Loss, check_ray_alive, cores_by_node, cores_each
from raysim.cluster.pool import Needs, Piece, Recovery, Result
from raysim.cluster.task_nodes import TaskNodes
from raysim.cluster.worker import Work, run_piece, send, this_node

logger = logging.getLogger(__name__)

_NOTICE_SECONDS = 10


class _Attempt(NamedTuple, Generic[Piece]):
    piece: Piece
    losses: tuple[Loss, ...] = ()
    ticket: int = 0


def run_task(
    handle: list[ray.ObjectRef], piece: Any, task_nodes: TaskNodes | None, key: str, ticket: int
) -> Any:
    if task_nodes:
        task_nodes.note_this_task()
    with _beacon(key).lit(ticket):
        return run_piece(handle, piece)


@functools.lru_cache(maxsize=1)
def _beacon(key: str) -> Beacon:
    return Beacon(beacon_folder(key) / str(os.getpid()))


class Tasks(Generic[Piece, Result]):
    """One task a piece. `limit` caps the cores that they take; without it they fill the cluster.

    The autoscaler is shown demand as waiting tasks. Unlike `request_resources`, these add up over several
    runs, and vanish even if this process is killed, so no machine is paid for after it.
    """

    def __init__(
        self, work: Work, recovery: Recovery[Piece], limit: int | None, needs: Needs, *, can_grow: bool
    ) -> None:
        self._recovery, self._needs, self._can_grow = recovery, needs, can_grow
        self._limit = max(1, limit // needs.cpus) if limit else math.inf
        self._lookout, self._tickets = Lookout(), itertools.count(1)
        self.marks: list[Mark] = []
        self._given_up: list[tuple[Piece, Result]] = []
        self._handle = [send(work)]
        self._task_nodes = TaskNodes() if can_grow else None
        self._out: dict[ray.ObjectRef, _Attempt[Piece]] = {}  # in the order in which Ray starts them
        self._again: deque[_Attempt[Piece]] = deque()
        self._nodes = cores_by_node(needs)
        if not (self._nodes or can_grow):
            free = ray.cluster_resources()["memory"]
            raise InputError(
                f"memory is {needs.memory:g}, and Ray has {free:.2g} bytes here; lower it, or use a cluster"
            )
        self._demand = Demand()
        self._counted = self._cores_seen = time.monotonic()
        self._told = -math.inf
        self._reserve(needs.cpus)

    @property
    def slots(self) -> int:
        return int(max(1, min(sum(cores // self._cores_each for cores in self._nodes.values()), self._limit)))

    @property
    def running(self) -> int:
        return len(self._out) + len(self._again)

    def has_room(self) -> bool:
        return self.running < self._window()

    def expect(self, seconds: float) -> None:
        if self._can_grow:
            self._demand.estimate(seconds, time.monotonic())

    def submit(self, piece: Piece) -> None:
        self._start(_Attempt(piece))

    def collect(self) -> list[tuple[Piece, Result]]:
        while self._again and len(self._out) < self._window():
            self._start(self._again.popleft())
        # A wait costs in proportion to the pieces that are out, so it takes a share of them at a time.
        ready, rest = ray.wait(list(self._out), num_returns=1 + len(self._out) // 64, timeout=0.25)
        check_ray_alive()
        if ready and rest:
            ready += ray.wait(rest, num_returns=len(rest), timeout=0)[0]
        finished, lost = [], []
        for reference in ready:
            attempt = self._out.pop(reference)
            try:
                finished.append((attempt.piece, ray.get(reference)))
            except ray.exceptions.RayError as error:
                lost.append((attempt, Loss.of(error)))
        if self._can_grow and time.monotonic() - self._counted > 1:
            lost += [(attempt, Loss.NODE) for attempt in self._follow_nodes()]
        if lost:
            self._recover(lost)
        if ready:
            self._lookout.note_change()
        tickets = {attempt.ticket for attempt in self._out.values()}
        self.marks = [mark for mark in self._lookout.marks(self._nodes) if mark.ticket in tickets]
        finished, self._given_up = finished + self._given_up, []
        return finished

    def end(self, mark: Mark) -> Piece:
        reference = next(key for key, attempt in self._out.items() if attempt.ticket == mark.ticket)
        self._lookout.end(mark)
        return self._out.pop(reference).piece

    def close(self) -> None:
        """Stop what still runs or waits, so that a Ray which outlives the run gets its cores back."""
        for mark in self.marks:  # Ray would leave the programs that these have started
            if mark.node == this_node():
                self._lookout.end(mark)
        self._recall(keep=0)
        self._lookout.close()
        if self._task_nodes:
            self._task_nodes.forget()

    def _window(self) -> float:
        """A waiting piece for each core hides the round trip."""
        return min(max(2 * self.slots, self._demand.cores // self._needs.cpus), self._limit)

    def _start(self, attempt: _Attempt[Piece]) -> None:
        check_ray_alive()
        ticket = next(self._tickets)
        reference = self._task.remote(
            self._handle, attempt.piece, self._task_nodes, self._lookout.key, ticket
        )
        self._out[reference] = attempt._replace(ticket=ticket)
        self._lookout.note_change()

    def _recall(self, *, keep: int) -> None:
        """Take back all but the oldest pieces."""
        while len(self._out) > keep:
            reference, attempt = self._out.popitem()
            ray.cancel(reference, force=True)
            self._again.appendleft(attempt)

    def _reserve(self, cores: int) -> None:
        """Give each piece this many cores and their share of memory, also those that are already out."""
        self._recall(keep=0)
        self._cores_each, self._task = cores, _declared(cores, self._needs.memory)

    def _follow_nodes(self) -> list[_Attempt[Piece]]:
        """Count the cores anew, and give up the pieces on nodes that have gone."""
        before, self._nodes, self._counted = self._nodes, cores_by_node(self._needs), time.monotonic()
        gone = before.keys() - self._nodes.keys()
        attempts = self._withdraw_from(gone) if gone else []
        if self._nodes:
            self._cores_seen = self._counted
            if (cores := cores_each(self._cores_each, self._nodes.values())) < self._cores_each:
                self._reserve(cores)
        elif self._counted - self._cores_seen > _NOTICE_SECONDS:
            lacking = "cores" if self._needs == Needs() else f"node with {self._needs}"
            logger.warning("The cluster has no %s at present. Waiting for a node to join.", lacking)
            self._cores_seen = math.inf
        return attempts

    def _withdraw_from(self, gone: set[str]) -> list[_Attempt[Piece]]:
        """Keep only the pieces that run on live nodes. Returns those that ran on the others.

        The waiting ones are declared anew, since their queue may be stuck on a request to a silent node.
        """
        assert self._task_nodes
        stranded, running = map(self._task_nodes.latest_tasks, (gone, self._nodes))
        attempts: list[_Attempt[Piece]] = []
        for reference in reversed(list(self._out)):
            if (task := reference.task_id().hex()) not in running:
                ray.cancel(reference, force=True)
                (attempts.append if task in stranded else self._again.appendleft)(self._out.pop(reference))
        self._task = _declared(self._cores_each, self._needs.memory)
        return attempts

    def _recover(self, lost: list[tuple[_Attempt[Piece], Loss]]) -> None:
        """Lost pieces go before all that wait. If memory ran out, fewer run at once while that can help."""
        cores = cores_each(self._cores_each, self._nodes.values(), [loss for _, loss in lost])
        if cores > self._cores_each:
            self._reserve(cores)
            self._again.extendleft(attempt for attempt, _ in lost)
            return
        self._recall(keep=self.slots)
        for attempt, loss in lost:
            self._again.extendleft(reversed(self._next_attempts(attempt, loss)))
        if time.monotonic() - self._told > _NOTICE_SECONDS:
            what = "Memory ran out" if loss is Loss.MEMORY else f"A {loss.name.lower()} was lost"
            logger.warning("%s. Unfinished work is run again.", what)
            self._told = time.monotonic()

    def _next_attempts(self, attempt: _Attempt[Piece], loss: Loss) -> list[_Attempt[Piece]]:
        """Smaller pieces close in on whatever kills the worker."""
        pieces = [attempt.piece]
        if loss is not Loss.NODE:
            pieces = self._recovery.split(attempt.piece, out_of_memory=loss is Loss.MEMORY)
        losses = (*attempt.losses, loss) if len(pieces) == 1 else ()
        if error := loss.final(losses, self._recovery.describe(attempt.piece)):
            if loss is Loss.NODE:
                raise error
            self._given_up.append((attempt.piece, self._recovery.give_up(attempt.piece, error)))
            return []
        return [_Attempt(piece, losses) for piece in pieces]


def _declared(cores: int, memory: float | None) -> Any:
    """With a queue of its own. Unless it may not retry at all, Ray retries for ever when memory runs out."""
    return ray.remote(num_cpus=cores, memory=int(memory or 0), max_retries=0)(run_task)
