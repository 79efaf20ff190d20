import random

import numpy as np
import pytest

from estimators import InputError
from raysim import BarabasiAlbert, ErdosRenyi


def test_edge_counts():
    assert ErdosRenyi(1000, mean_degree=7.5).draw(1).edges == 3750
    assert BarabasiAlbert(1000, mean_degree=8).draw(1).edges == 10 + 995 * 4


def test_attachment_is_in_proportion_to_degree():
    """Then a share 2/(m + 2) of nodes keep degree m. With igraph's default appeal it is 0.31, not 0.33."""
    degrees = BarabasiAlbert(100_000, mean_degree=8).draw(1).degrees
    assert np.mean(degrees == 4) == pytest.approx(1 / 3, abs=0.005)


@pytest.mark.parametrize("model", [BarabasiAlbert(50, mean_degree=4), ErdosRenyi(50, mean_degree=4)])
def test_a_draw_depends_on_its_seed_alone_and_leaves_the_global_generator(model):
    first, state = model.draw(1).fingerprint, random.getstate()
    assert model.draw(2).fingerprint != first
    assert random.getstate() == state
    random.random()
    assert model.draw(1).fingerprint == first


@pytest.mark.parametrize(
    ("model", "nodes", "mean_degree", "message"),
    [
        (BarabasiAlbert, 100, 7, "even number, such as 6 or 8"),
        (BarabasiAlbert, 3, 8, "mean_degree is 8"),
        (ErdosRenyi, 10, 9.5, "from 0 to 9"),
        (ErdosRenyi, 10**12, 4, "number of nodes"),
        (ErdosRenyi, 10**7, 10**4, "edges"),
    ],
)
def test_impossible_sizes_are_refused(model, nodes, mean_degree, message):
    with pytest.raises(InputError, match=message):
        model(nodes, mean_degree=mean_degree)
