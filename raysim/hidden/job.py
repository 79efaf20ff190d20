"""One run of `raysim infer`, from its options to its files."""

import dataclasses
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from estimators.errors import InputError, check_choice
from estimators.hidden.dynamics.given import check_rates, edge_matrix
from estimators.hidden.infer import infer_network
from estimators.hidden.networks.block_network import BlockNetwork
from estimators.hidden.networks.hidden_network import HiddenNetwork
from estimators.hidden.settings import Settings
from raysim.cluster.session import Session
from raysim.hidden.adoption import Columns, read_adoption
from raysim.hidden.given import read_given
from raysim.hidden.out_folder import BOOTSTRAP, replace_outputs
from raysim.hidden.outputs import files_of, tables_of
from raysim.hidden.replicates import Replicates
from raysim.hidden.report import report_of
from raysim.plots import hidden as plots
from raysim.plots.style import paper_style
from raysim.store.folder import Folder

_TEST_POINTS = 100
_LONGITUDES, _LATITUDES = ("lon", "long", "lng", "longitude"), ("lat", "latitude")


class Job:
    """Making one reads the files, and checks all that can be checked before the fit."""

    def __init__(self, table: str, *, against: str | None, forecast: str | None, **options: Any) -> None:
        self._columns = Columns(
            **{field.name: options.pop(field.name) for field in dataclasses.fields(Columns)}
        )
        reading = {
            name: options.pop(name) for name in ("people", "date_order", "encoding", "start", "step", "end")
        }
        self._drawn = _map_features(options.pop("map"), list(self._columns.features))
        self._settings, settings = options, Settings.checked(**options)
        self._against = against
        self._given: Any = None if against is None else read_given(against)
        self._data = data = read_adoption(table, self._columns, **reading)
        self._horizon = None if forecast is None else data.times.step(forecast, "--forecast")
        self._points = data.features.sample(min(_TEST_POINTS, len(data.features)), random_state=0)
        if callable(self._given):
            check_rates(edge_matrix(self._given, self._points.to_numpy()))
        elif self._given is not None and len(self._given) not in settings.group_counts:
            raise InputError(
                f"{against} has {len(self._given)} blocks, which the fit will not have; "
                f"fit with --blocks {len(self._given)}"
            )

    def fit(self, folder: Folder, session: Session) -> HiddenNetwork:
        replicates = Replicates(folder / BOOTSTRAP, session=session)
        return infer_network(
            self._data.features, self._data.flows, run_replicates=replicates, **self._settings
        )

    def write(self, fit: HiddenNetwork, folder: Folder) -> tuple[str, list[str]]:
        """The report, and the names of the files."""
        ids = self._data.ids
        tables = tables_of(fit, {} if ids is None else {str(self._columns.id): ids})
        if self._can_test(fit):
            tables["chi2"] = fit.test(self._given, self._points)
        if self._horizon is not None:
            each = {name: fit.forecast(self._horizon, cascade=name) for name in fit.cascades["cascade"]}
            tables["forecast"] = (
                pd.concat(each, names=["cascade"]).reset_index("cascade").reset_index(drop=True)
            )
        report = report_of(fit, self._data.times, tables.get("chi2"))
        with paper_style():
            files = files_of(fit, report, tables, self._figures(fit, tables))
        replace_outputs(folder, files)
        return report, list(files)

    def check_tested(self, fit: HiddenNetwork) -> None:
        """Stop if BIC chose another number of blocks than a given matrix has."""
        if self._given is not None and not self._can_test(fit):
            raise InputError(
                f"{self._against} has {len(self._given)} blocks and the fit has {len(fit.rates)}, so nothing "
                f"was tested; fit with --blocks {len(self._given)}, in another folder"
            )

    def _can_test(self, fit: HiddenNetwork) -> bool:
        return callable(self._given) or (self._given is not None and len(self._given) == len(fit.rates))

    def _figures(self, fit: HiddenNetwork, tables: dict[str, pd.DataFrame]) -> dict[str, Figure]:
        figures = {
            "matrix": plots.draw_matrix(fit, self._data.times.unit),
            "map": plots.draw_map(fit, self._data.features, self._drawn),
            "curves": plots.draw_curves(fit),
        }
        if isinstance(fit, BlockNetwork):
            figures["bic"] = plots.draw_bic(fit)
        if "chi2" in tables:
            figures["weights"] = plots.draw_weights(tables["chi2"])
        if "forecast" in tables:
            figures["forecast"] = plots.draw_forecast(fit, tables["forecast"])
        return figures


def _map_features(chosen: list[str], features: list[str]) -> list[str]:
    if len(chosen) > 2:
        raise InputError(f"--map names {len(chosen)} columns; give two of the features")
    places = [name for names in (_LONGITUDES, _LATITUDES) for name in features if name.lower() in names]
    return [check_choice("feature in --map", name, features) for name in chosen] or (
        places if len(places) == 2 else features[:2]
    )
