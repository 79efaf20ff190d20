"""Bring a folder up to a sweep's definition."""

import dataclasses
import functools
import logging
import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from raysim.cluster.pool import InProcess, Pool, Recovery
from raysim.cluster.session import Session, ray_pays
from raysim.engine.fingerprint import Fingerprint, fingerprint
from raysim.engine.measures import to_json
from raysim.engine.progress import Progress
from raysim.engine.results import Results, points_table
from raysim.engine.scheduler import Scheduler, missing_blocks
from raysim.engine.shards import Job, Outcome, Shard, run_shard
from raysim.engine.status import Status, stored_status
from raysim.engine.stopping import run_until
from raysim.store.folder import Folder
from raysim.store.manifest import Manifest
from raysim.store.parts import ROWS, Parts, Spans

if TYPE_CHECKING:
    from raysim.engine.sweep import Sweep

logger = logging.getLogger(__name__)

_WIDEST_TRIAL = 500
"""Points of one batch. With more, a single realization may outlast Ray's start."""


def run_sweep(sweep: "Sweep", folder: Folder, session: Session, *, progress: bool = True) -> Results:
    """Compute the rows that the folder lacks. Ray starts only if they need it."""
    with folder.locked() as claim, ExitStack() as stack:
        parts = Parts(folder)
        manifest = manifest_of(sweep).continuing(folder, has_rows=bool(parts))
        parts.mend()
        manifest.write(folder)
        bar = Progress(sweep.name or sweep.protocol.name, shown=progress)
        stack.callback(bar.close)
        claim.note = functools.partial(_note, stored_status(manifest, parts), bar)
        if session.in_process:
            stack.callback(_note_own_changes, sweep, manifest, folder)
        filler = _Filler(sweep, job_of(sweep, manifest), parts, session, bar, stack)
        if sweep.until is None:
            filler.fill(dict.fromkeys(sweep.expanded.values, (0, sweep.realizations)))
        else:
            unlabelled = [
                name for name, parameter in sweep.protocol.parameters.items() if not parameter.label
            ]
            groups = sweep.expanded.grouped(unlabelled)
            manifest.targets, wide = run_until(
                sweep.until, sweep.realizations, groups, filler.fill, manifest, parts
            )
            manifest.write(folder)
            if wide:
                stack.callback(
                    logger.warning,
                    "%d of the points reached the cap before their interval was narrow enough.",
                    wide,
                )
    return Results.of_run(manifest, parts)


def check_folder(sweep: "Sweep", folder: Folder) -> None:
    """Raise now if running the sweep there would be refused later."""
    manifest_of(sweep).continuing(folder, has_rows=bool(folder.names(ROWS)))


def announce(sweep: "Sweep", folder: Folder) -> None:
    """Record a sweep that waits for its turn, so that `raysim status` counts it."""
    with folder.locked():
        manifest_of(sweep).continuing(folder, has_rows=bool(folder.names(ROWS))).write(folder)


def manifest_of(sweep: "Sweep") -> Manifest:
    experiment, points = sweep.protocol, sweep.expanded
    return Manifest(
        experiment=experiment.name,
        code=[fingerprint(experiment)],
        seed=sweep.seed,
        parameters=points.columns,
        inputs={name: [fingerprint(value)] for name, value in points.inputs.items()},
        points=points.stored,
        targets=dict.fromkeys(points.values, sweep.realizations),
        definition={
            "name": sweep.name or experiment.name,
            "realizations": sweep.realizations,
            "until": sweep.until and dataclasses.asdict(sweep.until),
            "labels": [parameter.label for parameter in experiment.parameters.values() if parameter.label],
            "defaulted": [name for name in experiment.parameters if name not in sweep.given],
            "mean_of_all": not experiment.measures,
            "measures": [to_json(measure) for measure in (*experiment.measures, *sweep.measures)],
            "charts": [dataclasses.asdict(chart) for chart in sweep.charts or experiment.charts],
            "titles": dict(experiment.titles),
        },
    )


