"""The tables and notes that describe a fit to its user."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from estimators.hidden.bootstrap import Bootstrap
from estimators.hidden.estimate import Estimate
from estimators.hidden.features import Feature, category_labels, numbers_of
from estimators.hidden.flows import Cascade, Flows
from estimators.hidden.intervals import determined
from estimators.hidden.mean_field import solve_blocks
from estimators.hidden.network import group_labels

DRAWS = 200


def describe(
    bootstrap: Bootstrap,
    table: pd.DataFrame,
    group: str,
    posteriors: np.ndarray,
    intervals: tuple[np.ndarray, np.ndarray, np.ndarray],
    estimate: Estimate,
    replicates: Sequence[Estimate],
    notes: Sequence[str],
) -> dict[str, Any]:
    """The fields that all hidden networks share. `posteriors` is people × groups; rates are per unit of time."""
    study, (rates, low, high) = bootstrap.model.study, intervals
    members, shares = posteriors.argmax(axis=1), posteriors.mean(axis=0)
    curves, sizes, reached = [], [], []
    for cascade in study.flows.cascades:
        weights = posteriors[cascade.people]
        sizes.append(weights.sum(axis=0, dtype=np.float64))
        observed = cascade.infected_share(weights)
        known = pd.DataFrame(observed).ffill().fillna(0).clip(0, 1).to_numpy()
        fitted = solve_blocks(rates[:, :-1], sizes[-1], known[0], cascade.times, outside=rates[:, -1])
        reached.append(known[-1] * sizes[-1])
        curves.append(_curves(cascade, group, observed, fitted, sizes[-1]))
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
        "notes": (*study.notes, *notes, *_cautions(bootstrap, estimate, replicates, undetermined)),
        "sizes": np.array(sizes),
        "reached": np.array(reached),
        "features": study.features,
        "clock": study.flows.clock,
    }


def _curves(
    cascade: Cascade, group: str, observed: np.ndarray, fitted: np.ndarray, sizes: np.ndarray
) -> pd.DataFrame:
    everyone = cascade.infected_share(np.ones((len(cascade.people), 1)))
    return pd.DataFrame(
        {
            "cascade": cascade.name,
            group: np.repeat(group_labels(len(sizes)), len(cascade.times)),
            "time": np.tile(cascade.times, len(sizes) + 1),
            "observed": np.column_stack([everyone, observed]).T.ravel(),
            "fitted": np.column_stack([fitted @ sizes / sizes.sum(), fitted]).T.ravel(),
        }
    )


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
    for feature in features:
        if feature.categories:
            counts = pd.crosstab(members, category_labels(table[feature.name]), normalize="index")
            columns += [counts[label].rename(f"{feature.name}={label}") for label in counts]
        elif feature.deviation:
            means = pd.Series(numbers_of(table[feature.name], feature.name)).groupby(members).mean()
            taken = feature.name in (group, "people", "share")
            columns.append(means.rename(f"mean {feature.name}" if taken else feature.name))
    return pd.concat(columns, axis=1)


def _cautions(
    bootstrap: Bootstrap, estimate: Estimate, replicates: Sequence[Estimate], undetermined: int
) -> list[str]:
    study = bootstrap.model.study
    drawn = (
        "resamples of the whole table" if bootstrap.resamples_whole else f"subsamples of {bootstrap.size:,}"
    )
    notes = [f"The bootstrap has {bootstrap.count} {drawn}."]
    if undetermined:
        notes.append(
            f"The data do not determine {undetermined} of the {estimate.blocks**2} links: go by their intervals, "
            "not their estimates. More cascades help most, above all ones that start in different groups."
        )
    if study.settings.likelihood == "snapshots":
        notes.append(
            "The snapshot likelihood smooths across groups, and the intervals do not include that bias."
        )
    if not estimate.converged:
        notes.append(
            "The fit did NOT converge, so its estimates and intervals may be wrong; try a simpler model."
        )
    if stopped := sum(not replicate.converged for replicate in replicates):
        notes.append(f"{stopped} of the {len(replicates)} replicates did not converge.")
    return notes
