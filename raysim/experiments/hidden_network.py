"""How well NPSML recovers a known hidden network from generated data."""

import functools
import itertools
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import comb

from estimators.errors import check_choice, check_integer, check_positive
from estimators.hidden.infer import NPSML_VERSION, infer_network
from estimators.hidden.networks.block_network import BlockNetwork
from estimators.hidden.settings import Settings
from estimators.seeds.streams import Streams
from raysim.analysis.measures import Mean, Proportion, Quantile
from raysim.engine.definition.experiment import Columns, Experiment, Parameter, Point
from raysim.spreading import hidden_examples as examples

_TITLES = {
    "rmse": "RMSE",
    "ari": "adjusted Rand index",
    "anchors": "M1",
    "pairs": "M2",
    "rejected": "share rejected at 10%",
}
_ERRORS = (
    Mean("rmse", lowest=0),
    Mean("covered", lowest=0, highest=1),
    Mean("rejected", lowest=0, highest=1),
)
_THIRDS_LINKS = tuple(f"B{to}{source}" for to, source in itertools.product(range(3), repeat=2))


def _count(default: int, least: int = 1) -> Parameter:
    return Parameter(functools.partial(check_integer, low=least), default)


def _settings(*names: str) -> dict[str, Parameter]:
    """Parameters that go to `infer_network`, where None is its default."""
    return {
        name: Parameter(default=None)
        for name in (*names, "likelihood", "solver", "dt", "anchors", "penalty", "max_rate")
    }


class _Recovery(Experiment):
    """Every point of a realization is given the same random numbers for its data."""

    titles = _TITLES
    model = "blocks"

    def check(self, point: Point) -> None:
        settings = Settings.checked(**self._given(point))
        if settings.likelihood != "snapshots":
            settings.check_tracked()

    def run(self, streams: Streams, batch: Sequence[Point]) -> Columns:
        seed = int(streams.rng("fit").integers(2**62))
        return self.recover(streams.rng("data"), batch, self._given(batch[0]) | {"seed": seed})

    @property
    def shared(self) -> Sequence[str]:  # type: ignore[override]
        return [name for name, parameter in self.parameters.items() if not parameter.label]

    @abstractmethod
    def recover(
        self, rng: np.random.Generator, batch: Sequence[Point], settings: dict[str, Any]
    ) -> Columns: ...

    def warm_up(self, points: Sequence[Point]) -> None:
        data = examples.thirds_example(np.random.default_rng(0), people=30)
        infer_network(data.features, data.times, blocks=1, subsamples=2)

    def _given(self, point: Point) -> dict[str, Any]:
        return {name: value for name, value in point.items() if hasattr(Settings, name)} | {
            "model": self.model
        }


class EdgeRecovery(_Recovery):
    """Example 1: an edge function that falls with distance, judged on all pairs of a 10 × 10 lattice."""

    name = "edge_recovery"
    declared = NPSML_VERSION | {"the experiment edge_recovery": "version 1"}
    model = "function"
    parameters = {"people": _count(200, 20), "cascades": _count(100)} | _settings("pairs")
    measures = (*_ERRORS, Proportion("converged"))

    def recover(self, rng: np.random.Generator, batch: Sequence[Point], settings: dict[str, Any]) -> Columns:
        features, flows = examples.distance_example(
            rng, people=batch[0]["people"], cascades=batch[0]["cascades"]
        )
        fit = infer_network(features, flows, **settings)
        return _errors(fit.test(examples.distance_decay, examples.LATTICE)) | {"converged": [fit.converged]}


