"""One row, made again."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from estimators.errors import InputError
from raysim.engine.definition.outputs import cell_of, column_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False)
class Replay:
    """A row that was computed anew. An experiment's subclass adds what lay behind it."""

    row: dict[str, Any]

    def describe(self) -> str:
        """What happened, in a few lines."""
        return ""

    def tables(self) -> dict[str, "pd.DataFrame"]:
        """All that is known of the realization, by the name of the file that would hold it."""
        return {}

    def draw(self) -> "Figure":
        """A picture of the realization."""
        raise InputError("this experiment has no picture of a realization; leave the plot out")


def only_row(columns: Any) -> dict[str, Any]:
    """The outputs of a batch of one point, as plain values."""
    return {name: column_of(name, [cell_of(name, value)])[0].as_py() for name, (value,) in columns.items()}
