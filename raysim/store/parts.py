"""Rows on disk: Parquet files named by the hash of their content, each listing the blocks that it holds."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from raysim.store.columns import conform, widest_schema
from raysim.store.coverage import Block, Coverage
from raysim.store.folder import Folder

logger = logging.getLogger(__name__)

ROWS, SET_ASIDE = "rows", "set-aside"
POINT, REALIZATION = "point_id", "realization"
_BLOCKS = b"raysim.blocks"

Spans = Mapping[int, tuple[int, int]]
"""For each point, a range of realizations."""


class Part(NamedTuple):
    """One file, ready to be written."""

    name: str
    content: bytes
    schema: pa.Schema
    blocks: tuple[Block, ...]


def encode(table: pa.Table, blocks: Sequence[Block]) -> Part:
    """Workers call this, so that storing a row costs the driver next to nothing."""
    sink = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata({_BLOCKS: json.dumps(blocks)}), sink, compression="zstd")
    content = sink.getvalue().to_pybytes()
    return Part(_name(content), content, table.schema.remove_metadata(), tuple(blocks))


class Parts:
    """The sound parts of a folder. One that is damaged, or repeats another's rows, counts as absent."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.coverage = Coverage()
        self.schema = pa.schema([])
        self._blocks: dict[str, tuple[Block, ...]] = {}
        self._schemas: dict[str, pa.Schema] = {}
        self._unsound: dict[str, str] = {}
        known: dict[tuple[int, ...], tuple[int, ...]] = {}
        names = [name for name in folder.names(ROWS) if name.endswith(".parquet") and name[0] != "."]
        for name, content in zip(names, folder.read_each(f"{ROWS}/{name}" for name in names), strict=True):
            if name != _name(content):
                self._unsound[name] = "is damaged, or was not written by raysim"
                continue
            schema = pq.read_schema(pa.BufferReader(content))
            listed = [
                (tuple(points), start, stop) for points, start, stop in json.loads(schema.metadata[_BLOCKS])
            ]
            blocks = tuple(
                Block(known.setdefault(points, points), start, stop) for points, start, stop in listed
            )
            self._register(name, schema.remove_metadata(), blocks)
        if self.coverage.total() != sum(block.rows for blocks in self._blocks.values() for block in blocks):
            self._leave_out_repeats()

    def __bool__(self) -> bool:
        return bool(self._blocks or self._unsound)

    def warn_of_unsound(self) -> None:
        for name, fault in self._unsound.items():
            logger.warning("%s/%s %s, and is left out. Run the sweep again to mend it.", ROWS, name, fault)

    def mend(self) -> None:
        """Move unsound parts out of the way of other readers. Only the holder of the lock may."""
        for name, fault in self._unsound.items():
            self.folder.write(f"{SET_ASIDE}/{name}.bad", self.folder.read(f"{ROWS}/{name}"))
            self.folder.delete(f"{ROWS}/{name}")
            logger.warning(
                "%s/%s %s. It is now in %s/, and missing rows are run again.", ROWS, name, fault, SET_ASIDE
            )
        self._unsound.clear()
        self._widen()

    def add(self, part: Part) -> None:
        """Store a part. All parts keep one schema, since pandas and DuckDB go by the first that they read."""
        before = self.schema
        if part.schema != before:
            schema = widest_schema([before, part.schema])
            if schema != part.schema:
                part = encode(conform(_decode(part.content), schema), part.blocks)
            for name in self._blocks if schema != before else ():
                conform(self._read(name), schema)  # refuse before anything is written
        self._write(part)
        if self.schema != before:
            self._widen()

    def add_all(self, parts: Sequence[Part]) -> None:
        """Those that already have the folder's schema are written side by side."""
        parts = list(parts)
        while odd := [index for index, part in enumerate(parts) if part.schema != self.schema]:
            self.add(parts.pop(odd[0]))
        self.folder.write_all({f"{ROWS}/{part.name}": part.content for part in parts})
        for part in parts:
            self._register(part.name, part.schema, part.blocks)

    def tables(self, spans: Spans, columns: Sequence[str], rows: int = 2**20) -> Iterator[pa.Table]:
        """The rows within `spans`, unordered, some `rows` at a time. `POINT` is a position in `spans`."""
        names = list(dict.fromkeys([POINT, REALIZATION, *columns]))
        held: list[pa.Table] = []
        count = 0
        wanted = [name for name, blocks in self._blocks.items() if any(_meets(one, spans) for one in blocks)]
        for name, content in zip(
            wanted, self.folder.read_each(f"{ROWS}/{name}" for name in wanted), strict=True
        ):
            present = [column for column in names if column in self._schemas[name].names]
            held.append(conform(_decode(content, present), pa.schema(map(self.schema.field, names))))
            count += len(held[-1])
            if count >= rows:
                yield _within(pa.concat_tables(held), spans)
                held, count = [], 0
        if held:
            yield _within(pa.concat_tables(held), spans)

    def _read(self, name: str) -> pa.Table:
        return _decode(self.folder.read(f"{ROWS}/{name}"))

    def _write(self, part: Part) -> None:
        self.folder.write(f"{ROWS}/{part.name}", part.content)
        self._register(part.name, part.schema, part.blocks)

    def _register(self, name: str, schema: pa.Schema, blocks: tuple[Block, ...]) -> None:
        if schema != self.schema:
            self.schema = widest_schema([self.schema, schema])
        self._blocks[name], self._schemas[name] = blocks, self.schema if schema == self.schema else schema
        self.coverage.add(blocks)

    def _widen(self) -> None:
        """Replace narrower parts. If this is cut short, a part is there twice, and one is set aside later."""
        for name in [name for name, schema in self._schemas.items() if schema != self.schema]:
            part = encode(conform(self._read(name), self.schema), self._blocks[name])
            self._write(part)
            self.folder.delete(f"{ROWS}/{name}")
            del self._blocks[name], self._schemas[name]

    def _leave_out_repeats(self) -> None:
        self.coverage = Coverage()
        for name, blocks in list(self._blocks.items()):
            if self.coverage.overlaps(blocks):
                self._unsound[name] = "repeats rows of another part"
                del self._blocks[name], self._schemas[name]
            else:
                self.coverage.add(blocks)


def _name(content: bytes) -> str:
    return f"part-{hashlib.sha256(content).hexdigest()[:24]}.parquet"


def _decode(content: bytes, columns: Sequence[str] | None = None) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)


def _meets(block: Block, spans: Spans) -> bool:
    wanted = (spans[point] for point in block.points if point in spans)
    return any(start < block.stop and block.start < stop for start, stop in wanted)


def _within(table: pa.Table, spans: Spans) -> pa.Table:
    points = np.fromiter(spans, np.int64, len(spans))
    starts, stops = np.array(list(spans.values())).T
    order = np.argsort(points)
    found, realization = table[POINT].to_numpy(), table[REALIZATION].to_numpy()
    position = order[np.searchsorted(points[order], found).clip(max=len(points) - 1)]
    keep = (points[position] == found) & (starts[position] <= realization) & (realization < stops[position])
    table = table.set_column(0, POINT, pa.array(position))
    return table if keep.all() else table.filter(keep)