class BlockRecovery(_Recovery):
    """Example 2 ("thirds") or the Twitter-scale study ("twitter"), with `blocks` as the numbers to try.

    The errors of B are missing where BIC chooses a wrong number of blocks.
    """

    name = "block_recovery"
    declared = NPSML_VERSION | {"the experiment block_recovery": "version 1"}
    parameters = {
        "example": Parameter(lambda name, value: check_choice(name, value, ("thirds", "twitter"))),
        "people": Parameter(functools.partial(check_integer, low=100)),
        "cascades": _count(1),
        "separation": Parameter(check_positive, 7.0),
    } | _settings("blocks", "refine")
    measures = (
        Mean("chosen"),
        Mean("ari", highest=1),
        *_ERRORS,
        Mean("determined", lowest=0, highest=1),
        Proportion("converged"),
    )

    def recover(self, rng: np.random.Generator, batch: Sequence[Point], settings: dict[str, Any]) -> Columns:
        size = {"people": batch[0]["people"], "cascades": batch[0]["cascades"]}
        if batch[0]["example"] == "thirds":
            data, matrix, end = examples.thirds_example(rng, **size), examples.THIRDS_MATRIX, 5
        else:
            data = examples.twitter_example(rng, **size, separation=batch[0]["separation"])
            matrix, end = examples.TWITTER_MATRIX, examples.TWITTER_DAYS
        fit = infer_network(data.features, data.times, step=1, end=end, **settings)
        assert isinstance(fit, BlockNetwork)
        is_right = fit.blocks == len(matrix)
        errors = (
            _errors(matched_test(fit, data.members, matrix))
            if is_right
            else {measure.column: [np.nan] for measure in _ERRORS}
        )
        return errors | {
            "chosen": [fit.blocks],
            "ari": [adjusted_rand_index(data.members, fit.members)],
            "determined": [float(fit.determined.mean())],
            "converged": [fit.converged],
        }


class LinkTable(_Recovery):
    """Table 1: each link of Example 2 at a given Q = 3, with its bias, standard deviation and p-value."""

    name = "link_table"
    declared = NPSML_VERSION | {"the experiment link_table": "version 1"}
    parameters = {
        "people": _count(200, 100),
        "cascades": _count(1),
        "links": Parameter(
            lambda name, value: check_choice(name, value, _THIRDS_LINKS), _THIRDS_LINKS, "link"
        ),
    } | _settings()
    measures = (
        Mean("bias"),
        Quantile("sd", 0.5, name="median_sd"),
        Mean("p_value", lowest=0, highest=1),
        Proportion("covered"),
    )

    def recover(self, rng: np.random.Generator, batch: Sequence[Point], settings: dict[str, Any]) -> Columns:
        data = examples.thirds_example(rng, people=batch[0]["people"], cascades=batch[0]["cascades"])
        fit = infer_network(data.features, data.times, step=1, end=5, blocks=3, **settings)
        assert isinstance(fit, BlockNetwork)
        test = matched_test(fit, data.members, examples.THIRDS_MATRIX)
        rows = test.iloc[[_THIRDS_LINKS.index(point["link"]) for point in batch]]
        return {name: rows[name].to_numpy() for name in ("given", "estimate", "bias", "sd", "p_value")} | {
            "covered": rows["given"].between(rows["low"], rows["high"]).to_numpy()
        }


def matched_test(fit: BlockNetwork, members: np.ndarray, matrix: np.ndarray) -> pd.DataFrame:
    """`fit.test` against the true matrix and in its order, with the fit's blocks matched to the true ones."""
    overlap = np.zeros(matrix.shape)
    np.add.at(overlap, (members, fit.members), 1)
    fitted = linear_sum_assignment(overlap, maximize=True)[1]
    true = np.argsort(fitted)
    return fit.test(matrix[np.ix_(true, true)]).iloc[(fitted[:, None] * len(matrix) + fitted).ravel()]


def adjusted_rand_index(first: np.ndarray, second: np.ndarray) -> float:
    """1 if two labellings make the same groups, and 0 if they agree as by chance (Hubert and Arabie 1985)."""
    both, left, right = (
        comb(np.bincount(labels), 2).sum() for labels in (first * (second.max() + 1) + second, first, second)
    )
    expected = left * right / comb(len(first), 2)
    return float((both - expected) / ((left + right) / 2 - expected)) if left + right > 2 * expected else 1.0


def _errors(test: pd.DataFrame) -> dict[str, Any]:
    return {
        "rmse": [float(np.sqrt(np.mean(test["bias"] ** 2)))],
        "covered": [float(test["given"].between(test["low"], test["high"]).mean())],
        "rejected": [float((test["p_value"] < 0.1).mean())],
    }


edge_recovery, block_recovery, link_table = EdgeRecovery(), BlockRecovery(), LinkTable()
