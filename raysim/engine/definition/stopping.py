"""Stopping on precision: a point runs until an interval is narrow enough."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from estimators.errors import check_choice, check_integer, check_positive
from raysim.analysis.measures import Mean, wilson_interval
from raysim.analysis.summary import Totals, measures_of
from raysim.store.parts import Parts, Spans

_GROWTH = 1.1


@dataclass(frozen=True)
class Until:
    """Stop a point once the 95% interval of `measure` is no wider than `width`, from end to end.

    For a list, that must hold at every position that two rows have reached.

    The rule is tried at fixed counts, `at_least` and then every 10% more, on the first realizations in
    their own order. So where a point stops depends on neither workers nor timing.
    """

    measure: str
    _: KW_ONLY
    width: float
    at_least: int = 100

    def __post_init__(self) -> None:
        vars(self).update(
            width=check_positive("width", self.width), at_least=check_integer("at_least", self.at_least, 2)
        )

    def checkpoints(self, cap: int) -> Iterator[int]:
        count = self.at_least
        while count < cap:
            yield count
            count = math.ceil(count * _GROWTH)
        yield cap


def run_until(
    rule: Until,
    cap: int,
    groups: Sequence[Sequence[int]],
    fill: Callable[[Spans], None],
    parts: Parts,
) -> tuple[dict[int, int], int]:
    """Have `fill` add rows round by round. Returns each point's count, and how many groups stayed wide.

    A group is the rows of one point under all its labels. They stop together, and so stay paired.
    """
    points = [point for group in groups for point in group]
    counts = dict.fromkeys(parts.manifest.targets, 0)
    totals, start = None, 0
    for stop in rule.checkpoints(cap):
        spans = {point: (start, stop) for group in groups for point in group}
        fill(spans)
        counts |= dict.fromkeys(spans, stop)
        if totals is None:
            measures = measures_of(parts.manifest, parts.schema)
            totals = Totals([measures[check_choice("measure", rule.measure, measures)]], points)
        totals.add(parts, spans)
        width = totals.widths()[rule.measure]
        if isinstance(totals.measures[0], Mean):  # equal values so far say only that others are rare
            width[width == 0] = wilson_interval(np.zeros(1), np.array([stop]))[1][0]
        narrow = dict(zip(points, (width <= rule.width).tolist(), strict=True))
        groups, start = [group for group in groups if not all(map(narrow.get, group))], stop
        if not groups:
            break
    return counts, len(groups)
