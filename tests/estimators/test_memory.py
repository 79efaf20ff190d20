import igraph
import pytest

from estimators import InputError, locate, memory
from raysim import ErdosRenyi, Sweep, rumour_size


@pytest.fixture(autouse=True)
def _a_machine_with_one_megabyte(monkeypatch):
    monkeypatch.setattr(memory, "machine_memory", lambda: 10**6)


def test_a_network_too_large_to_draw_is_refused_with_its_size(tmp_path):
    sweep = Sweep(rumour_size, fixed={"network": ErdosRenyi(10**8, mean_degree=20), "beta": 0.5})
    with pytest.raises(InputError, match=r"would need about 194\.0 GB"):
        sweep.run(tmp_path, workers=1)


def test_so_are_routes_but_not_pearson():
    ring, arrivals = igraph.Graph.Ring(4000), {node: node for node in range(1000)}
    with pytest.raises(InputError, match="4,000 nodes to 1,000 observers"):
        locate(ring, arrivals, method="lptv", beta=0.5)
    assert 0 in locate(ring, arrivals, method="pearson").best


@pytest.mark.parametrize(
    ("method", "job"),
    [
        ("arrival", "arrival on 1,000 nodes"),
        (lambda network, observers, times, distances: network.degrees, "distances of 1,000 nodes from 100"),
    ],
)
def test_so_are_messages_and_tables_of_distances(method, job):
    with pytest.raises(InputError, match=job):
        locate(igraph.Graph.Lattice([10] * 3), {node: node % 10 for node in range(100)}, method=method)


def test_so_is_a_network_too_large_to_build():
    with pytest.raises(InputError, match="a network of 300 nodes and 44,850 edges would need"):
        locate(igraph.Graph.Full(300), {})
