"""The files that `raysim infer` writes, and the account of the fit that it prints."""

import io
import textwrap
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from estimators.errors import InputError
from estimators.hidden.networks.blocks import BlockNetwork
from estimators.hidden.networks.network import HiddenNetwork
from raysim.files.export import csv_text
from raysim.files.times import Times
from raysim.hidden.saving import FIT, encode_fit
from raysim.store.folder import Folder
from raysim.store.manifest import MANIFEST

BOOTSTRAP, REPORT = "bootstrap", "report.txt"
_TABLES = ("matrix", "outside", "members", "features", "bic", "cascades", "curves", "chi2", "forecast")
_FIGURES = ("bic", "matrix", "map", "curves", "weights", "forecast")
_FILES = (
    FIT,
    REPORT,
    *(f"{name}.csv" for name in _TABLES),
    *(f"{name}.{form}" for name in _FIGURES for form in ("png", "pdf")),
)
_LINKS_SHOWN = 8


def check_out(folder: Folder) -> None:
    """Refuse a folder in which files of someone else's would be replaced."""
    taken = sorted({*_FILES, MANIFEST} & set(folder.names()))
    if taken and not folder.has(f"{BOOTSTRAP}/{MANIFEST}"):
        raise InputError(
            f"{folder} has a {taken[0]} that `raysim infer` did not write; choose another folder"
        )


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


def write_outputs(
    folder: Folder,
    fit: HiddenNetwork,
    report: str,
    tables: Mapping[str, pd.DataFrame],
    figures: Mapping[str, Figure],
) -> list[str]:
    """Write them all, remove what an earlier run wrote and this one did not, and return the names."""
    files = {f"{name}.csv": csv_text(table).encode() for name, table in tables.items()}
    files |= {REPORT: report.encode(), FIT: encode_fit(fit)}
    for name, figure in figures.items():
        for form in ("png", "pdf"):
            figure.savefig(image := io.BytesIO(), format=form)
            files[f"{name}.{form}"] = image.getvalue()
    folder.write_all(files)
    for stale in set(_FILES) & set(folder.names()) - set(files):
        folder.delete(stale)
    return list(files)


def report_of(fit: HiddenNetwork, times: Times, test: pd.DataFrame | None) -> str:
    converged = "" if fit.converged else ", NOT CONVERGED"
    groups = f"{len(fit.rates)} {fit.group}{'s' * (len(fit.rates) > 1)}"
    kind = groups if isinstance(fit, BlockNetwork) else f"An edge function on {groups}"
    sections = [
        f"{kind} among {len(fit.members):,} people ({fit.likelihood} likelihood{converged}).",
        _cascades(fit, times),
        _selection(fit),
        _links(fit, times.unit),
        f"Mean features\n{fit.profiles.iloc[:, :11].to_string(index=False, float_format=_number)}",
    ]
    if test is not None:
        sections.append(
            f"Against the given weights: RMSE {np.sqrt(np.mean(test['bias'] ** 2)):.3g}; the χ² test rejects "
            f"{(test['p_value'] < 0.1).sum():,} of {len(test):,} at the 10% level."
        )
    notes = [textwrap.fill(note, 110, initial_indent="- ", subsequent_indent="  ") for note in fit.notes]
    return "\n\n".join([*sections, "\n".join(["Notes", *notes])]) + "\n"


def _cascades(fit: HiddenNetwork, times: Times) -> str:
    lines = [
        f"Cascade {row['cascade']!r}: start {times.describe_moment(row['start'])}, step "
        f"{times.describe_step(row['step'])}, end {times.describe_moment(row['end'])}; "
        f"{row['seeds']:,} infected at the start and {row['events']:,} later."
        for row in fit.cascades.head(8).to_dict("records")
    ]
    more = [f"cascades.csv has all {len(fit.cascades):,}."] * (len(fit.cascades) > len(lines))
    return "\n".join([*lines, *more, "Times that tie, or fall within one step, count as simultaneous."])


def _selection(fit: HiddenNetwork) -> str:
    formats = dict.fromkeys(("log_likelihood", "bic"), "{:.1f}".format)
    table = fit.selection.assign(chosen=np.where(fit.selection["chosen"], "<", ""))
    text = table.to_string(index=False, formatters=formats, float_format="{:.4f}".format, na_rep="")
    lines = "\n".join(line.rstrip() for line in text.splitlines())
    return f"{lines}\nheld_out is the mean log-likelihood of a person whom a replicate left out."


def _links(fit: HiddenNetwork, unit: str) -> str:
    if len(fit.rates) > _LINKS_SHOWN:
        return f"matrix.csv has the links, per {unit}; the data determine {fit.determined.sum()} of them."
    labels = [f"from {group}" for group in range(len(fit.rates))] + ["outside"]
    marks = np.pad(np.where(fit.determined, " ", "?"), ((0, 0), (0, 1)), constant_values=" ")
    cells = np.vectorize(
        lambda rate, low, high, mark: f"{_number(rate)} [{_number(low)}, {_number(high)}]{mark}"
    )
    table = pd.DataFrame(cells(fit.rates, fit.low, fit.high, marks), columns=labels).rename(
        index="to {}".format
    )
    shown = table if fit.high[:, -1].any() else table.drop(columns="outside")
    legend = "" if fit.determined.all() else "; ? marks those that the data do not determine"
    return f"Links per {unit}, with 95% intervals{legend}\n{shown.to_string()}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if 999 < abs(value) < 1e12 else f"{value:.3g}"
