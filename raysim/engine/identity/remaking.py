"""Make rows again, somewhere that suits the run, without storing them or showing what they print."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from typing import Any, NamedTuple

import psutil
import pyarrow as pa

from estimators.errors import InputError
from raysim.cluster.child import CAN_FORK, Child
from raysim.cluster.pool import InProcess, Pool, Recovery, WorkerError
from raysim.cluster.session import Session
from raysim.engine.definition.reading import Reading, read_code
from raysim.engine.work.failures import Failure
from raysim.engine.work.job import Job, Outcome, Shard
from raysim.engine.work.shards import run_shard
from raysim.store.coverage import Block
from raysim.store.part import decode

_START_SECONDS, _FORK_SECONDS = 60, 3
"""For a first row where the libraries have yet to load and compile, and where they have done so."""


def patience_for(row_seconds: float | None, *, is_warm: bool = False) -> float:
    """After this long in one realization, a fork is taken to be stuck, as some libraries are in one."""
    return (_FORK_SECONDS if is_warm else _START_SECONDS) + 10 * (row_seconds or 0)


class Making(NamedTuple):
    """Some rows, as one process made them."""

    outcome: Outcome
    tables: list[pa.Table]

    @classmethod
    def of(cls, outcome: Outcome) -> "Making":
        return cls(outcome, [decode(part.content) for part in outcome.parts])

    @property
    def failures(self) -> Sequence[Failure]:
        return self.outcome.failures


class Place(NamedTuple):
    """A pool that is opened only if it is needed, and how many seconds a realization may take there."""

    open: Callable[[], AbstractContextManager[Pool[Any, Any]]]
    patience: float = math.inf
    is_here: bool = True
    """Whether it is this process or a fork of it."""


class Remaker:
    """Uses the first of its places that can make the rows. Close it to end the processes that it started."""

    def __init__(self, job: Job) -> None:
        self.job = dataclasses.replace(job, goes_on=True, has_error_column=False, tell=None)
        self.places: list[Place] = []
        self.files: set[str] = set()
        """That the experiment read."""
        self._pool: Pool[Any, Any] | None = None
        self._stack = ExitStack()

    def in_this_process(self) -> "Remaker":
        job = dataclasses.replace(self.job, tell=lambda _message: None)
        self.places.append(Place(lambda: nullcontext(InProcess(_serve, job))))
        return self

    def in_a_fork(self, patience: float, *, like_a_worker: bool = False) -> "Remaker":
        """It has this process's state, and can crash or hang without taking this process along."""
        needs = self.job.needs
        threads = needs.cpus if like_a_worker else None
        if CAN_FORK and (needs.memory or 0) <= psutil.virtual_memory().available:
            self.places.append(
                Place(lambda: closing(Child(_serve, self.job, Recovery(), threads=threads)), patience)
            )
        return self

    def on_workers(self, session: Session) -> "Remaker":
        def opened() -> AbstractContextManager[Pool[Any, Any]]:
            return session.pool(_serve, self.job, needs=self.job.needs, can_end=self.job.timeout is not None)

        self.places.append(Place(opened, is_here=False))
        return self

    def make(self, blocks: Sequence[Block], seconds: float) -> Making | None:
        """The first of these rows, for about this long and at least one. None if no place could."""
        while self.places:
            self._pool = self._pool or self._stack.enter_context(self.places[0].open())
            self._pool.submit(Shard(tuple(blocks), seconds))
            outcome = _awaited(self._pool, min(self.places[0].patience, self.job.timeout or math.inf))
            if outcome and outcome.refusal:
                raise InputError(outcome.refusal)
            if outcome and (outcome.parts or len(self.places) == 1):
                self.files.update(outcome.files)
                return Making.of(outcome)
            self.close()
            del self.places[0]
        return None

    def read_again(self) -> Reading | None:
        """The code and its values as they are after the rows that were made, where those can be compared."""
        if self.job.is_ours or self._pool is None or not self.places[0].is_here:
            return None
        self._pool.submit(None)
        return _awaited(self._pool, math.inf)

    def in_new_interpreters(
        self, blocks: Sequence[Block], seconds: float, environments: Sequence[Mapping[str, str]]
    ) -> Iterator[Making]:
        """The same rows from each, side by side. One that cannot make them is passed over."""
        deadline = time.monotonic() + _START_SECONDS + 10 * seconds
        with ExitStack() as stack:
            children: list[Child[Any, Any]] = [
                stack.enter_context(closing(Child(_serve, self.job, Recovery(), variables=variables)))
                for variables in (environments if CAN_FORK else ())
            ]
            try:
                for child in children:
                    child.submit(Shard(tuple(blocks), math.inf))
            except Exception:  # it cannot be pickled, which has no one type
                return
            yield from map(
                Making.of, filter(None, (_awaited(child, math.inf, deadline) for child in children))
            )

    def close(self) -> None:
        self._stack.close()
        self._pool = None


def _serve(job: Job, shard: Shard | None) -> Outcome | Reading:
    if shard is not None:
        return run_shard(job, shard)
    return Reading(
        job.experiment.name, read_code(job.experiment, job.points, with_modules=False).fingerprints
    )


def _awaited(pool: Pool[Any, Any], patience: float, deadline: float = math.inf) -> Any:
    """The result of the pool's one piece, or None if it crashed or took too long."""
    while time.monotonic() < deadline and all(mark.seconds <= patience for mark in pool.marks):
        try:
            for _, result in pool.collect():
                return result
        except WorkerError:
            if isinstance(pool, Child):
                break
            raise
    return None
