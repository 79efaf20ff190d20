"""What every fitted hidden network can do: show its links, test them, and forecast."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from estimators.errors import InputError, check_choice, check_integer
from estimators.hidden.dynamics.given import EdgeFunction, check_fractions, check_rates, edge_matrix
from estimators.hidden.dynamics.process import infections
from estimators.hidden.inputs.features import Feature, scale_features
from estimators.hidden.inputs.tables import fitted_columns
from estimators.hidden.optimize.intervals import Z95, determined
from estimators.time_axis import TimeAxis

EVERYONE = "all"
DRAWS = 200
MAX_TEST_POINTS = 2000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HiddenNetwork(ABC):
    """Links between groups of people, as rates per unit of the data's time (per day for dates).

    rates, low, high: groups × (groups + 1), the links and then the outside rates, with 95% intervals.
    members: each person's group. `shares` are the groups' sizes, and `profiles` their mean features.
    cascades: each one's start, step and end.
    curves: the shares infected: observed, fitted given the observed prevalence, and from the seeds alone.
    selection: the candidate models, with their BIC.
    replicates, draws: rates as each subsample found them, and as the data make them plausible.
    sizes, reached: cascades × groups, the people and those of them infected by the end.
    notes: what was done to the data, and what to beware of.
    """

    group: ClassVar[str]

    rates: np.ndarray
    low: np.ndarray
    high: np.ndarray
    members: np.ndarray
    shares: np.ndarray
    profiles: pd.DataFrame
    cascades: pd.DataFrame
    curves: pd.DataFrame
    selection: pd.DataFrame
    converged: bool
    likelihood: str
    notes: tuple[str, ...]
    replicates: np.ndarray
    draws: np.ndarray
    sizes: np.ndarray
    reached: np.ndarray
    features: tuple[Feature, ...]
    clock: TimeAxis

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {len(self.rates)} {self.group}s, {len(self.members):,} people, "
            f"{self.determined.sum()} of {self.matrix.size} links determined>"
        )

    @property
    def matrix(self) -> np.ndarray:
        """The link matrix. Its rows are "to", and its columns "from"."""
        return self.rates[:, :-1]

    @property
    def outside(self) -> np.ndarray:
        """Each group's hazard from outside; all 0 if the model has none."""
        return self.rates[:, -1]

    @property
    def determined(self) -> np.ndarray:
        """Which links have an interval narrower than their estimate, or than the mean link between people."""
        return determined(self.matrix, self.low[:, :-1], self.high[:, :-1], self.shares)

    def links(self) -> pd.DataFrame:
        """One row a link: to, from, estimate, low, high, determined, and the subsamples' mean and spread."""
        return _by_pair(
            estimate=self.matrix,
            low=self.low[:, :-1],
            high=self.high[:, :-1],
            determined=self.determined,
            subsample_mean=self.replicates.mean(axis=0)[:, :-1],
            subsample_sd=self.replicates.std(axis=0, ddof=1)[:, :-1],
        )

    def test(self, given: ArrayLike | EdgeFunction, points: Any = None) -> pd.DataFrame:
        """The χ² test of each weight against a matrix of the groups, or a function on all pairs of `points`.

        `sd` is the interval's half-width towards the given value, over 1.96; or the wider half, if a bound
        may have cut that one short.
        """
        if callable(given):
            if points is None or not 0 < len(points) <= MAX_TEST_POINTS:
                raise InputError(
                    f"a function is tested on pairs of points; give 1 to {MAX_TEST_POINTS:,} rows of features"
                )
            estimate, low, high = self.on_pairs(points)
            given = edge_matrix(given, self._table(points).to_numpy())
        else:
            estimate, low, high = self.matrix, self.low[:, :-1], self.high[:, :-1]
        truth = check_rates(given)[0]
        if truth.shape != estimate.shape:
            raise InputError(
                f"the given matrix has {len(truth)} rows, but the fit has {len(estimate)} {self.group}s; "
                "give one row and one column for each"
            )
        bias = estimate - truth
        below, above = estimate - low, high - estimate
        sd = np.where((bias > 0) & (low > 0), below, np.maximum(below, above)) / Z95
        with np.errstate(divide="ignore", invalid="ignore"):
            chi2 = np.where(bias == 0, 0.0, (bias / sd) ** 2)
        return _by_pair(
            given=truth,
            estimate=estimate,
            low=low,
            high=high,
            bias=bias,
            sd=sd,
            chi2=chi2,
            p_value=chdtrc(1, chi2),
        )

    def forecast(
        self, horizon: Any, *, cascade: str | None = None, seeded: ArrayLike | None = None, seed: int = 0
    ) -> pd.DataFrame:
        """The share infected over `horizon` more time, with 95% bands for chance and for unsure rates.

        It continues a fitted `cascade` from its end, or starts a new one at time 0 with the share `seeded` of
        each group infected.
        """
        elapsed = np.linspace(0, self.clock.duration(horizon, "horizon"), 51)
        rng = np.random.default_rng(check_integer("seed", seed, 0))
        if seeded is None:
            index = self._cascade_index(cascade)
            sizes, infected = self.sizes[index], self.reached[index]
            times = self.clock.shown(self.cascades["end"].iloc[index] + elapsed)
        elif cascade is None:
            sizes, times = self.shares * self.cascades["people"].mean(), elapsed
            infected = sizes * check_fractions("seeded", seeded, len(sizes))
        else:
            raise InputError("both cascade and seeded are given; continue a cascade, or seed a new one")
        sizes = np.maximum(sizes.round(), 1).astype(np.int64)
        paths = np.empty((len(self.draws), len(elapsed), len(sizes)))
        for path, rates in zip(paths, self.draws, strict=True):
            # A fraction of a person is infected with that chance.
            start = np.minimum(infected + rng.random(len(sizes)), sizes).astype(np.int64)
            when, where = infections(rates[:, :-1], rates[:, -1], sizes - start, start, elapsed[-1], rng)
            new = np.bincount(np.searchsorted(elapsed, when) * len(sizes) + where, minlength=path.size)
            path[:] = start + new.reshape(path.shape).cumsum(axis=0)
        shares = np.dstack([paths.sum(axis=2) / sizes.sum(), paths / sizes]).transpose(0, 2, 1)
        low, high = np.quantile(shares, [0.025, 0.975], axis=0, method="weibull")
        rows = pd.MultiIndex.from_product([group_labels(len(sizes)), times], names=[self.group, "time"])
        columns = {"mean": shares.mean(axis=0), "low": low, "high": high}
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, rows).reset_index()

    @abstractmethod
    def edge(self, x: Any, y: Any) -> np.ndarray:
        """E(x, y), the influence of y on x, for two tables with one row of features a pair."""

    @abstractmethod
    def on_pairs(self, points: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """E and its 95% interval for all pairs of rows of features; rows are "to", and columns "from"."""

    def _scaled(self, features: Any) -> np.ndarray:
        return scale_features(self.features, self._table(features))

    def _table(self, features: Any) -> pd.DataFrame:
        """The fitted columns of a table. An array has them in the fitted order."""
        return fitted_columns(features, "features", "feature", [feature.name for feature in self.features])

    def _cascade_index(self, cascade: str | None) -> int:
        names = self.cascades["cascade"].tolist()
        if cascade is None and len(names) > 1:
            raise InputError(
                f"the fit has {len(names)} cascades; name one, such as {names[0]!r}, or give seeded"
            )
        return 0 if cascade is None else names.index(check_choice("cascade", cascade, names))


def group_labels(groups: int) -> list[str]:
    """What curves are called: everyone, then each group."""
    return [EVERYONE, *map(str, range(groups))]


def ceiling(size: int, max_rate: float) -> np.ndarray:
    """The bound of each column of rates. The outside rates have none."""
    return np.append(np.full(size, max_rate), np.inf)


def paired(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Two arrays with one row a pair. A single row is paired with each of the other's."""
    if len(x) != len(y) and 1 not in (len(x), len(y)):
        raise InputError(f"x has {len(x):,} rows and y {len(y):,}; give both one row for each pair")
    return list(np.broadcast_arrays(x, y))


def _by_pair(**matrices: np.ndarray) -> pd.DataFrame:
    to, source = np.indices(matrices["estimate"].shape).reshape(2, -1)
    return pd.DataFrame(
        {"to": to, "from": source} | {name: matrix.ravel() for name, matrix in matrices.items()}
    )
