"""The tables and notes that describe a fit to its user."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_trapezoid

from estimators.hidden.dynamics.mean_field import solve_blocks
from estimators.hidden.fitting.bootstrap import Bootstrap
from estimators.hidden.inputs.cascade import Cascade
from estimators.hidden.inputs.features import Feature, category_labels, numbers_of
from estimators.hidden.inputs.flows import Flows
from estimators.hidden.networks.hidden_network import group_labels
from estimators.hidden.optimize.constraints import HIGHEST_RATE
from estimators.hidden.optimize.estimate import Estimate
from estimators.hidden.optimize.intervals import determined
from estimators.hidden.tracked.histories import outcome_layout


def describe(
    bootstrap: Bootstrap,
    table: pd.DataFrame,
    group: str,
    posteriors: np.ndarray,
    intervals: ArrayLike,
    estimate: Estimate,
    replicates: Sequence[Estimate],
    notes: Sequence[str],
) -> dict[str, Any]:
    """The fields that all fits share. `posteriors` is people × groups, and rates are in the data's unit."""
    study, (rates, low, high) = bootstrap.study, np.asarray(intervals)
    members, shares = posteriors.argmax(axis=1), posteriors.mean(axis=0)
    curves, sizes, reached = [], [], []
    ends = outcome_layout(study.flows).starts[1:-1]
    by_cascade = np.split(estimate.outcomes, ends) if estimate.outcomes.size else [None] * (len(ends) + 1)
    for cascade, chances in zip(study.flows.cascades, by_cascade, strict=True):
        weights = cascade.rows_of(posteriors)
        sizes.append(weights.sum(axis=0, dtype=np.float64))
        observed = cascade.infected_share(weights)
        known = np.nan_to_num(observed)
        free = solve_blocks(rates[:, :-1], sizes[-1], known[0], cascade.times, outside=rates[:, -1])
        fitted = (
            _given_exposures(rates, known, sizes[-1], cascade.times)
            if chances is None
            else chances.cumsum(axis=0)[:-1]
        )
        reached.append(known[-1] * sizes[-1])
        curves.append(_curves(cascade, group, sizes[-1], observed, fitted=fitted, from_seeds=free))
    if (high * study.flows.span > 0.999 * HIGHEST_RATE).any():
        notes = [
            *notes,
            f"An interval that ends at {HIGHEST_RATE / study.flows.span:.3g} has no upper limit.",
        ]
    undetermined = np.count_nonzero(~determined(rates[:, :-1], low[:, :-1], high[:, :-1], shares))
    return {
        "rates": rates,
        "low": low,
        "high": high,
        "members": members,
        "shares": shares,
        "profiles": _profiles(study.features, table, group, members, shares),
        "cascades": _cascades(study.flows),
        "curves": pd.concat(curves, ignore_index=True),
        "converged": estimate.converged,
        "likelihood": study.settings.likelihood,
        "notes": (*study.notes, *notes, *_cautions(bootstrap, estimate, replicates, int(undetermined))),
        "sizes": np.array(sizes),
        "reached": np.array(reached),
        "features": study.features,
        "clock": study.flows.clock,
    }


def _given_exposures(
    rates: np.ndarray, infected: np.ndarray, sizes: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Times × groups: the shares that these rates would infect, if people met the observed prevalence."""
    hazards = infected * sizes / sizes.sum() @ rates[:, :-1].T + rates[:, -1]
    return 1 - (1 - infected[0]) * np.exp(-cumulative_trapezoid(hazards, times, axis=0, initial=0))


def _curves(
    cascade: Cascade, group: str, sizes: np.ndarray, observed: np.ndarray, **models: np.ndarray
) -> pd.DataFrame:
    everyone = cascade.infected_share()
    columns = {
        "cascade": cascade.name,
        group: np.repeat(group_labels(len(sizes)), len(cascade.times)),
        "time": np.tile(cascade.times, len(sizes) + 1),
        "observed": np.column_stack([everyone, observed]).T.ravel(),
    }
    for name, shares in models.items():
        columns[name] = np.column_stack([shares @ sizes / sizes.sum(), shares]).T.ravel()
    return pd.DataFrame(columns)


def _cascades(flows: Flows) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "cascade": cascade.name,
            "start": cascade.times[0],
            "step": np.median(np.diff(cascade.times)[: max(1, cascade.intervals - 1)]),
            "end": cascade.times[-1],
            "people": len(cascade.people),
            "seeds": cascade.seeds,
            "events": cascade.events,
        }
        for cascade in flows.cascades
    )


def _profiles(
    features: Sequence[Feature], table: pd.DataFrame, group: str, members: np.ndarray, shares: np.ndarray
) -> pd.DataFrame:
    """Each group's size, and its mean of each feature or its share in each category."""
    columns = [pd.Series(range(len(shares)), name=group), pd.Series(shares, name="share")]
    columns.insert(1, pd.Series(np.bincount(members, minlength=len(shares)), name="people"))
    for feature in sorted(features, key=lambda feature: bool(feature.categories)):
        if feature.categories:
            counts = pd.crosstab(members, category_labels(table[feature.name]), normalize="index")
            columns += [counts[label].rename(f"{feature.name}={label}") for label in feature.categories]
        elif feature.deviation:
            means = pd.Series(numbers_of(table[feature.name], feature.name)).groupby(members).mean()
            taken = feature.name in (group, "people", "share")
            columns.append(means.rename(f"mean {feature.name}" if taken else feature.name))
    return pd.concat(columns, axis=1)


def _cautions(
    bootstrap: Bootstrap, estimate: Estimate, replicates: Sequence[Estimate], undetermined: int
) -> list[str]:
    study = bootstrap.study
    drawn = (
        "resamples of the whole table" if bootstrap.resamples_whole else f"subsamples of {bootstrap.size:,}"
    )
    notes = [f"The bootstrap has {bootstrap.count} {drawn}."]
    if bootstrap.resamples_whole and not study.settings.refine:
        notes.append(
            "The estimate is fitted to the whole table, though refining is off: a mean of subsamples needs a "
            "table of twice their size."
        )
    if undetermined:
        notes.append(
            f"The data do not determine {undetermined} of the {estimate.blocks**2} links: go by their "
            "intervals, not their estimates. More cascades help, above all if they start in different groups."
        )
    if study.settings.likelihood == "snapshots":
        notes.append(
            "The snapshot likelihood smooths across groups, and the intervals do not include that bias."
        )
    if not estimate.converged:
        notes.append(
            "The fit did NOT converge, so its estimates and intervals may be wrong; try a simpler model."
        )
    if not estimate.settled:
        notes.append(
            "The blocks and their exposures did not settle together, so the exposures were held fixed for "
            "the last steps. Other splits of the people fit about as well."
        )
    if stopped := sum(not replicate.converged for replicate in replicates):
        notes.append(f"{stopped} of the {len(replicates)} replicates did not converge.")
    return notes
