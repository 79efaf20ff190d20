"""What the files of `raysim infer` hold."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from estimators.hidden.networks.block_network import BlockNetwork
from estimators.hidden.networks.hidden_network import HiddenNetwork
from raysim.files.export import csv_text
from raysim.hidden.out_folder import FIT, REPORT
from raysim.hidden.saving import encode_fit
from raysim.plots.style import images


def tables_of(fit: HiddenNetwork, ids: Mapping[str, np.ndarray]) -> dict[str, pd.DataFrame]:
    """`ids` is the column of people's labels under its name, or empty."""
    members = {fit.group: fit.members}
    if isinstance(fit, BlockNetwork):
        members |= {"probability": fit.probability, "support": fit.support}
    labels = {f"{name}_id" if name in members else name: column for name, column in ids.items()}
    tables = {
        "matrix": fit.links(),
        "members": pd.DataFrame(labels | members),
        "features": fit.profiles,
        "bic": fit.selection,
        "cascades": fit.cascades.assign(
            **{name: fit.clock.shown(fit.cascades[name]) for name in ("start", "end")}
        ),
        "curves": fit.curves.assign(time=fit.clock.shown(fit.curves["time"])),
    }
    if fit.high[:, -1].any():
        bounds = {"estimate": fit.outside, "low": fit.low[:, -1], "high": fit.high[:, -1]}
        tables["outside"] = pd.DataFrame({"to": range(len(fit.rates))} | bounds)
    return tables


def files_of(
    fit: HiddenNetwork, report: str, tables: Mapping[str, pd.DataFrame], figures: Mapping[str, Figure]
) -> dict[str, bytes]:
    files = {f"{name}.csv": csv_text(table).encode() for name, table in tables.items()}
    files |= {REPORT: report.encode(), FIT: encode_fit(fit)}
    for name, figure in figures.items():
        files |= {f"{name}.{form}": image for form, image in images(figure).items()}
    return files
