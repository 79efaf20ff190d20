"""The rows of a text file or a worksheet as cells of text, each row with its line number."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from raysim.files.cells import as_bytes


@dataclass(frozen=True)
class Rows:
    """Row i is `cells[starts[i]:starts[i] + widths[i]]`.

    Cells are trimmed. `separator` is None for a worksheet, and `bare` gives `cells` with a 0 for each
    that was in quotes.
    """

    source: str
    cells: pa.Array
    starts: np.ndarray
    widths: np.ndarray
    lines: np.ndarray
    separator: str | None = None
    bare: Callable[[], pa.Array] | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, which: slice | np.ndarray) -> "Rows":
        return dataclasses.replace(
            self, starts=self.starts[which], widths=self.widths[which], lines=self.lines[which]
        )

    def row(self, index: int) -> list[str]:
        return self.cells.slice(self.starts[index], self.widths[index]).to_pylist()

    def column(self, index: int) -> pa.Array:
        """The cell at `index` of every row; empty where a row is too short."""
        short = self.widths <= index
        if not short.any():
            return self.cells.take(self.starts + index)
        return self.cells.take(pa.array(self.starts + index, mask=short)).fill_null("")

    def where(self, index: int) -> str:
        return f"{self.source}, {'line' if self.separator else 'row'} {self.lines[index]}"

    def without_first_cells(self, which: np.ndarray | bool) -> "Rows":
        return dataclasses.replace(self, starts=self.starts + which, widths=self.widths - which)

    def flat(self) -> tuple["Rows", np.ndarray, np.ndarray]:
        """Every cell as a row of its own, and the row and the column that it had."""
        rows = np.arange(len(self)).repeat(self.widths)
        columns = np.arange(len(rows)) - (self.widths.cumsum() - self.widths)[rows]
        cells = dataclasses.replace(self[rows], starts=self.starts[rows] + columns, widths=np.ones_like(rows))
        return cells, rows, columns

    def unquoted(self) -> "Rows":
        """With a 0 for each cell that was in quotes."""
        return dataclasses.replace(self, cells=self.bare()) if self.bare else self

    def without_empties(self) -> "Rows":
        """Without the empty cells at the end of each row, and without empty rows."""
        offsets = as_bytes(self.cells)[1]
        if (offsets[1:] > offsets[:-1]).all() and self.widths.all():
            return self
        # Cells lie end to end, so the first to end where the row ends is the last that has any text.
        widths = np.searchsorted(offsets, offsets[self.starts + self.widths]) - self.starts
        return dataclasses.replace(self, widths=widths)[widths > 0]
