"""Run a shard: the same code in this process and on a Ray worker."""

import importlib
import os
import socket
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from typing import Any

from estimators.errors import InputError
from estimators.seeds import generators
from estimators.seeds.generators import generator_state, global_state_kept, global_states, loaded_globals
from estimators.seeds.streams import Streams
from raysim.cluster.beacon import current_beacon
from raysim.cluster.pool import is_shutdown
from raysim.engine.definition.experiment import Columns, Experiment, Point
from raysim.engine.definition.reading import is_bundled
from raysim.engine.definition.replay import Replay
from raysim.engine.fingerprints.files import noting_files
from raysim.engine.work.failures import Failure
from raysim.engine.work.job import Job, Outcome, Shard
from raysim.engine.work.messages import Message, hearing
from raysim.engine.work.rows import Rows
from raysim.store.coverage import Block

MAX_SHARD_BYTES = 2**24
"""A shard ends early once its lists and texts take this much, so that memory stays flat."""
_GLOBAL = "global generators"


class _CarriedStateError(BaseException):
    """No failure of one row, so it passes by what catches those."""


class _OverrunError(Exception):
    """A realization ended, but only after its timeout."""


def run_shard(job: Job, shard: Shard) -> Outcome:
    """Whatever the experiment does, the rows that it finished come back."""
    messages: Counter[Message] = Counter()
    files: set[str] = set()
    with ExitStack() as stack:
        for name in job.modules:
            with suppress(ImportError, ValueError):
                importlib.import_module(name)
        stack.enter_context(global_state_kept())
        stack.enter_context(
            hearing(job.tell or (lambda one: messages.update([one])), descriptors=not job.tell)
        )
        if not job.is_ours:
            stack.enter_context(noting_files(files))
        run = _Run(job)
        try:
            done, seconds = run.run(shard)
            if run.has_drawn_unseeded():
                run = _Run(job, always_seeds=True)
                done, seconds = run.run(shard)
        except _CarriedStateError as error:
            return Outcome(refusal=str(error))
        finally:
            run.beacon.clear()
    machine = f"{socket.gethostname()} {os.getppid()}"  # a worker's parent is its node's raylet
    try:
        return Outcome(done, seconds, run.rows.parts(), run.failures, None, messages, files, machine)
    except InputError as error:
        return Outcome(refusal=str(error))


def replayed(experiment: Experiment, seed: int, realization: int, point: Point) -> Replay:
    """One row with the random numbers that it had in its shard. What the experiment raises is let through."""
    streams = Streams(seed, realization)
    with global_state_kept():
        if not is_bundled(experiment):
            streams.rng_for_user(_GLOBAL)
        return experiment.replay(streams, point)


