"""Space-filling designs, to pass to a sweep as its `points`."""

import logging
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from estimators.errors import InputError, check_integer, check_number
from estimators.names import name_of
from raysim.engine.definition.points import MAX_POINTS

logger = logging.getLogger(__name__)

Ranges = Mapping[str, Any]


def sobol(ranges: Ranges, count: int, *, seed: int = 0) -> list[dict[str, Any]]:
    """Scrambled Sobol points. A larger count begins with the same points, so a finished sweep extends.

    Each range is a pair (low, high), a list to choose from, or a SciPy distribution. Powers of 2 are the
    most even counts.

    >>> len(sobol({"beta": (0.1, 1), "nearest_observers": [5, 15]}, 8))
    8
    """
    from scipy.stats import qmc

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The balance properties")
        return _sample(qmc.Sobol, ranges, count, seed)


def latin_hypercube(ranges: Ranges, count: int, *, seed: int = 0) -> list[dict[str, Any]]:
    """One point in each of `count` slices of every range, as for `sobol`. It does not extend."""
    from scipy.stats import qmc

    return _sample(qmc.LatinHypercube, ranges, count, seed)


def _sample(sampler: Any, ranges: Ranges, count: int, seed: int) -> list[dict[str, Any]]:
    if not isinstance(ranges, Mapping) or not ranges:
        raise InputError('a design needs ranges, such as {"beta": (0.1, 1.0)}')
    count, seed = check_integer("count", count, 1, MAX_POINTS), check_integer("seed", seed, 0)
    shares = dict(zip(sorted(ranges), sampler(len(ranges), rng=seed).random(count).T, strict=True))
    columns = [_scaled(name, span, shares[name]) for name, span in ranges.items()]
    distinct = len({tuple(map(repr, values)) for values in zip(*columns, strict=True)})
    if distinct < count:
        logger.warning(
            "The design's %s points are only %s different ones, and each is run once. A list is a set of "
            "choices; a range is a tuple (low, high).",
            *(f"{count:,}", f"{distinct:,}"),
        )
    return [dict(zip(ranges, values, strict=True)) for values in zip(*columns, strict=True)]


def _scaled(name: str, span: Any, shares: np.ndarray) -> list[Any]:
    if quantile := getattr(span, "ppf", None):
        with np.errstate(all="ignore"):
            values = np.asarray(quantile(shares))
        if values.shape != shares.shape or not np.isfinite(values).all():
            raise InputError(
                f"the range of {name} is {name_of(span)}, which gives no numbers; check its parameters"
            )
        return (values.astype(int) if hasattr(span, "pmf") else values).tolist()
    if isinstance(span, list | range) and span:
        return [span[int(share * len(span))] for share in shares]
    if isinstance(span, tuple) and len(span) == 2:
        low = check_number(f"the low end of {name}", span[0])
        return (low + shares * (check_number(f"the high end of {name}", span[1], low) - low)).tolist()
    raise InputError(
        f"the range of {name} is {span!r}; give (low, high), a list of choices, or a SciPy distribution"
    )
