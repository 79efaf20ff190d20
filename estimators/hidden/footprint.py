"""How much memory a fit will need, from the sizes of its data alone.

The bytes an item are rounded up from measured peaks: `python -m benchmarks.hidden_memory`.
"""

from dataclasses import dataclass

import numpy as np

from estimators.hidden.euler import step_counts
from estimators.hidden.inputs.anchors import sample_size
from estimators.hidden.inputs.cascade import Cascade
from estimators.hidden.inputs.flows import Flows
from estimators.hidden.settings import Settings
from estimators.memory import check_memory, usable_memory

PROCESS = 0.3e9  # Python with its libraries
SCORE_VALUES = 4_000_000  # in the table of scores by memberships and seeds

_PEOPLE, _STEP = (
    "fit a sample of the people, or fewer cascades",
    "give a longer step, or fewer blocks or pairs",
)


@dataclass(frozen=True)
class Footprint:
    """In bytes: what each process that fits a replicate needs, and what only the one that sums up does.

    Both are listed by what a user can do to lessen them.
    """

    fitting: dict[str, float]
    summing_up: dict[str, float]

    @classmethod
    def of(cls, flows: Flows, settings: Settings, dimensions: int, anchors: int) -> "Footprint":
        people, cascades, is_blocks = flows.people, flows.cascades, settings.model == "blocks"
        records = sum(len(cascade.people) for cascade in cascades)
        sightings = sum(cascade.seen.shape[1] for cascade in cascades if cascade.seen is not None)
        outcomes = sum(cascade.intervals + 2 for cascade in cascades)
        counts = settings.group_counts
        groups, rates = counts[-1], counts[-1] * (counts[-1] + 1)
        features, replicates = "choose fewer features, or merge categories", "ask for fewer subsamples"
        fitting = {_PEOPLE: 60.0 * people + 8 * (records + sightings), features: 4.0 * people * dimensions}
        summing_up = {
            _PEOPLE: people * (40 + 24.0 * groups) if is_blocks else 8.0 * people * groups,
            _STEP: 200.0 * outcomes * (groups + 1) + 70 * rates**2,
            features: 30.0 * sample_size(people, anchors) * dimensions,
            replicates: 48.0
            * settings.subsamples
            * (sum(counts) * (anchors + outcomes) if is_blocks else rates),
        }
        if settings.likelihood == "snapshots":
            steps = step_counts(flows.all_widths(), settings.euler_step(flows)).sum()
            fitting[_PEOPLE] += 24 * (records + sightings)
            fitting["give fewer anchors"] = anchors * (4.0 * people + 64 * outcomes + 48 * anchors) + 8e7
            fitting["give a longer dt or fewer anchors"] = (
                (28 if settings.solver == "fast" else 16) * steps * anchors
            )
        elif is_blocks:
            fitting[_PEOPLE] += 10 * people * (len(cascades) + 1)
            fitting[_STEP] = 24.0 * anchors * outcomes
            # The intervals' solver holds some twenty tables of scores.
            cells = (anchors + outcomes) * groups
            shares = min(SCORE_VALUES / cells, people / 10, (anchors + len(cascades)) * groups)
            summing_up[_STEP] += 180 * cells * (rates + shares) + 60 * groups * sum(
                map(_open_outcomes, cascades)
            )
        else:
            windows = sum(each.intervals if each.seen is None else len(each.runs()[1]) for each in cascades)
            fitting[_PEOPLE] += 8 * people * groups + 44 * records
            fitting[_STEP] = 24.0 * windows * rates + 48 * rates**2
        return cls(fitting, summing_up)

    def total(self, workers: int) -> float:
        """With this many other processes. One copy more lies in the store from which they get their input."""
        fitting = sum(self.fitting.values())
        return (1 + workers) * (PROCESS + fitting) + fitting * (workers > 0) + sum(self.summing_up.values())

    def most_workers(self) -> int:
        """How many this machine can hold."""
        return max(0, int((usable_memory() - self.total(1)) // (self.total(2) - self.total(1))) + 1)

    def check(self, workers: int) -> None:
        """Refuse a fit that this machine cannot hold, and name what would help most."""
        largest = max((*self.fitting.items(), *self.summing_up.items()), key=lambda part: part[1])
        check_memory(self.total(0), "this fit", largest[0])
        mend = f"give at most {max(self.most_workers(), 1)} workers"
        check_memory(self.total(workers), f"this fit on {workers} workers", mend)


def _open_outcomes(cascade: Cascade) -> int:
    """The total length of the distinct runs of outcomes that snapshots leave open."""
    if cascade.seen is None:
        return 0
    _, first, last = cascade.runs()
    return int(np.sum(last - first + 1))
