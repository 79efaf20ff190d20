"""How much better two sources explain the reports than one. Their hazards add."""

from collections.abc import Sequence
from typing import NamedTuple

from estimators.source.arrival.pooling import Fit
from estimators.source.arrival.readings import Reading, Request, read
from estimators.source.arrival.setting import Setting


class Pair(NamedTuple):
    gain: float
    """The logarithm of the ratio of the two likelihoods."""
    nodes: tuple[int, int]


def pairs_of(setting: Setting, fits: Sequence[Fit]) -> list[Pair]:
    """Of fits that have a clock. The best single source gets its best partner, and that one its own."""
    requests = [Request(fit.seen, fit.clock) for fit in fits if fit.clock]
    alone = read(setting, requests)
    second = read(setting, list(map(_beside_best, requests, alone)))
    first = read(setting, list(map(_beside_best, requests, second)))
    return [
        Pair(one.evidence - single.evidence, (int(one.scores.argmax()), int(other.scores.argmax())))
        for single, one, other in zip(alone, first, second, strict=True)
    ]


def _beside_best(request: Request, reading: Reading) -> Request:
    best = int(reading.scores.argmax())
    return request._replace(beside=(best, round(float(reading.starts[best]))))
