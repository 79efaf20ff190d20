"""The quantile function of a law of time, in a form that a kernel evaluates.

A smooth law is a polynomial on each of 1,728 pieces. The pieces shrink with the tail's probability, so each
sees the function from the same relative distance to its singularities, and ten terms reach the precision of
a double (the idea of Derflinger, Hörmann and Leydold, ACM TOMACS 20, 2010, with fixed pieces).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from estimators.graph.bits import EMPTY, ONE
from estimators.jit import borrowing, kernel
from estimators.lanes import multiply_add
from estimators.process.draws import hazard, keys_of, uniform_of
from estimators.process.passage import Periods

CONSTANT, EXPONENTIAL, POLYNOMIALS, STEPS, UNIFORM = range(5)
TOLERANCE = 1e-13
"""Relative. SciPy's own inverse functions differ from the truth by up to a tenth of this."""

_TERMS, _OCTAVES, _BITS = 10, 54, 4
_PIECES = _OCTAVES << _BITS
_SMALLEST, _BELOW_HALF = 2.0 ** -(_OCTAVES + 1), 0.5 - 2.0**-54
_SHIFT = 52 - _BITS
_FIRST_PIECE = int(np.float64(_SMALLEST).view(np.int64)) >> _SHIFT
_NEVER_DRAWN = 2.0**-46
"""One draw in 10¹³ is below this level, where rounding leaves SciPy's values too coarse to test against."""
_BLOCK = 2048
"""So many numbers stay in the nearest cache between being drawn and being inverted."""
VECTOR = np.uint64(16)
"""`draw_listed` draws in whole vectors of so many."""
_NO_TABLE = np.empty((0, 0))


class Quantiles(NamedTuple):
    form: int
    scale: float = 1.0
    """The constant, or the exponential's mean."""
    table: np.ndarray = _NO_TABLE
    """(pieces, terms) for polynomials. For steps, a row of levels and a row of the values up to them."""


Laws = tuple[tuple[int, float, np.ndarray], ...]
"""The `Quantiles` of the delay, the latent period and the infectious period, as plain tuples. Numba takes
half a microsecond to receive each named one."""


def as_polynomials(lower: Callable[[Any], Any], upper: Callable[[Any], Any]) -> Quantiles | None:
    """From the inverses of the distribution function and of its complement. None if they are not smooth."""
    nodes = np.cos(np.pi * (np.arange(_TERMS) + 0.5) / _TERMS)
    probes = np.array([-1, -0.3, 0, 0.6, 1 - 2.0**-45])
    edges = ((_FIRST_PIECE + np.arange(_PIECES + 1)) << _SHIFT).view(np.float64)
    centres, radii = (edges[1:] + edges[:-1])[:, None] / 2, np.diff(edges)[:, None] / 2
    tables = []
    for inverse in (lower, upper):
        with np.errstate(all="ignore"):
            # The complement of a level below 2⁻⁵³ rounds to 1, where some laws have no finite quantile.
            values = inverse(centres + radii * np.append(nodes, probes))
            values = np.where(np.isinf(values), inverse(2.0**-53), values)
            if not np.isfinite(values).all():
                return None
            fitted, exact, middle = values[:, :_TERMS], values[:, _TERMS:], values[:, [_TERMS + 2]]
            terms = np.linalg.solve(np.vander(nodes, increasing=True), (fitted - middle).T).T
            terms[:, :1] += middle
            errors = np.abs(np.polynomial.polynomial.polyval(probes, terms.T) - exact)
            # What the last bits of the uniform number would change, if the function is smooth.
            grain = np.ptp(values, axis=1, keepdims=True) * 2.0**-50 / radii
        if not ((errors <= TOLERANCE * np.abs(exact) + grain) | (centres < _NEVER_DRAWN)).all():
            return None
        tables.append(terms)
    return Quantiles(POLYNOMIALS, 1.0, np.ascontiguousarray(np.concatenate(tables)))


def as_steps(levels: np.ndarray, values: np.ndarray) -> Quantiles:
    """A uniform number gives the value of the first level above it."""
    return Quantiles(STEPS, 1.0, np.array([levels, values], np.float64))


@borrowing
def invert(law: Quantiles, values: np.ndarray, count: Any) -> None:
    """Turn the first `count` uniform numbers into the law's quantiles, in place."""
    table = law.table
    if law.form == EXPONENTIAL:
        for entry in range(count):
            values[entry] = hazard(values[entry], True) * law.scale
    elif law.form == POLYNOMIALS:
        for entry in range(count):
            uniform = values[entry]
            bits = np.float64(min(max(min(uniform, 1 - uniform), _SMALLEST), _BELOW_HALF)).view(np.int64)
            piece = np.uint64((bits >> _SHIFT) - _FIRST_PIECE + _PIECES * (uniform >= 0.5))
            place, value = (bits & (1 << _SHIFT) - 1) * 2.0 ** (1 - _SHIFT) - 1, table[piece, _TERMS - 1]
            for term in range(_TERMS - 2, -1, -1):
                value = multiply_add(value, place, table[piece, term])
            values[entry] = max(value, 0.0)
    elif law.form == STEPS:
        for entry in range(count):
            values[entry] = table[
                1, first_above(table[0], EMPTY, np.uint64(table.shape[1]) - ONE, values[entry])
            ]
    elif law.form == CONSTANT:
        for entry in range(count):
            values[entry] = law.scale


@borrowing
def first_above(values: np.ndarray, first: Any, last: Any, limit: float) -> Any:
    """The first index from `first` to `last` whose value exceeds `limit`, or `last`. The values rise."""
    size = last - first + ONE
    while size > ONE:
        half = size >> ONE
        first, size = first + half * np.uint64(values[first + half - ONE] <= limit), size - half
    return first


@borrowing
def draw_listed(law: Quantiles, key: Any, counters: np.ndarray, values: np.ndarray, count: Any) -> None:
    """The values of the counters in the low halves of `count` words. Both arrays have a `VECTOR` to spare."""
    padded = (count + VECTOR - ONE) // VECTOR * VECTOR
    for entry in range(padded):
        values[entry] = uniform_of(key, np.uint32(counters[entry]))
    invert(law, values, padded)


@kernel
def draw_all(law: Quantiles, key: Any, values: np.ndarray) -> np.ndarray:
    """Fill `values` with that of each counter from 0 on, and return them."""
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        for entry in range(np.uint64(0 if law.form == CONSTANT else len(block))):
            block[entry] = uniform_of(key, np.uint64(start) + entry)
        invert(law, block, np.uint64(len(block)))
    return values


@kernel
def draw_periods(laws: Laws, seed: int, room: np.ndarray) -> Periods:
    """`room` has two floats a node."""
    nodes, (_, recovery_key, latency_key) = len(room) // 2, keys_of(seed)
    latent, infectious = Quantiles(*laws[1]), Quantiles(*laws[2])
    return Periods(
        draw_all(latent, latency_key, room[:nodes]), draw_all(infectious, recovery_key, room[nodes:])
    )


def uniforms(key: Any, count: int) -> np.ndarray:
    """The numbers that `draw_all` inverts."""
    return draw_all(Quantiles(UNIFORM), np.uint64(key), np.empty(count))
