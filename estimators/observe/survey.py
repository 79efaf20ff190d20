"""How a sweep takes a snapshot: when, of which nodes, and how its results err."""

from dataclasses import dataclass

import numpy as np

from estimators.errors import check_flag, check_positive, check_probability
from estimators.observe.sensors import check_length
from estimators.observe.snapshot import HEARD, INFECTIOUS, SUSCEPTIBLE, Tests, check_false_results
from estimators.process.outbreak import Outbreak
from estimators.seeds.cache import SharedDraws
from estimators.settings import Configurable, setting


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Configurable):
    """One test of each node that is seen."""

    age: float = setting(
        check_positive, title="age of the outbreak", help="From the start of the outbreak to the snapshot."
    )
    share_seen: float = setting(
        check_probability, 1.0, title="share of the nodes seen", help="The chance that a node is tested."
    )
    false_positives: float = setting(
        check_probability,
        0.0,
        title="false positives",
        help="The chance that a spared node seems infectious.",
    )
    false_negatives: float = setting(
        check_probability, 0.0, title="false negatives", help="The chance that a reached node seems spared."
    )
    test_spread: float = setting(
        check_length,
        0.0,
        title="spread of the tests' times",
        help="Tests are made uniformly over this long before the age, though not before the start.",
    )
    heard_only: bool = setting(
        check_flag, False, title="only whether reached", help="A test does not tell E, I and R apart."
    )
    age_known: bool = setting(check_flag, True, title="age known", help="The locator is told the age.")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_false_results(self.false_positives, self.false_negatives)

    def tests(self, outbreak: Outbreak, draws: SharedDraws) -> tuple[Tests, float]:
        """The tests of an outbreak that ran until the snapshot, and the time of the latest."""
        size = outbreak.network.nodes
        nodes = np.flatnonzero(draws.uniforms("seen", size) < self.share_seen)
        spread = min(self.test_spread, outbreak.until - outbreak.start)
        before = draws.uniforms("test times", size)[nodes]
        times = outbreak.until - (
            np.floor(before * (spread // 1 + 1)) if outbreak.in_steps else before * spread
        )
        changes = np.array([outbreak.arrival_times, outbreak.infectious_times, outbreak.recovery_times])
        states = 1 << (changes[:, nodes] <= times).sum(axis=0)
        is_spared, luck = states == SUSCEPTIBLE, draws.uniforms("false results", size)[nodes]
        states[is_spared & (luck < self.false_positives)] = INFECTIOUS
        states[~is_spared & (luck < self.false_negatives)] = SUSCEPTIBLE
        if self.heard_only:
            states[states != SUSCEPTIBLE] = HEARD
        latest = float(times.max(initial=outbreak.start))
        tests = Tests(
            nodes,
            states.astype(np.uint8),
            times - latest,
            latest - outbreak.start if self.age_known else np.nan,
            latest if outbreak.network.timed else np.nan,
            self.false_positives,
            self.false_negatives,
        )
        return tests, latest
