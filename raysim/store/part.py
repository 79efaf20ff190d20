"""One Parquet file of rows. Its name is the hash of its content, and its footer says what it holds."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from raysim.store.columns import POINT, REALIZATION
from raysim.store.coverage import Block, Coverage

_BLOCKS, _STUDY, _SIZE = b"raysim.blocks", b"raysim.study", b"raysim.bytes"


class Study(NamedTuple):
    """What made a part. `code` is the id of an entry in the manifest."""

    experiment: str
    seed: int
    code: str


class Footer(NamedTuple):
    """A part of format 1 has no `study`, and its `size` is 0."""

    schema: pa.Schema
    blocks: tuple[Block, ...]
    study: Study | None
    failed: bool
    """A part holds either results or the records of failed realizations."""
    size: int
    """Of its rows in memory, in bytes."""

    @property
    def rows(self) -> int:
        return sum(block.rows for block in self.blocks)


class Part(NamedTuple):
    """One file, ready to be written."""

    name: str
    content: bytes
    footer: Footer


def encode(table: pa.Table, blocks: Sequence[Block], study: Study, *, failed: bool = False) -> Part:
    """Workers call this, so that storing a row costs the driver next to nothing."""
    footer = Footer(table.schema.remove_metadata(), tuple(blocks), study, failed, table.nbytes)
    metadata = {
        _BLOCKS: json.dumps(blocks),
        _STUDY: json.dumps(study._asdict() | {"failed": failed}),
        _SIZE: str(footer.size),
    }
    sink = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata(metadata), sink, compression="zstd")
    content = sink.getvalue().to_pybytes()
    return Part(name_of_part(content), content, footer)


def decode(content: bytes, columns: Sequence[str] | None = None) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)


def name_of_part(content: bytes) -> str:
    return f"part-{hashlib.sha256(content).hexdigest()[:24]}.parquet"


def read_footer(content: bytes, known: dict[tuple[int, ...], tuple[int, ...]]) -> Footer:
    """`known` lets the parts of a folder share one tuple for the same points."""
    schema = pq.read_schema(pa.BufferReader(content))
    metadata = schema.metadata
    listed = [(tuple(points), start, stop) for points, start, stop in json.loads(metadata[_BLOCKS])]
    blocks = tuple(Block(known.setdefault(points, points), start, stop) for points, start, stop in listed)
    study = json.loads(metadata.get(_STUDY, b"{}"))
    failed = study.pop("failed", False)
    size = int(metadata.get(_SIZE, 0))
    return Footer(schema.remove_metadata(), blocks, Study(**study) if study else None, failed, size)


def rows_within(table: pa.Table, wanted: Coverage) -> pa.Table:
    return table.filter(wanted.holds(table[POINT].to_numpy(), table[REALIZATION].to_numpy()))
