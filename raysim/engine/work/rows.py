"""Gather the outputs of a shard's realizations, and turn them into parts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from raysim.engine.definition.experiment import Columns
from raysim.engine.definition.outputs import Cell, MixedKindsError, cell_of, column_of, type_of
from raysim.engine.work.failures import Failure
from raysim.engine.work.job import Job
from raysim.store.columns import ERROR, POINT, REALIZATION, column, described
from raysim.store.coverage import Block, blocks_of_rows
from raysim.store.part import Part, encode

_AS_THEY_ARE = {float, bool, type(None)}
_NUMBERS = {"b": np.bool_, "i": np.int64, "f": np.float64}


class Rows:
    """`size` counts the bytes of their lists and texts."""

    def __init__(self, job: Job) -> None:
        self._job, self.size = job, 0
        self._taken = {*job.types, POINT, REALIZATION, "realizations", *[ERROR] * job.has_error_column}
        self._names: dict[str, None] = {}
        self._runs: list[tuple[tuple[int, ...], int, dict[str, Any]]] = []

    def __len__(self) -> int:
        return len(self._runs)

    def keep(self, count: int) -> None:
        """Forget all but the first few that were added."""
        del self._runs[count:]

    def add(self, points: tuple[int, ...], realization: int, columns: Columns) -> None:
        """Raises, and adds nothing, if the outputs cannot be stored."""
        if type(columns) is not dict and not isinstance(columns, Mapping):
            raise InputError(f"{self._job.experiment.name} must return a dict with a list for each output")
        outputs = {}
        for name, values in columns.items():
            if name not in self._names:
                self._check_name(name)
            if type(values) is tuple and len(values) == len(points) == 1 and type(values[0]) in _AS_THEY_ARE:
                outputs[name] = values
            else:
                outputs[name] = self._cells(name, values, len(points))
        self._runs.append((points, realization, outputs))

    def parts(self) -> list[Part]:
        """Rows that differ in the kind of an output go into different parts, and the driver picks."""
        if not self._runs:
            return []
        blocks = self._blocks()
        pieces = {name: [outputs.get(name) for _, _, outputs in self._runs] for name in self._names}
        pieces = {name: each for name, each in pieces.items() if any(piece is not None for piece in each)}
        try:
            return [_part(self._job, blocks, {name: self._column(name, pieces[name]) for name in pieces})]
        except MixedKindsError:
            return self._parts_by_kind({name: self._flat(pieces[name]) for name in pieces})

    def _check_name(self, name: Any) -> None:
        if not isinstance(name, str) or name in self._taken:
            raise InputError(
                f"{self._job.experiment.name} returned {name!r}, which is not a free name; use another"
            )
        self._names[name] = None

    def _cells(self, name: str, values: Any, width: int) -> Any:
        if type(values) is np.ndarray and values.shape == (width,) and values.dtype.kind in _NUMBERS:
            return values.astype(_NUMBERS[values.dtype.kind])
        if values is None:
            return None
        if not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0 or len(values) != width:
            raise InputError(
                f"{self._job.experiment.name} must return one {name} for each point of its batch"
            )
        if _AS_THEY_ARE.issuperset(map(type, values)):
            return list(values)
        cells = [cell_of(name, value) for value in values]
        for cell in cells:
            self.size += len(cell) if type(cell) is str else getattr(cell, "nbytes", 0)
        return cells

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = []
        batch, start, stop = self._runs[0][0], self._runs[0][1], self._runs[0][1]
        for points, realization, _ in self._runs:
            if realization != stop or (points is not batch and points != batch):
                blocks.append(Block(batch, start, stop))
                batch, start = points, realization
            stop = realization + 1
        return [*blocks, Block(batch, start, stop)]

    def _column(self, name: str, pieces: list[Any]) -> pa.Array:
        if all(type(piece) is np.ndarray for piece in pieces):
            return pa.array(np.concatenate(pieces))
        return column_of(name, self._flat(pieces))

    def _flat(self, pieces: list[Any]) -> list[Cell]:
        cells: list[Cell] = []
        for piece, (points, _, _) in zip(pieces, self._runs, strict=True):
            cells += (
                [None] * len(points)
                if piece is None
                else piece.tolist()
                if type(piece) is np.ndarray
                else piece
            )
        return cells

    def _parts_by_kind(self, cells: dict[str, list[Cell]]) -> list[Part]:
        places = [(point, realization) for points, realization, _ in self._runs for point in points]
        groups: dict[tuple[Any, ...], dict[tuple[int, int], int]] = defaultdict(dict)
        for row, place in enumerate(places):
            kinds = (None if each[row] is None else described(type_of(each[row])) for each in cells.values())
            groups[tuple(kinds)][place] = row
        parts = []
        for group in groups.values():
            blocks = blocks_of_rows(group)
            rows = [group[place] for place in _places(blocks)]
            outputs = {name: column_of(name, [each[row] for row in rows]) for name, each in cells.items()}
            parts.append(_part(self._job, blocks, outputs))
        return parts


def part_of_failures(job: Job, failures: Sequence[Failure]) -> Part:
    messages = {(failure.point, failure.realization): failure.message for failure in failures}
    blocks = blocks_of_rows(messages)
    return _part(job, blocks, {ERROR: pa.array([messages[place] for place in _places(blocks)])}, failed=True)


def failures_for(blocks: Sequence[Block], message: str, *, is_mistake: bool = False) -> list[Failure]:
    return [Failure(*place, message, is_mistake=is_mistake) for place in _places(blocks)]


def _places(blocks: Sequence[Block]) -> list[tuple[int, int]]:
    return [place for block in blocks for place in block.places()]


def _part(
    job: Job, blocks: Sequence[Block], outputs: Mapping[str, pa.Array], *, failed: bool = False
) -> Part:
    points = [point for block in blocks for point in block.points]
    firsts = np.cumsum([0, *(len(block.points) for block in blocks)])
    rows = np.concatenate(
        [
            np.tile(np.arange(len(block.points)) + first, block.stop - block.start)
            for block, first in zip(blocks, firsts, strict=False)
        ]
    )
    stored = dict(
        zip(job.points.columns, zip(*map(job.points.stored.__getitem__, points), strict=True), strict=True)
    )
    table = {name: column(stored[name]).cast(kind).take(rows) for name, kind in job.types.items()}
    table[REALIZATION] = np.concatenate([np.arange(*block[1:]).repeat(len(block.points)) for block in blocks])
    table |= outputs
    if job.has_error_column and not failed:
        table[ERROR] = pa.nulls(len(rows), pa.string())
    return encode(pa.table(table | {POINT: np.array(points)[rows]}), blocks, job.study, failed=failed)
