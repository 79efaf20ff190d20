"""A results folder as users meet it: its tables, and its figures."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from raysim.analysis.charts import Chart
from raysim.analysis.view import ResultsView
from raysim.engine.identity.matching import as_stored

if TYPE_CHECKING:
    import pandas as pd


class Results(ResultsView):
    """All that is in a folder. It needs neither the code nor the networks that made it.

    What `Sweep.run` returns is narrower: only that sweep's points and realizations.
    """

    def compare(self, measure: str, first: Mapping[str, Any], second: Mapping[str, Any]) -> "pd.DataFrame":
        """`measure` at `first` less that at `second`, paired by realization, wherever the rest agree.

        For example, `compare("precision", {"method": "pearson"}, {"method": "gmla"})`. A value may be the
        object that the sweep was given, such as a network.
        """
        first, second = (
            {name: as_stored(self.manifest, name, value) for name, value in side.items()}
            for side in (first, second)
        )
        return super().compare(measure, first, second)

    def plot(self, *charts: Chart) -> list[str]:
        """Draw these `Chart`s, or the sweep's own, as PNG and PDF in the folder. Returns the files' paths."""
        from raysim.plots.sweep import save_charts

        return save_charts(self, charts)
