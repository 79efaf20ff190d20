import numpy as np
import pytest

from estimators import InputError
from raysim import BarabasiAlbert, Configuration, RandomGeometric, StochasticBlock, WattsStrogatz

MODELS = [
    WattsStrogatz(200, 6, 0.2),
    StochasticBlock.planted(200, 6, blocks=3, mixing=0.2),
    Configuration([2, 10] * 100),
    RandomGeometric(200, 6),
]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_a_model_is_simple_seeded_and_has_its_mean_degree(model):
    networks = [model.draw(seed) for seed in range(40)]
    assert len({network.fingerprint for network in networks}) == 40
    assert model.draw(3).fingerprint == networks[3].fingerprint
    assert not any(any(network.dropped) for network in networks)
    assert np.mean([network.degrees for network in networks]) == pytest.approx(6, abs=0.15)


@pytest.mark.parametrize("rewiring", [0, 0.1, 0.5, 1])
def test_rewiring_is_the_share_of_edges_that_leave_the_ring(rewiring):
    tails, heads, _ = WattsStrogatz(5000, 4, rewiring).draw(1).edge_list()
    assert np.isin(heads - tails, [1, 2, 4998, 4999]).mean() == pytest.approx(1 - rewiring, abs=0.015)


def test_mixing_is_the_share_of_edges_between_blocks():
    model = StochasticBlock.planted(3000, 8, blocks=3, mixing=0.2)
    tails, heads, _ = model.draw(1).edge_list()
    assert np.mean(tails // 1000 != heads // 1000) == pytest.approx(0.2, abs=0.015)
    assert str(model) == "SBM(n=3000, k=8, blocks=3, mixing=0.2)"


def test_blocks_follow_their_matrix():
    assert StochasticBlock([2, 3], np.array([[0, 1], [1, 0]])).draw(0).degrees.tolist() == [3, 3, 2, 2, 2]


def test_the_configuration_model_keeps_every_degree_of_a_network():
    network = BarabasiAlbert(300, 4).draw(1)
    assert Configuration(network) == Configuration(network.degrees)
    shuffled = Configuration(network).draw(1)
    assert np.array_equal(shuffled.degrees, network.degrees)
    assert shuffled.fingerprint != network.fingerprint


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: WattsStrogatz(10, 3), "even number"),
        (lambda: WattsStrogatz(10, 4, 2), "rewiring is 2"),
        (lambda: StochasticBlock(100, 8), "planted"),
        (lambda: StochasticBlock([5, 5], [0.1, 0.2]), "a row and a column"),
        (lambda: StochasticBlock([5, 5], [[0.1, 0.2], [0.3, 0.1]]), "not symmetric"),
        (lambda: StochasticBlock([10**6], [[1]]), "edges; at most"),
        (lambda: StochasticBlock.planted(20, 8, blocks=5, mixing=0), "room for 3"),
        (lambda: Configuration([1, 1, 1]), "sum to 3"),
        (lambda: Configuration([3, 3, 1, 1]), "no network"),
        (lambda: Configuration([1.5, 1.5, 1]), "a degree is 1.5"),
        (lambda: Configuration(1000), "give a list"),
        (lambda: RandomGeometric(10, 9), "from 0 to 8"),
    ],
)
def test_impossible_networks_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
