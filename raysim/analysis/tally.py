"""Running totals for each point that come out the same in whatever order and pieces the rows arrive."""

import numpy as np
import pyarrow as pa

_PIECE = 18
_LOWEST_EXPONENT = -1074 - 53
_EXPONENTS = 4096


class Moments:
    """The exact sum and sum of squares of a column, as integers. Memory does not grow with the rows."""

    def __init__(self, points: int) -> None:
        self.count = np.zeros(points, np.int64)
        self.missing = np.zeros(points, np.int64)
        self.largest = np.full(points, -np.inf)
        self.binary = np.ones(points, bool)
        """Whether every value so far was 0 or 1."""
        self._infinite = np.zeros(points)
        self._sums, self._squares = [0] * points, [0] * points

    def grow(self, points: int) -> None:
        """Make room for this many more."""
        more = Moments(points)
        for name, values in vars(more).items():
            held = getattr(self, name)
            setattr(self, name, held + values if isinstance(held, list) else np.concatenate([held, values]))

    def add(self, points: np.ndarray, values: np.ndarray) -> None:
        """Up to 2²⁴ rows: each one's position among the points, and its value or NaN."""
        finite = np.isfinite(values)
        if not finite.all():
            absent, infinite = np.isnan(values), np.isinf(values)
            self.missing += np.bincount(points[absent], minlength=len(self.count))
            with np.errstate(invalid="ignore"):
                np.add.at(self._infinite, points[infinite], values[infinite])
            points, values = points[~absent], np.where(infinite, 0.5, values)[~absent]
        self.count += np.bincount(points, minlength=len(self.count))
        self.binary[points[(values != 0) & (values != 1)]] = False
        np.maximum.at(self.largest, points, values)

        # A float is an integer times a power of two. Cut into three pieces, its square fits int64 sums.
        fraction, exponent = np.frexp(values)
        whole = (fraction * 2.0**53).astype(np.int64)
        low, middle, high = whole & (2**_PIECE - 1), whole >> _PIECE & (2**_PIECE - 1), whole >> 2 * _PIECE
        terms = [low, middle, high, low * low, 2 * low * middle]
        terms += [2 * low * high + middle * middle, 2 * middle * high, high * high]
        keyed = pa.array(points * _EXPONENTS + (exponent - 53 - _LOWEST_EXPONENT)).dictionary_encode()
        group, totals = (
            keyed.indices.to_numpy().astype(np.intp),
            np.zeros((8, len(keyed.dictionary)), np.int64),
        )
        for total, term in zip(totals, terms, strict=True):
            np.add.at(total, group, term)
        for key, (a, b, c, d, e, f, g, h) in zip(
            keyed.dictionary.to_pylist(), totals.T.tolist(), strict=True
        ):
            point, shift = divmod(key, _EXPONENTS)
            self._sums[point] += (a + (b + (c << _PIECE) << _PIECE)) << shift
            square = d + (e + (f + (g + (h << _PIECE) << _PIECE) << _PIECE) << _PIECE)
            self._squares[point] += square << 2 * shift

    def mean(self) -> np.ndarray:
        """Correctly rounded."""
        pairs = zip(self._sums, self.count.tolist(), strict=True)
        means = [total / (count << -_LOWEST_EXPONENT) if count else np.nan for total, count in pairs]
        return np.array(means) + self._infinite

    def variance(self) -> np.ndarray:
        """With n − 1 in the denominator; NaN for fewer than two values."""
        variances = np.full(len(self.count), np.nan)
        for point in np.flatnonzero((self.count > 1) & (self._infinite == 0)).tolist():
            count = int(self.count[point])
            spread = count * self._squares[point] - self._sums[point] ** 2
            try:
                variances[point] = spread / (count * (count - 1) << -2 * _LOWEST_EXPONENT)
            except OverflowError:
                variances[point] = np.inf
        return variances


class Histogram:
    """How often each value of a column occurs. Memory grows with the distinct values, not the rows."""

    def __init__(self, points: int) -> None:
        self.missing = np.zeros(points, np.int64)
        self._pieces = [
            pa.table(
                {
                    "point": pa.array([], "int64"),
                    "value": pa.array([], "double"),
                    "times": pa.array([], "int64"),
                }
            )
        ]

    def grow(self, points: int) -> None:
        self.missing = np.concatenate([self.missing, np.zeros(points, np.int64)])

    def add(self, points: np.ndarray, values: np.ndarray) -> None:
        present = ~np.isnan(values)
        self.missing += np.bincount(points[~present], minlength=len(self.missing))
        times = np.ones(np.count_nonzero(present), np.int64)
        self._pieces.append(
            pa.table({"point": points[present], "value": values[present] + 0.0, "times": times})
        )
        if sum(map(len, self._pieces[1:])) > len(self._pieces[0]):
            self._merge()

    @property
    def count(self) -> np.ndarray:
        table = self._merge()
        return np.bincount(table["point"].to_numpy(), table["times"].to_numpy(), len(self.missing)).astype(
            np.int64
        )

    def order_statistics(self, ranks: np.ndarray) -> np.ndarray:
        """The `ranks[..., i]`-th smallest value of point i, from 1; -inf or inf for a rank that it lacks."""
        count, table = self.count, self._merge().sort_by([("point", "ascending"), ("value", "ascending")])
        positions = np.searchsorted(np.cumsum(table["times"].to_numpy()), np.cumsum(count) - count + ranks)
        values = np.append(table["value"].to_numpy(), np.nan)[positions.clip(max=len(table))]
        return np.select([count == 0, ranks < 1, ranks > count], [np.nan, -np.inf, np.inf], values)

    def _merge(self) -> pa.Table:
        if len(self._pieces) > 1:
            groups = pa.concat_tables(self._pieces).group_by(["point", "value"], use_threads=False)
            self._pieces = [groups.aggregate([("times", "sum")]).rename_columns({"times_sum": "times"})]
        return self._pieces[0]
