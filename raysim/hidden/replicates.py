"""Fits the replicates that a folder lacks, in this process or on a pool of Ray actors."""

import dataclasses
import math
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing

from numba.core.event import install_timer

from estimators.hidden.fitting.bootstrap import Bootstrap
from estimators.hidden.optimize.estimate import Estimate
from raysim.cluster.session import Session, local_workers, ray_pays
from raysim.engine.identity.opening import Opening
from raysim.engine.running.progress import Progress
from raysim.engine.running.recorder import Recorder
from raysim.engine.work.job import Job, Outcome, Shard
from raysim.engine.work.messages import Messages
from raysim.engine.work.shards import run_shard
from raysim.hidden.stored import stored_replicates, sweep_of
from raysim.store.coverage import Block
from raysim.store.folder import Folder

Missing = dict[int, tuple[int, ...]]
"""For each replicate to fit, the models that it lacks."""


class Replicates:
    """`infer_network(..., run_replicates=Replicates(out))` fits the replicates that the folder `out` lacks.

    `workers` and `address` are as for a sweep. Without either, the replicates are fitted in this process,
    unless they turn out slow enough to repay Ray's start, or the table is large and Ray already runs.
    A `session`, which may have been started already, stands for both.
    """

    def __init__(
        self,
        out: str | os.PathLike[str] | Folder,
        *,
        workers: int | None = None,
        address: str | None = None,
        progress: bool = True,
        session: Session | None = None,
    ) -> None:
        self._folder, self._progress = Folder(out), progress
        self._session = session or Session(workers=workers, address=address)

    @property
    def local_workers(self) -> int:
        """How many actors were asked for on this machine."""
        return 0 if self._session.in_process or self._session.has_cluster else self._session.workers or 0

    def __call__(self, bootstrap: Bootstrap) -> list[list[Estimate]]:
        with self._folder.locked(), ExitStack() as stack:
            opened = Opening(sweep_of(bootstrap), self._folder, None).finish(self._session)
            job, recorder = opened.job, Recorder(opened)
            gaps = opened.parts.coverage.lacking([Block(tuple(job.points.values), 0, bootstrap.count)])
            missing = {replicate: gap.points for gap in gaps for replicate in range(gap.start, gap.stop)}
            messages = stack.enter_context(closing(Messages()))
            bar = stack.enter_context(closing(Progress("bootstrap", shown=self._progress)))
            bar.expect(len(missing))
            began = time.monotonic()
            for done, (outcome, workers) in enumerate(
                self._fitted(bootstrap, job, missing, messages, stack), 1
            ):
                messages.tell_all(outcome.messages)
                recorder.store([outcome])
                bar.advance(1, (time.monotonic() - began) * (len(missing) / done - 1), workers)
            return stored_replicates(bootstrap.count, job.points, opened.parts)

    def _fitted(
        self, bootstrap: Bootstrap, job: Job, missing: Missing, messages: Messages, stack: ExitStack
    ) -> Iterator[tuple[Outcome, int]]:
        """Each replicate as it finishes, and how many workers are busy."""
        session, waiting = self._session, list(missing)
        may_start_ray = not session.in_process
        was_asked = session.workers is not None or session.address is not None
        on_ray = may_start_ray and (
            was_asked or (self._session.has_cluster and not bootstrap.resamples_whole)
        )
        while waiting and not on_ray:
            outcome, seconds = _timed(dataclasses.replace(job, tell=messages.tell), missing, waiting.pop(0))
            yield outcome, 1
            on_ray = may_start_ray and ray_pays(seconds * (len(waiting) - 1))
            if on_ray and not self._session.has_cluster:
                session = Session(
                    workers=max(1, min(local_workers(None), bootstrap.study.footprint.most_workers()))
                )
                on_ray = may_start_ray = not session.in_process
        if waiting:
            stack.enter_context(session).start()
            from raysim.cluster.actors import Actors
            from raysim.cluster.worker import Work

            work = Work(_fit, (job, missing), None)
            actors = stack.enter_context(closing(Actors(work, session.workers, "replicate {}".format)))
            yield from ((outcome, actors.busy) for _, outcome in actors.results(waiting))


def _fit(work: tuple[Job, Missing], replicate: int) -> Outcome:
    job, missing = work
    return run_shard(job, Shard((Block(missing[replicate], replicate, replicate + 1),), math.inf))


def _timed(job: Job, missing: Missing, replicate: int) -> tuple[Outcome, float]:
    """Fit it here. Also gives the seconds that it would take again, with its kernels compiled."""
    began, compiling = time.perf_counter(), [0.0]
    with install_timer("numba:compiler_lock", compiling.append):
        outcome = _fit((job, missing), replicate)
    return outcome, time.perf_counter() - began - compiling[-1]
