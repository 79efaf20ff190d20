"""Sums of people's rows by a label, without a copy of the rows."""

import numpy as np

from estimators.jit import kernel


def tally(
    labels: np.ndarray,
    size: int,
    values: np.ndarray,
    people: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Size × columns: adds `values[p] * weights[p]` to row `labels[i]`, for p = `people[i]` or else i."""
    totals = np.zeros((size, values.shape[1]))
    _tally(
        np.asarray(labels, np.int32),
        np.arange(len(labels), dtype=np.int32) if people is None else np.asarray(people, np.int32),
        np.ascontiguousarray(values, np.float64),
        np.ones(len(values)) if weights is None else weights,
        totals,
    )
    return totals


@kernel
def _tally(
    labels: np.ndarray, people: np.ndarray, values: np.ndarray, weights: np.ndarray, totals: np.ndarray
) -> None:
    for entry in range(len(labels)):
        label, person = labels[entry], people[entry]
        weight = weights[person]
        if weight:
            for column in range(values.shape[1]):
                totals[label, column] += weight * values[person, column]
