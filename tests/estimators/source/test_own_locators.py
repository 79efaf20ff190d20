import functools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from estimators import InputError, locate

PATH, ARRIVALS = nx.path_graph(4), {0: 11, 1: None, 3: 12}


def ranks_of(scores):
    return locate(PATH, ARRIVALS, method=lambda network, observers, times: scores).ranks.tolist()


def test_a_locator_gets_the_component_of_the_reports_and_what_it_names():
    seen = {}

    def spy(network, observers, times, *, distances, silent, beta, nearest_observers, rng):
        seen.update(locals())
        return [0, 1, 5, 2]

    graph = nx.Graph(["ab", "wx", "xy", "yz"])
    found = locate(graph, {"z": 14, "w": 10, "x": None}, method=spy, beta=0.3, step=2, nearest_observers=7)
    assert (found.method, found.best, found.scores[-2]) == ("spy", ["y"], 5)
    assert seen["network"].labels.tolist() == list("wxyz")
    assert (seen["observers"].tolist(), seen["times"].tolist(), seen["silent"].tolist()) == (
        [0, 3],
        [0, 2],
        [1],
    )
    assert seen["distances"].tolist() == [[0, 1, 2, 3], [3, 2, 1, 0]]
    assert (seen["beta"], seen["nearest_observers"]) == (0.3, 7)
    assert isinstance(seen["rng"], np.random.Generator)


@pytest.mark.parametrize(
    ("scores", "ranks"),
    [
        ([math.nan, -1e300, 2, None], [4, 2, 1, 4]),
        ([math.inf, 1e300, -math.inf, math.inf], [2, 3, 4, 2]),
        ([1e-40, 1e-300, 0, -1e-30], [1, 2, 3, 4]),
        ([0.1 + 0.2, 0.3, 0, 0], [2, 2, 4, 4]),
        (np.ma.array([9, 1, 2, 3], mask=[1, 0, 0, 0]), [4, 3, 2, 1]),
        (np.array([False, True, False, False]), [4, 1, 4, 4]),
        (pd.Series([1, 2, 3, 4]), [4, 3, 2, 1]),
    ],
)
def test_undefined_scores_rank_last_and_tiny_ones_stay_apart(scores, ranks):
    assert ranks_of(scores) == ranks


@pytest.mark.parametrize(
    "returned",
    [None, 2, [1, 2], np.zeros((4, 1)), list("1234"), {0: 1}, [1j] * 4, pd.Series(range(4), [3, 2, 1, 0])],
)
def test_a_bad_return_value_gets_one_clear_line(returned):
    with pytest.raises(InputError, match=r"^the locator <lambda> returned .*each of the 4 nodes[^\n]*$"):
        ranks_of(returned)


def test_beta_is_needed_unless_it_has_a_default_and_a_preset_one_is_kept():
    def needs(network, observers, times, beta):
        return np.full(4, beta)

    def has_default(network, observers, times, beta=0.25):
        return np.full(4, beta)

    with pytest.raises(InputError, match="needs needs beta"):
        locate(PATH, ARRIVALS, method=needs)
    assert locate(PATH, ARRIVALS, method=has_default).scores[0] == 0.25
    assert locate(PATH, ARRIVALS, method=has_default, beta=0.5).scores[0] == 0.5
    assert locate(PATH, ARRIVALS, method=functools.partial(needs, beta=0.1), beta=0.5).scores[0] == 0.1


@pytest.mark.parametrize("function", [lambda graph, arrivals: 0, lambda network, observers, times, depth: 0])
def test_a_wrong_signature_is_refused(function):
    with pytest.raises(InputError, match=r"must take \(network, observers, times\)"):
        locate(PATH, ARRIVALS, method=function)
