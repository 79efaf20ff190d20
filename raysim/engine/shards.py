"""Run a shard: the same code in this process and on a Ray worker."""

import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from raysim.cluster.pool import is_shutdown
from raysim.engine.experiment import Columns, Experiment
from raysim.engine.names import name_of
from raysim.engine.points import Points
from raysim.engine.streams import Streams, global_state_kept
from raysim.store.columns import column, is_plain
from raysim.store.coverage import Block
from raysim.store.parts import POINT, REALIZATION, Part, encode


class ExperimentError(RuntimeError):
    """An experiment raised. The message has the point, the realization and the traceback."""


@dataclass(frozen=True)
class Job:
    """What all shards of a sweep need. It reaches each worker once."""

    experiment: Experiment
    points: Points
    seed: int
    types: Mapping[str, pa.DataType]
    """Of the parameters' columns, in the folder's order."""

    def warm_up(self) -> None:
        self.experiment.warm_up(list(self.points.values.values()))


class Shard(NamedTuple):
    """Blocks to run in order. Past `seconds`, the rest is handed back, so a wrong guess of cost is cheap."""

    blocks: tuple[Block, ...]
    seconds: float


class Outcome(NamedTuple):
    """The finished rows, the seconds that each block took, and what stopped the shard, if anything."""

    part: Part | None
    seconds: list[float]
    error: Exception | None


def run_shard(job: Job, shard: Shard) -> Outcome:
    """The part's blocks are the shard's first ones, the last of them perhaps cut short."""
    outputs: list[Columns] = []
    done: list[Block] = []
    seconds: list[float] = []
    error = None
    deadline = time.perf_counter() + shard.seconds
    with global_state_kept():
        for block in shard.blocks:
            began, before = time.perf_counter(), len(outputs)
            try:
                _run_block(job, block, deadline, outputs)
            except (Exception, SystemExit) as raised:
                if is_shutdown(raised):
                    raise
                error = _explain(job, block.points, block.start + len(outputs) - before, raised)
            if len(outputs) > before:
                done.append(block._replace(stop=block.start + len(outputs) - before))
                seconds.append(time.perf_counter() - began)
            if error or time.perf_counter() > deadline:
                break
    try:
        return Outcome(encode(_table(job, done, outputs), done) if done else None, seconds, error)
    except InputError as refused:
        return Outcome(None, [], refused)


def _run_block(job: Job, block: Block, deadline: float, outputs: list[Columns]) -> None:
    batch = job.experiment.prepare([job.points.values[point] for point in block.points])
    for realization in range(block.start, block.stop):
        outputs.append(job.experiment.run(Streams(job.seed, realization), batch))
        if time.perf_counter() > deadline:
            return


def _explain(job: Job, points: Sequence[int], realization: int, raised: BaseException) -> Exception:
    """Halve the batch until one point is left that fails alone."""
    while len(points) > 1 and not isinstance(raised, MemoryError):
        for half in (points[: len(points) // 2], points[len(points) // 2 :]):
            try:
                _run_block(job, Block(tuple(half), realization, realization + 1), 0, [])
            except (Exception, SystemExit) as again:
                points, raised = half, again
                break
        else:
            break
    others = f" (run with {len(points) - 1} other points)" if len(points) > 1 else ""
    place = f"realization {realization} of {job.points.describe(points[0])}{others}"
    if isinstance(raised, InputError):
        return InputError(f"{raised} (in {place})")
    return ExperimentError(
        f"{job.experiment.name} failed in {place}:\n{''.join(traceback.format_exception(raised))}"
    )


def _table(job: Job, blocks: Sequence[Block], outputs: Sequence[Columns]) -> pa.Table:
    points = [point for block in blocks for point in block.points]
    widths = [len(block.points) for block in blocks]
    firsts = np.cumsum([0, *widths])
    realizations = [np.arange(block.start, block.stop) for block in blocks]
    rows = np.concatenate(
        [
            np.tile(np.arange(width) + first, len(run))
            for width, first, run in zip(widths, firsts, realizations, strict=False)
        ]
    )
    stored = dict(
        zip(
            job.points.columns, zip(*(job.points.stored[point] for point in points), strict=True), strict=True
        )
    )
    table = {name: column(stored[name]).cast(job.types[name]).take(rows) for name in job.types}
    table[REALIZATION] = np.concatenate(
        [run.repeat(width) for run, width in zip(realizations, widths, strict=True)]
    )
    sizes = np.repeat(widths, list(map(len, realizations))).tolist()
    for name in dict.fromkeys(name for output in outputs for name in output):
        if not isinstance(name, str) or name in (*table, POINT, "realizations"):
            raise InputError(
                f"{job.experiment.name} returned {name!r}, which is not a free name; use another"
            )
        table[name] = _output_column(job, name, [output.get(name) for output in outputs], sizes)
    return pa.table(table | {POINT: np.array(points)[rows]})


def _output_column(job: Job, name: str, pieces: list[Any], sizes: list[int]) -> pa.Array:
    pieces = [[None] * size if piece is None else piece for piece, size in zip(pieces, sizes, strict=True)]
    if [len(piece) if hasattr(piece, "__len__") else None for piece in pieces] != sizes:
        raise InputError(f"{job.experiment.name} must return one {name} for each point of its batch")
    if all(
        isinstance(piece, np.ndarray) and piece.ndim == 1 and piece.dtype.kind in "bif" for piece in pieces
    ):
        joined = np.concatenate(pieces)
        return pa.array(
            joined.astype({"b": bool, "i": np.int64, "f": np.float64}[joined.dtype.kind], copy=False)
        )
    values = [
        value.item() if getattr(value, "ndim", None) == 0 else value for piece in pieces for value in piece
    ]
    for value in values:
        if not is_plain(value):
            raise InputError(
                f"{job.experiment.name} returned {name} = {name_of(value)}; "
                "an output is one float, 64-bit integer, boolean, text or None"
            )
    return column(values)
