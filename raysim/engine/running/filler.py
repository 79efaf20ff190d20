"""Keep the workers busy with a folder's missing rows."""

import dataclasses
import math
import time
from contextlib import ExitStack

from raysim.cluster.beacon import Mark
from raysim.cluster.pool import InProcess, Pool, Recovery, WorkerError
from raysim.cluster.session import Session, ray_pays
from raysim.engine.identity.new_rows import SAMPLE, NewRowsTest
from raysim.engine.identity.opening import Opened
from raysim.engine.running.progress import Progress
from raysim.engine.running.recorder import Recorder
from raysim.engine.running.stragglers import watching
from raysim.engine.work.failures import Failure
from raysim.engine.work.job import Outcome, Shard
from raysim.engine.work.messages import Messages
from raysim.engine.work.rows import failures_for
from raysim.engine.work.scheduler import Scheduler, missing_blocks, with_sample_first
from raysim.engine.work.shards import run_shard
from raysim.store.coverage import Block, Coverage
from raysim.store.parts import Spans

_WIDEST_TRIAL = 500
"""Points of one batch. With more, a single realization may outlast Ray's start."""
_HOLD_SECONDS = 2.0
"""For how long the first rows wait for the rest of the sample, before they are tested and stored."""


class Filler(Recovery[Shard]):
    """What it starts is left on `stack`."""

    def __init__(self, opened: Opened, session: Session, bar: Progress, stack: ExitStack) -> None:
        self._job, self._parts = opened.job, opened.parts
        self._session, self._bar, self._stack = session, bar, stack
        self._groups = self._job.points.grouped(self._job.experiment.shared)
        self._scheduler, self._recorder, self._messages = Scheduler(), Recorder(opened), Messages(bar.clear)
        self._test = NewRowsTest(
            self._job, opened.reading, self._parts.manifest, has_tested_stored=opened.has_tested_stored
        )
        self._pool: Pool[Shard, Outcome] | None = None
        self._spent_here: list[float] | None = None  # each shard's seconds, while the run may yet move to Ray
        self._held: list[Outcome] = []
        self._hold_ends = math.inf
        self._sample: list[Block] = []

    def close(self) -> None:
        self._messages.close()

    @property
    def ran_here(self) -> bool:
        """Whether the experiment has run in this very process."""
        return isinstance(self._pool, InProcess)

    def fill(self, spans: Spans) -> None:
        blocks, scheduler = missing_blocks(self._groups, spans, self._parts.coverage), self._scheduler
        if not blocks:
            return
        self._bar.expect(sum(block.rows for block in blocks))
        if self._pool is None:
            self._pool = self._first_pool()
            self._stack.enter_context(watching(self._marks, self._job, scheduler, self._bar))
            self._sample, blocks = with_sample_first(blocks, SAMPLE)
            scheduler.add_sample(self._sample)
        scheduler.add(blocks)
        while scheduler or self._pool.running:
            pool = self._pool
            while scheduler and pool.has_room():
                pool.submit(scheduler.next_shard(pool.slots))
            finished = pool.collect()
            for shard, outcome in finished:
                scheduler.finished(shard, outcome)
            ended = [self._end(mark) for mark in pool.marks if mark.seconds > (self._job.timeout or math.inf)]
            seconds = scheduler.seconds_left()
            pool.expect(seconds)
            rows = self._take(
                [outcome for _, outcome in finished] + ended, is_last=not (scheduler or pool.running)
            )
            self._bar.advance(rows, seconds / pool.slots, pool.slots, self._recorder.failed)
            if self._spent_here is not None:
                self._spent_here.append(sum(finished[0][1].seconds))
                if scheduler and _has_proved_long(self._spent_here, seconds):
                    self._pool = self._session_pool()

    def split(self, piece: Shard, *, out_of_memory: bool) -> list[Shard]:
        return self._scheduler.split(piece, out_of_memory=out_of_memory)

    def describe(self, piece: Shard) -> str:
        return self._job.place(piece.blocks[0].points[0], piece.blocks[0].start)

    def give_up(self, piece: Shard, error: WorkerError) -> Outcome:
        if not self._job.goes_on:
            self._take([], is_last=True)
            raise error
        message = f"WorkerError: {error}".replace(self.describe(piece), "this realization").partition(";")[0]
        return Outcome(piece.blocks, failures=failures_for(piece.blocks, message))

    def _take(self, outcomes: list[Outcome], *, is_last: bool) -> int:
        """Store these and those that were held, unless the first rows still wait for their test."""
        on_workers = not self._session.in_process and not self.ran_here
        for outcome in outcomes:
            self._messages.tell_all(outcome.messages)
        self._held += outcomes
        if not self._held:
            return 0
        self._recorder.time(outcomes)
        must_stop = any(one.refusal or (one.failures and not self._job.goes_on) for one in outcomes)
        if self._test.is_due(on_workers=on_workers) and not (is_last or must_stop) and self._may_wait():
            return 0
        held, self._held = self._held, []
        if not any(outcome.refusal for outcome in held):
            self._test.run(held, on_workers=on_workers)
        return self._recorder.store(held)

    def _may_wait(self) -> bool:
        """In this process the next shard may be long, so time is counted by the shards that are held."""
        self._hold_ends = min(self._hold_ends, time.monotonic() + _HOLD_SECONDS)
        spent = sum(sum(outcome.seconds) for outcome in self._held) if self._session.in_process else 0
        done = Coverage(block for outcome in self._held for block in outcome.done)
        return (
            time.monotonic() < self._hold_ends
            and spent < _HOLD_SECONDS / 4
            and bool(done.lacking(self._sample))
        )

    def _end(self, mark: Mark) -> Outcome:
        """A batch that ran past the timeout is halved, until a point does so alone."""
        assert self._pool
        assert self._job.timeout
        shard, at = self._pool.end(mark), mark.realization
        points = next(
            one.points for one in shard.blocks if mark.point in one.points and one.start <= at < one.stop
        )
        if mark.width == 1:
            points, halves, failures = (mark.point,), [], [Failure.overrun(mark.point, at, self._job.timeout)]
        else:
            halves, failures = [points[len(points) // 2 :], points[: len(points) // 2]], []
        rest = Coverage([Block(points, at, at + 1)]).lacking(shard.blocks)
        self._scheduler.take_back(shard, [*reversed(rest), *(Block(half, at, at + 1) for half in halves)])
        return Outcome(failures=failures)

    def _marks(self) -> list[Mark]:
        return self._pool.marks if self._pool else []

    def _first_pool(self) -> Pool[Shard, Outcome]:
        """A sweep may end before Ray would have started. A user's code gets workers anyway: it may crash."""
        job, session = self._job, self._session
        if session.in_process and not job.is_ours:
            session.watch_subprocesses()
        is_short = (
            session.is_unspecified and job.may_run_on_driver and max(map(len, self._groups)) <= _WIDEST_TRIAL
        )
        if not (is_short or (session.in_process and job.timeout is None)):
            return self._session_pool()
        if not session.in_process:
            job.warm_up()
            self._spent_here = []
        return InProcess(run_shard, dataclasses.replace(job, tell=self._messages.tell))

    def _session_pool(self) -> Pool[Shard, Outcome]:
        job, self._spent_here = self._job, None
        opened = self._session.pool(
            run_shard,
            job,
            warm_up=job.warm_up,
            recovery=self,
            needs=job.needs,
            can_end=job.timeout is not None,
        )
        return self._stack.enter_context(opened)


def _has_proved_long(spent: list[float], seconds_left: float) -> bool:
    """The first shard also pays for imports, and a stopping rule shows only one round of its work ahead."""
    return ray_pays(sum(spent)) or (len(spent) > 1 and ray_pays(seconds_left))
