"""A dry run: what a sweep would compute, and how long that would take."""

import math
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from raysim.cluster.session import local_workers
from raysim.engine.results import points_table
from raysim.engine.runner import job_of, manifest_of
from raysim.engine.scheduler import missing_blocks
from raysim.engine.shards import Job, Shard, run_shard
from raysim.store.coverage import Block, Coverage
from raysim.store.folder import Folder
from raysim.store.parts import Parts

if TYPE_CHECKING:
    import pandas as pd

    from raysim.engine.sweep import Sweep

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


def plan_sweep(sweep: "Sweep", folder: Folder | None, workers: int | None) -> Plan:
    """Time a few realizations of a random sample of the missing blocks, here. Nothing is written."""
    workers, manifest, coverage = local_workers(workers), manifest_of(sweep), Coverage()
    points = points_table(manifest).to_pandas()
    if folder is not None:
        parts = Parts(folder)
        manifest, coverage = manifest.continuing(folder, has_rows=bool(parts)), parts.coverage
    spans = dict.fromkeys(sweep.expanded.values, (0, sweep.realizations))
    blocks = missing_blocks(sweep.expanded.grouped(sweep.protocol.shared), spans, coverage)
    missing = sum(block.rows for block in blocks)
    seconds = _core_seconds(job_of(sweep, manifest), blocks) / workers if blocks else 0.0
    return Plan(points, len(spans) * sweep.realizations, missing, workers, seconds)


def _core_seconds(job: Job, blocks: list[Block]) -> float:
    job.warm_up()
    deadline = time.monotonic() + _TIMING_SECONDS
    seconds, rows = 0.0, 0
    for index in np.random.default_rng(0).permutation(len(blocks)):
        block, cost = blocks[index], math.inf
        for budget in (0, _TIMING_SECONDS / 2 / len(blocks)):  # the first realization pays for imports
            part, spent, error = run_shard(
                job, Shard((block._replace(stop=min(block.stop, block.start + 1000)),), budget)
            )
            if error or part is None:
                raise error or AssertionError("a shard always runs one realization")
            cost = spent[0] / part.blocks[0].rows
            if spent[0] > _TIMING_SECONDS:
                break
        seconds, rows = seconds + cost * block.rows, rows + block.rows
        if time.monotonic() > deadline:
            break
    return seconds / rows * sum(block.rows for block in blocks)
