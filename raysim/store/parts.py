"""The rows of a folder: which of its parts count, reading them, and adding to them."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set

import numpy as np
import pyarrow as pa

from estimators.errors import InputError
from raysim.store.code import Code
from raysim.store.columns import POINT, REALIZATION, conform, widest_schema
from raysim.store.coverage import Block, Coverage
from raysim.store.folder import Folder
from raysim.store.manifest import MANIFEST, Manifest
from raysim.store.part import Footer, Part, Study, decode, encode, name_of_part, read_footer, rows_within

logger = logging.getLogger(__name__)

ROWS, SET_ASIDE = "rows", "set-aside"
WITHDRAWN = "were withdrawn, to be made again"
_PIECE_BYTES = 2**25
_MERGE = "to join folders of one study, use `raysim merge` on the original folders"

Spans = Mapping[int, tuple[int, int]]
"""For each point, a range of realizations."""


def part_names(folder: Folder) -> list[str]:
    return [name for name in folder.names(ROWS) if name.endswith(".parquet") and name[0] != "."]


class Parts:
    """The rows that count: sound, made by code that the manifest lists, at its points, and there once.

    `coverage` has all of them, and `failed` those that are the record of a failure. `manifest` is the
    folder's own; `new` stands in for it where the folder has no parts, and need not exist yet.
    """

    def __init__(self, folder: Folder, new: Manifest | None = None) -> None:
        names = part_names(folder)
        if new and names and not folder.has(MANIFEST):
            raise InputError(f"{folder} has rows but no {MANIFEST}; restore it, or choose another folder")
        self.folder, self.is_new = folder, not names
        # Read after the listing, so that it knows of every part in that.
        stored = new if new and not folder.has(MANIFEST) else Manifest.read(folder)
        self.manifest = new if new and not names else stored
        self.footers: dict[str, Footer] = {}
        """Of the parts that count, each with only the blocks that do."""
        self._faults: dict[str, str] = {}
        self.schema: pa.Schema = pa.schema([])
        if names:
            self._load(names)
        self._count()
        if self.coverage.total() != sum(footer.rows for footer in self.footers.values()):
            self._leave_out_repeats()

    def warn_of_unsound(self) -> None:
        for fault in self._grouped_faults():
            logger.warning("%s. They are left out, and the next run moves them to %s/.", fault, SET_ASIDE)

    def leave_out(self, kept: Callable[[Footer], Sequence[Block]], fault: str) -> None:
        """Count only the rows that `kept` gives for each part. The files stay until `mend`."""
        for name, footer in list(self.footers.items()):
            self._keep(name, kept(footer), fault)
        self._count()

    def mend(self) -> None:
        """Move the rows that do not count out of other readers' way. Only the lock's holder may."""
        for name in self._faults:
            if name in self.footers:
                self._write(self._encoded(self._read(name), self.footers.pop(name)))
            self.folder.write(f"{SET_ASIDE}/{name}.bad", self.folder.read(f"{ROWS}/{name}"))
            self.folder.delete(f"{ROWS}/{name}")
        for fault in self._grouped_faults():
            logger.warning("%s. They are now in %s/.", fault, SET_ASIDE)
        self._faults.clear()
        self._widen()

    def add(self, parts: Sequence[Part]) -> None:
        """Store parts. All keep one schema, since pandas and DuckDB go by the first that they read."""
        schema = self.schema
        if odd := [part.footer.schema for part in parts if part.footer.schema != schema]:
            schema = widest_schema([schema, *odd])
            parts = [
                part
                if part.footer.schema == schema
                else self._encoded(conform(decode(part.content), schema, self.manifest.added), part.footer)
                for part in parts
            ]
            for name in self.footers if schema != self.schema else ():
                conform(self._read(name), schema, self.manifest.added)  # refuse before anything is written
        self.folder.write_all({f"{ROWS}/{part.name}": part.content for part in parts})
        for part in parts:
            self.footers[part.name] = part.footer._replace(schema=schema)
            self._cover(part.footer)
        if schema != self.schema:
            self.schema = schema
            self._widen()

    def tables(
        self, spans: Spans, columns: Sequence[str], *, results: bool = True, failed: bool = True
    ) -> Iterator[pa.Table]:
        """The rows within `spans`, unordered, some megabytes at a time. `POINT` is a position in `spans`."""
        held: list[pa.Table] = []
        size = 0
        names = [
            name
            for name, footer in self.footers.items()
            if (failed if footer.failed else results) and any(_meets(block, spans) for block in footer.blocks)
        ]
        for table in self.read(names, columns):
            held.append(table)
            size += table.nbytes
            if size >= _PIECE_BYTES:
                yield _within(pa.concat_tables(held), spans)
                held, size = [], 0
        if held:
            yield _within(pa.concat_tables(held), spans)

    def rows_in(self, wanted: Sequence[Block], columns: Sequence[str]) -> pa.Table:
        """Those of these rows that exist and did not fail. Only the parts that hold some are read."""
        coverage, names = Coverage(wanted), []
        points = {point for block in wanted for point in block.points}
        start, stop = min(block.start for block in wanted), max(block.stop for block in wanted)
        for name, footer in self.footers.items():
            if not footer.failed and any(
                coverage.missing(point, *block[1:]) != [block[1:]]
                for block in footer.blocks
                if block.start < stop and start < block.stop
                for point in block.points
                if point in points
            ):
                names.append(name)
        tables = [rows_within(table, coverage) for table in self.read(names, columns)]
        return pa.concat_tables(
            tables or [pa.table(dict.fromkeys((POINT, REALIZATION), pa.array([], "int64")))]
        )

    def read(self, names: Sequence[str], columns: Iterable[str]) -> Iterator[pa.Table]:
        """The rows that count in each of these parts, with point, realization and these columns."""
        wanted = list(dict.fromkeys([POINT, REALIZATION, *columns]))
        for name, content in zip(
            names, self.folder.read_each(f"{ROWS}/{name}" for name in names), strict=True
        ):
            footer = self.footers[name]
            table = decode(content, [column for column in wanted if column in footer.schema.names])
            if name in self._faults:
                table = rows_within(table, Coverage(footer.blocks))
            yield conform(table, pa.schema(map(self.schema.field, wanted)), self.manifest.added)

    def _load(self, names: Sequence[str]) -> None:
        manifest = self.manifest
        by_id = {code.id: code for code in manifest.code}
        by_name = {name: code for code in manifest.code for name in code.unmarked or ()}
        if manifest.code[0].unmarked is None:
            manifest.code[0].unmarked, by_name = [], dict.fromkeys(names, manifest.code[0])
        known: dict[tuple[int, ...], tuple[int, ...]] = {}
        strays: dict[tuple[str, tuple[int, ...]], set[int]] = {}
        for name, content in zip(
            names, self.folder.read_each(f"{ROWS}/{name}" for name in names), strict=True
        ):
            if name != name_of_part(content):
                self._faults[name] = "are damaged, or were not written by raysim"
                continue
            footer = read_footer(content, known)
            code = by_id.get(footer.study.code) if footer.study else by_name.get(name)
            if code is None:
                maker = f" ({footer.study.experiment}, seed {footer.study.seed})" if footer.study else ""
                self._faults[name] = f"were made for another folder{maker}; {_MERGE}"
                continue
            if footer.study is None:
                footer = footer._replace(study=Study(manifest.experiment, manifest.seed, code.id))
            self.footers[name] = footer
            self._leave_out_strays(name, code, strays)
        if manifest.code[0].unmarked == []:
            manifest.code[0].unmarked = [name for name in by_name if name in self.footers]

    def _leave_out_strays(
        self, name: str, code: Code, strays: dict[tuple[str, tuple[int, ...]], set[int]]
    ) -> None:
        """Those at points that the manifest lacks or has withdrawn. `strays` is a cache of them."""
        blocks, found = self.footers[name].blocks, set()
        for block in blocks:
            if (code.id, block.points) not in strays:
                unknown = {point for point in block.points if point not in self.manifest.points}
                strays[code.id, block.points] = unknown | set(block.points).intersection(code.withdrawn)
            found |= strays[code.id, block.points]
        if found:
            is_withdrawn = found <= set(code.withdrawn)
            fault = WITHDRAWN if is_withdrawn else f"are of points that {MANIFEST} lacks; {_MERGE}"
            self._keep(name, without_points(blocks, found), fault)

    def _leave_out_repeats(self) -> None:
        """A result goes before the record of a failure, and a widened part before a narrow one."""
        seen = Coverage()
        for name, footer in sorted(
            self.footers.items(),
            key=lambda entry: (entry[1].failed, entry[1].schema != self.schema, -entry[1].rows),
        ):
            self._keep(name, seen.lacking(footer.blocks), "repeat those of another part")
            seen.add(footer.blocks)
        self._count()

    def _keep(self, name: str, blocks: Sequence[Block], fault: str) -> None:
        footer = self.footers[name]._replace(blocks=tuple(blocks))
        if footer.rows < self.footers[name].rows:
            self._faults.setdefault(name, fault)
            self.footers[name] = footer
        if not blocks:
            del self.footers[name]

    def _count(self) -> None:
        self.coverage, self.failed, self.schema = Coverage(), Coverage(), pa.schema([])
        for name, footer in self.footers.items():
            self._cover(footer)
            if footer.schema != self.schema:
                self.schema = widest_schema([self.schema, footer.schema])
            if footer.schema == self.schema:
                self.footers[name] = footer._replace(schema=self.schema)  # one object for them all

    def _cover(self, footer: Footer) -> None:
        self.coverage.add(footer.blocks)
        if footer.failed:
            self.failed.add(footer.blocks)

    def _grouped_faults(self) -> Iterator[str]:
        grouped = defaultdict(list)
        for name, fault in self._faults.items():
            grouped[fault].append(name)
        for fault, (first, *others) in grouped.items():
            more = f" and {len(others):,} more part{'s' * (len(others) > 1)}" if others else ""
            yield f"Rows in {self.folder / ROWS / first}{more} {fault}"

    def _read(self, name: str) -> pa.Table:
        (table,) = self.read([name], self.schema.names)
        return table.select(self.schema.names)

    def _encoded(self, table: pa.Table, footer: Footer) -> Part:
        assert footer.study
        return encode(table, footer.blocks, footer.study, failed=footer.failed)

    def _write(self, part: Part) -> None:
        self.folder.write(f"{ROWS}/{part.name}", part.content)
        self.footers[part.name] = part.footer._replace(schema=self.schema)

    def _widen(self) -> None:
        """Replace narrower parts. If this is cut short, a part is there twice, and one is set aside later."""
        for name in [name for name, footer in self.footers.items() if footer.schema != self.schema]:
            self._write(self._encoded(self._read(name), self.footers.pop(name)))
            self.folder.delete(f"{ROWS}/{name}")


def without_points(blocks: Iterable[Block], points: Set[int]) -> list[Block]:
    narrowed = (block._replace(points=tuple(p for p in block.points if p not in points)) for block in blocks)
    return [block for block in narrowed if block.points]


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
