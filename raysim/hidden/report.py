"""The account of a fit that `raysim infer` prints."""

import textwrap

import numpy as np
import pandas as pd

from estimators.hidden.networks.block_network import BlockNetwork
from estimators.hidden.networks.hidden_network import HiddenNetwork
from raysim.files.times import Times

_LINKS_SHOWN = 8


def report_of(fit: HiddenNetwork, times: Times, test: pd.DataFrame | None) -> str:
    converged = "" if fit.converged else ", NOT CONVERGED"
    groups = f"{len(fit.rates)} {fit.group}{'s' * (len(fit.rates) > 1)}"
    kind = groups if isinstance(fit, BlockNetwork) else f"An edge function on {groups}"
    sections = [
        f"{kind} among {len(fit.members):,} people ({fit.likelihood} likelihood{converged}).",
        _cascades(fit, times),
        _selection(fit),
        _links(fit, times.unit),
        _profiles(fit),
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


def _profiles(fit: HiddenNetwork) -> str:
    shown = fit.profiles.iloc[:, :11]
    more = "" if shown.shape == fit.profiles.shape else "; features.csv has more"
    return f"Mean features{more}\n{shown.to_string(index=False, float_format=_number)}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if 999 < abs(value) < 1e12 else f"{value:.3g}"