def job_of(sweep: "Sweep", manifest: Manifest) -> Job:
    schema = points_table(manifest).schema
    return Job(sweep.protocol, sweep.expanded, sweep.seed, dict(zip(schema.names, schema.types, strict=True)))


def _note(before: Status, bar: Progress) -> dict[str, Any]:
    """What `raysim status` is told while the run lasts."""
    seconds_left = bar.seconds_left if math.isfinite(bar.seconds_left) and not before.is_cap else None
    return before._replace(
        state="running", rows=before.rows + bar.done, workers=bar.workers, seconds_left=seconds_left
    )._asdict()


def _note_own_changes(sweep: "Sweep", manifest: Manifest, folder: Folder) -> None:
    """Code that fills a global cache as it runs has another fingerprint afterwards, and is still the same."""
    used = [(manifest.inputs[name], value) for name, value in sweep.expanded.inputs.items()]
    for known, value in [(manifest.code, sweep.protocol), *used]:
        if (now := fingerprint(value)) not in known:
            known.append(now)
            manifest.write(folder)


def _has_proved_long(spent: list[float], seconds_left: float) -> bool:
    """The first shard also pays for imports, and a stopping rule shows only one round of its work ahead."""
    return ray_pays(sum(spent)) or (len(spent) > 1 and ray_pays(seconds_left))


class _Filler(Recovery[Shard]):
    """Keeps the workers busy with missing rows, and stores each shard as it comes back."""

    def __init__(
        self, sweep: "Sweep", job: Job, parts: Parts, session: Session, bar: Progress, stack: ExitStack
    ) -> None:
        self._job, self._parts, self._session, self._bar, self._stack = job, parts, session, bar, stack
        self._groups = sweep.expanded.grouped(sweep.protocol.shared)
        self._scheduler = Scheduler()
        self._pool: Pool[Shard, Outcome] | None = None
        self._spent_here: list[float] | None = None  # each shard's seconds, while the run may yet move to Ray

    def fill(self, spans: Spans) -> None:
        blocks = missing_blocks(self._groups, spans, self._parts.coverage)
        if not blocks:
            return
        scheduler = self._scheduler
        scheduler.add(blocks)
        self._bar.expect(sum(block.rows for block in blocks))
        pool = self._pool = self._pool or self._first_pool()
        while scheduler or pool.running:
            while scheduler and pool.has_room():
                pool.submit(scheduler.next_shard(pool.slots))
            finished = pool.collect()
            parts = [outcome.part for _, outcome in finished if outcome.part]
            self._parts.add_all(parts)
            for shard, outcome in finished:
                scheduler.finished(shard, outcome)
            seconds = scheduler.seconds_left()
            pool.expect(seconds)
            rows = sum(block.rows for part in parts for block in part.blocks)
            self._bar.advance(rows, seconds / pool.slots, pool.slots)
            for _, outcome in finished:
                if outcome.error:
                    raise outcome.error
            if self._spent_here is not None:
                self._spent_here.append(sum(finished[0][1].seconds))
                if scheduler and _has_proved_long(self._spent_here, seconds):
                    pool = self._pool = self._session_pool()

    def _first_pool(self) -> Pool[Shard, Outcome]:
        """A sweep may end before Ray would have started. A user's code gets workers anyway: it may crash."""
        job = self._job
        if (
            self._session.is_unspecified
            and max(map(len, self._groups)) <= _WIDEST_TRIAL
            and Fingerprint([job.experiment, *job.points.inputs.values()]).is_ours
        ):
            job.warm_up()
            self._spent_here = []
            return InProcess(run_shard, job)
        return self._session_pool()

    def _session_pool(self) -> Pool[Shard, Outcome]:
        self._spent_here = None
        opened = self._session.pool(run_shard, self._job, warm_up=self._job.warm_up, recovery=self)
        return self._stack.enter_context(opened)

    def split(self, piece: Shard, *, out_of_memory: bool) -> list[Shard]:
        return self._scheduler.split(piece, out_of_memory=out_of_memory)

    def describe(self, piece: Shard) -> str:
        block = piece.blocks[0]
        return f"realization {block.start} of {self._job.points.describe(block.points[0])}"
