"""Generated adoption data with a known hidden network: stand-ins for the lost examples of Zheng et al."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

from estimators.errors import check_integer, check_positive
from estimators.hidden.dynamics.given import EdgeFunction
from estimators.hidden.dynamics.process import simulate, simulate_blocks
from estimators.hidden.inputs.flows import Flows

THIRDS_MATRIX = np.array([[0.9, 0.1, 0.4], [0.1, 0.7, 0.0], [0.5, 0.2, 0.3]])
TWITTER_MATRIX = np.array([[1, 0.3, 0.6, 0.8], [0, 0.25, 0, 0], [0.6, 0, 0, 0.3], [0.9, 0.05, 0.1, 0.7]])
TWITTER_SHARES = (0.1, 0.45, 0.25, 0.2)
TWITTER_DAYS = 25

SNAPSHOTS = np.arange(6.0)
LATTICE = np.array([(x, y) for x in np.linspace(0.05, 0.95, 10) for y in np.linspace(0.05, 0.95, 10)])


@dataclass(frozen=True, eq=False)
class BlockData:
    """People's features, their exact infection times (people × cascades, NaN for never) and true blocks."""

    features: np.ndarray
    times: np.ndarray
    members: np.ndarray


def distance_decay(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Example 1's edge function on the unit square: 1 − ‖x − y‖/√2."""
    return 1 - np.linalg.norm(x - y, axis=-1) / np.sqrt(2)


def third_of(features: np.ndarray) -> np.ndarray:
    """Example 2's blocks: the thirds of the first coordinate."""
    return np.minimum((3 * features[:, 0]).astype(int), 2)


def distance_example(
    rng: np.random.Generator, *, people: int = 200, cascades: int = 100, edge: EdgeFunction = distance_decay
) -> tuple[np.ndarray, Flows]:
    """Example 1: features and snapshots at t = 0, …, 5, with the people drawn anew for each cascade."""
    features = rng.random((cascades, people, 2))
    times = [simulate(edge, group, _seeds(rng, people), SNAPSHOTS[-1], rng) for group in features]
    statuses = np.concatenate(times)[:, None] <= SNAPSHOTS
    person, moment = np.indices(statuses.shape).reshape(2, -1)
    flows = Flows.from_observations(
        len(statuses), person, SNAPSHOTS[moment], statuses.ravel(), cascade=person // people
    )
    return features.reshape(-1, 2), flows


def thirds_example(rng: np.random.Generator, *, people: int = 200, cascades: int = 1) -> BlockData:
    """Example 2: three blocks on the unit square, followed to t = 5."""
    features = rng.random((people, 2))
    members = third_of(features)
    times = [
        simulate_blocks(THIRDS_MATRIX, members, _seeds(rng, people), SNAPSHOTS[-1], rng)
        for _ in range(cascades)
    ]
    return BlockData(features, np.column_stack(times), members)


def twitter_example(
    rng: np.random.Generator,
    *,
    people: int = 100_000,
    cascades: int = 4,
    separation: float = 7.0,
) -> BlockData:
    """Four blocks with five features, whose nearest two centres are `separation` apart, over 25 days.

    Cascade c is seeded with 10% of block c mod 4. A lone cascade is seeded with 1% of everybody, since one
    that begins in block 0 never reaches block 1.
    """
    people, cascades = check_integer("people", people, 100), check_integer("cascades", cascades, 1)
    centres = rng.normal(0, 2.5, (4, 5))
    centres *= check_positive("separation", separation) / pdist(centres).min()
    members = rng.choice(4, people, p=TWITTER_SHARES)
    features = centres[members] + rng.standard_normal((people, 5))
    times = []
    for cascade in range(cascades):
        chance = 0.01 if cascades == 1 else 0.1 * (members == cascade % 4)
        times.append(simulate_blocks(TWITTER_MATRIX, members, rng.random(people) < chance, TWITTER_DAYS, rng))
    return BlockData(features, np.column_stack(times), members)


def _seeds(rng: np.random.Generator, people: int) -> np.ndarray:
    return rng.permutation(people) < round(0.3 * people)
