"""What one Markov chain holds: a history of the outbreak, and all that its density depends on.

Time is continuous. A process in steps fits in too: what happens during a step takes effect at its end.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from estimators.jit import borrowing
from estimators.process.draws import uniform_of

TRANSMISSION, RECOVERY, STIFLING, IMPORTS, NOISE = range(5)
"""The places of the parameters. The first three are hazards. `IMPORTS` is the expected number of cases that
no edge explains, and `NOISE` the timing error of reports beyond `least_noise`."""
PARAMETERS = 5


def _record(*, real: str = "", index: str = "", flag: str = "", others: Any = ()) -> np.dtype:
    kinds = ((real, np.float64), (index, np.uint32), (flag, np.bool_))
    return np.dtype([*others, *((name, kind) for names, kind in kinds for name in names.split())], align=True)


MODEL = _record(
    real="start horizon earliest_start age_scale import_density least_noise wrong_date wrong_density "
    "report_margin coupling pace all_candidates saved_density",
    index="candidates movable sources delay_first delay_last latent_first latent_last infectious_first "
    "infectious_last slots_first slots_last",
    flag="in_steps timed is_directed is_plain has_tree start_is_free",
    others=[
        ("key", np.uint64),
        ("counter", np.uint64),
        ("parameters", np.float64, PARAMETERS),
        ("centres", np.float64, PARAMETERS),
    ],
)
"""A parameter with a centre of 0 is known. Nodes up to `candidates` may be sources, and those from `movable`
on were never reached. Each `first` and `last` bound the rows of a curve, and are equal if there is none.
While it `has_tree`, the density counts only the link from each node's parent.
`is_plain` says that a link's hazard is constant, and `pace` is a rough time between the first cases."""

NODE = _record(
    real="time ready stop recovery weight latent_draw period_draw pressure prior recovery_scale "
    "stifling_scale report_low report_high",
    index="in_first in_last out_first out_last tests_first tests_last reached_neighbours parent parent_link "
    "size side",
    flag="is_source is_expected",
)
"""The first fields are its `Course`. `pressure` is the hazard of infection at its time, and `prior` the log
of its weight as a source. It `is_expected` if some observation says that it was reached. `parent`, its link
and `size`, which counts the node and its descendants, hold while a tree is drawn. `side` is scratch."""

LINK = _record(real="weight", index="other first last")
TEST = _record(real="time if_reached if_not onset_low onset_high recovery_low recovery_high")
"""The log likelihoods of its result, and the bounds that this sets if the node was reached by then."""


class Chain(NamedTuple):
    model: Any
    nodes: np.ndarray
    links: np.ndarray
    """Each edge twice: among its tail's outgoing links, and among its head's incoming ones."""
    tests: np.ndarray
    curves: np.ndarray
    """(knots, 2): see `estimators.source.posterior.sampler.curves`."""
    sources: np.ndarray
    """The first `model.sources` entries are the sources."""


class Scratch(NamedTuple):
    """Shared by the chains of one problem."""

    saved: np.ndarray
    """The nodes as they were before a move that changes many, whose log density is `model.saved_density`."""
    path: np.ndarray
    times: np.ndarray
    """Both with one entry a movable node."""


class Course(NamedTuple):
    """What happened to one node. A time is inf if it lies beyond the horizon."""

    time: float
    ready: float
    stop: float
    """It transmits after `ready`, and up to `stop`."""
    recovery: float
    weight: float
    """The log of the factors of the density that depend on this node alone."""
    latent_draw: float
    period_draw: float
    """The uniform numbers that place the onset and the recovery within the bounds that the tests set."""
    is_source: bool


@borrowing
def course_of(node: Any) -> Course:
    return Course(
        node.time,
        node.ready,
        node.stop,
        node.recovery,
        node.weight,
        node.latent_draw,
        node.period_draw,
        node.is_source,
    )


@borrowing
def set_course(node: Any, course: Course) -> None:
    node.time, node.ready, node.stop, node.recovery = course.time, course.ready, course.stop, course.recovery
    node.weight, node.is_source = course.weight, course.is_source
    node.latent_draw, node.period_draw = course.latent_draw, course.period_draw


@borrowing
def count_sources(chain: Chain, tally: np.ndarray) -> None:
    """Add 1 for each source, and in the last place for the visit itself."""
    tally[-1] += 1
    for place in range(chain.model.sources):
        tally[chain.sources[place]] += 1


@borrowing
def uniform(model: Any) -> float:
    """The chain's next random number, above 0 and up to 1."""
    model.counter += np.uint64(1)
    return 1 - uniform_of(model.key, model.counter)


@borrowing
def below(model: Any, count: Any) -> Any:
    """A uniform whole number from 0 to `count` − 1."""
    return np.uint32((1 - uniform(model)) * count)


@borrowing
def any_scale(model: Any, octaves: int) -> float:
    """One of 1, 1/2, 1/4, ..., so that no step size needs tuning."""
    return 1 / (1 << np.int64(below(model, octaves)))


@borrowing
def accepts(model: Any, log_ratio: float) -> bool:
    """The Metropolis–Hastings rule. It refuses NaN."""
    return log_ratio >= 0 or (log_ratio > -40 and uniform(model) < math.exp(log_ratio))
