"""Bring a folder up to a sweep's definition."""

import dataclasses
import logging
from contextlib import ExitStack
from typing import TYPE_CHECKING

from raysim.cluster.pool import Pool
from raysim.cluster.session import Session
from raysim.engine.fingerprint import fingerprint
from raysim.engine.measures import to_json
from raysim.engine.progress import Progress
from raysim.engine.results import Results, points_table
from raysim.engine.scheduler import Scheduler, missing_blocks
from raysim.engine.shards import Job, Outcome, Shard, run_shard
from raysim.engine.stopping import run_until
from raysim.store.folder import Folder
from raysim.store.manifest import Manifest
from raysim.store.parts import ROWS, Parts, Spans

if TYPE_CHECKING:
    from raysim.engine.sweep import Sweep

logger = logging.getLogger(__name__)


def run_sweep(sweep: "Sweep", folder: Folder, session: Session, *, progress: bool = True) -> Results:
    """Compute the rows that the folder lacks. Ray starts only if there are some."""
    with folder.locked(), ExitStack() as stack:
        parts = Parts(folder)
        manifest = manifest_of(sweep).continuing(folder, has_rows=bool(parts))
        parts.mend()
        manifest.write(folder)
        bar = Progress(sweep.name or sweep.protocol.name, shown=progress)
        stack.callback(bar.close)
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
                    logger.warning, "%d points reached the cap before their interval was narrow enough.", wide
                )
    return Results.of_run(manifest, parts)


def check_folder(sweep: "Sweep", folder: Folder) -> None:
    """Raise now if running the sweep there would be refused later."""
    manifest_of(sweep).continuing(folder, has_rows=bool(folder.names(ROWS)))


def manifest_of(sweep: "Sweep") -> Manifest:
    experiment, points = sweep.protocol, sweep.expanded
    return Manifest(
        experiment=experiment.name,
        code=[fingerprint(experiment)],
        seed=sweep.seed,
        parameters=points.columns,
        inputs={name: fingerprint(value) for name, value in points.inputs.items()},
        points=points.stored,
        targets=dict.fromkeys(points.values, sweep.realizations),
        definition={
            "name": sweep.name or experiment.name,
            "realizations": sweep.realizations,
            "until": sweep.until and dataclasses.asdict(sweep.until),
            "labels": [parameter.label for parameter in experiment.parameters.values() if parameter.label],
            "mean_of_all": not experiment.measures,
            "measures": [to_json(measure) for measure in (*experiment.measures, *sweep.measures)],
            "charts": [dataclasses.asdict(chart) for chart in sweep.charts or experiment.charts],
            "titles": dict(experiment.titles),
        },
    )


def job_of(sweep: "Sweep", manifest: Manifest) -> Job:
    schema = points_table(manifest).schema
    return Job(sweep.protocol, sweep.expanded, sweep.seed, dict(zip(schema.names, schema.types, strict=True)))


def _note_own_changes(sweep: "Sweep", manifest: Manifest, folder: Folder) -> None:
    """Code that fills a global cache as it runs has another fingerprint afterwards, and is still the same."""
    if (code := fingerprint(sweep.protocol)) not in manifest.code:
        manifest.code.append(code)
        manifest.write(folder)


class _Filler:
    """Keeps the workers busy with missing rows, and stores each shard as it comes back."""

    def __init__(
        self, sweep: "Sweep", job: Job, parts: Parts, session: Session, bar: Progress, stack: ExitStack
    ) -> None:
        self._job, self._parts, self._session, self._bar, self._stack = job, parts, session, bar, stack
        self._groups = sweep.expanded.grouped(sweep.protocol.shared)
        self._scheduler = Scheduler()
        self._pool: Pool[Shard, Outcome] | None = None

    def fill(self, spans: Spans) -> None:
        blocks = missing_blocks(self._groups, spans, self._parts.coverage)
        if not blocks:
            return
        scheduler = self._scheduler
        scheduler.add(blocks)
        self._bar.expect(sum(block.rows for block in blocks))
        if self._pool is None:
            opened = self._session.pool(run_shard, self._job, warm_up=self._job.experiment.warm_up)
            self._pool = self._stack.enter_context(opened)
        pool = self._pool
        while scheduler or pool.running:
            while scheduler and pool.has_room():
                pool.submit(scheduler.next_shard(pool.slots))
            rows, errors = 0, []
            for shard, outcome in pool.collect():
                if outcome.part:
                    self._parts.add(outcome.part)
                    rows += sum(block.rows for block in outcome.part.blocks)
                errors += [outcome.error] if outcome.error else []
                scheduler.finished(shard, outcome)
            self._bar.advance(rows, lambda: scheduler.seconds_waiting() / pool.slots)
            if errors:
                raise errors[0]
