"""A dry run: what a sweep would compute, and how long that would take."""

import math
import time
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from raysim.cluster.session import local_workers
from raysim.engine.definition.reading import read_code
from raysim.engine.definition.sweep import Definition
from raysim.engine.identity.continuation import manifest_of
from raysim.engine.identity.opening import Opening, WayOn, job_of
from raysim.engine.identity.remaking import Remaker
from raysim.engine.work.job import Job
from raysim.engine.work.scheduler import missing_blocks
from raysim.store.coverage import Block, Coverage
from raysim.store.folder import Folder

if TYPE_CHECKING:
    import pandas as pd

_TIMING_SECONDS = 3.0


@dataclass(frozen=True)
class Plan:
    """`seconds` leaves out Ray's start. With a stopping rule, the rows and the time are upper bounds."""

    points: "pd.DataFrame"
    rows: int
    missing_rows: int
    workers: int
    seconds: float

    def __str__(self) -> str:
        unit, size = next(
            pair
            for pair in (("h", 3600), ("min", 60), ("s", 1))
            if self.seconds >= 2 * pair[1] or pair[1] == 1
        )
        return (
            f"{len(self.points):,} points, {self.rows:,} rows, {self.missing_rows:,} of them still to run: "
            f"about {self.seconds / size:,.1f} {unit} on {self.workers} worker{'s' * (self.workers > 1)}"
        )


def plan_sweep(sweep: Definition, folder: Folder | None, workers: int | None, way_on: WayOn) -> Plan:
    """Time a few realizations of a random sample of the missing blocks, here. Nothing is written."""
    workers, manifest = max(1, local_workers(workers) // sweep.cpus), manifest_of(sweep)
    if folder is None:
        job, coverage = (
            job_of(sweep, sweep.expanded, manifest, read_code(sweep.protocol, sweep.expanded)),
            Coverage(),
        )
    else:
        opening = Opening(sweep, folder, way_on)
        job, coverage = opening.job, opening.parts.coverage
    spans = dict.fromkeys(job.points.values, (0, sweep.realizations))
    blocks = missing_blocks(job.points.grouped(sweep.protocol.shared), spans, coverage)
    missing = sum(block.rows for block in blocks)
    seconds = _core_seconds(job, blocks) / workers if blocks else 0.0
    return Plan(
        manifest.points_table().to_pandas(), len(spans) * sweep.realizations, missing, workers, seconds
    )


def _core_seconds(job: Job, blocks: list[Block]) -> float:
    job.warm_up()
    deadline = time.monotonic() + _TIMING_SECONDS
    seconds, rows = 0.0, 0
    for index in np.random.default_rng(0).permutation(len(blocks)):
        block, cost = blocks[index], math.inf
        for budget in (0, _TIMING_SECONDS / 2 / len(blocks)):  # the first realization pays for imports
            spent, timed = _timed(job, block._replace(stop=min(block.stop, block.start + 1000)), budget)
            cost = spent / timed
            if spent > _TIMING_SECONDS:
                break
        seconds, rows = seconds + cost * block.rows, rows + block.rows
        if time.monotonic() > deadline:
            break
    return seconds / rows * sum(block.rows for block in blocks)


def _timed(job: Job, block: Block, budget: float) -> tuple[float, int]:
    """The seconds that the block's first rows took, and their number."""
    remaker = Remaker(job)
    with closing(remaker.in_a_fork(job.timeout) if job.timeout else remaker.in_this_process()):
        making = remaker.make([block], budget)
    if making is None:
        return job.timeout or 0, 1
    if making.failures and not job.goes_on:
        raise making.failures[0].error(job.experiment.name, job.place(*making.failures[0][:2]))
    return making.outcome.seconds[0], making.outcome.done[0].rows