class _Run:
    """The realizations of one shard.

    Our experiments seed the global generators before they call a user's function. For a user's `Experiment`
    that is done here, but it takes time, so it is left out after a realization that has not used them.
    """

    def __init__(self, job: Job, *, always_seeds: bool = False) -> None:
        self.rows, self.beacon = Rows(job), current_beacon()
        self.failures: list[Failure] = []
        self._job = job
        self._batches: dict[tuple[int, ...], Any] = {}
        self._held = [(name, held, generator_state(held)) for name, held in job.generators]
        self._modules, self._loaded = len(sys.modules), loaded_globals()
        self._needs_seeding = not is_bundled(job.experiment)
        self._always_seeds = always_seeds
        self._untouched: bytes | None = None
        self._runs_apart = False

    def run(self, shard: Shard) -> tuple[list[Block], list[float]]:
        done: list[Block] = []
        seconds: list[float] = []
        deadline, rows, goes_on = time.perf_counter() + shard.seconds, self.rows, self._job.goes_on
        for block in shard.blocks:
            began, stop, is_over = time.perf_counter(), block.start, False
            if block.points not in self._batches:
                self._batches.clear()
            while stop < block.stop and not is_over:
                self._realize(block.points, stop)
                stop += 1
                has_failed = self.failures and not goes_on
                is_over = bool(has_failed or rows.size > MAX_SHARD_BYTES or time.perf_counter() > deadline)
            done.append(block._replace(stop=stop))
            seconds.append(time.perf_counter() - began)
            if is_over:
                break
        return done, seconds

    def has_drawn_unseeded(self) -> bool:
        """Whether the global generators were used after all, so that the shard must be run again."""
        return self._untouched is not None and global_states() != self._untouched

    def _realize(self, points: tuple[int, ...], realization: int) -> None:
        """A batch that fails is halved until each point that fails is found alone."""
        failure = None
        if len(points) == 1 or not self._runs_apart:
            try:
                columns = self._outputs(points, realization)
                if len(points) == 1 or not self._runs_apart:
                    self.rows.add(points, realization, columns)
                    return
            except _OverrunError:
                failure = Failure.overrun(points[0], realization, self._job.timeout or 0)
                failure = failure if len(points) == 1 else None
            except (Exception, SystemExit) as raised:
                if is_shutdown(raised):
                    raise
                self._held = [(name, held, generator_state(held)) for name, held, _ in self._held]
                failure = Failure.of(points[0], realization, raised, with_details=not self.failures)
        count, goes_on = len(self.rows), self._job.goes_on
        for half in (points[: len(points) // 2], points[len(points) // 2 :]) if len(points) > 1 else ():
            if goes_on or not self.failures:
                self._realize(half, realization)
        if failure and (len(points) == 1 or not (goes_on or self.failures)):
            self.failures.append(failure)
        if self.failures and not goes_on:
            self.rows.keep(count)

    def _outputs(self, points: tuple[int, ...], realization: int) -> Columns:
        """Run again where the first run shows that its random numbers may not have been its own."""
        columns = self._call(points, realization)
        if len(sys.modules) != self._modules:
            self._modules, before, self._loaded = len(sys.modules), self._loaded, loaded_globals()
            if self._loaded != before and not self._job.is_ours:
                columns = self._call(points, realization)
        if self._held and (used := [entry for entry in self._held if generator_state(entry[1]) != entry[2]]):
            states = [generator_state(held) for _, held, _ in used]
            self._call(points, realization)
            for (name, held, _), state in zip(used, states, strict=True):
                if generator_state(held) != state:
                    raise _CarriedStateError(
                        f"{name} holds a random generator that carries its state from row to row, so rows "
                        "would depend on their order and workers would repeat each other; draw from rng"
                    )
            # It ends the same from any start, so the experiment seeds it.
            self._held = [entry for entry in self._held if not any(entry is one for one in used)]
        return columns

    def _call(self, points: tuple[int, ...], realization: int) -> Columns:
        job, streams = self._job, Streams(self._job.study.seed, realization)
        began = self.beacon.show(points[0], len(points), realization)
        if points not in self._batches:
            if self._needs_seeding:
                Streams(streams.seed, 0).rng_for_user("prepare")
            self._batches[points] = job.experiment.prepare([job.points.values[point] for point in points])
        if self._needs_seeding:
            columns = self._seeded_call(streams, points)
        else:
            columns = job.experiment.run(streams, self._batches[points])
        if job.timeout and time.monotonic() - began > job.timeout:
            raise _OverrunError
        return columns

    def _seeded_call(self, streams: Streams, points: tuple[int, ...]) -> Columns:
        """If a batch draws from a global generator that it did not seed, each point has to run alone."""
        streams.rng_for_user(_GLOBAL)
        is_watched = not self._always_seeds or len(points) > 1
        seedings, states = generators.seedings, global_states() if is_watched else None
        columns = self._job.experiment.run(streams, self._batches[points])
        if generators.seedings != seedings or (states and global_states() != states):
            self._always_seeds, self._runs_apart = True, self._runs_apart or generators.seedings == seedings
        elif not self._always_seeds:
            self._needs_seeding, self._untouched = False, states
        return columns
